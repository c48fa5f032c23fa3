"""Paddle's key-value store, at which the processes of a job find each other. Rank 0 serves it."""

import atexit
import contextlib
import ipaddress
import os
import socket
import struct
import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import paddle

_LOOPBACK = "lo"
_LINGER = 10  # seconds for which rank 0 keeps the store up at its exit


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    deadline, pause = time.monotonic() + seconds, 0.001
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
        pause = min(2 * pause, 0.05)
    return True


def is_listening(host: str, port: int) -> bool:
    with socket.socket() as probe, contextlib.suppress(OSError):
        probe.settimeout(5)
        probe.connect((host, port))
        return bool(probe.getsockname() != probe.getpeername())  # TCP can connect to itself
    return False


def claim_port(port: int) -> int:
    """This port, or a free one for 0. OSError if it is taken."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind(("", port))
        return int(probe.getsockname()[1])


def _is_loopback(host: str) -> bool:
    """By its spelling, as a machine's own name may resolve to loopback there and nowhere else."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _sockets() -> dict[str, int]:
    """The descriptors of this process's sockets, by their inodes."""
    found = {}
    for entry in list(os.scandir("/proc/self/fd")):
        with contextlib.suppress(FileNotFoundError):
            if (target := os.readlink(entry)).startswith("socket:"):
                found[target] = int(entry.name)
    return found


@contextlib.contextmanager
def _borrowed(descriptor: int) -> Iterator[socket.socket]:
    blocks = os.get_blocking(descriptor)
    with socket.socket(fileno=os.dup(descriptor)) as borrowed:
        borrowed.setblocking(blocks)  # which a default timeout would have changed
        yield borrowed


def _adjust(opened: socket.socket, port: int, is_local: bool, seconds: float) -> None:
    """Paddle listens on every interface, delays each request, and waits for an answer forever."""
    if opened.family not in (socket.AF_INET, socket.AF_INET6):
        return
    if opened.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
        if is_local and opened.getsockname()[1] == port:
            try:
                opened.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, _LOOPBACK.encode())
            except OSError as error:
                warnings.warn(f"port {port} is open on every interface: {error}", stacklevel=1)
    elif opened.getpeername()[1] == port:
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        limit = struct.pack("ll", int(seconds) + 1, 0)
        opened.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, limit)


def _open(host: str, port: int, serves: bool, seconds: float) -> Any:
    paddle.base.core.set_vlog_level(
        {"tcp_store": -1, "tcp_utils": -1}
    )  # or it logs each connection
    before = _sockets()
    # Given a size, Paddle would wait for the others itself, and abort if one stayed away.
    native = paddle.base.core.TCPStore(host, port, serves, 0, int(seconds) + 1)
    for inode, descriptor in _sockets().items():
        if inode not in before:
            with contextlib.suppress(OSError), _borrowed(descriptor) as opened:
                _adjust(opened, port, _is_loopback(host), seconds)
    return native


def _own_address(host: str, port: int) -> str:
    """How those that reach `host` reach this machine. Nothing is sent."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((host, port))
        own: str = probe.getsockname()[0]
    return host if _is_loopback(own) else own


class Store:
    """It lasts as long as the process, as Paddle's groups do, and serves each start at its port."""

    def __init__(self, host: str, port: int, rank: int, size: int, seconds: float) -> None:
        self.host, self.port, self.rank, self.size = host, port, rank, size
        self.address = f"{host}:{port}"
        self._lock = threading.RLock()  # the one connection carries one request at a time
        self._uses: Counter[str] = Counter()
        # Paddle and gloo take these from the environment only.
        os.environ.setdefault("PADDLE_TRAINER_ID", str(rank))
        if _is_loopback(host):
            os.environ.setdefault("GLOO_SOCKET_IFNAME", _LOOPBACK)
        self.native = _open(host, port, rank == 0, seconds)
        if size > 2:
            atexit.register(self._leave, os.getpid())

    def fresh_name(self, name: str) -> str:
        """A name that is new here, and the same in each process that has asked as often."""
        self._uses[name] += 1
        return f"{name}#{self._uses[name]}"

    @contextlib.contextmanager
    def meeting(self, name: str, ranks: Sequence[int], seconds: float) -> Iterator[None]:
        """A block that these ranks enter together, and in which each has its connection alone."""
        self._add(f"{name}/{self.rank}", 1)
        self._add(name, 1)
        if not wait_until(lambda: self._add(name, 0) >= len(ranks), seconds):
            absent = [rank for rank in ranks if not self._add(f"{name}/{rank}", 0)]
            raise TimeoutError(
                f"rank {self.rank} waited {seconds:g} seconds at {self.address} for ranks "
                f"{absent}, which never came: check that they run, with this address and size"
            )
        # Locks are taken in the order of the ranks, so meetings on several threads cannot deadlock.
        turn = len(ranks) + sorted(ranks).index(self.rank)
        if not wait_until(lambda: self._add(name, 0) >= turn, seconds):
            raise TimeoutError(f"one of ranks {list(ranks)} stopped while they were connecting")
        with self._lock:
            self._add(name, 1)
            yield

    def another(self, name: str, ranks: Sequence[int], seconds: float) -> Any:
        """Within a meeting: an empty store of Paddle's, which the lowest of these ranks serves."""
        if self.rank != min(ranks):
            host, port = self.native.get(f"{name}/store").decode().split()
            return _open(host, int(port), False, seconds)
        host, port = _own_address(self.host, self.port), claim_port(0)
        native = _open(host, port, True, seconds)
        self.native.set(f"{name}/store", f"{host} {port}")
        return native

    def _add(self, key: str, amount: int) -> int:
        with self._lock:
            try:
                return int(self.native.add(key, amount))
            except ValueError:
                raise ConnectionError(
                    f"rank 0 does not answer at {self.address}: it has ended, or another program "
                    "has that port"
                ) from None

    def _leave(self, process: int) -> None:
        """Two other ranks may still need the store, to connect to each other."""
        if process == os.getpid() and self._lock.acquire(timeout=1):
            with contextlib.suppress(ConnectionError):
                self._add("left", 1)
                wait_until(lambda: self.rank or self._add("left", 0) >= self.size, _LINGER)

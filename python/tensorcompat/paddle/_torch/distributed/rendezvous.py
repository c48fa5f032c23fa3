"""Starting the default process group, from the environment, an address or a file."""

import operator
import os
import re
import socket
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.store import Store, claim_port, is_listening, wait_until

from .backends import Backend, checked_backend
from .errors import DistNetworkError
from .groups import DEFAULT_SECONDS, GroupMember, ProcessGroup, is_initialized, refuse_options
from .work import seconds_in

__builtins__ = PORTED

Address = tuple[str, int]

_STORES: dict[tuple[Address, int], Store] = {}  # by address and rank

define("torch.distributed.constants.default_pg_timeout", timedelta(seconds=DEFAULT_SECONDS))


@covers("torch.distributed.init_process_group")
def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: timedelta | None = None,
    world_size: int = -1,
    rank: int = -1,
    store: Any = None,
    group_name: str = "",
    pg_options: Any = None,
    device_id: Any = None,
) -> None:
    """`group_name` has no effect in PyTorch either, and `device_id` is a hint to connect early."""
    if is_initialized():
        raise ValueError("the default process group exists: call destroy_process_group first")
    if store is not None:
        raise unsupported("init_process_group", "store", "give an init_method")
    refuse_options("init_process_group", pg_options)
    backend = checked_backend(backend or Backend.UNDEFINED)
    seconds = seconds_in(timeout, DEFAULT_SECONDS)
    url = urlsplit(init_method or "env://")
    if url.scheme not in ("env", "tcp", "file"):
        raise RuntimeError(f"init_method must be env://, tcp:// or file://, not {init_method!r}")
    given = dict(parse_qsl(url.query))
    rank, size = (
        _setting(name, value, given, url.scheme == "env")
        for name, value in (("rank", rank), ("world_size", world_size))
    )
    if not 0 <= rank < size:
        raise ValueError(f"the rank must be from 0 to world_size - 1, not {rank} of {size}")

    file = None
    if url.scheme == "file":
        file = Path(unquote(url.path))
        address = os.environ.get("MASTER_ADDR") or "127.0.0.1", 0
    elif url.scheme == "tcp":
        if not url.hostname or url.port is None:
            raise ValueError(f"expected tcp://HOST:PORT, not {init_method!r}")
        address = url.hostname, url.port
    else:
        address = _variable("MASTER_ADDR"), _integer("MASTER_PORT", _variable("MASTER_PORT"))
    if size > 1 and not file and not 0 < address[1] < 65536:
        raise ValueError(f"the port must be from 1 to 65535, not {address[1]}")

    if size == 1:
        world = ProcessGroup(None, [0], backend, seconds)
    elif file:
        world = _through_file(file, address[0], rank, size, backend, seconds)
    else:
        found = _serve(address, size, seconds) if rank == 0 else None
        found = found or _connect(lambda: address, "{}:{}".format(*address), rank, size, seconds)
        world = ProcessGroup(found, list(range(size)), backend, seconds)
    world.group_desc = "default_pg"
    GroupMember.WORLD = world


def _variable(name: str) -> str:
    if not os.environ.get(name):
        raise ValueError(
            f"the environment variable {name} is not set: set it, or start the script with "
            "`tensorcompat run --nproc-per-node N`"
        )
    return os.environ[name]


def _integer(name: str, text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"{name} must be an integer, not {text!r}") from None


def _setting(name: str, value: int, in_url: dict[str, str], reads_environment: bool) -> int:
    if operator.index(value) != -1:
        return operator.index(value)
    if name in in_url:
        return _integer(name, in_url[name])
    if not reads_environment:
        raise ValueError(f"this init_method needs the argument {name}")
    return _integer(name.upper(), _variable(name.upper()))


def _serve(address: Address, size: int, seconds: float) -> Store:
    if (address, 0) not in _STORES:
        try:
            address = address[0], claim_port(address[1])
        except OSError as error:
            raise DistNetworkError(
                f"rank 0 cannot listen on port {address[1]}: {error.strerror}. Choose another with "
                "--master-port or MASTER_PORT. Under torchrun, which keeps that port for itself, "
                "use `tensorcompat run --nproc-per-node N` instead"
            ) from None
        try:
            socket.gethostbyname(address[0])
        except OSError as error:
            raise DistNetworkError(f"cannot find the host {address[0]!r}: {error}") from None
        _STORES[address, 0] = Store(*address, 0, size, seconds)
    return _STORES[address, 0]


def _connect(
    locate: Callable[[], Address | None], where: str, rank: int, size: int, seconds: float
) -> Store:
    """Paddle's own attempts would never end, so this waits until the port is open."""
    found: list[Address] = []

    def is_served() -> bool:
        if (address := locate()) and is_listening(*address):
            found.append(address)
        return bool(found)

    if not wait_until(is_served, seconds):
        raise DistNetworkError(
            f"rank {rank} waited {seconds:g} seconds at {where} for rank 0, which never came: "
            "check that it runs, with this address"
        )
    if (found[0], rank) not in _STORES:
        _STORES[found[0], rank] = Store(*found[0], rank, size, seconds)
    return _STORES[found[0], rank]


def _through_file(
    file: Path, host: str, rank: int, size: int, backend: str, seconds: float
) -> ProcessGroup:
    """The file holds the address of rank 0's store while the ranks gather, and is empty after."""

    def locate() -> Address | None:
        text = file.read_text("latin-1") if file.exists() else ""
        if text and not re.fullmatch(r"store \S+:\d+\n", text):
            raise ValueError(f"{file} holds something else: name an empty file, or a new one")
        name, _, port = text.removeprefix("store ").rpartition(":")
        return (name, int(port)) if text else None

    if rank:
        store = _connect(locate, str(file), rank, size, seconds)
        return ProcessGroup(store, list(range(size)), backend, seconds)
    locate()
    store = _serve((host, 0), size, seconds)
    file.write_text(f"store {store.address}\n")
    try:
        world = ProcessGroup(store, list(range(size)), backend, seconds)
    finally:
        file.write_text("")
    return world

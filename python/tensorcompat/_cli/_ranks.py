"""Starting a process for each rank, with torchrun's flags and variables, and watching over them."""

import argparse
import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from . import CommandError

_TO_NOTICE = 1  # seconds after a failure, in which other ranks may show theirs
_TO_STOP = 10  # seconds between asking a rank to stop and killing it


def _at_least(lowest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < lowest:
            raise argparse.ArgumentTypeError(f"expected an integer from {lowest} up, not {text!r}")
        return int(text)

    return parse


def _processes(text: str) -> int | str:
    return text if text in ("auto", "cpu", "gpu") else _at_least(1)(text)


def _machines(text: str) -> int:
    fewest, _, most = text.partition(":")
    if most not in ("", fewest):
        raise argparse.ArgumentTypeError(f"the number of machines is fixed, so {text!r} cannot be")
    return _at_least(1)(fewest)


_OPTIONS: dict[str, tuple[Callable[[str], object], str, str]] = {
    "nproc-per-node": (_processes, "N", "processes on this machine; or cpu, gpu or auto"),
    "nnodes": (_machines, "N", "machines in the job (default: 1)"),
    "node-rank": (_at_least(0), "N", "which of them this is, from 0"),
    "master-addr": (str, "HOST", "the address of machine 0 (default: 127.0.0.1)"),
    "master-port": (_at_least(0), "PORT", "its port (default: a free one; 29500 with --nnodes)"),
    "rdzv-endpoint": (str, "HOST:PORT", "the two above in one"),
    "rdzv-backend": (str, "NAME", "static or c10d; both need --node-rank on several machines"),
    "rdzv-id": (str, "NAME", "the job's name, as TORCHELASTIC_RUN_ID"),
    "max-restarts": (_at_least(0), "N", "how often to start again after a failure (default: 0)"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("several processes, as for torchrun")
    for name, (kind, metavar, text) in _OPTIONS.items():
        group.add_argument(f"--{name}", type=kind, metavar=metavar, help=text)
        if "-" in name:
            group.add_argument(f"--{name.replace('-', '_')}", type=kind, help=argparse.SUPPRESS)
    group.add_argument("--standalone", action="store_true", help="one machine, on a free port")
    group.add_argument("--watched", nargs=2, type=int, help=argparse.SUPPRESS)


def are_asked_for(arguments: argparse.Namespace) -> bool:
    values = (getattr(arguments, name.replace("-", "_")) for name in _OPTIONS)
    return arguments.standalone or any(value is not None for value in values)


def watched(lifeline: int, report: int) -> Callable[[Exception], None]:
    """In a rank: end when the launcher does. Returns what hands it the script's error."""

    def end_with_launcher() -> None:
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    def hand_over(error: Exception) -> None:
        os.write(report, "".join(traceback.format_exception(error)).encode(errors="replace"))

    for descriptor in (lifeline, report):
        os.set_inheritable(descriptor, False)
    threading.Thread(target=end_with_launcher, daemon=True).start()
    return hand_over


class _Rank(NamedTuple):
    number: int
    process: subprocess.Popen[bytes]
    report: IO[bytes]

    def reported_at(self) -> int:
        status = os.fstat(self.report.fileno())
        return status.st_mtime_ns if status.st_size else 0

    def has_failed(self) -> bool:
        return bool(self.process.poll() or self.reported_at())

    def failure(self) -> str:
        self.report.seek(0)
        if text := self.report.read().decode().rstrip():
            return f"rank {self.number} failed:\n{text}"
        if (code := self.process.returncode) < 0:
            return f"rank {self.number} was ended by signal {-code} ({signal.strsignal(-code)})"
        return f"rank {self.number} exited with status {code}"

    def signal(self, number: int) -> None:
        """Its own children get it too, such as a DataLoader's workers."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)


def run(arguments: argparse.Namespace, words: list[str]) -> int:
    """Run `tensorcompat run` with these words once for each rank. Returns the exit status."""
    restarts = arguments.max_restarts or 0
    with _noting_signals() as signals:
        for attempt in range(restarts + 1):
            failure = _attempt(_environments(arguments, attempt), words, signals)
            if signals or not failure:
                return 128 + signals[0] if signals else 0
            again = f"\nstarting again ({attempt + 1} of {restarts})" if attempt < restarts else ""
            print(f"tensorcompat run: {failure}{again}", file=sys.stderr)
    return 1


@contextlib.contextmanager
def _noting_signals() -> Iterator[list[int]]:
    noted: list[int] = []
    before = {
        number: signal.signal(number, lambda number, frame: noted.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield noted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _attempt(environments: list[dict[str, str]], words: list[str], signals: list[int]) -> str:
    """Returns what went wrong first, if anything."""
    ranks: list[_Rank] = []
    with contextlib.ExitStack() as stack:
        lifeline, held = os.pipe()
        stack.callback(os.close, lifeline)
        stack.callback(os.close, held)
        try:
            for environment in environments:
                report = stack.enter_context(tempfile.TemporaryFile())
                passed = [lifeline, report.fileno()]
                command = [sys.executable, "-u", "-m", "tensorcompat", "run", "--watched"]
                process = subprocess.Popen(
                    [*command, *map(str, passed), *words],
                    env=environment,
                    pass_fds=passed,
                    start_new_session=True,
                )
                ranks.append(_Rank(int(environment["RANK"]), process, report))
            while not (signals or any(map(_Rank.has_failed, ranks)) or _have_ended(ranks, 0.1)):
                pass
            _have_ended(ranks, 0 if signals else _TO_NOTICE)
            failed = sorted(filter(_Rank.has_failed, ranks), key=_Rank.reported_at)
            # Of the tracebacks only the first, as the others fail in turn when they lose that rank.
            shown = 1 + sum(not rank.reported_at() for rank in failed)
            return "\n".join(rank.failure() for rank in failed[:shown])
        finally:
            for number in (signals[0] if signals else signal.SIGTERM, signal.SIGKILL):
                for rank in ranks:
                    rank.signal(number)
                _have_ended(ranks, _TO_STOP)


def _have_ended(ranks: list[_Rank], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while None in [rank.process.poll() for rank in ranks]:
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.05)
    return True


def _environments(arguments: argparse.Namespace, attempt: int) -> list[dict[str, str]]:
    count, machines = _count(arguments.nproc_per_node or 1), arguments.nnodes or 1
    machine = arguments.node_rank or 0
    if arguments.rdzv_backend not in (None, "static", "c10d"):
        raise CommandError(f"--rdzv-backend must be static or c10d, not {arguments.rdzv_backend!r}")
    if machines > 1 and arguments.standalone:
        raise CommandError("--standalone is for one machine")
    if machines > 1 and arguments.node_rank is None and arguments.rdzv_backend == "c10d":
        raise CommandError("machines are not numbered for you: give each its --node-rank")
    if machine >= machines:
        raise CommandError(f"--node-rank must be below --nnodes, which is {machines}")
    host, port = _address(arguments, machines)
    shared = {
        "MASTER_ADDR": host,
        "MASTER_PORT": port,
        "WORLD_SIZE": count * machines,
        "LOCAL_WORLD_SIZE": count,
        "GROUP_RANK": machine,
        "GROUP_WORLD_SIZE": machines,
        "ROLE_NAME": "default",
        "ROLE_WORLD_SIZE": count * machines,
        "TORCHELASTIC_RUN_ID": arguments.rdzv_id or "none",
        "TORCHELASTIC_RESTART_COUNT": attempt,
        "TORCHELASTIC_MAX_RESTARTS": arguments.max_restarts or 0,
    }
    base = {"OMP_NUM_THREADS": "1", **os.environ} if count > 1 else dict(os.environ)
    base |= {name: str(value) for name, value in shared.items()}
    return [
        base | {"LOCAL_RANK": str(local), "RANK": str(rank), "ROLE_RANK": str(rank)}
        for local, rank in enumerate(range(machine * count, (machine + 1) * count))
    ]


def _count(wanted: int | str) -> int:
    if isinstance(wanted, int):
        return wanted
    if wanted != "cpu":
        from tensorcompat.paddle._base.namespace import torch

        if devices := int(torch.cuda.device_count()):
            return devices
        if wanted == "gpu":
            raise CommandError("--nproc-per-node gpu: Paddle has no accelerator here")
    return os.cpu_count() or 1


def _address(arguments: argparse.Namespace, machines: int) -> tuple[str, int]:
    host, port = arguments.master_addr, arguments.master_port
    if arguments.rdzv_endpoint:
        host, colon, number = arguments.rdzv_endpoint.partition(":")
        if colon and not number.isdecimal():
            raise CommandError(f"--rdzv-endpoint takes HOST:PORT, not {arguments.rdzv_endpoint!r}")
        port = int(number) if colon else port
    if port is None and machines > 1:
        port = 29500
    if (port or 0) > 65535 or (port == 0 and machines > 1):
        raise CommandError(f"the port must be from 1 to 65535, not {port}")
    if not port:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
    return host or "127.0.0.1", port

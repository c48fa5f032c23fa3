"""Measuring in a forked process, so that a kernel that hangs or crashes costs only its own row."""

import ctypes
import multiprocessing
import re
import signal
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


class Stopped(Exception):
    """The work raised an error, crashed, or ran out of time."""


def isolated(work: Callable[[], Iterable[T]], limit: float) -> Iterator[T]:
    """What `work` yields in a child process, which may take `limit` CPU seconds for each item."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def run() -> None:
        # No handler is set: Python could not run one while a kernel is busy.
        signal.setitimer(signal.ITIMER_PROF, limit)
        try:
            for item in work():
                sender.send(item)
                signal.setitimer(signal.ITIMER_PROF, limit)
        except Exception as error:
            sender.send(Stopped(f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"))

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    sender.close()
    try:
        while not isinstance(item := receiver.recv(), Stopped):
            yield item
        raise item
    except EOFError:
        child.join()
        if child.exitcode == -signal.SIGPROF:
            raise Stopped(f"stopped after {limit:g} CPU seconds") from None
        if child.exitcode:
            raise Stopped(f"crashed with status {child.exitcode}") from None
    finally:
        child.kill()
        child.join()


def peak_memory(call: Callable[[], object]) -> int:
    """The most bytes that `call` adds to the resident memory. Needs Linux and glibc."""

    def high_water_mark() -> int:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024

    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed pages, unseen
    Path("/proc/self/clear_refs").write_text("5")
    before = high_water_mark()
    call()
    return high_water_mark() - before


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. Mapping each afresh looks like a higher order."""
    trim_threshold, mmap_threshold = -1, -3  # from malloc.h
    ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
    ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)

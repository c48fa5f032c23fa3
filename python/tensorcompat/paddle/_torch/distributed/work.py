"""Calls that go on in the background, and the handles that wait for them."""

import queue
import threading
from collections.abc import Callable
from datetime import timedelta
from typing import NoReturn

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED

from .errors import DistBackendError, lost_peers_as

__builtins__ = PORTED

Job = Callable[[], object]


def seconds_in(timeout: timedelta | None, default: float) -> float:
    if timeout is None:
        return default
    if not isinstance(timeout, timedelta):
        raise TypeError(f"timeout must be a datetime.timedelta, not {timeout!r}")
    return timeout.total_seconds() if timeout > timedelta(0) else default


@covers("torch.distributed.Work")
class Work:
    def __init__(self) -> None:
        self._done = threading.Event()
        self._error: Exception | None = None

    def is_completed(self) -> bool:
        return self._done.is_set()

    def wait(self, timeout: timedelta | None = None) -> bool:
        if not self._done.wait(seconds_in(timeout, 0) or None):
            raise DistBackendError(f"the call did not complete within {timeout}")
        if self._error:
            raise self._error
        return True

    def get_future(self) -> NoReturn:
        raise unsupported("distributed.Work", "get_future", "there are no futures: call wait()")

    def _complete(self, job: Job) -> "Work":
        try:
            with lost_peers_as(DistBackendError):
                job()
        except Exception as error:
            self._error = error
        self._done.set()
        return self


class Sequencer:
    """Runs jobs in the order in which they were given, as every rank must."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Work, Job]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._last: Work | None = None
        self._is_serving = False

    def run(self, job: Job) -> None:
        if self._last:
            self._last._done.wait()
        with lost_peers_as(DistBackendError):
            job()

    def start(self, job: Job) -> Work:
        with self._lock:
            work = self._last = Work()
            self._jobs.put((work, job))
            if not self._is_serving:
                self._is_serving = True
                # Not an executor, whose threads would keep a failed process alive for its peers.
                threading.Thread(target=self._serve, daemon=True).start()
        return work

    def _serve(self) -> None:
        while True:
            with self._lock:
                if self._jobs.empty():
                    self._is_serving = False
                    return
            work, job = self._jobs.get()
            work._complete(job)

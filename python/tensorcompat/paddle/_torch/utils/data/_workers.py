"""The processes that load batches, as the loader's own process sees them."""

import contextlib
import os
import pickle
import time
from collections.abc import Sequence
from multiprocessing.connection import wait
from typing import Any

from tensorcompat.paddle._base.ported import PORTED

from ._worker_loop import Signal, work

__builtins__ = PORTED

_GRACE = 1.0  # seconds, for workers to finish their batches before they are killed


class Worker:
    """It answers each index that it is sent, in order."""

    def __init__(self, context: Any, *settings: Any) -> None:
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=work, args=(theirs, *settings), daemon=True)
        self.owner = os.getpid()
        with theirs:
            self.process.start()

    def send(self, request: Any) -> None:
        with contextlib.suppress(ConnectionError):  # a death is reported when an answer is due
            self.connection.send_bytes(pickle.dumps(request))

    def receive(self) -> Any:
        try:
            answer = self.connection.recv_bytes()
        except (EOFError, OSError):
            raise self.death() from None
        return pickle.loads(answer)

    def death(self) -> RuntimeError:
        self.process.join(_GRACE)
        code = self.process.exitcode
        cause = f"killed by signal {-code}" if code and code < 0 else f"exit code {code}"
        return RuntimeError(
            f"DataLoader worker (pid {self.process.pid}) exited unexpectedly: {cause}. It may have "
            "run out of memory; num_workers=0 runs the dataset in this process"
        )


def first_ready(awaited: Sequence[Worker], pool: Sequence[Worker], timeout: float | None) -> Worker:
    """The first of `awaited` that has an answer. The death of any in `pool` ends the wait."""
    ends = {worker.process.sentinel: worker for worker in pool}
    ready = wait([*{worker.connection for worker in awaited}, *ends], timeout)
    if not ready:
        raise RuntimeError(f"DataLoader timed out after {timeout} seconds")
    for worker in awaited:
        if worker.connection in ready:
            return worker
    raise ends[ready[0]].death()


def stop(pool: Sequence[Worker]) -> None:
    own = [worker for worker in pool if worker.owner == os.getpid()]  # not a forked child's copies
    for worker in own:
        worker.send(Signal.STOP)
    deadline = time.monotonic() + _GRACE
    for worker in own:
        worker.process.join(max(deadline - time.monotonic(), 0))
        worker.process.kill()
        worker.process.join()
        worker.connection.close()

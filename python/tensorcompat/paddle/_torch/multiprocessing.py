"""`torch.multiprocessing`. Its other names are the standard library's. Tensors are copied."""

import contextlib
import multiprocessing
import signal
import sys
import time
import traceback
from collections.abc import Callable
from multiprocessing.connection import wait
from typing import Any

from tensorcompat.paddle._base.declare import covers, stored_as
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

_STRATEGIES = ("file_descriptor", "file_system")
_strategy = _STRATEGIES[0]


@covers("torch.multiprocessing.get_all_sharing_strategies")
def get_all_sharing_strategies() -> set[str]:
    return set(_STRATEGIES)


@covers("torch.multiprocessing.get_sharing_strategy")
def get_sharing_strategy() -> str:
    return _strategy


@covers("torch.multiprocessing.set_sharing_strategy")
def set_sharing_strategy(new_strategy: str) -> None:
    """It is only remembered, as no memory is shared."""
    global _strategy
    if new_strategy not in _STRATEGIES:
        raise AssertionError(f"the strategy must be one of {_STRATEGIES}, not {new_strategy!r}")
    _strategy = new_strategy


@covers("torch.multiprocessing.spawn.ProcessException")
class ProcessException(Exception):
    def __init__(self, msg: str, error_index: int, error_pid: int) -> None:
        super().__init__(msg)
        self.msg, self.error_index, self.error_pid = msg, error_index, error_pid
        self.pid = error_pid


@covers("torch.multiprocessing.ProcessRaisedException")
class ProcessRaisedException(ProcessException):
    pass


@covers("torch.multiprocessing.ProcessExitedException")
class ProcessExitedException(ProcessException):
    def __init__(
        self,
        msg: str,
        error_index: int,
        error_pid: int,
        exit_code: int,
        signal_name: str | None = None,
    ) -> None:
        super().__init__(msg, error_index, error_pid)
        self.exit_code, self.signal_name = exit_code, signal_name


@covers("torch.multiprocessing.ProcessContext")
class ProcessContext:
    def __init__(self, processes: list[Any], error_files: list[Any]) -> None:
        """`error_files` has, for each process, the pipe on which it sends its traceback."""
        self.processes, self._errors = processes, error_files
        self._tracebacks: dict[int, str] = {}

    def pids(self) -> list[int]:
        return [process.pid for process in self.processes]

    def join(self, timeout: float | None = None, grace_period: float | None = None) -> bool:
        """Whether all have ended. If one has failed, the others are ended and its error raised."""
        running = [process.sentinel for process in self.processes if process.is_alive()]
        if running and not any(process.exitcode for process in self.processes):
            # The pipes too, as a long traceback holds its sender up until it is read.
            wait(running + [pipe for pipe in self._errors if not pipe.closed], timeout)
        failed = [index for index, process in enumerate(self.processes) if process.exitcode]
        for index, pipe in enumerate(self._errors):
            if not pipe.closed and pipe.poll():
                with pipe, contextlib.suppress(EOFError):
                    self._tracebacks[index] = pipe.recv()
        if failed:
            self._stop(grace_period)
            raise self._failure(failed[0])
        return all(process.exitcode == 0 for process in self.processes)

    def _stop(self, grace_period: float | None) -> None:
        for seconds, stop in ((grace_period or 0, "terminate"), (grace_period or 30, "kill")):
            deadline = time.monotonic() + seconds
            for process in self.processes:
                process.join(max(0, deadline - time.monotonic()))
                getattr(process, stop)()

    def _failure(self, index: int) -> ProcessException:
        pid, code = self.processes[index].pid, self.processes[index].exitcode
        if index in self._tracebacks:
            message = f"process {index} ended with this error:\n{self._tracebacks[index]}"
            return ProcessRaisedException(message, index, pid)
        name = signal.Signals(-code).name if code < 0 else None
        cause = f"signal {name}" if name else f"exit code {code}"
        return ProcessExitedException(f"process {index} ended with {cause}", index, pid, code, name)


@stored_as("port.run_spawned")
def _run(function: Callable[..., Any], index: int, args: Any, errors: Any) -> None:
    try:
        function(index, *args)
    except KeyboardInterrupt:
        pass  # the parent has it too
    except Exception:
        errors.send(traceback.format_exc())
        sys.exit(1)


@covers("torch.multiprocessing.spawn torch.multiprocessing.start_processes")
def spawn(
    fn: Callable[..., Any],
    args: Any = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> ProcessContext | None:
    context: Any = multiprocessing.get_context(start_method)
    processes, pipes = [], []
    for index in range(nprocs):
        reader, writer = context.Pipe(duplex=False)
        process = context.Process(target=_run, args=(fn, index, args, writer), daemon=daemon)
        with writer:
            process.start()
        processes.append(process)
        pipes.append(reader)
    running = ProcessContext(processes, pipes)
    while join and not running.join():
        pass
    return None if join else running

"""The same source in two processes that take turns: one on torch, one under `tensorcompat run`."""

import contextlib
import math
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_WORKER = Path(__file__).parents[1] / "porting_cases/worker.py"
_LAUNCHERS = {"torch": [], "port": ["-m", "tensorcompat", "run"]}
_SECONDS = 1  # Rounds go on for this long, and there are at least three.


class Cost(NamedTuple):
    seconds: float  # of the CPU, in the best round
    setup: float  # likewise, before the first
    peak: float  # the most bytes that the process has ever held


class Twins:
    def __init__(self, processes: dict[str, subprocess.Popen[str]]) -> None:
        self._processes = processes

    def run(self, side: str, code: str) -> tuple[float, ...]:
        """The CPU seconds of a line of code, and the process's peak memory after it."""
        process = self._processes[side]
        assert process.stdin and process.stdout
        print(code, file=process.stdin, flush=True)
        if not (answer := process.stdout.readline()):
            raise RuntimeError(f"this failed on the side {side!r}: {code}")
        return tuple(map(float, answer.split()))

    def costs(self, case: str) -> dict[str, Cost]:
        """A case is `setup | statement`."""
        setup, _, statement = case.rpartition(" | ")
        found = {side: Cost(math.inf, *self.run(side, setup)) for side in _LAUNCHERS}
        rounds, spent = 0, 0.0
        while rounds < 3 or spent < _SECONDS:
            for side, cost in found.items():
                seconds, peak = self.run(side, statement)
                found[side] = Cost(min(seconds, cost.seconds), cost.setup, peak)
                spent += seconds
            rounds += 1
        return found


@contextlib.contextmanager
def twins() -> Iterator[Twins]:
    pipe, environment = subprocess.PIPE, os.environ | {"OMP_NUM_THREADS": "1"}
    with contextlib.ExitStack() as stack:
        processes = {}
        for side, launcher in _LAUNCHERS.items():
            command = [sys.executable, *launcher, _WORKER]
            started = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)
            processes[side] = stack.enter_context(started)
        yield Twins(processes)

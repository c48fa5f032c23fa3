"""What a part of the benchmark is written with."""

import functools
import importlib
import importlib.util
import subprocess
import sys
import timeit
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType

Timer = Callable[[], float]
"""Runs one short round, and returns the seconds that one operation took in it."""

_ROUND_SECONDS = 0.0003  # Short enough that some rounds escape every interruption.


@dataclass(frozen=True)
class Row:
    """One operation. Its speed-up is over the fastest of its peers."""

    name: str
    ours: Timer
    peers: Mapping[str, Timer] = field(default_factory=dict)
    bare: Timer | None = None


@dataclass(frozen=True)
class Floors:
    """The least geometric mean and worst speed-up, and the most cost over bare, likewise."""

    mean: float | None = None
    worst: float | None = None
    over_bare: float | None = None
    mean_over_bare: float | None = None


@dataclass(frozen=True)
class Section:
    """Rows that are judged together. Slow ones, like a process start, set `max_rounds`."""

    title: str
    rows: Sequence[Row]
    floors: Floors = Floors()
    max_rounds: int | None = None
    baseline: str = "bare"  # what the rows' `bare` side is
    in_bytes: bool = False  # whether the rows measure memory, and not time


def installed(name: str) -> ModuleType | None:
    """A peer library, if it is there."""
    return importlib.import_module(name) if importlib.util.find_spec(name) else None


def statement(code: str, /, **names: object) -> Timer:
    """Times one line of `code`, which sees `names`."""

    @functools.cache
    def calibrated() -> tuple[timeit.Timer, int, int]:
        once = min(timeit.repeat(code, globals=names, number=1, repeat=5))
        copies = 10 if once < 1e-5 else 1  # Repeating the line thins out the loop's own cost.
        timer = timeit.Timer("\n".join([code] * copies), globals=names)
        loop = max(min(timer.repeat(number=1, repeat=5)), 1e-7)
        return timer, max(1, round(_ROUND_SECONDS / loop)), copies

    def run() -> float:
        timer, loops, copies = calibrated()
        return timer.timeit(loops) / (loops * copies)

    return run


def in_subprocess(code: str) -> Timer:
    """Runs `code` in a new interpreter. It times itself, and prints the seconds last."""

    def run() -> float:
        result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
        if result.returncode:
            raise RuntimeError(f"a timed process failed:\n{result.stderr}")
        return float(result.stdout.split()[-1])

    return run

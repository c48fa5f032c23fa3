"""Interleaved measurement, and the ratios that follow from it."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from tqdm import tqdm  # type: ignore[import-untyped]

from . import Row, Section, Timer


@dataclass(frozen=True)
class RowResult:
    """Seconds per operation."""

    name: str
    ours: float
    peers: dict[str, float]
    bare: float | None

    @property
    def speedup(self) -> float | None:
        return min(self.peers.values()) / self.ours if self.peers else None

    @property
    def over_bare(self) -> float | None:
        if self.ours == math.inf:
            return math.inf
        return self.ours / self.bare if self.bare else None


@dataclass(frozen=True)
class Figure:
    """A summary of a section. `met` is None without a floor, or without the peer to measure it."""

    value: float | None
    floor: float | None
    met: bool | None


@dataclass(frozen=True)
class SectionResult:
    title: str
    rows: list[RowResult]
    section: Section

    def figures(self) -> dict[str, Figure]:
        speedups = [row.speedup for row in self.rows if row.speedup]
        costs = [row.over_bare for row in self.rows if row.over_bare]
        mean = statistics.geometric_mean(speedups) if speedups else None
        mean_cost = statistics.geometric_mean(costs) if costs else None
        floors = self.section.floors
        return {
            "mean": _judge(mean, floors.mean),
            "worst": _judge(min(speedups, default=None), floors.worst),
            "mean_over_bare": _judge(mean_cost, floors.mean_over_bare, at_most=True),
            "over_bare": _judge(max(costs, default=None), floors.over_bare, at_most=True),
        }


def _judge(value: float | None, floor: float | None, at_most: bool = False) -> Figure:
    if value is None or floor is None:
        return Figure(value, floor, None)
    return Figure(value, floor, value <= floor if at_most else value >= floor)


def _timers(row: Row) -> list[Timer]:
    return [row.ours, *row.peers.values(), *([row.bare] if row.bare else [])]


def measure(sections: Sequence[Section], rounds: int) -> list[SectionResult]:
    """Each round runs every timer once. Noise only adds time, so the best round counts."""
    schedule = []
    for index in range(rounds):
        due = [
            row
            for section in sections
            if index % math.ceil(rounds / (section.max_rounds or rounds)) == 0
            for row in section.rows
        ]
        # Turning the order round keeps any one timer from always following the same other.
        timers = [timer for row in due for timer in _timers(row)]
        schedule += timers[::-1] if index % 2 else timers

    best: dict[Timer, float] = {}
    for timer in tqdm(schedule, unit="round", leave=False, disable=None):
        best[timer] = min(timer(), best.get(timer, math.inf))

    def result(row: Row) -> RowResult:
        peers = {name: best[timer] for name, timer in row.peers.items()}
        return RowResult(row.name, best[row.ours], peers, best[row.bare] if row.bare else None)

    return [SectionResult(each.title, [*map(result, each.rows)], each) for each in sections]

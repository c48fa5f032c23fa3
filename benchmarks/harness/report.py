"""The results as a table, or as JSON."""

import math
import os
import platform
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from .measure import Figure, RowResult, SectionResult

_HEADER = ["", "tensorcompat", "bare", "over bare", "speed-up", "peers, fastest first"]
_LABELS = {
    "mean": ("geometric mean", "floor"),
    "worst": ("worst case", "floor"),
    "mean_over_bare": ("geometric mean over {}", "limit"),
    "over_bare": ("most over {}", "limit"),
}


def _environment() -> dict[str, str]:
    libraries = ("numpy", "torch", "paddle")
    return {
        "python": platform.python_version(),
        "machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
        **{name: str(sys.modules[name].__version__) for name in libraries if name in sys.modules},
    }


def _sections_where(results: Sequence[SectionResult], met: bool | None) -> list[str]:
    return [
        result.title
        for result in results
        if any(each.floor is not None and each.met is met for each in result.figures().values())
    ]


def as_json(results: Sequence[SectionResult]) -> dict[str, Any]:
    """Times are in seconds, and memory in bytes."""
    sections = [
        {
            "title": result.title,
            "baseline": result.section.baseline,
            "rows": [
                asdict(row) | {"speedup": row.speedup, "over_bare": row.over_bare}
                for row in result.rows
            ],
            **{name: asdict(figure) for name, figure in result.figures().items()},
        }
        for result in results
    ]
    return {
        "environment": _environment(),
        "sections": sections,
        "missed": _sections_where(results, False),
        "not_judged": _sections_where(results, None),
    }


def _time(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds == math.inf:
        return "failed"
    for unit, scale in (("ns", 1e9), ("us", 1e6), ("ms", 1e3)):
        if seconds * scale < 1000:
            return f"{seconds * scale:.1f} {unit}"
    return f"{seconds:.2f} s"


def _ratio(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}x"


def _megabytes(count: float | None) -> str:
    return "" if count is None else f"{count / 1e6:.1f} MB"


def _cells(row: RowResult, in_bytes: bool) -> list[str]:
    amount = _megabytes if in_bytes else _time
    peers = sorted(row.peers.items(), key=lambda peer: peer[1])
    return [
        f"  {row.name}",
        amount(row.ours),
        amount(row.bare),
        _ratio(row.over_bare),
        _ratio(row.speedup),
        ", ".join(f"{name} {_time(seconds)}" for name, seconds in peers),
    ]


def _summary(name: str, figure: Figure, baseline: str) -> str:
    label, bound = _LABELS[name]
    text = f"{label.format(baseline)} {_ratio(figure.value)}"
    if figure.floor is None:
        return text
    return f"{text} ({bound} {figure.floor:g}: {'met' if figure.met else 'MISSED'})"


def _verdict(results: Sequence[SectionResult]) -> list[str]:
    missed, not_judged = _sections_where(results, False), _sections_where(results, None)
    lines = [f"Floor MISSED: {title}" for title in missed]
    lines += [f"Not judged, for want of a peer: {title}" for title in not_judged]
    return lines or ["Every floor is met."]


def as_table(results: Sequence[SectionResult]) -> str:
    cells = [[_cells(row, each.section.in_bytes) for row in each.rows] for each in results]
    table = [_HEADER, *(row for rows in cells for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]

    def line(cells: list[str]) -> str:
        numbers = map(str.rjust, cells[1:-1], widths[1:-1])
        return "  ".join([cells[0].ljust(widths[0]), *numbers, cells[-1]]).rstrip()

    lines = ["; ".join(f"{key} {value}" for key, value in _environment().items()), ""]
    lines.append(line(_HEADER))
    for result, rows in zip(results, cells, strict=True):
        baseline = result.section.baseline
        title = result.title if baseline == "bare" else f"{result.title} (bare is {baseline})"
        lines += [title, *map(line, rows)]
        figures = [
            _summary(name, each, baseline) for name, each in result.figures().items() if each.value
        ]
        lines += [f"  = {', '.join(figures)}", ""] if figures else [""]
    return "\n".join(lines + _verdict(results))

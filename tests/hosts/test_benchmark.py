"""The benchmark runs, and its summary follows from its rows. No time is asserted."""

import json
import math
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def test_the_command_prints_json():
    command = [sys.executable, BENCHMARKS / "run.py", "size", "--json", "--rounds", "2"]
    section = json.loads(subprocess.check_output(command))["sections"][0]
    speedups = [row["peers"]["Paddle"] / row["ours"] for row in section["rows"]]
    assert section["worst"]["value"] == min(speedups)
    assert section["mean"]["value"] == pytest.approx(math.prod(speedups) ** (1 / len(speedups)))


def test_the_table_says_which_floors_are_missed(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    from harness import Floors, Row, Section
    from harness.measure import measure
    from harness.report import as_table

    row = Row("row", lambda: 2.0, {"slow": lambda: 9.0, "fast": lambda: 6.0}, bare=lambda: 1.0)
    sections = [
        Section("passes", [row], Floors(mean=2.9, worst=3, over_bare=2)),
        Section("too slow", [row], Floors(worst=4)),
        Section("too costly", [row], Floors(over_bare=1.5)),
        Section("alone", [Row("row", lambda: 1.0)], Floors(mean=1), max_rounds=1),
    ]
    assert as_table(measure(sections, 3)).splitlines()[-3:] == [
        "Floor MISSED: too slow",
        "Floor MISSED: too costly",
        "Not judged, for want of a peer: alone",
    ]


def test_a_pattern_picks_rows_that_are_compared_with_torch():
    command = [
        sys.executable,
        BENCHMARKS / "run.py",
        "porting_torch",
        "--json",
        "-k",
        r": x\.exp\(",
    ]
    (section,) = json.loads(subprocess.check_output(command))["sections"]
    (row,) = section["rows"]
    assert (row["name"], section["baseline"]) == ("x.exp()", "torch")
    assert section["mean_over_bare"]["value"] == pytest.approx(row["ours"] / row["bare"])


def test_work_that_hangs_is_stopped_and_keeps_its_earlier_results(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    from harness.isolation import Stopped, isolated

    def work():
        yield 1
        yield sum(range(10**15))

    results = isolated(work, limit=0.2)
    assert next(results) == 1
    with pytest.raises(Stopped, match="CPU seconds"):
        next(results)


def test_the_sweep_reports_a_higher_order_but_not_a_constant_factor(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    from porting_growth import Cost, faster_growth

    linear = [Cost(1, 1), Cost(10, 10)]
    assert list(faster_growth([Cost(50, 50), Cost(500, 500)], linear)) == []
    assert list(faster_growth([Cost(1, 1), Cost(100, 10)], linear)) == [
        "order 2.0 for 1: 1e+02 seconds for 10 at 100"
    ]

"""Find operations whose time or memory grows by a higher order on the port than on torch.

One axis at a time grows tenfold, until a call takes milliseconds. The order is the power of ten
by which the cost grew in the last step: 0 is constant, 1 linear and 2 quadratic.
"""

import argparse
import functools
import itertools
import math
import re
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from harness.isolation import Stopped, isolated, keep_freed_memory, peak_memory
from porting_cases import cpu_timer, install, prepare, sides
from porting_cases.growth import CASES
from tqdm import tqdm  # type: ignore[import-untyped]

DTYPES = "float32 float64 float16 bfloat16 complex64 int64 int32 int16 int8 uint8 bool"
SIZES = (10, 100, 1000, 10_000, 100_000)
OTHER_AXES = 6
ENOUGH_SECONDS = 0.004
MOST_ELEMENTS = 4_000_000
LEAST_BYTES = 2**19  # The resident memory says little below this.


class Cost(NamedTuple):
    seconds: float
    bytes: float


class TooLarge(Exception):
    pass


def cost(case: str, side: str, dtype_name: str, backward: bool, axes: dict[str, int]) -> Cost:
    names = sides()[side]
    torch, leaves = names["torch"], []
    dtype = getattr(torch, dtype_name)

    def tensor(*shape: int) -> Any:
        if math.prod(shape) > MOST_ELEMENTS:
            raise TooLarge
        values = names["rand"](*shape)
        if dtype_name == "bool":
            return values > 0.5
        # Near 1, long products neither overflow nor slow down on subnormal numbers.
        values = values * 100 + 1 if "int" in dtype_name else values / 100 + 0.995
        leaves.append(values.to(dtype).requires_grad_(backward))
        return leaves[-1]

    statement, scope = prepare(case, side, t=tensor, dtype=dtype, leaves=leaves, **axes)
    if backward:
        statement = f"gradients({statement}, leaves)"
    timer = cpu_timer(statement, scope)
    seconds = timer()
    if seconds < 0.5:
        seconds = min(seconds, timer(), timer() if seconds > 1e-3 else math.inf)
    is_large = max(axes.values()) >= 1000 and seconds < 0.5
    peak = peak_memory(functools.partial(exec, statement, scope)) if is_large else 0
    return Cost(seconds, max(peak, LEAST_BYTES))


def climb(case: str, side: str, dtype: str, backward: bool, axis: str, least: int) -> list[Cost]:
    """The costs at each size, of which there are `least` or more unless the inputs get too large."""
    costs: list[Cost] = []
    for size in SIZES:
        axes = {**dict.fromkeys("abc", OTHER_AXES), axis: size}
        try:
            costs.append(cost(case, side, dtype, backward, axes))
        except TooLarge:
            break
        if len(costs) >= least and costs[-1].seconds > ENOUGH_SECONDS:
            break
    return costs


def order(costs: list[Cost], field: str) -> float:
    return math.log10(getattr(costs[-1], field) / getattr(costs[-2], field))


def faster_growth(ours: list[Cost], theirs: list[Cost]) -> Iterator[str]:
    """Torch's order comes from its own last step, as overhead hides it at smaller sizes."""
    step = min(len(ours), len(theirs)) - 1
    # Overhead lowers a measured order by more than the processor's caches raise it.
    time, memory = (max(0, math.ceil(order(theirs, field) - 0.4)) for field in Cost._fields)
    if theirs[-1].seconds > 1.3 * theirs[-2].seconds + 5e-5:
        time = max(time, 1)
    # Where torch reads every element, its memory may be linear and yet too small to see.
    allowed = {"seconds": time, "bytes": max(memory, min(time, 1))}
    for field, expected in allowed.items():
        got, want = getattr(ours[step], field), getattr(theirs[step], field)
        if order(ours, field) > max(expected, order(theirs, field) - 0.1) + 0.65 and got > 8 * want:
            yield (
                f"order {order(ours, field):.1f} for {expected}: "
                f"{got:.2g} {field} for {want:.2g} at {SIZES[step]}"
            )


def sweep(case: str, jobs: list[tuple[str, bool, str]]) -> Iterator[list[str] | None]:
    """The findings of each job, or None where torch has no such operation."""
    install()
    for job in jobs:
        try:
            cost(case, "torch", *job[:2], dict.fromkeys("abc", OTHER_AXES))
        except (RuntimeError, TypeError, ValueError, IndexError, SyntaxError):
            yield None
            continue
        ours = climb(case, "port", *job, least=2)
        yield list(faster_growth(ours, climb(case, "torch", *job, least=2)))


def findings(case: str, dtypes: list[str], limit: float) -> Iterator[list[str]]:
    """For each dtype, direction and axis that torch can run, what is wrong with its growth."""
    axes = sorted(set(re.findall(r"\b[abc]\b", case)))
    jobs = [
        (dtype, backward, axis)
        for dtype, backward, axis in itertools.product(dtypes, (False, True), axes)
        if not backward or "float" in dtype or "complex" in dtype
    ]

    def label(dtype: str, backward: bool, axis: str) -> str:
        statement = case.rpartition(" | ")[2]
        return f"{statement}  [{dtype}, {'backward' if backward else 'forward'}, axis {axis}]"

    while jobs:
        try:
            for found in isolated(functools.partial(sweep, case, list(jobs)), limit):
                job = jobs.pop(0)
                if found is not None:
                    yield [f"{label(*job)}  {text}" for text in found]
        except Stopped as reason:
            yield [f"{label(*jobs.pop(0))}  FAILED: {reason}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-k", default="", metavar="PATTERN", help="only statements that match")
    parser.add_argument("--dtypes", nargs="+", choices=DTYPES.split(), default=DTYPES.split())
    parser.add_argument("--limit", type=float, default=10, help="CPU seconds for one axis")
    options = parser.parse_args()
    cases = [case for case in CASES if re.search(options.k, case.rpartition(" | ")[2])]
    if not cases:
        parser.error(f"no statement of porting_cases/growth.py matches {options.k!r}")
    sides()
    keep_freed_memory()
    swept = reported = 0
    for case in tqdm(cases, unit="operation", leave=False, disable=None):
        for found in findings(case, options.dtypes, options.limit):
            swept, reported = swept + 1, reported + bool(found)
            for line in found:
                tqdm.write(line)
            sys.stdout.flush()
    print(f"{swept} axes of {len(cases)} operations swept, {reported} reported")
    sys.exit(bool(reported))


if __name__ == "__main__":
    main()

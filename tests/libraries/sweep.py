"""Compare every architecture's outputs and gradients with torch's, on tiny models.

    python tests/libraries/sweep.py [SUITE...] [-k PATTERN] [--records FOLDER] [--export]

A suite is a module of `libraries/jobs` with two jobs: `names()`, and
`outputs_and_gradients(name, dtype, weights)`. Results agree within 1e-4. Deep models amplify
rounding: one that misses this bound must meet it in float64 on torch's very weights, and in float32
stay near torch's own error. One that casts to float32 inside may meet only the latter, and does not
count as agreeing.
With `--records`, torch's results and the agreements are kept, and a later run tries only the rest.
With `--export` the port runs the model's exported program, within 1e-3, or refuses to export it.
"""

import argparse
import contextlib
import pickle
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from oracle.comparison import Snapshot, difference

from libraries import sides

SUITES = ["text_models", "image_models"]
ROUNDS = "is only as near as float32's rounding"
AGREES, WRONG, ERROR, NOT_BUILT = "agrees", "WRONG", "ERROR", "fails on torch"


def recorded(path, compute):
    if not path.exists():
        path.write_bytes(pickle.dumps(compute()))
    return pickle.loads(path.read_bytes())


def arrays(value, at="result"):
    if isinstance(value, Snapshot):
        yield at, value.array
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from arrays(item, f"{at}[{key!r}]")


def beyond_rounding(got, want, exact):
    """Where our float32 is further from torch's than torch's own rounding explains, or None."""
    if problem := difference(got, want, values=False):
        return problem
    for (at, ours), (_, theirs), (_, truth) in zip(*map(arrays, (got, want, exact)), strict=True):
        error, rounding, size = (
            abs(x).max(initial=0) for x in (ours - theirs, theirs - truth, truth)
        )
        if not error <= 16 * rounding + 1e-3 * size:
            return f"{at}: off by {error:.2g} in {size:.2g}, where torch rounds by {rounding:.2g}"
    return None


def verdict(real, ported, folder, name):
    """The outcome for one architecture, and what there is to say about it."""
    job, agreed = f"{folder.name}.outputs_and_gradients", folder / f"{name}.agrees"
    if agreed.exists():
        return AGREES, ""
    try:
        want = recorded(folder / f"{name}.pickle", lambda: real(job, name))
    except sides.JobFailed as error:
        return NOT_BUILT, str(error)
    try:
        got = ported(job, name)
    except sides.JobFailed as error:
        return ERROR, str(error)
    if problem := difference(got, want):
        with contextlib.suppress(sides.JobFailed):  # Not every model runs in float64.
            weights = folder / f"{name}.pt"
            exact = recorded(
                folder / f"{name}.float64", lambda: real(job, name, "float64", weights)
            )
            problem = beyond_rounding(ported(job, name, "float32", weights), want, exact)
            if not problem and (
                rest := difference(ported(job, name, "float64", weights), exact, 1e-4)
            ):
                return ROUNDS, rest
    if problem:
        return WRONG, problem
    agreed.touch()
    return AGREES, ""


def exported_verdict(real, ported, folder, name):
    """As many sizes are free as the model allows."""
    job, agreed = f"{folder.name}.predictions", folder / f"{name}.exports"
    if agreed.exists():
        return AGREES, agreed.read_text()
    for free in (2, 1, 0):
        try:
            want = real(job, name, free)
        except sides.JobFailed as error:
            outcome = NOT_BUILT, str(error)
            continue
        try:
            got = ported(job, name, free)
        except sides.JobFailed as error:
            outcome = ERROR, str(error)
            if "free size" in str(error) or "dynamic_shapes" in str(error):
                continue
            break
        if problem := difference(got, want, 1e-3):
            return WRONG, problem
        agreed.write_text(note := ["with no size free", "with only the batch free", ""][free])
        return AGREES, note
    return outcome


def sweep(real, ported, folder, pattern, exports):
    """Whether enough of what torch runs agrees, and nothing is silently wrong."""
    judge, share = (exported_verdict, 0.9) if exports else (verdict, 0.98)
    folder.mkdir(parents=True, exist_ok=True)
    counts = Counter()
    for name in recorded(folder / "names", lambda: real(f"{folder.name}.names")):
        if re.search(pattern, name):
            outcome, details = judge(real, ported, folder, name)
            counts[outcome] += 1
            if details:
                (folder / f"{name}.txt").write_text(details)
                print(f"{name}: {outcome}: {details.strip().splitlines()[-1]:.200}", flush=True)
    print(f"{folder.name}: {dict(counts)}")
    return not counts[WRONG] and counts[AGREES] >= share * (counts.total() - counts[NOT_BUILT]) > 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suites", nargs="*", default=SUITES, help=f"any of {', '.join(SUITES)}")
    parser.add_argument("-k", default="", metavar="PATTERN", help="only names that match")
    parser.add_argument("--records", type=Path, help="a folder to resume from, and for tracebacks")
    parser.add_argument("--export", action="store_true", help="compare exported programs")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as temporary,
        contextlib.closing(sides.real_side()) as real,
        contextlib.closing(sides.ported_side()) as ported,
    ):
        records = options.records or Path(temporary)
        passed = [
            sweep(real, ported, records / suite, options.k, options.export)
            for suite in options.suites
        ]
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())

"""Compare every architecture's outputs and gradients with torch's, on tiny models.

    python tests/libraries/sweep.py [SUITE...] [-k PATTERN] [--records FOLDER]

A suite is a module of `libraries/jobs` with two jobs: `names()`, and `outputs_and_gradients(name)`.
With `--records`, torch's results and the agreements are kept, and a later run tries only the rest.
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

from oracle.comparison import difference

from libraries import sides

SUITES = ["text_models"]
AGREES, WRONG, ERROR, NOT_BUILT = "agrees", "WRONG", "ERROR", "fails on torch"


def recorded(path, compute):
    if not path.exists():
        path.write_bytes(pickle.dumps(compute()))
    return pickle.loads(path.read_bytes())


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
        problem = difference(ported(job, name), want)
    except sides.JobFailed as error:
        return ERROR, str(error)
    if problem:
        return WRONG, problem
    agreed.touch()
    return AGREES, ""


def sweep(real, ported, folder, pattern):
    """Whether 98% of what torch runs agrees, and nothing is silently wrong."""
    folder.mkdir(parents=True, exist_ok=True)
    counts = Counter()
    for name in recorded(folder / "names", lambda: real(f"{folder.name}.names")):
        if re.search(pattern, name):
            outcome, details = verdict(real, ported, folder, name)
            counts[outcome] += 1
            if details:
                (folder / f"{name}.txt").write_text(details)
                print(f"{name}: {outcome}: {details.strip().splitlines()[-1]:.200}", flush=True)
    print(f"{folder.name}: {dict(counts)}")
    return not counts[WRONG] and counts[AGREES] >= 0.98 * (counts[AGREES] + counts[ERROR]) > 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suites", nargs="*", default=SUITES, help=f"any of {', '.join(SUITES)}")
    parser.add_argument("-k", default="", metavar="PATTERN", help="only names that match")
    parser.add_argument("--records", type=Path, help="a folder to resume from, and for tracebacks")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as temporary,
        contextlib.closing(sides.real_side()) as real,
        contextlib.closing(sides.ported_side()) as ported,
    ):
        records = options.records or Path(temporary)
        passed = [sweep(real, ported, records / suite, options.k) for suite in options.suites]
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())

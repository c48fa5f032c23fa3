"""The port's side has no torch installed, unless BESIDE_TORCH=1."""

import contextlib
import os
import sys

import pytest
from oracle.comparison import difference

from libraries import sides


@pytest.fixture(scope="session")
def real():
    with contextlib.closing(sides.real_side()) as side:
        yield side


@pytest.fixture(scope="session")
def ported(tmp_path_factory):
    python = sys.executable
    if not os.environ.get("BESIDE_TORCH"):
        python = sides.python_without_torch(tmp_path_factory.mktemp("no_torch"))
    with contextlib.closing(sides.ported_side(python)) as side:
        yield side


@pytest.fixture
def agree(real, ported):
    """Runs a job on both sides, and gives torch's result once the port's is the same."""

    def check(job, *args, tolerance=None, **kwargs):
        want = real(job, *args, **kwargs)
        problem = difference(ported(job, *args, **kwargs), want, tolerance)
        assert not problem, problem
        return want

    return check

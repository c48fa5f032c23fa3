"""The port's side has no torch installed, unless BESIDE_TORCH=1."""

import contextlib
import os
import sys

import pytest
from oracle.comparison import difference
from support import paddle_alone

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


@pytest.fixture
def agree_exported(agree, tmp_path):
    """For a job that exports to a path, and gives the inputs and the result of some calls."""

    def check(job, *args):
        calls = agree(job, *args, tmp_path / "program", tolerance=1e-3)
        arrays = [([x.array for x in inputs], [result.array]) for inputs, result in calls]
        paddle_alone.check(tmp_path / "program", arrays)

    return check

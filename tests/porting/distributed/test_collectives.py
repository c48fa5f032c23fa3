"""Three ranks run scripts/checks.py on torch and on the port, and each must find the same."""

import pickle
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from oracle import ledger
from support.ranks import RUN, succeeded

SCRIPTS = Path(__file__).with_name("scripts")
CHECKS = re.findall(r"^def (check_\w+)", (SCRIPTS / "checks.py").read_text(), re.M)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    found = {}
    for side, command in {"torch": [sys.executable], "port": RUN}.items():
        folder = tmp_path_factory.mktemp(side)
        succeeded(*command, SCRIPTS / "run_checks.py", folder, side, GLOO_SOCKET_IFNAME="lo")
        found[side] = [pickle.loads((folder / str(rank)).read_bytes()) for rank in range(3)]
    return found


def assert_same(got, want, where):
    if isinstance(want, np.ndarray):
        assert got.shape == want.shape, where
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5, err_msg=where)
    elif isinstance(want, dict | list):
        assert (type(got), len(got)) == (type(want), len(want)), where
        for key in want if isinstance(want, dict) else range(len(want)):
            assert_same(got[key], want[key], f"{where}[{key!r}]")
    else:
        assert got == want, where


def test_every_rank_finds_what_it_finds_on_torch(results):
    for rank, ((got, names), (want, _)) in enumerate(
        zip(results["port"], results["torch"], strict=True)
    ):
        assert list(want) == [*CHECKS, "afterwards"]
        assert_same(got, want, f"rank {rank}")
        ledger.NAMES.update(names)

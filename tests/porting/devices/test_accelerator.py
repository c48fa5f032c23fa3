"""The port on two simulated accelerators. Paddle finds a device only as it starts, so each of these
tests runs a process of its own.
"""

import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
from oracle import ledger
from oracle.sampling import IS_FULL

HERE = Path(__file__).parent
COMMAND = [sys.executable, "-m", "tensorcompat"]
_PYTEST = """
import pathlib, sys, pytest
status = pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[2:]])
pathlib.Path(sys.argv[1]).write_text(" ".join(sys.modules["oracle.ledger"].NAMES))
sys.exit(status)
"""


def run(*command, env, status=0):
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout[-20000:] + done.stderr[-2000:]
    return done.stdout + done.stderr


def test_behaviour_and_samples_on_the_second_device(accelerator, tmp_path):
    """Its memory is scrambled in another way than that of the current device."""
    files = [*HERE.glob("on_device_*.py"), *HERE.parent.glob("test_*_db.py")]
    env = accelerator | {"SAMPLE_DEVICE": "cuda:1"}
    env["SAMPLE_FAILURES"] = str(tmp_path / "failures.txt")
    if not IS_FULL and "OPS" not in env:
        names = """add mul where cat gather scatter_add index_put __getitem__ sort cumsum matmul sum
            max softmax tril masked_fill multinomial randn_like arange clamp Conv2d BatchNorm1d
            LayerNorm Embedding CrossEntropyLoss GRUCell MaxPool2d"""
        env["OPS"] = ",".join(random.Random(0).sample(names.split(), 8))
    run(sys.executable, "-c", _PYTEST, tmp_path / "names", *files, env=env)
    ledger.NAMES.update((tmp_path / "names").read_text().split())


def test_the_example_trains_with_the_losses_of_the_cpu(accelerator):
    def losses(env):
        script = HERE.parents[2] / "examples/train_classifier.py"
        output = run(*COMMAND, "run", script, "--epochs", "1", env=env)
        return float(re.search(r"loss (\S+)", output)[1])

    assert losses(accelerator) == pytest.approx(losses(os.environ), abs=1e-3)


def test_selftest_fails_when_copies_are_corrupted(accelerator):
    env = accelerator | {"SIMULATED_CORRUPTION": "1"}
    output = run(*COMMAND, "selftest", env=env, status=1)
    assert "copies differs: a copy of torch.uint8 has 61 for 60" in output


def test_selftest_needs_an_accelerator():
    assert "Paddle finds none" in run(*COMMAND, "selftest", env=os.environ, status=2)

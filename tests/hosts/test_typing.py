"""mypy as a user runs it: on the installed package, away from this project's settings."""

import subprocess
import sys
from pathlib import Path


def run(folder, *arguments):
    command = [sys.executable, "-m", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_typed_user_code_passes(tmp_path):
    run(tmp_path, "mypy", "--strict", Path(__file__).parents[1] / "samples/typed_user_code.py")


def test_the_stub_describes_the_extension(tmp_path):
    run(tmp_path, "mypy.stubtest", "tensorcompat._core")

"""Two long-lived processes, one on real torch and one on the port, that run the same jobs.

A job is a function in `libraries/jobs`, named as "module.function". It starts from seed 0, takes
what pickles, and returns tensors, arrays and plain data, in lists and dicts.
"""

import multiprocessing
import os
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

WORKER = Path(__file__).with_name("worker.py")
_SECONDS = 900  # for one job, which may download a model
_QUIET = {"TQDM_DISABLE": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


class JobFailed(Exception):
    """The job raised an error, whose traceback is the message, or its process died or hung."""


class Side:
    """Starts with its first job, and again after a crash."""

    def __init__(self, *command, environment=os.environ):
        self.command, self.environment, self.process = command, environment, None

    def __call__(self, job, *args, **kwargs):
        if self.process is None:
            self._start()
        self.connection.send((job, args, kwargs))
        try:
            if not self.connection.poll(_SECONDS):
                raise TimeoutError
            result, error = self.connection.recv()
        except (EOFError, OSError) as cause:
            self.close()
            raise JobFailed(f"the process died or hung in {job}") from cause
        if error:
            raise JobFailed(error)
        return result

    def _start(self):
        self.connection, theirs = multiprocessing.Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [*self.command, WORKER, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env={**self.environment, **_QUIET},
            )

    def close(self):
        if self.process:
            self.connection.close()
            self.process.kill()
            self.process.wait()
            self.process = None


def real_side():
    return Side(sys.executable)


def ported_side(python=sys.executable, environment=os.environ):
    return Side(python, "-m", "tensorcompat", "run", environment=environment)


def python_without_torch(folder):
    """The interpreter of a new environment that has all our packages but torch."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not re.fullmatch(r"torch|torch-.*|torchgen|functorch", entry.name):
            (packages / entry.name).symlink_to(entry)
    return Path(folder, "bin", "python")

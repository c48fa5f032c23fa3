"""Two simulated accelerators, for processes that a test starts. See accelerator.cpp."""

import ctypes
import importlib.util
import os
import subprocess
from pathlib import Path

_LIBRARY = "libsimulated.so"


def build(folder):
    """Compile the plug-in into `folder`. Returns the variables with which Paddle loads it."""
    paddle = Path(importlib.util.find_spec("paddle").origin).parent
    source, compiler = Path(__file__).with_suffix(".cpp"), os.environ.get("CXX", "c++")
    options = ["-std=c++17", "-O1", "-shared", "-fPIC", f"-I{paddle}/include", f"-L{paddle}/libs"]
    subprocess.run([compiler, *options, source, "-lphi_core", "-o", folder / _LIBRARY], check=True)
    return {"CUSTOM_DEVICE_ROOT": str(folder), "GLOG_minloglevel": "2"}


def variable(name):
    """One of the plug-in's counters, in a process that has loaded it."""
    library = ctypes.CDLL(str(Path(os.environ["CUSTOM_DEVICE_ROOT"], _LIBRARY)))
    return ctypes.c_long.in_dll(library, name)

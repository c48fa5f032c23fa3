"""PyTorch code to be timed, and the two sides that run it: torch and the port.

A case is one line, `setup | statement`, which sees the names of workloads.py.
"""

import builtins
import functools
import gc
import importlib
import time
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tensorcompat.paddle import install, uninstall

_ROUND_SECONDS = 0.002
_WORKLOADS = Path(__file__).with_name("workloads.py")


@functools.cache
def sides() -> dict[str, dict[str, Any]]:
    """The names of workloads.py on each side, on one thread. Call `install` before using them."""
    import torch

    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    real = {"__builtins__": builtins, "__name__": "workloads"}
    exec(compile(_WORKLOADS.read_text(), _WORKLOADS, "exec"), real)
    torch.optim.SGD([torch.zeros(1)])  # The first optimizer imports a great deal.
    install(torch_for=f"{__name__}.workloads")
    ported = vars(importlib.import_module(f"{__name__}.workloads"))
    ported["torch"].set_num_threads(1)  # for Paddle's kernels and for NumPy's BLAS
    dir(ported["torch"])  # Loads the operations here, and not again in each forked process.
    uninstall()
    gc.freeze()  # A collection would copy every page of a forked process.
    return {"torch": real, "port": ported}


def prepare(case: str, side: str, **names: object) -> tuple[str, dict[str, Any]]:
    """Run the setup of a case. Returns its statement, and the names that the statement sees."""
    setup, _, statement = case.rpartition(" | ")
    scope = sides()[side]  # A copy would not be ported, and would time Paddle's own methods.
    scope.update(names)
    if not eval("isinstance(torch.zeros(1).shape, tuple)", scope):
        raise RuntimeError(f"the statements of the side {side!r} do not have PyTorch's meaning")
    exec(setup, scope)
    return statement, scope


def cpu_timer(statement: str, scope: dict[str, Any]) -> Callable[[], float]:
    """Each call runs a short round, longer if the last was too short, and gives the time per run."""
    timer = timeit.Timer(statement, gc.enable, time.thread_time, scope)
    loops = 1

    def run() -> float:
        nonlocal loops
        seconds = timer.timeit(loops) / loops
        loops = max(1, round(_ROUND_SECONDS / max(seconds, 1e-6)))
        return seconds

    return run

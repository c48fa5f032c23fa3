"""`tensorcompat selftest`, in a process that has the simulated accelerators."""

import importlib
import pkgutil

import paddle
from tensorcompat import _core
from tensorcompat._cli import main
from tensorcompat.paddle import _kernels
from tensorcompat.paddle._kernels import elementwise, placement
from tensorcompat.paddle._torch.cuda import selftest


def kernels_of_paddle():
    """The kernels that compute: those that call Paddle's themselves, and those of a common form."""
    for found in pkgutil.iter_modules(_kernels.__path__):
        for value in vars(importlib.import_module(f"{_kernels.__name__}.{found.name}")).values():
            if isinstance(value, _core.Dispatcher) and hasattr(value, "portable"):
                code = value.portable.__code__
                if "_C_ops" in code.co_names or "native" in (*code.co_freevars, *code.co_names):
                    yield value


def test_it_passes_and_runs_every_kernel(monkeypatch, capsys):
    ran, run_kernel = set(), placement.run_kernel

    def noting(called, *call):
        ran.add(called)
        return run_kernel(called, *call)

    monkeypatch.setattr(placement, "run_kernel", noting)
    status, count = main(["selftest", "--device", "cuda:1"]), len(selftest.checks())
    lines = capsys.readouterr().out.splitlines()
    assert (status, lines[count + 1 :]) == (0, [f"{count} of {count} checks passed"])
    assert lines[1] == f"[1/{count}] copies ok"
    assert sorted(kernel.__name__ for kernel in set(kernels_of_paddle()) - ran) == []


def test_it_lists_each_kernel_that_differs_or_is_missing(monkeypatch, capsys):
    def without_stand_ins(x):
        paddle.set_flags({"FLAGS_enable_api_kernel_fallback": False})
        try:
            return elementwise.cos.portable(x)
        finally:
            paddle.set_flags({"FLAGS_enable_api_kernel_fallback": True})

    monkeypatch.setattr(elementwise.tan, "accelerated", elementwise.tanh.portable)
    monkeypatch.setattr(elementwise.cos, "accelerated", without_stand_ins)
    few = {name: selftest.PROBES[name] for name in ("cos", "exp", "tan")}
    monkeypatch.setattr(selftest, "PROBES", few)
    monkeypatch.setattr(selftest, "DRAWS", {})
    assert main(["selftest"]) == 1
    *_, missing, differing, total = capsys.readouterr().out.splitlines()
    assert missing.startswith("cos is missing: ")
    assert differing.startswith("tan differs: result 1 has ")
    assert total == "2 of 4 checks passed"

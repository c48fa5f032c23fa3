"""The CPU, and the devices and backends of PyTorch's that are never there."""

from collections.abc import Callable
from inspect import Signature
from typing import Any

import numpy as np

from tensorcompat._engine.parser import parse
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED


def _nothing() -> None:
    pass


# Each group of functions has these parameters and gives one answer, whatever it is asked.
_ANSWERS: dict[str, tuple[str, Callable[[], Any]]] = {
    """backends.cudnn.is_available backends.mps.is_available backends.mps.is_built
    mps.is_available xpu.is_available""": ("", bool),
    "xpu.device_count": ("", int),
    "backends.cudnn.version": ("", _nothing),
    "cpu.set_device cpu.synchronize": ("device=None", _nothing),
    "cpu.is_available": ("", lambda: True),
    "cpu.device_count": ("", lambda: 1),
    "cpu.current_device": ("", lambda: "cpu"),
}
# Switches for hardware and libraries that are not in use. They can be set, and read back.
_SWITCHES = {
    "cuda.matmul.allow_tf32": False,
    "cuda.matmul.allow_fp16_reduced_precision_reduction": True,
    "cuda.matmul.allow_bf16_reduced_precision_reduction": True,
    "cudnn.allow_tf32": True,
    "cudnn.benchmark": False,
    "cudnn.deterministic": False,
    "cudnn.enabled": True,
    "mkldnn.enabled": True,
}


def always(answer: Callable[[], Any], parameters: str = "") -> Callable[..., Any]:
    def ask(*args: Any, **kwargs: Any) -> Any:
        return answer()

    vars(ask)["__signature__"] = parse(parameters).signature() if parameters else Signature()
    return ask


def prefixed(names: str) -> str:
    return " ".join(f"torch.{name}" for name in names.split())


for names, (parameters, answer) in _ANSWERS.items():
    define(prefixed(names), always(answer, parameters))
for name, value in _SWITCHES.items():
    define(f"torch.backends.{name}", value)


@covers("torch.OutOfMemoryError torch.cuda.OutOfMemoryError")
class OutOfMemoryError(RuntimeError):
    pass


@covers("torch.backends.cpu.get_cpu_capability")
def get_cpu_capability() -> str:
    """NumPy knows the processor's extensions, by their own names or by levels."""
    known = np.show_config("dicts")["SIMD Extensions"]
    found = {*known.get("baseline", ()), *known.get("found", ())}
    if found & {"AVX512_SKX", "X86_V4"}:
        return "AVX512"
    return "AVX2" if found & {"AVX2", "X86_V3"} else "DEFAULT"

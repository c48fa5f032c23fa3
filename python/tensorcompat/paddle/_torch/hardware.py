"""Devices, backends and threads, as PyTorch shows them on a machine with only a CPU."""

from collections.abc import Callable
from inspect import Signature
from typing import Any, NoReturn

from tensorcompat._engine.parser import parse
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED


def _no_cuda() -> NoReturn:
    raise AssertionError("there is no CUDA: ported code runs on the CPU only")


def _nothing() -> None:
    pass


# Each group of functions has these parameters and gives one answer, whatever it is asked.
_ANSWERS: dict[str, tuple[str, Callable[[], Any]]] = {
    """accelerator.is_available backends.cuda.is_built backends.cudnn.is_available
    backends.mps.is_available backends.mps.is_built cuda.is_available cuda.is_initialized
    distributed.is_initialized distributed.is_nccl_available mps.is_available
    xpu.is_available""": ("", bool),
    "cuda.is_bf16_supported": ("including_emulation=True", bool),
    "accelerator.device_count cuda.device_count xpu.device_count": ("", int),
    """cuda.max_memory_allocated cuda.max_memory_reserved cuda.memory_allocated
    cuda.memory_reserved""": ("device=None", int),
    "backends.cudnn.version cuda.empty_cache cuda.seed cuda.seed_all": ("", _nothing),
    "accelerator.current_accelerator": ("check_available=False", _nothing),
    "cpu.set_device cpu.synchronize": ("device=None", _nothing),
    "cuda.manual_seed cuda.manual_seed_all": ("seed", _nothing),
    "cuda.set_rng_state_all": ("new_states", _nothing),
    "cuda.get_rng_state_all": ("", list),
    "cpu.is_available distributed.is_available": ("", lambda: True),
    "cpu.device_count": ("", lambda: 1),
    "cpu.current_device": ("", lambda: "cpu"),
    """cuda.current_device cuda.current_stream cuda.get_device_capability cuda.get_device_name
    cuda.get_device_properties cuda.get_rng_state cuda.init cuda.mem_get_info
    cuda.synchronize""": ("device=None", _no_cuda),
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


@covers("torch.cuda.set_device")
def set_device(device: Any) -> None:
    if not isinstance(device, int) or device >= 0:
        _no_cuda()


@covers("torch.OutOfMemoryError torch.cuda.OutOfMemoryError")
class OutOfMemoryError(RuntimeError):
    pass

"""Which accelerators there are, which is the current one, and their memory."""

from typing import Any

from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.devices import ACCELERATORS, CURRENT, as_accelerator
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import accelerators

__builtins__ = PORTED

define(
    "torch.cuda.is_available torch.cuda.is_initialized torch.accelerator.is_available",
    lambda: bool(ACCELERATORS),
)
define("torch.backends.cuda.is_built", lambda: bool(ACCELERATORS))
define("torch.cuda.device_count torch.accelerator.device_count", lambda: len(ACCELERATORS))


@covers("torch.accelerator.current_accelerator")
def current_accelerator(check_available: bool = False) -> Any:
    return torch.device("cuda") if ACCELERATORS else None


@covers("torch.cuda.is_bf16_supported")
def is_bf16_supported(including_emulation: bool = True) -> bool:
    """Only a GPU computes products in bfloat16 itself, and it needs capability 8 for that."""
    if accelerators.IS_GPU and ACCELERATORS:
        return get_device_capability()[0] >= 8
    return bool(ACCELERATORS) and including_emulation


@covers("torch.cuda.init")
def init() -> None:
    as_accelerator("torch.cuda.init")


@covers("torch.cuda.current_device torch.accelerator.current_device_index")
def current_device() -> int:
    return as_accelerator("torch.cuda.current_device").index or 0


def _is_no_device(device: Any) -> bool:
    return isinstance(device, int) and device < 0


@covers("torch.cuda.set_device torch.accelerator.set_device_index")
def set_device(device: Any) -> None:
    if not _is_no_device(device):
        accelerators.make_current(as_accelerator("torch.cuda.set_device", device))


@covers("torch.cuda.device")
class device:
    """A block in which "cuda" means this device. A negative index changes nothing."""

    def __init__(self, device: Any) -> None:
        is_none = _is_no_device(device) or (device is None and not ACCELERATORS)
        self.idx = -1 if is_none else as_accelerator("torch.cuda.device", device).index or 0
        self._outer: list[int] = []

    def __enter__(self) -> None:
        self._outer.append(CURRENT.index)
        CURRENT.index = CURRENT.index if self.idx < 0 else self.idx

    def __exit__(self, *error: object) -> None:
        CURRENT.index = self._outer.pop()


@covers("torch.cuda.device_of")
class device_of(device):
    def __init__(self, obj: Any) -> None:
        super().__init__(obj.device if obj.is_cuda else -1)


@covers("torch.cuda.synchronize torch.accelerator.synchronize")
def synchronize(device: Any = None) -> None:
    accelerators.synchronize(as_accelerator("torch.cuda.synchronize", device))


@covers("torch.cuda.get_device_name")
def get_device_name(device: Any = None) -> str:
    return accelerators.name(as_accelerator("torch.cuda.get_device_name", device))


@covers("torch.cuda.get_device_properties")
def get_device_properties(device: Any = None) -> accelerators.Properties:
    return accelerators.properties(as_accelerator("torch.cuda.get_device_properties", device))


@covers("torch.cuda.get_device_capability")
def get_device_capability(device: Any = None) -> tuple[int, int]:
    found = get_device_properties(device)
    return found.major, found.minor


@covers("torch.cuda.mem_get_info")
def mem_get_info(device: Any = None) -> tuple[int, int]:
    return accelerators.free_and_total(as_accelerator("torch.cuda.mem_get_info", device))


@covers("torch.cuda.empty_cache torch.accelerator.empty_cache")
def empty_cache() -> None:
    if ACCELERATORS:
        accelerators.empty_cache()


@covers(
    """torch.cuda.reset_peak_memory_stats torch.accelerator.reset_peak_memory_stats
    torch.cuda.reset_max_memory_allocated"""
)
def reset_peak_memory_stats(device: Any = None) -> None:
    if ACCELERATORS:
        accelerators.reset_peaks(as_accelerator("torch.cuda.reset_peak_memory_stats", device))


def _statistic(names: str, statistic: str, peak: bool) -> None:
    @covers(names)
    def read(device: Any = None) -> int:
        if not ACCELERATORS:
            return 0
        return accelerators.memory(as_accelerator(names.split()[0], device), statistic, peak)


_statistic("torch.cuda.memory_allocated torch.accelerator.memory_allocated", "Allocated", False)
_statistic("torch.cuda.memory_reserved torch.accelerator.memory_reserved", "Reserved", False)
_statistic(
    "torch.cuda.max_memory_allocated torch.accelerator.max_memory_allocated", "Allocated", True
)
_statistic("torch.cuda.max_memory_reserved torch.accelerator.max_memory_reserved", "Reserved", True)

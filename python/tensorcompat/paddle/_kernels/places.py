"""Paddle's places, and the devices that they are to ported code."""

from typing import Any

import paddle
from paddle.base import core

from tensorcompat._core import set_process_mode
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import ACCELERATORS, CPU_DEVICE, check_device, device
from tensorcompat.paddle._base.dispatch import Mode

from .meta_device import MetaTensor
from .threads import initial_threads as initial_threads
from .threads import set_threads as set_threads

CPU = paddle.CPUPlace()


def _find_accelerators() -> tuple[str, list[Any]]:
    """Paddle's name for their kind, and their places."""
    if core.is_compiled_with_cuda():
        return "gpu", [core.CUDAPlace(at) for at in range(core.get_cuda_device_count())]
    if core.is_compiled_with_xpu():
        return "xpu", [core.XPUPlace(at) for at in range(core.get_xpu_device_count())]
    for kind in core.get_all_custom_device_type():
        return kind, [
            core.CustomPlace(kind, at) for at in range(core.get_custom_device_count(kind))
        ]
    return "", []


ACCELERATOR_KIND, _PLACES = _find_accelerators()
IS_GPU = ACCELERATOR_KIND == "gpu"
ACCELERATORS[:] = [device("cuda", at) for at in range(len(_PLACES))]
set_process_mode(Mode.ACCELERATOR, bool(_PLACES))


def device_of(x: Tensor) -> device:
    if isinstance(x, MetaTensor):
        return x._device
    return device_at(_place(x)) if _PLACES else CPU_DEVICE


_place = vars(Tensor)["place"].__get__


def device_at(place: Any) -> device:
    """Pinned memory counts as the CPU's."""
    index: int
    if place.is_gpu_place():
        index = place.gpu_device_id()
    elif place.is_custom_place():
        index = place.custom_device_id()
    elif place.is_xpu_place():
        index = place.xpu_device_id()
    else:
        return CPU_DEVICE
    return ACCELERATORS[index]


def place_of(where: device) -> Any:
    if where is CPU_DEVICE:
        return CPU
    check_device("a new tensor", where)
    return _PLACES[where.index or 0] if where.type == "cuda" else CPU

"""What Paddle tells of an accelerator, and waiting for one."""

from typing import NamedTuple

import paddle
from paddle.base import core, framework

from tensorcompat.paddle._base.devices import CURRENT, device
from tensorcompat.paddle._base.errors import unsupported

from . import faults
from .places import ACCELERATOR_KIND, place_of
from .places import IS_GPU as IS_GPU


class Properties(NamedTuple):
    name: str
    major: int
    minor: int
    total_memory: int
    multi_processor_count: int


def make_current(where: device) -> None:
    """For Paddle too, whose collectives use its current device."""
    CURRENT.index = where.index or 0
    framework._set_expected_place(place_of(where))


def synchronize(where: device) -> None:
    paddle.device.synchronize(place_of(where))
    faults.raise_pending(where)


def memory(where: device, statistic: str, peak: bool) -> int:
    """In bytes. The statistic is "Allocated" or "Reserved"."""
    read = core.device_memory_stat_peak_value if peak else core.device_memory_stat_current_value
    return int(read(statistic, where.index))


def reset_peaks(where: device) -> None:
    for statistic in ("Allocated", "Reserved"):
        core.device_memory_stat_reset_peak_value(statistic, where.index)


def empty_cache() -> None:
    paddle.device.empty_cache()


def name(where: device) -> str:
    return properties(where).name if IS_GPU else ACCELERATOR_KIND


def properties(where: device) -> Properties:
    _check_gpu()
    found = paddle.device.cuda.get_device_properties(where.index)
    return Properties(*(getattr(found, field) for field in Properties._fields))


def free_and_total(where: device) -> tuple[int, int]:
    _check_gpu()
    free, total = paddle.cuda.mem_get_info(where.index)
    return free, total


def _check_gpu() -> None:
    if not IS_GPU:
        raise unsupported(
            "torch.cuda.get_device_properties",
            "an accelerator that is no GPU",
            "Paddle tells the capability and the total memory of GPUs only",
        )

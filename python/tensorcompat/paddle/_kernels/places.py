"""Paddle's places, and the devices that they are to ported code."""

from typing import Any

import paddle

from tensorcompat._core import set_process_mode
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE, check_device, device
from tensorcompat.paddle._base.dispatch import Arguments, Keywords, Mode, tensors_in

from .meta_device import MetaTensor
from .threads import initial_threads as initial_threads
from .threads import set_threads as set_threads

CPU = paddle.CPUPlace()

set_process_mode(Mode.ACCELERATOR, paddle.get_device() != "cpu")


def device_of(x: Tensor) -> device:
    return x._device if isinstance(x, MetaTensor) else CPU_DEVICE


def place_of(where: device) -> Any:
    if where is not CPU_DEVICE:
        check_device("a new tensor", where)
    return CPU


def all_on_cpu(args: Arguments, kwargs: Keywords) -> bool:
    return all(x.place.is_cpu_place() for x in tensors_in(args, kwargs))

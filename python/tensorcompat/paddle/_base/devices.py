"""PyTorch's devices. Tensors live on the CPU, on Paddle's accelerators as "cuda", or on meta."""

import operator
import threading
from typing import Any

from .errors import unsupported
from .frozen import Frozen

_TYPES = """cpu cuda ipu xpu mkldnn opengl opencl ideep hip ve fpga maia xla lazy vulkan mps meta
    hpu mtia privateuseone"""


class device(Frozen):
    """`torch.device`. Any device can be named, whether or not it is there."""

    type: str
    index: int | None

    def __init__(self, type: Any = None, index: int | None = None, *, device: Any = None) -> None:
        type = device if type is None else type
        if hasattr(type, "__index__"):
            type = f"cuda:{type}"
        if not isinstance(type, str | self.__class__):
            raise TypeError(f"expected a device such as 'cpu', not {type!r}")
        name, colon, number = str(type).partition(":")
        if name not in _TYPES.split() or (colon and not number.isdecimal()):
            raise RuntimeError(
                f"{type!r} is not a device: expected a name such as 'cpu' or 'cpu:0'"
            )
        if colon and index is not None:
            raise RuntimeError(f"the index of device {type!r} was given twice")
        if index is not None and (index := operator.index(index)) < 0:
            raise RuntimeError(f"the index of a device cannot be negative, as {index} is")
        vars(self).update(type=name, index=int(number) if colon else index)

    def __enter__(self) -> "device":
        _Default.stack.append(as_device("with torch.device", self))
        return self

    def __exit__(self, *error: object) -> None:
        _Default.stack.pop()

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type={self.type!r}{index})"


CPU_DEVICE, META_DEVICE = device("cpu"), device("meta")
# `_kernels/places.py` finds them. Like those two, they are the only objects that kernels are given.
ACCELERATORS: list[device] = []


class _CurrentAccelerator(threading.local):
    """The one that "cuda" means."""

    index = 0


CURRENT = _CurrentAccelerator()


class _DefaultDevices(threading.local):
    """What `set_default_device` chose, and then each `with` block that is open."""

    def __init__(self) -> None:
        self.stack: list[Any] = [CPU_DEVICE]


_Default = _DefaultDevices()


def as_device(api: str, value: Any) -> device | None:
    """A `device=` argument as a device that tensors can live on."""
    if value is None or value is CPU_DEVICE:
        return value
    if (type(value) is str and value == "cpu") or (named := device(value)).type == "cpu":
        return CPU_DEVICE
    if named.type == "meta":
        return META_DEVICE
    if named.type != "cuda" or not ACCELERATORS:
        raise unsupported(
            api, f"device={value!r}", "there is the CPU, and as 'cuda' any accelerator of Paddle's"
        )
    index = CURRENT.index if named.index is None else named.index
    if index >= len(ACCELERATORS):
        raise RuntimeError(f"{api}: there is no {named}, as the last device is {ACCELERATORS[-1]}")
    return ACCELERATORS[index]


def as_accelerator(api: str, value: Any = None) -> device:
    """The device that an argument of one of `torch.cuda`'s functions names."""
    if not ACCELERATORS:
        raise AssertionError(f"{api} needs an accelerator, and Paddle finds none")
    if (found := as_device(api, "cuda" if value is None else value)) is None or found.index is None:
        raise ValueError(f"{api} takes a cuda device, not {value!r}")
    return found


def check_device(api: str, value: Any) -> None:
    """For a `device=` argument of what must hold data."""
    if as_device(api, value) is META_DEVICE:
        raise unsupported(api, "device='meta'", "this needs a device that holds data")


def default_device() -> device:
    """Where a tensor is made when neither an argument nor another tensor says."""
    where: device = _Default.stack[-1]
    return where


def set_default_device(device: Any) -> None:
    _Default.stack[0] = as_device("torch.set_default_device", device) or CPU_DEVICE

"""PyTorch's devices. Ported code runs on the CPU, or with no data on the meta device."""

import operator
import threading
from typing import Any

from .errors import unsupported
from .frozen import Frozen

_TYPES = """cpu cuda ipu xpu mkldnn opengl opencl ideep hip ve fpga maia xla lazy vulkan mps meta
    hpu mtia privateuseone"""


class device(Frozen):
    """`torch.device`. Any device can be named, but tensors live only on the CPU and on meta."""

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


class _DefaultDevices(threading.local):
    """What `set_default_device` chose, and then each `with` block that is open."""

    def __init__(self) -> None:
        self.stack: list[Any] = [CPU_DEVICE]


_Default = _DefaultDevices()


def as_device(api: str, value: Any) -> device | None:
    """A `device=` argument as a device that tensors can live on."""
    if value is None or value is CPU_DEVICE:
        return value
    if (type(value) is str and value == "cpu") or device(value).type == "cpu":
        return CPU_DEVICE
    if device(value).type == "meta":
        return META_DEVICE
    raise unsupported(api, f"device={value!r}", "ported code runs on the CPU only")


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

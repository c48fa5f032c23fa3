"""PyTorch's devices. Ported code runs on the CPU."""

import operator
from typing import Any

from .errors import unsupported
from .frozen import Frozen

_TYPES = """cpu cuda ipu xpu mkldnn opengl opencl ideep hip ve fpga maia xla lazy vulkan mps meta
    hpu mtia privateuseone"""


class device(Frozen):
    """`torch.device`. Any device can be named, but tensors live only on the CPU."""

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
        check_device("with torch.device", self)
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type={self.type!r}{index})"


CPU_DEVICE = device("cpu")


def as_device(api: str, value: Any) -> device | None:
    """A `device=` argument as a device that tensors can live on."""
    if value is None or value is CPU_DEVICE:
        return value
    if (type(value) is str and value == "cpu") or device(value).type == "cpu":
        return CPU_DEVICE
    raise unsupported(api, f"device={value!r}", "ported code runs on the CPU only")


def check_device(api: str, value: Any) -> None:
    as_device(api, value)


def default_device() -> device:
    """Where a tensor is made when neither an argument nor another tensor says."""
    return CPU_DEVICE

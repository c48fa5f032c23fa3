"""PyTorch's devices, layouts and memory formats. Ported code runs on the CPU."""

from dataclasses import dataclass
from typing import Any

from .errors import unsupported


@dataclass(frozen=True, init=False, repr=False)
class device:
    """`torch.device`. Any device can be named, but tensors live only on the CPU."""

    type: str
    index: int | None

    def __init__(self, type: Any, index: int | None = None) -> None:
        if isinstance(type, int):
            type = f"cuda:{type}"
        if not isinstance(type, str | device):
            raise TypeError(f"expected a device such as 'cpu', not {type!r}")
        name, colon, number = str(type).partition(":")
        if not name.isalpha() or not name.islower() or (colon and not number.isdecimal()):
            raise RuntimeError(
                f"{type!r} is not a device: expected a name such as 'cpu' or 'cpu:0'"
            )
        if colon and index is not None:
            raise RuntimeError(f"the index of device {type!r} was given twice")
        vars(self).update(type=name, index=int(number) if colon else index)

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type={self.type!r}{index})"


CPU_DEVICE = device("cpu")


def check_device(api: str, value: Any) -> None:
    """Check a `device=` argument."""
    if value is not None and value is not CPU_DEVICE and device(value).type != "cpu":
        raise unsupported(api, f"device={value!r}", "ported code runs on the CPU only")

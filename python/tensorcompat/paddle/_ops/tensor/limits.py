"""The range and precision of each dtype."""

import math
from typing import Any

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dtypes import Default, Kind, as_dtype, description, info, real_of
from tensorcompat.paddle._base.frozen import Frozen
from tensorcompat.paddle._base.ported import PORTED

from ..random.values import DIGITS
from ._reading import LARGEST

__builtins__ = PORTED

_LEAST_EXPONENT = {
    "float8_e4m3fn": -6,
    "float8_e5m2": -14,
    "float16": -14,
    "bfloat16": -126,
    "float32": -126,
    "float64": -1022,
}


@covers("torch.finfo")
class finfo(Frozen):
    dtype: str
    bits: int
    eps: float
    max: float
    min: float
    resolution: float
    smallest_normal: float
    tiny: float

    def __init__(self, type: Any = None) -> None:
        found = info(real_of(as_dtype(type, Default.dtype)))
        if found.kind != Kind.FLOAT:
            raise TypeError(f"torch.finfo takes a floating point dtype: for {found.name} use iinfo")
        eps, tiny = 2.0 ** (1 - DIGITS[found.name]), 2.0 ** _LEAST_EXPONENT[found.name]
        vars(self).update(
            dtype=found.name,
            bits=8 * found.itemsize,
            eps=eps,
            max=LARGEST[found.name],
            min=-LARGEST[found.name],
            resolution=10.0 ** -int(-math.log10(eps)),
            smallest_normal=tiny,
            tiny=tiny,
        )

    def __repr__(self) -> str:
        names = ("resolution", "min", "max", "eps", "smallest_normal", "tiny")
        fields = "".join(f"{name}={getattr(self, name):g}, " for name in names)
        return f"finfo({fields}dtype={self.dtype})"


@covers("torch.iinfo")
class iinfo(Frozen):
    dtype: str
    bits: int
    max: int
    min: int

    def __init__(self, type: Any) -> None:
        found = description(type)
        if not found.name.endswith(("int8", "int16", "int32", "int64")):
            raise TypeError(f"torch.iinfo takes an integer dtype, not {found.name}")
        bits = 8 * found.itemsize
        least = 0 if "uint" in found.name else -(2 ** (bits - 1))
        vars(self).update(dtype=found.name, bits=bits, max=least + 2**bits - 1, min=least)

    def __repr__(self) -> str:
        return f"iinfo(min={self.min:g}, max={self.max:g}, dtype={self.dtype})"

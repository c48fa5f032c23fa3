"""Dtypes by name, what they say about themselves, and other constants."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import DType
from tensorcompat.paddle._base.declare import covers, define, leave_out, stored_as
from tensorcompat.paddle._base.devices import default_device, device, set_default_device
from tensorcompat.paddle._base.dtypes import (
    DTYPES,
    Default,
    Kind,
    absent_dtype,
    as_dtype,
    description,
    info,
)
from tensorcompat.paddle._base.paths import stored_value
from tensorcompat.paddle._base.ported import PORTED

from ..rules import promotion
from ..rules.layouts import layout, memory_format

__builtins__ = PORTED

_OWN_NAMES = """bool uint8 int8 int16 int32 int64 float8_e4m3fn float8_e5m2 float16 bfloat16 float32
    float64 complex64 complex128"""
_OTHER_NAMES = {
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "cfloat": "complex64",
    "cdouble": "complex128",
}
_UNSIGNED = ("bool", "uint", "float8_e8m0fnu")

for name in [*_OWN_NAMES.split(), *_OTHER_NAMES]:
    define(f"torch.{name}", DTYPES[_OTHER_NAMES.get(name, name)])

leave_out(
    "torch.uint16 torch.uint32 torch.uint64 torch.complex32 torch.chalf Tensor.chalf",
    "Paddle has no kernels for this dtype",
)
define("torch.dtype", DType)
define("torch.dtype.__repr__ torch.dtype.__str__", lambda self: f"torch.{description(self).name}")
define("torch.dtype.itemsize", property(lambda self: description(self).itemsize))
define("torch.dtype.is_floating_point", property(lambda self: description(self).kind == Kind.FLOAT))
define("torch.dtype.is_complex", property(lambda self: description(self).kind == Kind.COMPLEX))
define(
    "torch.dtype.is_signed", property(lambda self: not description(self).name.startswith(_UNSIGNED))
)
define("torch.layout", layout)
define("torch.memory_format", memory_format)
_LAYOUTS = "strided sparse_coo sparse_csr sparse_csc sparse_bsr sparse_bsc jagged"
for name in _LAYOUTS.split():
    define(f"torch.{name}", layout[name])
for name in ("contiguous_format", "preserve_format", "channels_last", "channels_last_3d"):
    define(f"torch.{name}", memory_format[name])
for name in ("e", "pi", "inf", "nan"):
    define(f"torch.{name}", getattr(math, name))
define("torch.newaxis", None)
define("torch.get_default_dtype", lambda: Default.dtype)
define("torch.types.Number", int | float | bool)
define("torch.types.Device", device | str | int | None)
define("torch.get_default_device", lambda: default_device())
define("torch.set_default_device", set_default_device)


stored_as("port.absent_dtype")(absent_dtype)


@covers("torch.dtype.__reduce_ex__")
def _reduce(self: Any, protocol: int) -> Any:
    name = description(self).name
    return (stored_value, (f"torch.{name}",)) if name in DTYPES else (absent_dtype, (name,))


@covers("torch.set_default_dtype")
def set_default_dtype(d: Any, /) -> None:
    if not isinstance(d, DType) or info(d).kind != Kind.FLOAT or info(d).itemsize < 2:
        raise TypeError(f"the default dtype must be a floating point dtype, not {d!r}")
    Default.dtype = as_dtype(d)


@covers("torch.promote_types")
def promote_types(type1: Any, type2: Any) -> Any:
    return promotion.promote_types(info(type1).dtype, info(type2).dtype)


@covers("torch.can_cast")
def can_cast(from_: Any, to: Any) -> bool:
    return promotion.can_cast(from_, to)


def _result_type(*args: Any, **kwargs: Any) -> Any:
    """PyTorch names each operand by its kind, and by its place if the kinds are alike."""
    names = {"tensor", "other", "scalar", "scalar1", "scalar2"}
    if len(args) + len(kwargs) != 2 or not names.issuperset(kwargs):
        raise TypeError("torch.result_type takes two operands: tensors or numbers")
    return promotion.result_type(*map(promotion.operand, (*args, *kwargs.values())))


define("torch.result_type", _result_type)

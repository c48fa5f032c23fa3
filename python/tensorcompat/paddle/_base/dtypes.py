"""PyTorch's dtypes, which are Paddle's own objects.

Compare them with `is` and key tables by `id`: their `==` and `hash` cost microseconds.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from .errors import unsupported

bool_, uint8, int8, int16 = paddle.bool, paddle.uint8, paddle.int8, paddle.int16
int32, int64, float16, bfloat16 = paddle.int32, paddle.int64, paddle.float16, paddle.bfloat16
float32, float64 = paddle.float32, paddle.float64
complex64, complex128 = paddle.complex64, paddle.complex128


class Kind(IntEnum):
    BOOL = 0
    INTEGER = 1
    FLOAT = 2
    COMPLEX = 3


@dataclass(frozen=True, slots=True)
class Info:
    dtype: paddle.dtype
    name: str
    kind: Kind
    itemsize: int
    wide: paddle.dtype  # holds every value of this one, and Paddle's CPU kernels commonly take it


_INFO = {
    id(dtype := getattr(paddle, name)): Info(dtype, name, kind, itemsize, wide)
    for name, kind, itemsize, wide in [
        ("bool", Kind.BOOL, 1, paddle.int32),
        ("uint8", Kind.INTEGER, 1, paddle.int32),
        ("int8", Kind.INTEGER, 1, paddle.int32),
        ("int16", Kind.INTEGER, 2, paddle.int32),
        ("int32", Kind.INTEGER, 4, paddle.int32),
        ("int64", Kind.INTEGER, 8, paddle.int64),
        ("float8_e4m3fn", Kind.FLOAT, 1, paddle.float32),
        ("float8_e5m2", Kind.FLOAT, 1, paddle.float32),
        ("float16", Kind.FLOAT, 2, paddle.float32),
        ("bfloat16", Kind.FLOAT, 2, paddle.float32),
        ("float32", Kind.FLOAT, 4, paddle.float32),
        ("float64", Kind.FLOAT, 8, paddle.float64),
        ("complex64", Kind.COMPLEX, 8, paddle.complex64),
        ("complex128", Kind.COMPLEX, 16, paddle.complex128),
    ]
}
DTYPES = {found.name: found.dtype for found in _INFO.values()}
# The word for each dtype in the names of PyTorch's tensor and storage classes.
WORDS = {
    "bool": "Bool",
    "uint8": "Byte",
    "int8": "Char",
    "int16": "Short",
    "int32": "Int",
    "int64": "Long",
    "float16": "Half",
    "bfloat16": "BFloat16",
    "float32": "Float",
    "float64": "Double",
    "complex64": "ComplexFloat",
    "complex128": "ComplexDouble",
}
# NumPy's dtype for the id of each of ours that it has.
NUMPY_DTYPES = {
    id(dtype): np.dtype(name)
    for name, dtype in DTYPES.items()
    if not name.startswith(("bfloat", "float8"))
}
_FROM_NUMPY = {theirs: _INFO[key].dtype for key, theirs in NUMPY_DTYPES.items()}
_PYTHON_TYPES = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}
_ABSENT: dict[int, Info] = {}  # the dtypes that exist only as names


class Default:
    """The default dtype of ported code, apart from Paddle's, which other code relies on."""

    dtype: paddle.dtype = paddle.float32


def info(dtype: paddle.dtype) -> Info:
    return _INFO.get(id(dtype)) or _INFO[id(as_dtype(dtype))]


def description(dtype: paddle.dtype) -> Info:
    """`info`, but also for a dtype that no tensor can have."""
    return _ABSENT.get(id(dtype)) or info(dtype)


@cache
def absent_dtype(name: str) -> paddle.dtype:
    """A value of Paddle's enumeration that Paddle does not use. Its name tells what it is."""
    if same := {"chalf": "complex32", "bit": "uint1"}.get(name):
        return absent_dtype(same)
    word, bits = re.findall(r"([a-z]+)(\d+)", name)[0]
    kind = {"float": Kind.FLOAT, "complex": Kind.COMPLEX}.get(word, Kind.INTEGER)
    dtype = paddle.dtype(100 + len(_ABSENT))
    _ABSENT[id(dtype)] = Info(dtype, name, kind, max(1, int(bits) // 8), dtype)
    return dtype


def kind(tensor: Tensor) -> Kind:
    return info(tensor.dtype).kind


def as_dtype(value: object, default: paddle.dtype = None) -> paddle.dtype:
    """A `dtype=` argument as one of DTYPES; `default` for None."""
    if id(value) in _INFO:
        return value
    if value is None:
        return default
    if isinstance(value, type) and value in _PYTHON_TYPES:
        return DTYPES[_PYTHON_TYPES[value]]
    if isinstance(value, paddle.dtype) and value.name.lower() in DTYPES:  # a copy, as from a pickle
        return DTYPES[value.name.lower()]
    if absent := _ABSENT.get(id(value)):
        raise NotImplementedError(f"no tensor can be torch.{absent.name}: Paddle lacks that dtype")
    raise TypeError(f"expected a dtype such as torch.float32, not {value!r}")


def from_numpy_dtype(dtype: np.dtype[Any]) -> paddle.dtype:
    if (found := _FROM_NUMPY.get(dtype)) is not None:
        return found
    if dtype.name in DTYPES:  # in another byte order
        return DTYPES[dtype.name]
    if dtype.kind == "u":
        raise unsupported("torch.tensor", "uint16, uint32 or uint64", "Paddle has only uint8")
    raise TypeError(f"an array of {dtype} cannot become a tensor: it must hold numbers or bools")


def real_of(dtype: paddle.dtype) -> paddle.dtype:
    if dtype is paddle.complex64:
        return paddle.float32
    return paddle.float64 if dtype is paddle.complex128 else dtype


def complex_of(dtype: paddle.dtype) -> paddle.dtype:
    return paddle.complex128 if real_of(dtype) is paddle.float64 else paddle.complex64


def floating(dtype: paddle.dtype) -> paddle.dtype:
    """The result type of an operation, such as `sin`, that takes integers to floats."""
    return dtype if info(dtype).kind >= Kind.FLOAT else Default.dtype

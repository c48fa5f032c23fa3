"""The DataType enum, and every spelling of a dtype that it understands."""

from __future__ import annotations

import enum
from typing import Any

import numpy as np


class _FromAnySpelling(enum.EnumMeta):
    # Enum's own lookup compares unhashable values with ==, which arrays answer element by element.
    def __call__(cls, value: object) -> Any:  # type: ignore[override]
        return _parse(value)


class DataType(enum.Enum, metaclass=_FromAnySpelling):
    """The element type of a tensor.

    ``DataType(value)`` takes a name in any letter case, a NumPy or jax dtype or scalar type, or a
    torch or Paddle dtype.
    """

    __module__ = "tensorcompat"

    BOOL = "bool"
    UINT8 = "uint8"
    UINT16 = "uint16"
    UINT32 = "uint32"
    UINT64 = "uint64"
    INT8 = "int8"
    INT16 = "int16"
    INT32 = "int32"
    INT64 = "int64"
    FLOAT16 = "float16"
    FLOAT32 = "float32"
    FLOAT64 = "float64"
    BFLOAT16 = "bfloat16"
    COMPLEX64 = "complex64"
    COMPLEX128 = "complex128"
    FLOAT8_E4M3FN = "float8_e4m3fn"
    FLOAT8_E5M2 = "float8_e5m2"
    PSTRING = "pstring"
    UNDEFINED = "undefined"

    @property
    def itemsize(self) -> int:
        """The bytes in one element; 0 for PSTRING and UNDEFINED."""
        if self.value in _ITEMSIZES_BEYOND_NUMPY:
            return _ITEMSIZES_BEYOND_NUMPY[self.value]
        return self.to_numpy().itemsize

    def to_numpy(self) -> np.dtype[Any]:
        """The NumPy dtype. Raises TypeError where NumPy has none."""
        if self.value in _ITEMSIZES_BEYOND_NUMPY:
            raise TypeError(f"NumPy has no {self} type")
        return np.dtype(self.value)

    def __str__(self) -> str:
        return self.value

    def __repr__(self) -> str:
        return f"DataType.{self.name}"

    def __reduce_ex__(self, protocol: object) -> tuple[type[DataType], tuple[str]]:
        # Enum's own format varies between Python versions.
        return DataType, (self.value,)


_ITEMSIZES_BEYOND_NUMPY = {
    "bfloat16": 2,
    "float8_e4m3fn": 1,
    "float8_e5m2": 1,
    "pstring": 0,
    "undefined": 0,
}

_NAMES = {member.value: member for member in DataType} | {
    "half": DataType.FLOAT16,
    "double": DataType.FLOAT64,
    "long": DataType.INT64,
}

# The prefix settles what the bare names leave open.
_TORCH_NAMES = {"torch.float": DataType.FLOAT32, "torch.int": DataType.INT32}


def _parse(value: object) -> DataType:
    if isinstance(value, DataType):
        return value
    if isinstance(value, str):
        return _parse_name(value)
    if value is float or value is int or value is bool:
        return _parse_name(value.__name__)
    name = _library_name(value)
    if name not in _NAMES:
        raise TypeError(f"DataType has no counterpart of {value!r}")
    return _NAMES[name]


def _parse_name(given: str) -> DataType:
    lower = given.lower()
    name = lower.partition(".")[2] if lower.startswith(("torch.", "paddle.")) else lower
    member = _NAMES.get(name) or _TORCH_NAMES.get(lower)
    if member is not None:
        return member
    if name in ("float", "int"):
        raise ValueError(
            f"the dtype {name!r} is ambiguous: it is {name}32 in PyTorch and {name}64 in NumPy; "
            "name the width"
        )
    import difflib  # Slow to import, and needed for this message alone.

    (nearest,) = difflib.get_close_matches(name[:40], _NAMES, n=1, cutoff=0)
    raise ValueError(f"unknown dtype {given[:40]!r}; the nearest is {nearest!r}")


def _library_name(value: Any) -> str:
    """The name that NumPy, torch or Paddle gives to one of its dtypes."""
    if isinstance(value, np.dtype):
        return value.name
    if isinstance(value, type) and issubclass(value, np.generic):
        return np.dtype(value).name
    if isinstance(value, type) and isinstance(dtype := getattr(value, "dtype", None), np.dtype):
        return dtype.name  # jax's scalar types, which NumPy reads in the same way
    cls = type(value)
    # Known by package and class name, so that neither framework is imported.
    origin = (str(cls.__module__).partition(".")[0], cls.__name__)
    if origin in (("paddle", "dtype"), ("paddle", "DataType")):
        return str(value.name).lower()  # Its str() calls uint16 "bfloat16".
    if origin in (("torch", "dtype"), ("paddle", "VarType")):
        return str(value).rpartition(".")[2]
    given = f"the class {value.__name__!r}" if isinstance(value, type) else repr(cls.__name__)
    raise TypeError(
        "a dtype must be a DataType, a name like 'float32', or a NumPy, torch or Paddle dtype, "
        f"not {given}"
    )

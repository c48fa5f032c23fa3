"""Reading numbers, nested sequences and arrays into new tensors."""

import array
import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tensorcompat._core import Dim
from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.devices import default_device, device
from tensorcompat.paddle._base.dispatch import refuse_real_tensors
from tensorcompat.paddle._base.dtypes import Default, Kind, float32, from_numpy_dtype, info, uint8
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import creation, host, views
from tensorcompat.paddle._kernels.casts import cast, on_device

from ..rules.promotion import Number, number_dtype, operand, promote_types

__builtins__ = PORTED

_MOST_DIMENSIONS = 64
_NUMBERS = (bool, int, float, complex)
_NUMPY = (np.ndarray, np.number, np.bool_)
_WIDEST = [np.bool_, np.int64, np.float64, np.complex128]  # by Kind
LARGEST = {
    "float8_e4m3fn": 448.0,
    "float8_e5m2": 57344.0,
    "float16": 65504.0,
    "bfloat16": (2 - 2**-7) * 2.0**127,
    "float32": (2 - 2**-23) * 2.0**127,
    "float64": (2 - 2**-52) * 2.0**1023,
}


def item(tensor: Tensor) -> Any:
    """The Python number in a tensor of one element."""
    if (shape := tensor.shape) and (count := math.prod(shape)) != 1:
        raise RuntimeError(f"a tensor with {count} elements cannot be converted to a number")
    return host.item(tensor)


def number(value: Any) -> Any:
    """A scalar argument: a Python or NumPy number, a Dim, or a tensor of one element."""
    found = value if type(value) in _NUMBERS or type(value) is Dim else operand(value)
    return item(found) if isinstance(found, Tensor) else found


def filled(shape: Sequence[int], value: Number, dtype: DType, where: device) -> Tensor:
    found = info(dtype)
    if isinstance(value, Dim):
        return creation.full(shape, value, dtype, where)
    if found.kind != Kind.COMPLEX and isinstance(value, complex):
        if value.imag and found.kind != Kind.BOOL:
            raise RuntimeError(f"{value} cannot be converted to {found.name}")
        value = value.real or value.imag
    if found.kind == Kind.BOOL:
        value = bool(value)
    elif found.kind == Kind.INTEGER:
        _check_range([value], dtype)
    elif found.kind == Kind.FLOAT and LARGEST[found.name] < abs(value) < math.inf:
        raise RuntimeError(f"{value} cannot be converted to {found.name} without overflow")
    elif isinstance(value, int):
        value = float(value)
    return creation.full(shape, value, dtype, where)


def read(data: Any, dtype: DType = None, where: device | None = None) -> Tensor:
    """A new tensor, as `torch.tensor` makes it."""
    if isinstance(data, Tensor):
        tensor = on_device(views.clone(data.detach()), where)
    elif isinstance(data, _NUMPY):
        plain = data.dtype.newbyteorder("=")
        if dtype is not None and plain.kind == "u" and plain.itemsize > 1:
            plain = np.dtype(np.int64 if info(dtype).kind < Kind.FLOAT else np.float64)
        tensor = creation.from_host(np.asarray(data, plain), where or default_device())
    else:
        return _read_nested(data, dtype, where or default_device())
    return tensor if dtype is None else cast(tensor, dtype)


def _read_nested(data: Any, dtype: DType, where: device) -> Tensor:
    if type(data) in _NUMBERS:
        return _read_numbers([data], [], dtype, where)
    if type(data) is list and data and type(data[0]) in _NUMBERS:
        return _read_numbers(data, [len(data)], dtype, where)
    shape: list[int] = []
    items = [data]
    while items and _is_sequence(items[0]):
        refuse_real_tensors(items)
        if all(type(row) is np.ndarray and row.shape == items[0].shape for row in items):
            dtypes = (
                [dtype]
                if dtype is not None
                else map(from_numpy_dtype, {row.dtype for row in items})
            )
            stacked = np.array(items).reshape(*shape, *items[0].shape)
            return read(stacked, functools.reduce(promote_types, dtypes), where)
        length = len(items[0])
        if not all(_is_sequence(row) and len(row) == length for row in items):
            raise ValueError(f"expected sequences of length {length} at dimension {len(shape)}")
        shape.append(length)
        if len(shape) > _MOST_DIMENSIONS:
            raise ValueError("the sequences are nested too deeply, or contain themselves")
        items = list(itertools.chain.from_iterable(items))
    return _read_numbers(items, shape, dtype, where)


def _read_numbers(items: list[Any], shape: list[int], dtype: DType, where: device) -> Tensor:
    types = set(map(type, items))
    if types == {float} and (dtype or Default.dtype) is float32:
        # Unlike NumPy, this rounds what is too large to infinity without a warning.
        return creation.from_host(np.ndarray(shape, np.float32, array.array("f", items)), where)
    if types.issubset(_NUMBERS):
        found = [number_dtype(cls()) for cls in types or [float]]
    else:
        found, items = map(list, zip(*map(_leaf, items), strict=True))
    natural = functools.reduce(promote_types, found)
    dtype = natural if dtype is None else dtype
    source, target = info(natural).kind, info(dtype).kind
    if source == Kind.COMPLEX and target in (Kind.INTEGER, Kind.FLOAT):
        raise TypeError(f"complex numbers cannot be converted to {info(dtype).name}")
    if target == Kind.INTEGER and items:
        _check_range(items if source == Kind.FLOAT else [min(items), max(items)], dtype)
    return cast(creation.from_host(np.array(items, _WIDEST[target]).reshape(shape), where), dtype)


def _is_sequence(value: Any) -> bool:
    if type(value) in (list, tuple):
        return True
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    if isinstance(value, str | bytes | Tensor | Mapping | np.generic):
        return False
    return hasattr(value, "__len__") and hasattr(value, "__getitem__")


def _leaf(value: Any) -> tuple[DType, Number]:
    if isinstance(value, Tensor):
        if math.prod(value.shape) != 1:
            raise ValueError("only tensors of one element can stand in a list: use torch.stack")
        return value.dtype, item(value)
    if isinstance(value, _NUMPY) and not value.ndim:
        return from_numpy_dtype(value.dtype), value.item()
    if isinstance(value, int | float | complex):
        return number_dtype(value), number(value)
    raise TypeError(f"a tensor is made of numbers, and one here is a {type(value).__name__}")


def _check_range(values: list[Any], dtype: DType) -> None:
    found = info(dtype)
    half = 2 ** (8 * found.itemsize - 1)
    # PyTorch lets negative integers wrap round in uint8.
    low, high = (1 - 2 * half, 2 * half - 1) if dtype is uint8 else (-half, half - 1)
    for value in values:
        if not low <= value <= high:
            raise RuntimeError(f"{value} cannot be converted to {found.name} without overflow")

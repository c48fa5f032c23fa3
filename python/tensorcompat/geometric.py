"""Helpers for graph message passing, on NumPy, jax, torch, Paddle and NativeMetaTensor."""

from __future__ import annotations

from collections.abc import MutableMapping
from typing import Any, TypeVar

import numpy as np

from ._core import NativeMetaTensor
from ._data_type import DataType

__all__ = ["convert_out_size_to_list", "get_out_size_tensor_inputs", "reshape_lhs_rhs"]

_X = TypeVar("_X")
_Y = TypeVar("_Y")


def convert_out_size_to_list(out_size: Any, op_type: str) -> Any:
    """Return `out_size` as an operator takes it: a list of one int, or an int32 tensor.

    None gives ``[0]``, which means "infer it". `op_type` is the operator that errors name.
    """
    if out_size is None:
        return [0]
    if isinstance(out_size, int) and not isinstance(out_size, bool):
        return [int(out_size)]
    if isinstance(out_size, np.ndarray | np.generic):
        if out_size.dtype.kind in "iu" and out_size.size == 1:
            return [int(out_size.item())]
    elif _is_tensor(out_size) and _may_hold_one_index(out_size):
        return _as_int32(out_size, op_type)
    raise TypeError(
        f"{op_type}: out_size must be None, an integer, or an int32 or int64 tensor of one "
        f"element, not {_describe(out_size)}"
    )


def get_out_size_tensor_inputs(
    inputs: MutableMapping[str, Any], attrs: MutableMapping[str, Any], out_size: Any, op_type: str
) -> None:
    """Store the converted `out_size`: a list in ``attrs``, a tensor in ``inputs``."""
    converted = convert_out_size_to_list(out_size, op_type)
    if isinstance(converted, list):
        attrs["out_size"] = converted
    else:
        inputs["Out_size"] = converted


def reshape_lhs_rhs(x: _X, y: _Y) -> tuple[_X, _Y]:
    """Return views of `x` and `y` at equal rank, with their rows kept on axis 0.

    A 1-d input becomes a column, then the lower rank gains 1s right after axis 0.
    """
    x_rank, y_rank = _rank(x, "x"), _rank(y, "y")
    if x_rank == y_rank == 0:
        return x, y
    if x_rank == 0 or y_rank == 0:
        raise ValueError(
            f"reshape_lhs_rhs: rank 0 has no rows to line up; x is {_describe(x)} and y is "
            f"{_describe(y)}"
        )
    rank = max(x_rank, y_rank, 2)
    return _insert_axes(x, rank - x_rank), _insert_axes(y, rank - y_rank)


def _is_tensor(value: object) -> bool:
    if isinstance(value, NativeMetaTensor | np.ndarray | np.generic):
        return True
    # The frameworks are known by what their tensors have, so that none is imported.
    return _is_standard_array(value) or all(
        hasattr(type(value), name) for name in ("shape", "dtype", "unsqueeze")
    )


def _is_standard_array(value: object) -> bool:
    """Whether it has the array API standard's methods in place of PyTorch's, as in jax."""
    if isinstance(value, type) or hasattr(type(value), "unsqueeze"):
        return False
    return hasattr(value, "__array_namespace__")


def _describe(value: Any) -> str:
    if _is_tensor(value):
        return f"a {value.dtype} tensor of shape {list(value.shape)}"
    return repr(type(value).__name__)


def _may_hold_one_index(tensor: Any) -> bool:
    try:
        dtype = DataType(tensor.dtype)
    except TypeError:
        return False
    return dtype in (DataType.INT32, DataType.INT64) and all(n in (1, -1) for n in tensor.shape)


def _as_int32(tensor: Any, op_type: str) -> Any:
    if isinstance(tensor, NativeMetaTensor):
        return NativeMetaTensor(DataType.INT32, tensor.shape)
    value = _value(tensor)
    if value is not None and not -(2**31) <= value < 2**31:
        raise OverflowError(f"{op_type}: out_size is {value}, which does not fit in int32")
    if _is_standard_array(tensor):
        namespace = tensor.__array_namespace__()
        return namespace.astype(tensor, namespace.int32)
    if not hasattr(tensor, "stop_gradient"):
        return tensor.int()
    result = tensor.astype("int32")
    if not result.stop_gradient:
        result = result.detach()  # A cast to the same dtype may return the caller's own tensor.
        result.stop_gradient = True
    return result


def _value(tensor: Any) -> Any:
    """Its one element. None for a tensor that is static, traced or on torch's meta device."""
    if _is_standard_array(tensor):
        try:
            return int(tensor[(0,) * tensor.ndim])
        except TypeError:
            return None
    has_data = hasattr(tensor, "data_ptr") and not getattr(tensor, "is_meta", False)
    return tensor.item() if has_data else None


def _rank(tensor: Any, name: str) -> int:
    if not _is_tensor(tensor):
        raise TypeError(f"reshape_lhs_rhs: {name} must be a tensor, not {_describe(tensor)}")
    return len(tensor.shape)


def _insert_axes(tensor: Any, count: int) -> Any:
    """Add `count` axes after the first. A reshape could not spell empty or unknown dimensions."""
    if count == 0:
        return tensor
    if isinstance(tensor, NativeMetaTensor):
        rows, *rest = tensor.shape
        return NativeMetaTensor(tensor.dtype, [rows, *[1] * count, *rest])
    if isinstance(tensor, np.ndarray):
        return np.expand_dims(tensor, tuple(range(1, count + 1)))
    if _is_standard_array(tensor):
        return tensor[(slice(None), *[None] * count, ...)]
    for _ in range(count):
        tensor = tensor.unsqueeze(1)
    return tensor

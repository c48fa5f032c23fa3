"""Checks of the arguments that several operations of this package take."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dims import fills
from tensorcompat.paddle._base.dtypes import Kind, float32, info, int32, int64, kind
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import creation, views
from tensorcompat.paddle._kernels.aliasing import link
from tensorcompat.paddle._kernels.casts import cast, fetched

from ..rules.promotion import operand

__builtins__ = PORTED


def check_expands(have: Sequence[int], shape: Sequence[int]) -> None:
    pairs = zip(reversed(have), reversed(shape), strict=False)
    if len(have) > len(shape) or any(old != new and not fills(old, new) for old, new in pairs):
        raise RuntimeError(f"a tensor of shape {list(have)} cannot be expanded to {list(shape)}")


def expanded(tensor: Tensor, shape: Sequence[int]) -> Tensor:
    """A tensor broadcast to a shape, to be read: the tensor itself if it has that shape."""
    if tensor.shape == tuple(shape):
        return tensor
    check_expands(tensor.shape, shape)
    return views.broadcast(tensor, shape)


def with_a_dimension(tensor: Tensor) -> Tensor:
    """A 0-d tensor as a 1-d view, and any other as it is."""
    return tensor if tensor.shape else link(views.reshape(tensor, [1]), tensor)


def as_index(index: Tensor, api: str) -> Tensor:
    """An index tensor as int64."""
    if not isinstance(index, Tensor):
        raise TypeError(f"{api}: index must be a tensor, not {type(index).__name__}")
    dtype = index.dtype
    if dtype is not int64 and dtype is not int32 and 0 not in index.shape:
        raise RuntimeError(f"{api}: index must be int64 or int32, not {info(dtype).name}")
    return index if dtype is int64 else cast(index, int64)


def check_source(input: Tensor, source: Tensor, api: str) -> None:
    if not isinstance(source, Tensor):
        raise TypeError(f"{api}: the source must be a tensor, not {type(source).__name__}")
    if source.dtype is not input.dtype:
        raise RuntimeError(
            f"{api}: the source is {info(source.dtype).name}, the tensor {info(input.dtype).name}"
        )


def filler(value: Any, dtype: DType, api: str) -> Any:
    """A number or a 0-d tensor, in the dtype that it is to be stored in."""
    if dtype is float32 and type(value) in (float, int) and abs(value) < 1e38:
        return float(value)
    value = operand(value)
    if not isinstance(value, Tensor):
        return _representable(value, dtype, api)
    if value.shape:
        raise RuntimeError(f"{api} takes a 0-d tensor as its value, not {list(value.shape)}")
    if kind(value) == Kind.COMPLEX and info(dtype).kind < Kind.COMPLEX:
        _representable(value.item(), dtype, api)
    return cast(value, dtype)


def filled(value: Any, shape: Sequence[int], like: Tensor, api: str) -> Tensor:
    """A `filler` spread over a shape, to be written into `like`."""
    value = filler(value, dtype := like.dtype, api)
    if isinstance(value, Tensor):
        return views.broadcast(fetched(value, like), shape)
    return creation.full(shape, value, dtype, like.device)


def _representable(value: Any, dtype: DType, api: str) -> Any:
    found = info(dtype)
    if found.kind == Kind.BOOL:
        return bool(value)
    if found.kind == Kind.COMPLEX:
        return complex(value)
    fits = not value.imag
    if found.kind == Kind.INTEGER:
        limits = np.iinfo(found.name)
        fits = fits and (limits.min or -limits.max) <= value.real <= limits.max
    elif found.name == "float16":
        fits = fits and not 65504 < abs(value) < float("inf")
    if not fits:
        raise RuntimeError(f"{api}: {value} cannot be converted to {found.name} without overflow")
    return int(value.real) if found.kind == Kind.INTEGER else float(value.real)

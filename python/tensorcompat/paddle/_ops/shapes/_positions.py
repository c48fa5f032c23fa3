"""Reading and writing elements by their indices.

Indices are checked and combined as NumPy arrays, which is bookkeeping. Paddle moves the elements.
"""

import math
from typing import Any, TypeAlias

import numpy as np
import paddle
from numpy.typing import NDArray
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import numel
from tensorcompat.paddle._base.dtypes import info
from tensorcompat.paddle._kernels.aliasing import index_tensor
from tensorcompat.paddle._kernels.grads import tracked

from ._layout import by_parts, moved, reshaped, unchanged, zeros

Indices: TypeAlias = NDArray[Any]

# From this width of a row on, scatter is far faster than index_put, but has no second derivative.
_WIDE = 16


def indices_of(index: Tensor, api: str) -> Indices:
    if not isinstance(index, Tensor):
        raise TypeError(f"{api}: index must be a tensor, not {type(index).__name__}")
    if index.dtype is not paddle.int64 and index.dtype is not paddle.int32 and numel(index):
        raise RuntimeError(f"{api}: index must be int64 or int32, not {info(index.dtype).name}")
    return np.asarray(index.numpy(), np.int64)


def within(indices: Indices, length: int, dim: int, *, from_end: bool) -> Indices:
    """Indices checked against a dimension, counted from its front."""
    if not indices.size:
        return indices
    low, high = indices.min(), indices.max()
    if high >= length or low < (-length if from_end else 0):
        wrong = high if high >= length else low
        raise IndexError(f"index {wrong} is out of bounds for dimension {dim} with size {length}")
    return indices % length if low < 0 else indices


def taken(input: Tensor, rank: int, positions: Indices) -> Tensor:
    """The slices at `positions` of the first `rank` dimensions, counted as if they were one."""
    shape = list(input.shape)
    result = [*positions.shape, *shape[rank:]]
    if 0 in result:
        return zeros(result, input.dtype, input)
    rows = input if rank == 1 else _C_ops.reshape(input, [-1, *shape[rank:]])
    found = moved(_C_ops.gather, rows, index_tensor(positions.ravel()), 0)
    return found if positions.ndim == 1 else _C_ops.reshape(found, result)


def replaced(input: Tensor, rank: int, positions: Indices, values: Tensor, add: bool) -> Tensor:
    """A copy with `values` put into, or added to, the slices that `taken` would read."""
    shape = list(input.shape)
    width = math.prod(shape[rank:])
    if not positions.size or not width:
        return unchanged(input, values)
    index = index_tensor(positions.ravel())

    def kernel(target: Tensor, source: Tensor) -> Tensor:
        target, source = (_C_ops.reshape(item, [-1, width]) for item in (target, source))
        if add:  # not index_put, whose threads lose additions to a repeated index
            return _C_ops.index_add(target, index, source, 0)
        if width < _WIDE and (tracked(target) or tracked(source)):
            return _C_ops.index_put(target, [index], source, False)
        return _C_ops.scatter(target, index, source, True)

    return reshaped(by_parts(kernel, input, values), shape)

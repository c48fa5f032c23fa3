"""Where elements stand in order. Tensors are real and not empty, and results are int64.

Operations gather the values by these indices, which gives them their gradient. NaN is the largest.
"""

import numpy as np
from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import int64

from . import arrays, casts, views
from .kernel import kernel, on_cpu
from .pointwise import untracked


def _values(x: Tensor) -> Tensor:
    return casts.widen(views.contiguous(untracked(x)))


@kernel
def argsort(x: Tensor, axis: int, descending: bool, stable: bool) -> Tensor:
    return _C_ops.argsort(_values(x), axis, descending, stable)[1]


@kernel
def topk(x: Tensor, k: int, axis: int, largest: bool, ordered: bool) -> Tensor:
    return _C_ops.topk(_values(x), k, axis, largest, ordered)[1]


@kernel
def kth(x: Tensor, rank: int, axis: int) -> Tensor:
    """The element that a stable sort would put at `rank`. The axis is kept."""
    return views.clone(views.narrow(argsort(x, axis, False, True), axis, rank, rank + 1))


@on_cpu(kth)
def _kth_on_cpu(x: Tensor, rank: int, axis: int) -> Tensor:
    """In linear time."""
    values = arrays.read(_values(x))
    found = np.partition(values, rank, axis).take([rank], axis)
    if np.isnan(found).any():
        return kth.portable(x, rank, axis)
    ties = values == found
    if np.count_nonzero(ties) > found.size:
        ties = ties.cumsum(axis) > rank - (values < found).sum(axis, keepdims=True)
    return arrays.tensor_of(ties.argmax(axis, keepdims=True))


@kernel
def mode(x: Tensor, axis: int) -> Tensor:
    """The axis is kept."""
    return _C_ops.mode(_values(x), axis, True)[1]


@kernel
def rank_rows(x: Tensor) -> Tensor:
    """For each row of a matrix, how many distinct rows come before it in dictionary order."""
    return _C_ops.unique(_values(x), False, True, False, [0], int64)[2]


@kernel
def searchsorted(lines: Tensor, values: Tensor, right: bool) -> Tensor:
    """Where each row's values belong in that row of `lines`. Infinities and NaN go to the end."""
    return _C_ops.searchsorted(_values(lines), _values(values), False, right)


@kernel
def bincount(x: Tensor, weights: Tensor | None, least: int) -> Tensor:
    """With float32 or float64 weights, the result has their dtype."""
    return _C_ops.bincount(casts.cast(x, int64), weights, least)

"""Distinct elements or slices."""

from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import axis
from tensorcompat.paddle._kernels import exact
from tensorcompat.paddle._kernels.casts import cast, widen

from ..rules.operation import operation
from ..rules.pointwise import tensor_argument
from ..rules.reduction import rows
from ..rules.spellings import pure
from .sorting import argsort


def _sorted_order(items: Tensor) -> Tensor:
    """The rows of a matrix in dictionary order."""
    if items.shape[1] == 1:
        return argsort(items[:, 0])
    return argsort(_C_ops.unique(items, False, True, False, [0], paddle.int64)[2])


def _runs(items: Tensor, sort: bool) -> tuple[Tensor, Tensor, Tensor]:
    """For equal neighbouring rows: the first of each run, the run of each row, and the lengths."""
    size = items.shape[0]
    order = _sorted_order(items) if sort else paddle.arange(size)
    items = _C_ops.index_select(items, order, 0)
    starts = _C_ops.any(exact.not_equal(items, paddle.roll(items, 1, 0)), [1], False) | (
        paddle.arange(size) == 0
    )
    run = _C_ops.cumsum(cast(starts, paddle.int64), 0, False, False, False) - 1
    inverse = _C_ops.put_along_axis(paddle.zeros_like(run), order, run, 0, "assign", True)
    return _C_ops.masked_select(order, starts), inverse, _C_ops.bincount(run, None, 0)


def _distinct(input: Tensor, sort: bool, inverse: bool, counts: bool, dim: int | None) -> Any:
    shape = tensor_argument(input).shape
    if dim is not None and not shape:
        raise IndexError(f"a 0-d tensor has no dimension {dim}")
    x, along = (widen(input).flatten(), 0) if dim is None else (widen(input), axis(dim, len(shape)))
    if 0 in shape:
        if x.shape[along] or list(x.shape).count(0) > 1:
            raise RuntimeError(f"the slices of shape {list(shape)} along {dim} are empty")
        values = _C_ops.assign(x)
        places, sizes = (
            paddle.zeros(shape if dim is None else [0], "int64"),
            paddle.zeros([0], "int64"),
        )
    else:
        others = [index for index in range(len(x.shape)) if index != along]
        first, places, sizes = _runs(rows(x.detach(), others), sort)
        values = _C_ops.index_select(x, first, along)
        places = _C_ops.reshape(places, shape) if dim is None else places
    extras = [places] * bool(inverse) + [sizes] * bool(counts)
    values = cast(values, input.dtype)
    return (values, *extras) if extras else values


@operation(pure("unique"))
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """Always sorted, as PyTorch's is on the CPU."""
    return _distinct(input, True, return_inverse, return_counts, dim)


@operation(pure("unique_consecutive"))
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    return _distinct(input, False, return_inverse, return_counts, dim)

"""Sorting, and the elements of a given rank."""

import math
from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Kind, kind
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import exact
from tensorcompat.paddle._kernels.casts import cast

from ..rules.operation import operation
from ..rules.pointwise import select, tensor_argument
from ..rules.reduction import along, filled, flag, reduce, restored
from ..rules.spellings import pure
from ._slopes import unshared
from .extremes import may_hold_nan, picked

# Takes a tensor and an axis, and gives one index for each line along it, keeping the axis.
Finder = Callable[[Tensor, int], Tensor]


@operation(pure("sort"), out=True)
def sort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = None
) -> Any:
    x, dim = along(input, dim)
    if 0 in x.shape:
        values, index = _C_ops.assign(x), paddle.zeros(x.shape, paddle.int64)
    else:
        # Equal elements fall in PyTorch's order, given that it sorts long integer vectors stably.
        radix = len(x.shape) == 1 and x.shape[0] >= 2**15 and kind(input) == Kind.INTEGER
        stable = bool(stable) or (radix and not descending)
        values, index = _C_ops.argsort(x, dim, flag(descending, "descending"), stable)
        index.stop_gradient = True
    return named_result("sort")(restored(values, input), restored(index, input, paddle.int64))


@operation(pure("argsort"), out=True)
def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False
) -> Tensor:
    return sort(tensor_argument(input).detach(), dim, descending, stable=stable).indices


@operation(pure("msort"), out=True)
def msort(input: Tensor) -> Tensor:
    return sort(input, 0).values


@operation(pure("topk"), out=True)
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    (x, dim), k = along(input, dim), integer(k)
    shape = list(x.shape)
    if not 0 <= k <= shape[dim]:
        raise RuntimeError(f"k={k} is out of range for a dimension of size {shape[dim]}")
    shape[dim] = k if input.shape else 1
    if 0 in shape:
        values, index = filled(shape, 0, x), paddle.zeros(shape, paddle.int64)
    else:
        values, index = _C_ops.topk(
            unshared(x), shape[dim], dim, flag(largest, "largest"), flag(sorted, "sorted")
        )
        index.stop_gradient = True
    return named_result("topk")(restored(values, input), restored(index, input, paddle.int64))


def _found(name: str, find: Finder, input: Tensor, dim: int, keepdim: bool) -> Any:
    """One element of each line along `dim`, and its index."""
    x, axis = along(tensor_argument(input).detach(), dim)
    index = reduce(_C_ops.max, cast(x, paddle.int64), dim, True) if 0 in x.shape else find(x, axis)
    return picked(name, input, restored(index, input, paddle.int64), dim, keepdim)


def _ranked(name: str, rank: Finder, input: Tensor, dim: int, keepdim: bool) -> Any:
    """The same, for an element that is found by its place in the sorted line."""

    def find(x: Tensor, axis: int) -> Tensor:
        values, order = _C_ops.argsort(x, axis, False, True)
        return _C_ops.take_along_axis(order, rank(values, axis), axis)

    return _found(name, find, input, dim, keepdim)


def _everywhere_at(position: int, x: Tensor, dim: int) -> Tensor:
    return paddle.full([*x.shape[:dim], 1, *x.shape[dim + 1 :]], position, paddle.int64)


@operation(pure("kthvalue"), out=True)
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    def rank(x: Tensor, axis: int) -> Tensor:
        if not 1 <= integer(k) <= x.shape[axis]:
            raise RuntimeError(f"k={k} is out of range for a dimension of size {x.shape[axis]}")
        return _everywhere_at(integer(k) - 1, x, axis)

    return _ranked("kthvalue", rank, input, dim, keepdim)


@operation(pure("mode"), out=True)
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Any:
    return _found("mode", lambda x, axis: _C_ops.mode(x, axis, True)[1], input, dim, keepdim)


def _median(name: str, *, skips_nan: bool) -> Callable[..., Any]:
    def rank(x: Tensor, dim: int) -> Tensor:
        if not may_hold_nan(x):
            return _everywhere_at((x.shape[dim] - 1) // 2, x, dim)
        numbers = _C_ops.sum(~_C_ops.isnan(x), [dim], paddle.int64, True)  # NaN is sorted last
        middle = select(numbers == 0, 0, (numbers - 1) // 2)
        return middle if skips_nan else select(numbers < x.shape[dim], numbers, middle)

    def overall(x: Tensor, over: list[int], keepdim: bool) -> Tensor:
        line = _C_ops.reshape(x, [-1])
        value = _ranked(name, rank, line.detach(), 0, False).values
        if line.stop_gradient:
            return value
        # The gradient is shared among all the elements that equal the median.
        ties = exact.equal(line, value) | (_C_ops.isnan(line) & _C_ops.isnan(value))
        return _C_ops.amax(_C_ops.masked_select(line, ties), [], False)

    def apply(input: Tensor, dim: int | None = None, keepdim: bool | None = None) -> Any:
        if dim is not None:
            return _ranked(name, rank, input, dim, False if keepdim is None else keepdim)
        if keepdim is not None:
            raise TypeError(f"{name} takes keepdim only together with dim")
        return reduce(overall, input, None, False, math.nan)

    return apply


operation(pure("median"), out=True)(_median("median", skips_nan=False))
operation(pure("nanmedian"), out=True)(_median("nanmedian", skips_nan=True))

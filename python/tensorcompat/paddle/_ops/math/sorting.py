"""Sorting, and the elements of a given rank."""

import math
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Kind, int64, kind
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import sorting, views
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.comparisons import may_hold
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.pointwise import with_formulas

from ..rules.operation import operation
from ..rules.reduction import along, flag, ordered, reduce, restored
from .extremes import gathered, picked

__builtins__ = PORTED

# Takes a tensor that is not empty and an axis, and gives an index for each line, keeping the axis.
Finder = Callable[[Tensor, int], Tensor]


@operation("argsort", out=True)
def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False
) -> Tensor:
    x, dim = along(ordered(input), dim)
    if 0 in x.shape:
        return x.new_empty(x.shape, dtype=int64)
    # Equal elements fall in PyTorch's order, given that it sorts long integer vectors stably.
    radix = kind(x) == Kind.INTEGER and x.ndim == 1 and x.shape[0] >= 2**15
    stable = bool(stable) or (radix and not descending)
    return restored(sorting.argsort(x, dim, flag(descending, "descending"), stable), input)


@operation("sort", out=True)
def sort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = None
) -> Any:
    index = argsort(input, dim, descending, stable=stable)
    return named_result("sort")(gathered(input, integer(dim), index), index)


@operation("msort", out=True)
def msort(input: Tensor) -> Tensor:
    return sort(input, 0).values


@operation("topk", out=True)
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    (x, dim), k = along(ordered(input), dim), integer(k)
    shape = list(x.shape)
    if not 0 <= k <= shape[dim]:
        raise RuntimeError(f"k={k} is out of range for a dimension of size {shape[dim]}")
    shape[dim] = k if input.shape else 1
    if 0 in shape:
        index = x.new_empty(shape, dtype=int64)
    else:
        index = sorting.topk(x, shape[dim], dim, flag(largest, "largest"), flag(sorted, "sorted"))
    index = restored(index, input)
    return named_result("topk")(gathered(input, dim, index), index)


def _found(name: str, find: Finder, input: Tensor, dim: int, keepdim: bool) -> Any:
    """One element of each line along `dim`, and its index."""
    x, dim = along(ordered(input).detach(), dim)
    index = x.long().amax(dim, True) if 0 in x.shape else find(x, dim)
    return picked(name, input, restored(index, input), dim, keepdim)


@operation("kthvalue", out=True)
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    def find(x: Tensor, dim: int) -> Tensor:
        if not 1 <= integer(k) <= x.shape[dim]:
            raise RuntimeError(f"k={k} is out of range for a dimension of size {x.shape[dim]}")
        return sorting.kth(x, integer(k) - 1, dim)

    return _found("kthvalue", find, input, dim, keepdim)


@operation("mode", out=True)
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Any:
    return _found("mode", sorting.mode, input, dim, keepdim)


def _median(name: str, *, skips_nan: bool) -> Callable[..., Any]:
    def find(x: Tensor, dim: int) -> Tensor:
        size = x.shape[dim]
        if not may_hold(nan := x.isnan()):
            return sorting.kth(x, (size - 1) // 2, dim)
        numbers = size - nan.sum(dim, True)  # NaN is sorted last
        middle = (numbers - 1).clamp(min=0) // 2
        rank = middle if skips_nan else where(numbers < size, numbers, middle)
        return sorting.argsort(x, dim, False, True).gather(dim, rank)

    def overall(x: Tensor, over: list[int], keepdim: bool) -> Tensor:
        line = x.detach().flatten()
        value = views.reshape(line.gather(0, find(line, 0)), [])
        if not tracked(x):
            return value
        # The gradient is shared among all the elements that equal the median.
        ties = cast((x == value) | (x.isnan() & value.isnan()), x.dtype)
        return with_formulas(lambda x: value, lambda grad, x: ties * (grad / ties.sum()))(x)

    def apply(input: Tensor, dim: int | None = None, keepdim: bool | None = None) -> Any:
        if dim is not None:
            return _found(name, find, input, dim, False if keepdim is None else keepdim)
        if keepdim is not None:
            raise TypeError(f"{name} takes keepdim only together with dim")
        return reduce(overall, ordered(input), None, False, math.nan)

    return apply


operation("median", out=True)(_median("median", skips_nan=False))
operation("nanmedian", out=True)(_median("nanmedian", skips_nan=True))

"""Sums, means, products and counts."""

import math
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import Dims, integer
from tensorcompat.paddle._base.dtypes import Kind, as_dtype, floating, info
from tensorcompat.paddle._kernels import exact
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ..rules.pointwise import float32, select, tensor_argument
from ..rules.promotion import as_tensor
from ..rules.reduction import MAX_RANK, Reducer, accumulated, count, reduce, reduced_shape, rows
from ..rules.spellings import pure
from .bitwise import truth
from .comparison import everywhere

# Paddle adds float32 numbers one by one, and its error shows beyond about this many.
LONG_SUM = 4096


def sum_kernel(x: Tensor, over: list[int], keepdim: bool) -> Tensor:
    # Only a sum of everything is taken pairwise.
    if len(over) < len(x.shape) and count(x, over) > LONG_SUM and x.dtype is paddle.float32:
        return cast(_C_ops.sum(cast(x, paddle.float64), over, None, keepdim), paddle.float32)
    return _C_ops.sum(x, over, x.dtype, keepdim)


def mean_kernel(x: Tensor, over: list[int], keepdim: bool) -> Tensor:
    size = count(x, over)
    if size <= LONG_SUM:
        return _C_ops.mean(x, over, keepdim)
    return sum_kernel(x, over, keepdim) / as_tensor(size, x.dtype)


def _usual(input: Tensor, dim: Any, keepdim: bool, dtype: paddle.dtype) -> list[int] | None:
    """The axes for a kernel of Paddle's, if this is the common call that it gets right alone."""
    if (
        dtype is None
        and type(keepdim) is bool
        and isinstance(input, Tensor)
        and input.dtype is float32
    ):
        shape = input.shape
        if 0 not in shape and len(shape) <= MAX_RANK:
            if dim is None:
                return [] if math.prod(shape) <= LONG_SUM else None
            if type(dim) is int and -len(shape) <= dim < len(shape) and shape[dim] <= LONG_SUM:
                return [dim]
    return None


@operation(pure("sum"), out=True)
def sum(
    input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: paddle.dtype = None
) -> Tensor:
    if (over := _usual(input, dim, keepdim, dtype)) is not None:
        return _C_ops.sum(input, over, None, keepdim)
    return reduce(sum_kernel, accumulated(input, dtype), dim, keepdim, 0)


def _inexact(input: Tensor, dtype: paddle.dtype, api: str) -> Tensor:
    found = info(as_dtype(dtype, tensor_argument(input).dtype))
    if found.kind < Kind.FLOAT:
        raise RuntimeError(f"{api} needs a floating-point or complex dtype, not {found.name}")
    return cast(input, found.dtype)


@operation(pure("mean"), out=True)
def mean(
    input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: paddle.dtype = None
) -> Tensor:
    if (over := _usual(input, dim, keepdim, dtype)) is not None:
        return _C_ops.mean(input, over, keepdim)
    return reduce(mean_kernel, _inexact(input, dtype, "mean"), dim, keepdim, math.nan)


def _without_nan(x: Tensor) -> Tensor:
    wide = widen(x)
    return cast(select(_C_ops.isnan(wide), 0, wide), x.dtype)


@operation(pure("nansum"), out=True)
def nansum(
    input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: paddle.dtype = None
) -> Tensor:
    return sum(_without_nan(input), dim, keepdim, dtype=dtype)


@operation(pure("nanmean"), out=True)
def nanmean(
    input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: paddle.dtype = None
) -> Tensor:
    x = _inexact(_inexact(input, None, "nanmean"), dtype, "nanmean")
    total = nansum(widen(x), dim, keepdim)
    present = sum(~_C_ops.isnan(widen(x)), dim, keepdim)
    return cast(total / cast(present, total.dtype), x.dtype)


@operation(pure("prod"), out=True)
def prod(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: paddle.dtype = None
) -> Tensor:
    dim = None if dim is None else integer(dim)
    return reduce(_prod, accumulated(input, dtype), dim, keepdim, 1)


def _prod(x: Tensor, over: list[int], keepdim: bool) -> Tensor:
    if not tracked(x) or (not x.is_complex() and everywhere(exact.nonzero(x))):
        return _C_ops.prod(x, over, keepdim, False)
    # Paddle's gradient is wrong at zeros and for complex numbers, so halves are multiplied instead.
    factors = _C_ops.assign(rows(x, over))
    while (size := factors.shape[1]) > 1:
        half = size // 2
        pairs = factors[:, :half] * factors[:, half : 2 * half]
        factors = _C_ops.concat([pairs, factors[:, -1:]], 1) if size % 2 else pairs
    return _C_ops.reshape(factors, reduced_shape(x.shape, over, keepdim))


def _logsumexp(x: Tensor, over: list[int], keepdim: bool) -> Tensor:
    real = _C_ops.real(x) if x.is_complex() else x
    peak = _C_ops.max(real.detach(), over, True)
    peak = cast(select(_C_ops.isinf(peak), 0, peak), x.dtype)
    total = _C_ops.log(sum_kernel(exact.exp(x - peak), over, keepdim))
    return total + _C_ops.reshape(peak, total.shape)


@operation(pure("logsumexp") + " torch.special.logsumexp", out=True)
def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    return reduce(_logsumexp, cast(input, floating(input.dtype)), dim, keepdim, -math.inf)


@operation(pure("count_nonzero"))
def count_nonzero(input: Tensor, dim: Dims | None = None) -> Tensor:
    return sum(truth(input), dim)


def _quantifier(kernel: Reducer, empty: bool) -> Any:
    def apply(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
        if isinstance(dim, list | tuple) and not dim:  # unlike for a sum, this means no dimension
            result = _C_ops.assign(truth(input))
        else:
            result = reduce(kernel, truth(input), dim, keepdim, empty)
        return cast(result, paddle.uint8) if input.dtype is paddle.uint8 else result

    return apply


operation(pure("all"), out=True)(_quantifier(_C_ops.all, empty=True))
operation(pure("any"), out=True)(_quantifier(_C_ops.any, empty=False))

"""Sums, means, products and counts."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dims import Dims, integer
from tensorcompat.paddle._base.dtypes import Kind, as_dtype, floating, info, uint8
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import complex_numbers, reductions, scans, views
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.reductions import reduced_shape

from ..rules.operation import operation
from ..rules.pointwise import is_float, tensor_argument
from ..rules.reduction import Reducer, accumulated, reduce, rows
from .bitwise import truth

__builtins__ = PORTED


def _sum_of_floats(input: Tensor) -> Tensor:
    shape = input.shape
    return sum(input) if 0 in shape else reductions.sum(input, [*range(len(shape))], False)


@operation("sum", out=True, shortcut=(_sum_of_floats, 1))
def sum(
    input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: DType = None
) -> Tensor:
    return reduce(reductions.sum, accumulated(input, dtype), dim, keepdim, 0)


def _inexact(input: Tensor, dtype: DType, api: str) -> Tensor:
    if dtype is None and is_float(input):
        return input
    found = info(as_dtype(dtype, tensor_argument(input).dtype))
    if found.kind < Kind.FLOAT:
        raise RuntimeError(f"{api} needs a floating-point or complex dtype, not {found.name}")
    return cast(input, found.dtype)


@operation("mean", out=True)
def mean(
    input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: DType = None
) -> Tensor:
    return reduce(reductions.mean, _inexact(input, dtype, "mean"), dim, keepdim, math.nan)


@operation("nansum", out=True)
def nansum(
    input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: DType = None
) -> Tensor:
    return sum(where(tensor_argument(input).isnan(), 0, input), dim, keepdim, dtype=dtype)


@operation("nanmean", out=True)
def nanmean(
    input: Tensor, dim: Dims | None = None, keepdim: bool = False, *, dtype: DType = None
) -> Tensor:
    x = _inexact(_inexact(input, None, "nanmean"), dtype, "nanmean")
    return cast(nansum(widen(x), dim, keepdim) / sum(~x.isnan(), dim, keepdim), x.dtype)


@operation("prod", out=True)
def prod(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: DType = None
) -> Tensor:
    dim = None if dim is None else integer(dim)
    return reduce(_prod, accumulated(input, dtype), dim, keepdim, 1)


def _prod(x: Tensor, over: list[int], keepdim: bool) -> Tensor:
    last = scans.cumprod(rows(x, over), 1)[:, -1].clone()
    return views.reshape(last, reduced_shape(x.shape, over, keepdim))


def _logsumexp(input: Tensor, over: list[int], keepdim: bool) -> Tensor:
    x = widen(input)
    peak = reductions.amax(complex_numbers.real(x.detach()), over, True)
    peak = where(peak.isinf(), 0, peak)
    total = reductions.sum((x - peak).exp(), over, keepdim).log()
    return cast(total + views.reshape(peak, total.shape), input.dtype)


@operation("logsumexp torch.special.logsumexp", out=True)
def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    x = cast(input, floating(tensor_argument(input).dtype))
    return reduce(_logsumexp, x, dim, keepdim, -math.inf)


@operation("count_nonzero")
def count_nonzero(input: Tensor, dim: Dims | None = None) -> Tensor:
    return sum(truth(input), dim)


def _quantifier(kernel: Reducer, empty: bool) -> Any:
    def apply(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
        if isinstance(dim, list | tuple) and not dim:  # unlike for a sum, this means no dimension
            result = views.clone(truth(input))
        else:
            result = reduce(kernel, truth(input), dim, keepdim, empty)
        return cast(result, uint8) if input.dtype is uint8 else result

    return apply


operation("all", out=True)(_quantifier(reductions.all, empty=True))
operation("any", out=True)(_quantifier(reductions.any, empty=False))

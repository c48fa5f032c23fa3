"""Running sums, products and extremes."""

from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dtypes import Kind, info, int64, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import scans, views
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.comparisons import may_hold

from ..rules.operation import operation
from ..rules.pointwise import tensor_argument
from ..rules.reduction import accumulated, along, ordered, restored

__builtins__ = PORTED


def _scan(kernel: Callable[[Tensor, int], Tensor], input: Tensor, dim: int) -> Tensor:
    x, dim = along(input, dim)
    return restored(views.clone(x) if 0 in x.shape else kernel(x, dim), input)


@operation("cumsum Tensor.cumsum_", out=True)
def cumsum(input: Tensor, dim: int, *, dtype: DType = None) -> Tensor:
    return _scan(scans.cumsum, accumulated(input, dtype), dim)


@operation("cumprod Tensor.cumprod_", out=True)
def cumprod(input: Tensor, dim: int, *, dtype: DType = None) -> Tensor:
    return _scan(scans.cumprod, accumulated(input, dtype), dim)


def _logcumsumexp(x: Tensor, dim: int) -> Tensor:
    if not x.is_complex() and not may_hold(~x.isfinite()):
        return scans.logcumsumexp(x, dim)
    # Each round doubles the stretch that every element has summed.
    size, reach, x = x.shape[dim], 1, x.clone()
    while reach < size:
        head, later = x.split([reach, size - reach], dim)
        x = torch.cat([head, x.narrow(dim, 0, size - reach).logaddexp(later)], dim)
        reach *= 2
    return x


@operation("logcumsumexp", out=True)
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    if kind(tensor_argument(input)) < Kind.FLOAT:
        raise RuntimeError(f"logcumsumexp is not defined for {info(input.dtype).name} tensors")
    return cast(_scan(_logcumsumexp, widen(input), dim), input.dtype)


def _running(name: str, *, largest: bool) -> Callable[[Tensor, int], Any]:
    def apply(input: Tensor, dim: int) -> Any:
        x, dim = along(ordered(input), dim)
        if 0 in x.shape:
            return named_result(name)(x.clone(), x.new_empty(x.shape, dtype=int64))
        index = restored(scans.running_extreme(x, dim, largest), input)
        return named_result(name)(input.gather(dim, index), index)

    return apply


operation("cummax", out=True)(_running("cummax", largest=True))
operation("cummin", out=True)(_running("cummin", largest=False))

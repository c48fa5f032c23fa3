"""Running sums, products and extremes."""

from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels.casts import cast

from ..rules.operation import operation
from ..rules.pointwise import Kernel
from ..rules.reduction import accumulated, along, restored
from ..rules.spellings import pure, updating
from ._slopes import unshared
from .binary import logaddexp
from .comparison import everywhere
from .reductions import LONG_SUM


def _scan(kernel: Callable[[Tensor, int], Tensor], input: Tensor, dim: int) -> Tensor:
    x, dim = along(input, dim)
    return restored(_C_ops.assign(x) if 0 in x.shape else kernel(x, dim), input)


def _cumsum(x: Tensor, dim: int) -> Tensor:
    if x.shape[dim] > LONG_SUM and x.dtype is paddle.float32:
        x = cast(x, paddle.float64)
    return _C_ops.cumsum(unshared(x), dim, False, False, False)


@operation(updating("cumsum"), out=True)
def cumsum(input: Tensor, dim: int, *, dtype: paddle.dtype = None) -> Tensor:
    return _scan(_cumsum, accumulated(input, dtype), dim)


@operation(updating("cumprod"), out=True)
def cumprod(input: Tensor, dim: int, *, dtype: paddle.dtype = None) -> Tensor:
    return _scan(lambda x, d: _C_ops.cumprod(x, d, False, False), accumulated(input, dtype), dim)


def _logcumsumexp(x: Tensor, dim: int) -> Tensor:
    if not x.is_complex() and everywhere(_C_ops.isfinite(x)):  # it mistakes all else
        return _C_ops.logcumsumexp(x, dim, False, False, False)
    # Each round doubles the stretch that every element has summed.
    size, reach, x = x.shape[dim], 1, _C_ops.assign(x)
    while reach < size:
        head, later = paddle.split(x, [reach, size - reach], dim)
        x = _C_ops.concat(
            [head, logaddexp(paddle.slice(x, [dim], [0], [size - reach]), later)], dim
        )
        reach *= 2
    return x


@operation(pure("logcumsumexp"), out=True)
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    if kind(input) < Kind.FLOAT:
        raise RuntimeError(f"logcumsumexp is not defined for {info(input.dtype).name} tensors")
    return _scan(_logcumsumexp, input, dim)


def _running(name: str, kernel: Kernel) -> Callable[[Tensor, int], Any]:
    def apply(input: Tensor, dim: int) -> Any:
        x, dim = along(input, dim)
        if 0 in x.shape:
            return named_result(name)(_C_ops.assign(input), cast(x.detach(), paddle.int64))
        index = kernel(x.detach(), dim, paddle.int64)[1]
        values = restored(_C_ops.take_along_axis(x, index, dim), input)
        return named_result(name)(values, restored(index, input, paddle.int64))

    return apply


operation(pure("cummax"), out=True)(_running("cummax", _C_ops.cummax))
operation(pure("cummin"), out=True)(_running("cummin", _C_ops.cummin))

"""The largest and smallest elements, and where they are."""

import math
from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import Dims, integer
from tensorcompat.paddle._base.dtypes import Kind, kind
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels.casts import cast, widen

from ..rules.operation import operation
from ..rules.pointwise import Kernel, select, tensor_argument
from ..rules.reduction import MAX_RANK, flag, reduce, reduced_axes, reduced_shape, rows
from ..rules.spellings import pure
from ._slopes import unshared
from .selection import maximum, minimum


def may_hold_nan(x: Tensor) -> bool:
    """One pass with no temporary, to spare most tensors the slower way."""
    return kind(x) == Kind.FLOAT and math.isnan(_C_ops.sum(x.detach(), [], None, False).item())


def _position(kernel: Kernel) -> Callable[..., Tensor]:
    def apply(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
        shape = tensor_argument(input).shape
        over = reduced_axes(None if dim is None else integer(dim), len(shape))
        result_shape = reduced_shape(shape, over, flag(keepdim, "keepdim"))
        if 0 in shape:
            return reduce(kernel, cast(input.detach(), paddle.int64), dim, keepdim)
        x = widen(input.detach())
        if len(over) != 1 or len(shape) > MAX_RANK:
            x, over = rows(x, over), [1]
        index = kernel(x, over[0], False, paddle.int64)
        if may_hold_nan(x):  # the first NaN wins
            nan = cast(_C_ops.isnan(x), paddle.int32)
            first = _C_ops.argmax(nan, over[0], False, paddle.int64)
            index = select(_C_ops.any(nan, over, False), first, index)
        return index if index.shape == result_shape else _C_ops.reshape(index, result_shape)

    return apply


argmax = operation(pure("argmax"), out=True)(_position(_C_ops.argmax))
argmin = operation(pure("argmin"), out=True)(_position(_C_ops.argmin))


@operation(pure("amax"), out=True)
def amax(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
    return reduce(_C_ops.amax, input, dim, keepdim)


@operation(pure("amin"), out=True)
def amin(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
    return reduce(_C_ops.amin, input, dim, keepdim)


@operation(pure("aminmax"), out=True)
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> Any:
    result = named_result("aminmax", "min max")
    return result(amin(input, dim, keepdim), amax(input, dim, keepdim))


def picked(name: str, input: Tensor, index: Tensor, dim: int, keepdim: bool) -> Any:
    """The named pair of values and indices, from indices that have kept `dim`."""

    def take(x: Tensor, over: list[int], keepdim: bool) -> Tensor:
        if not over:
            return _C_ops.assign(x)
        where = index if len(x.shape) == len(index.shape) else _C_ops.reshape(index, [-1, 1])
        values = _C_ops.take_along_axis(unshared(x), where, over[0])
        return values if keepdim else _C_ops.squeeze(values, over)

    values = reduce(take, input, dim, keepdim)
    if not keepdim and index.shape:
        index = _C_ops.squeeze(index, [integer(dim)])
    return named_result(name)(values, index)


def _extreme(name: str, overall: Kernel, position: Kernel, pairwise: Kernel) -> Callable[..., Any]:
    usage = f"{name} takes (input), (input, other) or (input, dim, keepdim)"

    def apply(
        input: Tensor,
        *args: Any,
        dim: Any = None,
        keepdim: bool | None = None,
        other: Tensor | None = None,
    ) -> Any:
        if args:
            if len(args) + (keepdim is not None) > 2 or dim is not None or other is not None:
                raise TypeError(usage)
            if isinstance(args[0], Tensor) and len(args) == 1 and keepdim is None:
                return pairwise(input, args[0])
            dim, keepdim = args if len(args) == 2 else (args[0], keepdim)
        if dim is not None and other is None:
            keepdim = False if keepdim is None else keepdim
            return picked(name, input, position(input, dim, True), dim, keepdim)
        if dim is not None or keepdim is not None:
            raise TypeError(usage)
        return overall(input) if other is None else pairwise(input, tensor_argument(other))

    return apply


operation(pure("max"), out=True)(_extreme("max", amax, argmax, maximum))
operation(pure("min"), out=True)(_extreme("min", amin, argmin, minimum))

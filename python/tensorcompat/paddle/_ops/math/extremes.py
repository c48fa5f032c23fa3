"""The largest and smallest elements, and where they are."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import Dims, axis, integer
from tensorcompat.paddle._base.dtypes import bool_, int64
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import reductions, views
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.gradients import constant
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.pointwise import unwatched
from tensorcompat.paddle._kernels.reductions import reduced_shape

from ..rules.operation import operation
from ..rules.pointwise import Function, is_float, tensor_argument
from ..rules.reduction import flag, ordered, reduce
from ..rules.writing import store
from .selection import maximum, minimum

__builtins__ = PORTED


def _position(*, largest: bool) -> Function:
    def find(x: Tensor, over: list[int], keepdim: bool) -> Tensor:
        if len(over) == 1:
            return reductions.arg_extreme(x, over[0], keepdim, largest)
        index = reductions.arg_extreme(views.reshape(x, [math.prod(x.shape)]), 0, False, largest)
        return views.reshape(index, [1] * x.ndim) if keepdim else index

    def apply(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
        index = reduce(find, ordered(input), dim if dim is None else integer(dim), keepdim)
        return cast(index, int64)

    return apply


def _of_numbers(position: Function) -> Function:
    def apply(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
        if tensor_argument(input).dtype is bool_:
            raise RuntimeError("argmax and argmin take no bool tensors: convert with .int() first")
        return position(input, dim, keepdim)

    return apply


_argmax, _argmin = _position(largest=True), _position(largest=False)
operation("argmax", out=True)(_of_numbers(_argmax))
operation("argmin", out=True)(_of_numbers(_argmin))


@operation("amax", out=True)
def amax(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
    return reduce(reductions.amax, ordered(input), dim, keepdim)


@operation("amin", out=True)
def amin(input: Tensor, dim: Dims | None = None, keepdim: bool = False) -> Tensor:
    return reduce(reductions.amin, ordered(input), dim, keepdim)


@operation("Tensor.aminmax")
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> Any:
    result = named_result("aminmax", "min max")
    return result(amin(input, dim, keepdim), amax(input, dim, keepdim))


@operation("torch.aminmax")
def _aminmax_function(
    input: Tensor, *, dim: int | None = None, keepdim: bool = False, out: Any = None
) -> Any:
    result = aminmax(input, dim=dim, keepdim=keepdim)
    if out is not None and any(tensor_argument(x).dtype is not input.dtype for x in out):
        raise RuntimeError(f"torch.aminmax: out must have the dtype of the input, {input.dtype}")
    return result if out is None else store(result, out, "torch.aminmax")


def gathered(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """`gather`, which leaves the input free to be changed in place, as in `x -= x.max(0)[0]`."""
    if 0 in index.shape:
        return constant(index.shape, 0, input.dtype, input)
    return unwatched(input).gather(dim, index)


def picked(name: str, input: Tensor, index: Tensor, dim: int, keepdim: bool) -> Any:
    """The named pair of values and indices, from indices that have kept `dim`."""
    shape = reduced_shape(input.shape, [axis(dim, input.ndim)], flag(keepdim, "keepdim"))
    values = gathered(input, integer(dim), index)
    return named_result(name)(views.reshape(values, shape), views.reshape(index, shape))


def _extreme(name: str, overall: Function, position: Function, pairwise: Function) -> Any:
    usage = f"{name} takes (input), (input, other) or (input, dim, keepdim)"
    pair = named_result(name)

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
            if tracked(tensor_argument(input)):  # only the element at the index has a gradient
                return picked(name, input, position(input, dim, True), dim, keepdim)
            if is_float(input) and (shape := input.shape) and 0 not in shape:
                dim, keepdim = axis(dim, len(shape)), flag(keepdim, "keepdim")
                return pair._make(reductions.extreme_with_index(input, dim, keepdim, name == "max"))
            return pair._make((overall(input, dim, keepdim), position(input, dim, keepdim)))
        if dim is not None or keepdim is not None:
            raise TypeError(usage)
        return overall(input) if other is None else pairwise(input, tensor_argument(other))

    return apply


operation("max", out=True)(_extreme("max", amax, _argmax, maximum))
operation("min", out=True)(_extreme("min", amin, _argmin, minimum))

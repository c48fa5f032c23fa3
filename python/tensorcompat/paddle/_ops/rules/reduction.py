"""What reductions share: `dim`, `keepdim` and `dtype`, and 0-d and empty inputs."""

from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dims import axes, axis
from tensorcompat.paddle._base.dtypes import Kind, as_dtype, int64, kind
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import views
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.gradients import constant
from tensorcompat.paddle._kernels.reductions import count, reduced_shape

from .pointwise import is_float, tensor_argument
from .promotion import Number

__builtins__ = PORTED

# Takes a tensor that is not empty, the axes (none only if it is 0-d), and keepdim.
Reducer = Callable[[Tensor, list[int], bool], Tensor]


def reduced_axes(dim: Any, rank: int) -> list[int]:
    """The axes that `dim` names, in order; None and an empty list name them all."""
    if type(dim) is int and -rank <= dim < rank:
        return [dim % rank]
    if dim is None or not (named := axes(dim, rank)) or not rank:
        return list(range(rank))
    return sorted(named)


def reduce(
    kernel: Reducer, input: Tensor, dim: Any, keepdim: bool, empty: Number | None = None
) -> Tensor:
    """Reduce to the dtype of `input`. `empty` is the result for no elements, if there is one."""
    shape = input.shape
    over = reduced_axes(dim, len(shape))
    if type(keepdim) is not bool:
        flag(keepdim, "keepdim")
    if 0 not in shape:
        return kernel(input, over, keepdim)
    if empty is None and not count(shape, over):
        raise (RuntimeError if dim is None else IndexError)(
            f"cannot reduce no elements: the shape is {list(shape)} and dim is {dim}"
        )
    return constant(reduced_shape(shape, over, keepdim), empty or 0, input.dtype, input)


def rows(input: Tensor, over: list[int]) -> Tensor:
    """A tensor that is not empty as a matrix, with one row for each result of a reduction."""
    order = [index for index in range(input.ndim) if index not in over] + over
    return input.permute(order).reshape(-1, count(input.shape, over))


def accumulated(input: Tensor, dtype: DType) -> Tensor:
    """The input of a sum or product in its result type: `dtype`, or int64 for any integers."""
    if dtype is not None:
        return cast(tensor_argument(input), as_dtype(dtype))
    return (
        input
        if is_float(input) or kind(tensor_argument(input)) == Kind.COMPLEX
        else cast(input, int64)
    )


def ordered(input: Tensor) -> Tensor:
    """The input of an operation that compares its elements."""
    if not is_float(input) and kind(tensor_argument(input)) == Kind.COMPLEX:
        raise RuntimeError("complex numbers have no order: compare their abs() or their real parts")
    return input


def along(input: Tensor, dim: Any) -> tuple[Tensor, int]:
    """A tensor with at least one dimension, and `dim` as an axis of it."""
    rank = len(tensor_argument(input).shape)
    return (input if rank else views.reshape(input, [1])), axis(dim, rank)


def restored(result: Tensor, input: Tensor) -> Tensor:
    """Undo `along`: the result is 0-d if `input` is."""
    return result if input.shape else views.reshape(result, [])


def flag(value: Any, name: str) -> bool:
    """A bool argument, which must not be a misplaced dimension or dtype."""
    if value is True or value is False:
        return value
    raise TypeError(f"{name} must be a bool, not {type(value).__name__}")

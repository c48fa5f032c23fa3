"""Reductions from Paddle kernels: `dim`, `keepdim` and `dtype`, and 0-d and empty inputs."""

import math
from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import axes, axis
from tensorcompat.paddle._base.dtypes import Kind, as_dtype, info
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.places import CPU

from .pointwise import tensor_argument
from .promotion import Number

# Takes a tensor that is not empty, the axes (none only if it is 0-d), and keepdim.
Reducer = Callable[[Tensor, list[int], bool], Tensor]

MAX_RANK = 6  # of Paddle's reduction kernels and their gradients


def reduced_axes(dim: Any, rank: int) -> list[int]:
    """The axes that `dim` names, in order; None and an empty list name them all."""
    if type(dim) is int and -rank <= dim < rank:
        return [dim % rank]
    named = [] if dim is None else axes(dim, rank)
    return sorted(named) if named and rank else list(range(rank))


def reduced_shape(shape: list[int], over: list[int], keepdim: bool) -> list[int]:
    if keepdim:
        return [1 if index in over else size for index, size in enumerate(shape)]
    return [size for index, size in enumerate(shape) if index not in over]


def count(input: Tensor, over: list[int]) -> int:
    """How many elements go into each result."""
    shape = input.shape
    return math.prod([shape[index] for index in over])


def reduce(
    kernel: Reducer, input: Tensor, dim: Any, keepdim: bool, empty: Number | None = None
) -> Tensor:
    """Reduce to the dtype of `input`. `empty` is the result for no elements, if there is one."""
    shape, dtype = tensor_argument(input).shape, input.dtype
    over, keepdim = reduced_axes(dim, len(shape)), flag(keepdim, "keepdim")
    if 0 in shape:
        if empty is None and not count(input, over):
            raise (RuntimeError if dim is None else IndexError)(
                f"cannot reduce no elements: the shape is {list(shape)} and dim is {dim}"
            )
        return filled(reduced_shape(shape, over, keepdim), empty or 0, input)
    wide = info(dtype).wide
    if wide is not dtype:
        return cast(reduce(kernel, cast(input, wide), over, keepdim), dtype)
    if len(shape) > MAX_RANK:
        result = kernel(rows(input, over), [1], False)
        return _C_ops.reshape(result, reduced_shape(shape, over, keepdim))
    return kernel(input, over, keepdim)


def rows(input: Tensor, over: list[int]) -> Tensor:
    """A tensor that is not empty as a matrix, with one row for each result of a reduction."""
    order = [index for index in range(len(input.shape)) if index not in over] + over
    size = count(input, over)
    if order != sorted(order):
        input = _C_ops.transpose(input, order)
    return _C_ops.reshape(input if input.is_contiguous() else _C_ops.assign(input), [-1, size])


def filled(shape: list[int], value: Number, empty: Tensor) -> Tensor:
    """The constant result of an empty tensor, with its dtype and its place in the graph."""
    result = _C_ops.full(shape, value, empty.dtype, CPU)
    if empty.stop_gradient:
        return result
    wide = info(empty.dtype).wide
    nothing = _C_ops.sum(cast(empty, wide), [], None, False)
    return cast(_C_ops.add(cast(result, wide), nothing), empty.dtype)


def accumulated(input: Tensor, dtype: paddle.dtype) -> Tensor:
    """The input of a sum or product in its result type: `dtype`, or int64 for any integers."""
    if dtype is not None:
        return cast(tensor_argument(input), as_dtype(dtype))
    if info(tensor_argument(input).dtype).kind >= Kind.FLOAT:
        return input
    return cast(input, paddle.int64)


def along(input: Tensor, dim: Any) -> tuple[Tensor, int]:
    """A tensor of a wide dtype with at least one dimension, and `dim` as an axis of it."""
    rank = len(tensor_argument(input).shape)
    wide = cast(input, info(input.dtype).wide)
    return (wide if rank else _C_ops.reshape(wide, [1])), axis(dim, rank)


def flag(value: Any, name: str) -> bool:
    """A bool argument, which must not be a misplaced dimension or dtype."""
    if value is True or value is False:
        return value
    raise TypeError(f"{name} must be a bool, not {type(value).__name__}")


def restored(result: Tensor, input: Tensor, dtype: paddle.dtype = None) -> Tensor:
    """Undo `along`: the result has the dtype of `input`, or `dtype`, and is 0-d if `input` is."""
    result = cast(result, input.dtype if dtype is None else dtype)
    return result if input.shape else _C_ops.reshape(result, [])

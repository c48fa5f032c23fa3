"""Copying and filling a tensor's memory, and how its elements lie there."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.dims import axis
from tensorcompat.paddle._base.dtypes import float32
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import strides, views, writing
from tensorcompat.paddle._kernels.aliasing import base_of
from tensorcompat.paddle._kernels.casts import fetched
from tensorcompat.paddle._kernels.writing import write

from ..rules.layouts import has_format, in_order, order_of
from ..rules.layouts import memory_format as formats
from ..rules.operation import operation
from ..rules.promotion import operand
from ._arguments import check_expands, filler

__builtins__ = PORTED


def _by_stride(input: Tensor) -> list[int]:
    shape, steps = input.shape, stride(input)
    # A dimension that repeats one element says nothing of the order, and keeps its place.
    moving = iter(
        sorted(
            (dim for dim, step in enumerate(steps) if step),
            key=lambda dim: (-steps[dim], -shape[dim]),
        )
    )
    return [next(moving) if step else dim for dim, step in enumerate(steps)]


@operation("Tensor.is_contiguous")
def is_contiguous(input: Tensor, memory_format: Any = None) -> bool:
    return has_format(input, memory_format)


@operation("Tensor.contiguous")
def contiguous(input: Tensor, memory_format: Any = None) -> Tensor:
    if strides.is_contiguous(input) if memory_format is None else has_format(input, memory_format):
        return input
    return in_order(input, order_of(memory_format, input.ndim))


@operation("torch.clone Tensor.clone")
def clone(input: Tensor, *, memory_format: Any = None) -> Tensor:
    if memory_format is not None and memory_format is not formats.preserve_format:
        return in_order(input, order_of(memory_format, input.ndim))
    return (
        views.clone(input) if strides.is_contiguous(input) else in_order(input, _by_stride(input))
    )


@operation("Tensor.dim_order")
def dim_order(input: Tensor, *, ambiguity_check: Any = False) -> tuple[int, ...]:
    shape, steps = input.shape, stride(input)
    if ambiguity_check is not False:
        if ambiguity_check is not True and not isinstance(ambiguity_check, list):
            raise TypeError("ambiguity_check must be a bool or a list of memory formats")
        named = [] if ambiguity_check is True else ambiguity_check
        fitting = sum(has_format(input, each) for each in named)
        tied = len(set(steps)) < len(steps) or 1 in shape
        if fitting > 1 or (tied and not fitting):
            raise RuntimeError("the tensor's strides allow more than one order of dimensions")
    for each in (None, formats.channels_last, formats.channels_last_3d):
        if has_format(input, each):
            return tuple(order_of(each, len(shape)))
    return tuple(_by_stride(input))


@operation("Tensor.stride")
def stride(input: Tensor, dim: int | None = None) -> Any:
    steps = tuple(strides.strides_of(input))
    return steps if dim is None else steps[axis(dim, len(steps))]


@operation("Tensor.storage_offset")
def storage_offset(input: Tensor) -> int:
    return strides.offset_of(input)


@operation("Tensor.copy_")
def copy_(input: Tensor, other: Any, non_blocking: bool = False) -> Tensor:
    """Every copy blocks."""
    other = operand(other)
    if not isinstance(other, Tensor):
        return fill_(input, other)
    if other.shape != input.shape:
        check_expands(other.shape, input.shape)
    return write(input, fetched(other, input))


@operation("fill_")
def fill_(input: Tensor, value: Any) -> Tensor:
    return writing.fill(input, filler(value, input.dtype, "fill_"))


@operation("torch.fill")
def fill(input: Tensor, value: Any) -> Tensor:
    return fill_(clone(input), value)


@operation("torch.zero_ Tensor.zero_")
def zero_(input: Tensor) -> Tensor:
    return writing.fill(input, 0.0 if input.dtype is float32 else 0)


define("Tensor._base", property(lambda self: None if base_of(self) is self else base_of(self)))
define("Tensor._is_view", lambda self: base_of(self) is not self)

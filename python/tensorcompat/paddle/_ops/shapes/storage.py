"""Copying and filling a tensor's memory, and how its elements lie there."""

from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.dims import axis, numel
from tensorcompat.paddle._kernels.aliasing import base_of, link
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.layouts import has_format
from ..rules.layouts import memory_format as formats
from ..rules.operation import operation
from ..rules.promotion import operand
from ..rules.writing import dense_strides, direct, write
from ._layout import converted, cut, fill_value, filled_out, in_order

_ORDERS = {formats.channels_last: [0, 2, 3, 1], formats.channels_last_3d: [0, 2, 3, 4, 1]}


def order_of(memory_format: Any, rank: int) -> list[int]:
    """The dimensions in a memory format, from the outermost to the innermost."""
    if memory_format is None or memory_format is formats.contiguous_format:
        return list(range(rank))
    if memory_format not in _ORDERS:
        raise TypeError(f"expected a memory format such as torch.channels_last: {memory_format!r}")
    if len(_ORDERS[memory_format]) != rank:
        raise RuntimeError(f"{memory_format} is not for tensors of {rank} dimensions")
    return _ORDERS[memory_format]


def _by_stride(input: Tensor) -> list[int]:
    shape, strides = input.shape, input.strides
    # A dimension that repeats one element says nothing of the order, and keeps its place.
    moving = iter(
        sorted(
            (dim for dim, step in enumerate(strides) if step),
            key=lambda dim: (-strides[dim], -shape[dim]),
        )
    )
    return [next(moving) if step else dim for dim, step in enumerate(strides)]


@operation("Tensor.is_contiguous")
def is_contiguous(input: Tensor, memory_format: Any = None) -> bool:
    return has_format(input, memory_format)


@operation("Tensor.contiguous")
def contiguous(input: Tensor, memory_format: Any = None) -> Tensor:
    # Paddle's method of this name would move the tensor itself, and so part it from its base.
    if (memory_format is None and input.is_contiguous()) or has_format(input, memory_format):
        return input
    return in_order(input, order_of(memory_format, input.ndim))


@operation("torch.clone Tensor.clone")
def clone(input: Tensor, *, memory_format: Any = None) -> Tensor:
    if memory_format is not None and memory_format is not formats.preserve_format:
        return in_order(input, order_of(memory_format, input.ndim))
    return _C_ops.assign(input) if input.is_contiguous() else in_order(input, _by_stride(input))


@operation("Tensor.dim_order")
def dim_order(input: Tensor, *, ambiguity_check: Any = False) -> tuple[int, ...]:
    shape, strides = input.shape, stride(input)
    if ambiguity_check is not False:
        if ambiguity_check is not True and not isinstance(ambiguity_check, list):
            raise TypeError("ambiguity_check must be a bool or a list of memory formats")
        named = [] if ambiguity_check is True else ambiguity_check
        fitting = sum(has_format(input, each) for each in named)
        tied = len(set(strides)) < len(strides) or 1 in shape
        if fitting > 1 or (tied and not fitting):
            raise RuntimeError("the tensor's strides allow more than one order of dimensions")
    for each in (None, *_ORDERS):
        if has_format(input, each):
            return tuple(order_of(each, len(shape)))
    return tuple(_by_stride(input))


@operation("Tensor.stride")
def stride(input: Tensor, dim: int | None = None) -> Any:
    strides = tuple(input.strides if numel(input) else dense_strides(input.shape))
    return strides if dim is None else strides[axis(dim, len(strides))]


@operation("Tensor.storage_offset")
def storage_offset(input: Tensor) -> int:
    return int(input.offset // input.element_size())


@operation("Tensor.copy_")
def copy_(input: Tensor, other: Any, non_blocking: bool = False) -> Tensor:
    """On the CPU every copy blocks."""
    other = operand(other)
    if not isinstance(other, Tensor):
        return fill_(input, other)
    return write(input, filled_out(converted(other, input.dtype), input.shape))


def _unrecorded(input: Tensor) -> bool:
    return bool(direct(input) and not tracked(input) and numel(input))


@operation("torch.fill_ Tensor.fill_")
def fill_(input: Tensor, value: Any) -> Tensor:
    plain = type(value) in (float, int) and value == value  # the kernel refuses NaN
    if plain and input.dtype is paddle.float32 and _unrecorded(input):
        _C_ops.fill_(input.detach(), float(value))
        return input
    value, target = fill_value(value, input.dtype, "fill_"), input
    if 0 in input.strides and numel(input):  # unlike other writes, this is allowed after expand()
        firsts = [(dim, 0, 1, 1) for dim, step in enumerate(input.strides) if not step]
        target = link(cut(input, firsts), input)
    write(target, filled_out(value, target.shape))
    return input


@operation("torch.fill")
def fill(input: Tensor, value: Any) -> Tensor:
    return fill_(clone(input), value)


@operation("torch.zero_ Tensor.zero_")
def zero_(input: Tensor) -> Tensor:
    return fill_(input, 0)


define("Tensor._base", property(lambda self: None if base_of(self) is self else base_of(self)))
define("Tensor._is_view", lambda self: base_of(self) is not self)

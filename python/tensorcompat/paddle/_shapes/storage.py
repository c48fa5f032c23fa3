"""Copying and filling a tensor's memory, and how its elements lie there."""

from typing import Any

from paddle import Tensor, _C_ops

from .._declare import define, operation
from .._rules.aliasing import base_of, link
from .._rules.dims import axis
from .._rules.promotion import operand
from .._rules.writing import dense_strides, write
from ._layout import converted, fill_value, filled_out, in_order, is_dense

_ORDERS = {"torch.channels_last": [0, 2, 3, 1], "torch.channels_last_3d": [0, 2, 3, 4, 1]}
_PRESERVE = "torch.preserve_format"


def order_of(memory_format: Any, rank: int) -> list[int]:
    """The dimensions of a memory format, from the outermost to the innermost."""
    if memory_format is None or str(memory_format) == "torch.contiguous_format":
        return list(range(rank))
    if str(memory_format) not in _ORDERS:
        raise TypeError(f"expected a memory format such as torch.channels_last: {memory_format}")
    return _ORDERS[str(memory_format)]


def _checked_order(input: Tensor, memory_format: Any) -> list[int]:
    order = order_of(memory_format, input.ndim)
    if len(order) != input.ndim:
        raise RuntimeError(f"{memory_format} is for tensors of {len(order)} dimensions")
    return order


def _by_stride(input: Tensor) -> list[int]:
    strides = input.strides
    # A dimension that repeats one element says nothing of the order, and keeps its place.
    moving = iter(
        sorted((dim for dim, step in enumerate(strides) if step), key=lambda dim: -strides[dim])
    )
    return [next(moving) if step else dim for dim, step in enumerate(strides)]


@operation("Tensor.is_contiguous")
def is_contiguous(input: Tensor, memory_format: Any = None) -> bool:
    if str(memory_format) == _PRESERVE:
        memory_format = None
    order = order_of(memory_format, input.ndim)
    return len(order) == input.ndim and (not input.size or is_dense(input, order))


@operation("Tensor.contiguous")
def contiguous(input: Tensor, memory_format: Any = None) -> Tensor:
    # Paddle's method of this name would move the tensor itself, and so part it from its base.
    if (memory_format is None and input.is_contiguous()) or is_contiguous(input, memory_format):
        return input
    return in_order(input, _checked_order(input, memory_format))


@operation("torch.clone Tensor.clone")
def clone(input: Tensor, *, memory_format: Any = None) -> Tensor:
    if memory_format is not None and str(memory_format) != _PRESERVE:
        return in_order(input, _checked_order(input, memory_format))
    return _C_ops.assign(input) if input.is_contiguous() else in_order(input, _by_stride(input))


@operation("Tensor.stride")
def stride(input: Tensor, dim: int | None = None) -> Any:
    strides = tuple(input.strides if input.size else dense_strides(input.shape))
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


@operation("torch.fill_ Tensor.fill_")
def fill_(input: Tensor, value: Any) -> Tensor:
    value, target = fill_value(value, input.dtype, "fill_"), input
    if 0 in input.strides and input.size:  # unlike other writes, this is allowed after expand()
        dims = [dim for dim, step in enumerate(input.strides) if not step]
        ones = [1] * len(dims)
        target = link(_C_ops.slice(input, dims, [0] * len(dims), ones, ones, []), input)
    write(target, filled_out(value, target.shape))
    return input


@operation("torch.fill")
def fill(input: Tensor, value: Any) -> Tensor:
    return fill_(_C_ops.assign(input), value)


@operation("torch.zero_ Tensor.zero_")
def zero_(input: Tensor) -> Tensor:
    return fill_(input, 0)


define("Tensor._base", property(lambda self: None if base_of(self) is self else base_of(self)))
define("Tensor._is_view", lambda self: base_of(self) is not self)

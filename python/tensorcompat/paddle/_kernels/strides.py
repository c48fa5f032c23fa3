"""Where a tensor's elements lie in memory. Strides and offsets count elements."""

import math
from collections.abc import Sequence
from functools import lru_cache
from operator import mul

from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor

from . import creation
from .kernel import kernel, spanning_devices
from .places import device_of


@kernel
def strides_of(x: Tensor) -> list[int]:
    return dense_strides(x.shape) if 0 in x.shape else x.strides


@kernel
def offset_of(x: Tensor) -> int:
    offset: int = x.offset // x.element_size()
    return offset


@kernel
def capacity(x: Tensor) -> int:
    """How many elements fit in the memory that a tensor lies in."""
    return 0 if 0 in x.shape else int(x._holder_size() // x.element_size())


@spanning_devices
def shares_memory(x: Tensor, y: Tensor) -> bool:
    """Whether they lie in the same allocation, which need not mean that they overlap."""
    shared: bool = x._is_shared_buffer_with(y)
    return shared


@kernel
def is_contiguous(x: Tensor) -> bool:
    """Unlike Paddle's, it ignores the strides of dimensions of size 1."""
    return x.is_contiguous() or 0 in x.shape or is_dense(x.shape, x.strides)


@spanning_devices
def same_place(x: Tensor, y: Tensor) -> bool:
    """Whether they are the same elements of the same memory."""
    if not x._is_shared_buffer_with(y) or 0 in x.shape:
        return False
    return (x.offset, x.shape, x.strides) == (y.offset, y.shape, y.strides)


@kernel
def restride(x: Tensor, shape: Sequence[int], strides: Sequence[int], start: int) -> Tensor:
    """Any view, with no history, from `start` elements after the first of `x`. Not checked."""
    if 0 in shape:
        return creation.empty(shape, x.dtype, device_of(x))
    offset = x.offset + start * x.element_size() if start else x.offset
    return _C_ops.as_strided(x if x.stop_gradient else x.detach(), shape, strides, offset)


def dense_strides(shape: Sequence[int]) -> list[int]:
    strides = [1] * len(shape)
    for dim in range(len(shape) - 1, 0, -1):
        strides[dim - 1] = strides[dim] * (1 if shape[dim] == 0 else shape[dim])
    return strides


def is_dense(shape: Sequence[int], strides: Sequence[int]) -> bool:
    expected = 1
    for size, stride in zip(reversed(shape), reversed(strides), strict=True):
        if size != 1 and stride != expected:
            return False
        expected *= size
    return True


def span(shape: Sequence[int], strides: Sequence[int]) -> int:
    """How many elements of memory lie between the first of a tensor and its last."""
    return 0 if 0 in shape else 1 + sum(map(mul, shape, strides)) - sum(strides)


def may_overlap(shape: Sequence[int], strides: Sequence[int]) -> bool:
    """False if each element surely has memory of its own."""
    reach = 0
    for stride, size in sorted(zip(strides, shape, strict=True)):
        if size > 1 and stride <= reach:
            return 0 not in shape
        reach += (size - 1) * stride
    return False


@kernel
def can_view(x: Tensor, shape: Sequence[int]) -> bool:
    """Whether `x` can take this shape without a copy."""
    if x.is_contiguous() or 0 in x.shape:
        return True
    return _can_view(tuple(x.shape), tuple(x.strides), tuple(shape))


@lru_cache(maxsize=1024)
def _can_view(old: tuple[int, ...], strides: tuple[int, ...], new: tuple[int, ...]) -> bool:
    """Whether each break in the steps through memory falls between two of the new dimensions."""
    boundaries = {math.prod(new[dim:]) for dim in range(len(new))}
    count, next_step = 1, None
    for size, step in zip(reversed(old), reversed(strides), strict=True):
        if size != 1:
            if next_step not in (None, step) and count not in boundaries:
                return False
            count, next_step = count * size, step * size
    return True

"""Other views of a tensor's memory, and copies of it.

A view from here shares memory but does not know its base: an operation that hands one to its
caller passes it through `aliasing.link`.
"""

from collections.abc import Sequence
from math import prod
from operator import eq
from typing import Any, TypeAlias

from paddle import _C_ops

from tensorcompat._core import copy_strided
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import bfloat16, float32

from . import buffers, casts, creation, gradients, grads, reductions, saved, strided_views
from .kernel import kernel, on_cpu
from .places import device_of
from .strides import can_view, restride

Cut: TypeAlias = tuple[int, int, int, int]  # dim, start, stop, step; 0 <= start <= stop <= size

_SLICE_RANK = 6  # the most dimensions that Paddle's slice, split and expand take
# Paddle copies strided memory at tens of nanoseconds an element. From these numbers of elements
# on, our loop repays its call, and a gradient through Python repays its step.
_OWN_COPY, _OWN_GRADIENT = 256, 16384

paddle_reshape, paddle_concat, paddle_stack = _C_ops.reshape, _C_ops.concat, _C_ops.stack
_assign = _C_ops.assign


def on_memory_of(memory: Tensor, history: Tensor) -> Tensor:
    """Move `history`, a new tensor with the same values, to the place of `memory`."""
    history._set_impl(memory)
    return history


@kernel
def reshape(x: Tensor, shape: Sequence[int]) -> Tensor:
    """A view if the strides allow one."""
    have = x.shape
    if not have:  # Paddle's reshape would copy
        return saved.paddle_unsqueeze(x, [0] * len(shape))
    if 0 in have:  # and would read a size of 0 as "the same as before"
        return gradients.constant([max(size, 0) for size in shape], 0, x.dtype, x)
    return paddle_reshape(x, shape)


@on_cpu(reshape)
def _reshape_on_cpu(x: Tensor, shape: Sequence[int]) -> Tensor:
    if not x.is_contiguous() and (count := prod(x.shape)) >= _OWN_COPY:
        shape = [count // -prod(shape) if size < 0 else size for size in shape]
        x = x if can_view(x, shape) else clone(x)
    return reshape.portable(x, shape)


@kernel
def permute(x: Tensor, order: Sequence[int]) -> Tensor:
    return _C_ops.transpose(x, order)


@on_cpu(permute)
def _permute_on_cpu(x: Tensor, order: Sequence[int]) -> Tensor:
    if not x.stop_gradient and prod(x.shape) >= _OWN_GRADIENT and grads.grad_enabled():
        # The gradient is a strided view, which the next kernel would copy in Paddle's slow way.
        x = _same(x)
        x._register_grad_hook(contiguous)
    return permute.portable(x, order)


def _same(x: Tensor) -> Tensor:
    """A new tensor on the same memory, whose gradient goes to `x`."""
    return permute.portable(x, list(range(len(x.shape))))


@kernel
def broadcast(x: Tensor, shape: Sequence[int]) -> Tensor:
    """A view that repeats elements by strides of 0."""
    have = x.shape
    added = len(shape) - len(have)
    steps = [0] * added + (x.strides if 0 not in have else [0] * len(have))
    for dim, size in enumerate(have, added):
        if size != shape[dim]:
            steps[dim] = 0
    view = restride(x, shape, steps, 0)
    if not grads.tracked(x):
        return view
    if _expands_well(x, shape):
        return on_memory_of(view, expand(x, shape))
    axes = [dim for dim, size in enumerate(shape) if dim < added or size != have[dim - added]]

    def expand_gradient(grad: Tensor, needed: Any) -> list[Tensor]:
        total = reductions.sum(casts.widen(grad), axes, True) if axes else grad
        return [reshape(casts.cast(total, grad.dtype), have)]

    return gradients.with_gradient(view, [x], expand_gradient)


def _expands_well(x: Tensor, shape: Sequence[int]) -> bool:
    """The gradient of Paddle's expand is a plain sum, which is slow and inexact when it is long."""
    return x.dtype is float32 and 0 < len(shape) <= _SLICE_RANK and 0 < prod(shape) < _OWN_GRADIENT


@kernel
def expand(x: Tensor, shape: Sequence[int]) -> Tensor:
    """`broadcast` as a contiguous copy, which is what Paddle's kernels read fastest."""
    return _C_ops.expand(x, shape) if _expands_well(x, shape) else clone(broadcast(x, shape))


@kernel
def cut(x: Tensor, cuts: Sequence[Cut], drop: Sequence[int] = ()) -> Tensor:
    """A slice of each of some dimensions, less those in `drop`, ascending, which have size 1."""
    dims, starts, stops, steps = zip(*cuts, strict=True)
    shape = x.shape
    if max(steps) > 1 or len(shape) > _SLICE_RANK or 0 in shape or any(map(eq, starts, stops)):
        return _cut_with_own_gradient(x, cuts, drop)
    return _C_ops.slice(x, dims, starts, stops, steps, drop)


@on_cpu(cut)
def _cut_on_cpu(x: Tensor, cuts: Sequence[Cut], drop: Sequence[int] = ()) -> Tensor:
    if x.stop_gradient or not grads.grad_enabled():
        return _cut_by_strides(x, cuts, drop)
    shape = list(x.shape)
    for dim, start, stop, _ in cuts:
        shape[dim] = stop - start
    form = cut.portable if slices_well(len(shape), shape) else _cut_with_own_gradient
    return form(x, cuts, drop)


def slices_well(rank: int, shape: Sequence[int]) -> bool:
    """Whether Paddle's own gradient is the faster, for a slice of this shape."""
    return rank <= _SLICE_RANK and prod(shape) < _OWN_GRADIENT


def _cut_by_strides(x: Tensor, cuts: Sequence[Cut], drop: Sequence[int]) -> Tensor:
    shape, strides, first = list(x.shape), x.strides, 0
    for dim, start, stop, step in cuts:
        first += start * strides[dim]
        shape[dim] = (stop - start + step - 1) // step
        if shape[dim] > 1:
            strides[dim] *= step
    for dim in reversed(drop):
        del shape[dim], strides[dim]
    return restride(x, shape, strides, first)


def _cut_with_own_gradient(x: Tensor, cuts: Sequence[Cut], drop: Sequence[int]) -> Tensor:
    view = _cut_by_strides(x, cuts, drop)
    return strided_views.with_view_gradient(view, x, lambda whole: cut(whole, cuts, drop))


def narrow(x: Tensor, dim: int, start: int, stop: int) -> Tensor:
    return cut(x, ((dim, start, stop, 1),))


def select(x: Tensor, dim: int, index: int) -> Tensor:
    return cut(x, ((dim, index, index + 1, 1),), (dim,))


@kernel
def split(x: Tensor, sizes: Sequence[int], dim: int) -> tuple[Tensor, ...]:
    """Consecutive views. Their backward pass is one step, not one of full size for each."""
    shape, strides, start = list(x.shape), x.strides, 0
    piece, pieces = shape.copy(), []
    for size in sizes:
        piece[dim] = size
        pieces.append(restride(x, piece, strides, start * strides[dim]))
        start += size
    if not pieces or not grads.tracked(x):
        return tuple(pieces)
    if 0 not in sizes and _expands_well(x, shape):  # Paddle's split makes copies
        return tuple(map(on_memory_of, pieces, _C_ops.split(x, sizes, dim)))
    dtype, where = x.dtype, device_of(x)

    def split_gradient(given: Sequence[Tensor | None], needed: Any) -> list[Tensor]:
        parts = [
            creation.full([*shape[:dim], size, *shape[dim + 1 :]], 0, dtype, where)
            if grad is None
            else grad
            for grad, size in zip(given, sizes, strict=True)
        ]
        return [concat(parts, dim)]

    return tuple(gradients.with_gradient(tuple(pieces), [x], split_gradient))


@kernel
def unbind(x: Tensor, dim: int) -> Sequence[Tensor]:
    shape = x.shape
    if 0 in shape or len(shape) > _SLICE_RANK:
        return [select(x, dim, at) for at in range(shape[dim])]
    return tuple(_C_ops.unbind(x, dim))


@kernel
def clone(x: Tensor) -> Tensor:
    """A contiguous copy."""
    return _assign(x)


@on_cpu(clone)
def _clone_on_cpu(x: Tensor) -> Tensor:
    if x.is_contiguous() or prod(shape := x.shape) < _OWN_COPY:
        return _assign(x)
    copy = buffers.blank(shape, x.dtype)
    copy_strided(buffers.buffer_of(copy), buffers.buffer_of(x))
    return on_memory_of(copy, _same(x)) if grads.tracked(x) else copy


def contiguous(x: Tensor) -> Tensor:
    """The tensor itself if it is contiguous. Paddle's kernels would make a far slower copy."""
    return x if x.is_contiguous() else clone(x)


@kernel
def concat(tensors: Sequence[Tensor], dim: int) -> Tensor:
    dtype = tensors[0].dtype
    if dtype is bfloat16 and any(map(grads.tracked, tensors)):  # Paddle lacks this gradient
        return casts.cast(concat([casts.widen(x) for x in tensors], dim), dtype)
    for x in tensors:
        if 0 in x.shape:
            if not any(prod(x.shape) for x in tensors):
                shape = list(x.shape)
                shape[dim] = sum(x.shape[dim] for x in tensors)
                return gradients.constant(shape, 0, dtype, *tensors)
            tensors = [x for x in tensors if x.shape[dim] or not x.stop_gradient]
            break
    return paddle_concat(grads.for_joining(list(map(contiguous, tensors))), dim)


@kernel
def stack(tensors: Sequence[Tensor], dim: int) -> Tensor:
    shape = tensors[0].shape
    if 0 in shape or tensors[0].element_size() == 1:  # Paddle's stack has no float8
        return concat([reshape(x, [*shape[:dim], 1, *shape[dim:]]) for x in tensors], dim)
    return paddle_stack(grads.for_joining(list(map(contiguous, tensors))), dim)

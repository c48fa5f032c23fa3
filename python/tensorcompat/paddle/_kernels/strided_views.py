"""Views that Paddle has no sound gradient for, and views in another dtype."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from paddle import _C_ops

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dtypes import complex_of, real_of
from tensorcompat.paddle._base.namespace import torch

from . import arithmetic, creation, gradients, grads, indexing, views, writing
from .kernel import kernel
from .places import device_of
from .strides import may_overlap, restride, span, strides_of

Viewer = Callable[[Tensor], Tensor]


def with_view_gradient(view: Tensor, x: Tensor, viewer: Viewer) -> Tensor:
    """`view`, which has no history, with the gradient of `viewer(x)`."""
    if not grads.tracked(x):
        return view
    shape = x.shape

    def view_gradient(grad: Tensor, needed: Any) -> list[Tensor]:
        return [embed(grad, shape, viewer)]

    return gradients.with_gradient(view, [x], view_gradient)


def embed(values: Tensor, shape: Sequence[int], viewer: Viewer) -> Tensor:
    """Zeros of this shape, with the values added where `viewer` looks."""
    where = device_of(values)
    total = creation.full(shape, 0, values.dtype, where)
    part = viewer(total)
    if may_overlap(part.shape, strides_of(part)):
        positions = viewer(views.reshape(torch.arange(prod(shape), device=where), shape))
        indexing.put_(views.reshape(total, [-1]), 0, [positions], values, "sum")
    else:
        writing.overwrite(part, values)

    def embed_gradient(grad: Tensor, needed: Any) -> list[Tensor]:
        return [viewer(views.contiguous(grad))]

    return gradients.with_gradient(total, [values], embed_gradient)


@kernel
def as_strided(x: Tensor, shape: Sequence[int], strides: Sequence[int], start: int) -> Tensor:
    """Any view, from `start` elements after the first of `x`. The caller checks that it fits."""
    view = restride(x, shape, strides, start)
    if not grads.tracked(x):
        return view
    have, steps, before = x.shape, strides_of(x), max(-start, 0)
    memory = [before + max(span(have, steps), start + span(shape, strides), 1)]

    def source(flat: Tensor) -> Tensor:
        return as_strided(flat, have, steps, before)

    def as_strided_gradient(grad: Tensor, needed: Any) -> list[Tensor]:
        flat = embed(grad, memory, lambda flat: as_strided(flat, shape, strides, before + start))
        found = views.contiguous(source(flat))
        if may_overlap(have, steps):  # elements that share their memory share its gradient
            ones = creation.full(have, 1, grad.dtype, device_of(grad))
            found = arithmetic.divide(found, source(embed(ones, memory, source)))
        return [found]

    return gradients.with_gradient(view, [x], as_strided_gradient)


@kernel
def diagonal(x: Tensor, offset: int, first: int, second: int) -> Tensor:
    shape, strides = x.shape, strides_of(x)
    row, column = max(-offset, 0), max(offset, 0)
    length = max(min(shape[first] - row, shape[second] - column), 0)
    others = [dim for dim in range(len(shape)) if dim not in (first, second)]
    view = restride(
        x,
        [*(shape[dim] for dim in others), length],
        [*(strides[dim] for dim in others), strides[first] + strides[second]],
        row * strides[first] + column * strides[second],
    )
    return with_view_gradient(view, x, lambda whole: diagonal(whole, offset, first, second))


@kernel
def unfold(x: Tensor, dim: int, size: int, step: int) -> Tensor:
    """The windows along a dimension, which becomes their number. Their elements go last."""
    shape, strides, inner = list(x.shape), strides_of(x), 1
    if shape:
        inner, shape[dim] = strides[dim], (shape[dim] - size) // step + 1
        strides[dim] *= step
    view = restride(x, [*shape, size], [*strides, inner], 0)
    return with_view_gradient(view, x, lambda whole: unfold(whole, dim, size, step))


@kernel
def as_real(x: Tensor) -> Tensor:
    """Complex numbers as pairs, in a last dimension."""
    if 0 in x.shape:
        return gradients.constant([*x.shape, 2], 0, real_of(x.dtype), x)
    return _C_ops.as_real(x)


@kernel
def as_complex(x: Tensor) -> Tensor:
    """The inverse of `as_real`, for pairs that are aligned in memory."""
    if 0 in x.shape:
        return gradients.constant(x.shape[:-1], 0, complex_of(x.dtype), x)
    return _C_ops.as_complex(x)


@kernel
def reinterpret(x: Tensor, dtype: DType, shape: Sequence[int], strides: Sequence[int]) -> Tensor:
    """A view of the same bytes in another dtype, with no history."""
    if 0 in shape:
        return creation.empty(shape, dtype, device_of(x))
    # Paddle's view_dtype loses the offset, so it is given the start of the memory.
    size = x.element_size()
    memory = _C_ops.view_dtype(restride(x, [16 // size], [1], -(x.offset // size)), dtype)
    return restride(memory, shape, strides, x.offset // memory.element_size())

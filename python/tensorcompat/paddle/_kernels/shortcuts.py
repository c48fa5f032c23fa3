"""The commonest calls on small tensors, answered in one step.

Each gives None, or False, for a call that is unusual or wrong, which then takes the long way. Only
the CPU has them.
"""

from collections.abc import Callable, Sequence
from typing import Any

from tensorcompat._core import slice_layout
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import float32

from . import grads, strides, views, writing
from .aliasing import BASE, base_of, link
from .kernel import on_cpu, spanning_devices


def _shortcut(function: Callable[..., Any]) -> Callable[..., Any]:
    def portable(*args: Any) -> None:
        return None

    portable.__name__ = portable.__qualname__ = function.__name__
    made = spanning_devices(portable)
    on_cpu(made)(function)
    return made


@_shortcut
def reshaped(x: Tensor, shape: Sequence[int]) -> Tensor | None:
    """A linked view of a contiguous tensor. Paddle works out a -1, and checks the sizes."""
    if not x.is_contiguous() or 0 in shape or not (have := x.shape) or 0 in have:
        return None
    try:
        return link(views.paddle_reshape(x, shape), x)
    except ValueError:
        return None


@_shortcut
def sliced(x: Tensor, key: Any) -> Tensor | None:
    """`x[key]` as a linked view."""
    have = x.shape
    if 0 in have or (layout := slice_layout(have, x.strides, key)) is None:
        return None
    shape, steps, start = layout
    if not grads.tracked(x):
        return link(strides.restride(x, shape, steps, start), x)
    # Paddle's own indexing misplaces None, and returns its input where nothing is cut off.
    items = key if type(key) is tuple else (key,)
    if shape == have or x.dtype is not float32 or not views.slices_well(len(have), shape):
        return None
    for item in items:
        if item is None or (type(item) is slice and item.step is not None):
            return None
    return link(x._getitem_dygraph(items), x)


@_shortcut
def assigned(x: Tensor, key: Any, value: Any) -> bool:
    """`x[key] = value`, for a tensor of just that shape, or a number in float32."""
    have = x.shape
    if 0 in have or (layout := slice_layout(have, x.strides, key)) is None:
        return False
    if isinstance(value, Tensor):
        usual = value.shape == layout[0] and not value._is_shared_buffer_with(x)
    else:
        usual = type(value) in (float, int) and x.dtype is float32 and abs(value) < 1e38
    if not usual or (BASE in x.__dict__ and not x.stop_gradient):
        return False
    # The part needs no history, nor its base to know of it: a recorded write goes to the base.
    part = strides.restride(x, *layout)
    part.__dict__[BASE] = base_of(x)
    if isinstance(value, Tensor):
        writing.write(part, value)
    else:
        writing.fill(part, float(value))
    return True


@_shortcut
def joined(tensors: Any, dim: Any, stacks: bool) -> Tensor | None:
    """`cat` or `stack` of contiguous float32 tensors. Paddle checks the shapes."""
    if type(tensors) not in (list, tuple) or not tensors or type(dim) is not int:
        return None
    for x in tensors:
        if type(x) is not Tensor or x.dtype is not float32 or not x.is_contiguous():
            return None
        if 0 in (shape := x.shape) or not -len(shape) <= dim < len(shape):
            return None
    try:
        return (views.paddle_stack if stacks else views.paddle_concat)(
            grads.for_joining(tensors), dim
        )
    except ValueError:
        return None

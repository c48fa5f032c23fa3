"""Sums, products, quotients and choices. Operands are as `pointwise` describes them."""

import math
from typing import Any

import numpy as np
from paddle import _C_ops

from tensorcompat._core import combine_floats
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import broadcast_shape
from tensorcompat.paddle._base.dtypes import bool_, float32, info

from . import buffers, casts, complex_numbers, creation, gradients, grads, places, reductions, views
from .in_place import keep_memory
from .kernel import Kernel, kernel, on_cpu
from .pointwise import WIDE, Operand, binary, broadcast, untracked, unwatched
from .small_floats import speed_up


def _multiply(x: Tensor, y: Tensor) -> Tensor:
    # Beside a constant, PyTorch does not save the other operand: `z[0] = z[0] * anchors`.
    if x.stop_gradient is not y.stop_gradient:
        x, y = (x, unwatched(y)) if x.stop_gradient else (unwatched(x), y)
    return _C_ops.multiply(x, y)


def _divide(x: Tensor, y: Tensor) -> Tensor:
    # Paddle saves the quotient, and reads it for the divisor's gradient. PyTorch does neither.
    if y.stop_gradient:
        return _C_ops.divide(x, y) if x.stop_gradient else unwatched(_C_ops.divide(unwatched(x), y))
    quotient = _C_ops.divide(x, y)
    return views.clone(quotient) if grads.tracked(quotient) else quotient


def _summed_gradients(
    grad: Tensor, needed: list[bool], name: str, shapes: Any, x: Any, y: Any
) -> Any:
    found: list[Tensor | None] = [None, None]
    x, y = (saved if saved is None else complex_numbers.conj(saved) for saved in (x, y))
    if name == "divide":
        grad = divide(grad, y)
    if needed[0]:
        found[0] = reductions.sum_to(multiply(grad, y) if name == "multiply" else grad, shapes[0])
    if needed[1]:
        total = reductions.sum_to(grad if x is None else multiply(grad, x), shapes[1])
        total = divide(total, y) if name == "divide" else total
        found[1] = negative(total) if name in ("subtract", "divide") else total
    return found


def _basic(name: str, native: Any, ufunc: np.ufunc) -> Kernel[[Operand, Operand], Tensor]:
    """One of the four operations, for which a compiled loop broadcasts without a copy."""

    def recorded(result: Tensor, x: Tensor, y: Tensor) -> Tensor:
        # As in PyTorch, an operand is saved only if a gradient needs it.
        saves_x = name in ("multiply", "divide") and not y.stop_gradient
        saves_y = name == "divide" or (name == "multiply" and not x.stop_gradient)
        saved = name, (x.shape, y.shape), x if saves_x else None, y if saves_y else None
        return gradients.with_gradient(result, [x, y], _summed_gradients, *saved)

    def large(x: Tensor, y: Tensor, shape: list[int]) -> Tensor:
        result = buffers.blank(shape, float32)
        combine_floats(name, *map(buffers.buffer_of, (result, x, y)))
        return recorded(result, x, y)

    def if_complex(x: Tensor, y: Tensor) -> Tensor:
        return recorded(native(untracked(x), untracked(y)), x, y)

    is_linear = name in ("add", "subtract")
    return binary(name, native, ufunc, large=large, if_complex=None if is_linear else if_complex)


add = _basic("add", _C_ops.add, np.add)
subtract = _basic("subtract", _C_ops.subtract, np.subtract)
multiply = _basic("multiply", _multiply, np.multiply)
divide = _basic("divide", _divide, np.divide)  # of floats or complex numbers
maximum = binary("maximum", _C_ops.maximum, np.maximum)
minimum = binary("minimum", _C_ops.minimum, np.minimum)


@kernel
def scale(x: Tensor, factor: float, shift: float = -0.0) -> Tensor:
    """`x * factor + shift`, faster than `multiply` or `add`. Adding -0.0 keeps every sign."""
    if id(dtype := x.dtype) not in WIDE:
        return casts.cast(scale(casts.widen(x), factor, shift), dtype)
    return _C_ops.scale(x if x.is_contiguous() else views.clone(x), factor, shift, True)


def negative(x: Tensor) -> Tensor:
    return scale(x, -1)


@kernel
def clip(x: Tensor, low: float, high: float) -> Tensor:
    """Floats between two numbers, which are in order. An element on a bound has a gradient."""
    if id(dtype := x.dtype) not in WIDE:
        return casts.cast(clip(casts.widen(x), low, high), dtype)
    return _C_ops.clip(x if x.is_contiguous() else views.clone(x), low, high)


@kernel
def where(condition: Tensor, x: Any, y: Any) -> Tensor:
    """`x` where a tensor of bools is true, else `y`. One of the two may be a number."""
    dtype, shape = (x if isinstance(x, Tensor) else y).dtype, condition.shape
    for side in (x, y):
        if isinstance(side, Tensor) and side.shape != shape:
            shape = broadcast_shape(shape, side.shape)
    wide = dtype if dtype is bool_ else info(dtype).wide

    def spread(side: Operand) -> Tensor:
        if isinstance(side, Tensor):
            return broadcast(casts.cast(side, wide), shape)
        return creation.full(shape, side, wide, places.device_of(condition))

    return casts.cast(_where(broadcast(condition, shape), spread(x), spread(y)), dtype)


_where = _C_ops.where


@on_cpu(where)
def _where_on_cpu(condition: Tensor, x: Any, y: Any) -> Tensor:
    tensors = isinstance(x, Tensor) and isinstance(y, Tensor) and x.dtype is float32
    if tensors and (shape := x.shape) == y.shape == condition.shape and math.prod(shape) < 4096:
        return _where(condition, x, y)
    return where.portable(condition, x, y)


# In place. `x` is contiguous and of a wide dtype, `y` has its shape and dtype and other memory, and
# only the sums and `scale_` may be recorded for the backward pass.


@kernel
def add_(x: Tensor, y: Tensor) -> Tensor:
    return _C_ops.add_(x, y if y.is_contiguous() else views.clone(y))


@kernel
def subtract_(x: Tensor, y: Tensor) -> Tensor:
    return _C_ops.subtract_(x, y if y.is_contiguous() else views.clone(y))


@kernel
def multiply_(x: Tensor, y: Tensor) -> Tensor:
    return _C_ops.multiply_(x, y if y.is_contiguous() else views.clone(y))


@kernel
def divide_(x: Tensor, y: Tensor) -> Tensor:
    """`y` may also be 0-d."""
    return _C_ops.divide_(x, y if y.is_contiguous() else views.clone(y))


@kernel
def scale_(x: Tensor, factor: float, shift: float = -0.0) -> Tensor:
    return _C_ops.scale_(x, factor, shift, True)


keep_memory(add_, subtract_, multiply_, divide_, scale_)
speed_up(add, add_, subtract, multiply, divide, scale, clip)

"""Softmax and its logarithm, for float32 and float64 tensors with dimensions and elements.

On the CPU Paddle's raise every logit to at least 64 below the largest, and its logarithm takes
quadratic time.
"""

import math
from typing import Any

from paddle import _C_ops

from tensorcompat import _core
from tensorcompat.paddle._base.classes import Tensor

from . import comparisons, elementwise, reductions, views
from .arithmetic import divide, multiply, subtract, where
from .buffers import blank, buffer_of, dense
from .gradients import with_gradient
from .grads import detach, grad_enabled, tracked
from .kernel import kernel, on_accelerator, on_cpu
from .places import IS_GPU


def _along(dim: int, loop: Any, x: Tensor, other: Tensor | None, *settings: Any) -> Tensor:
    """The result of a compiled loop over the last axis of one tensor or two."""
    shape = x.shape
    if dim != len(shape) - 1:
        order = list(range(len(shape)))
        order[dim], order[-1] = order[-1], order[dim]
        x, other = (None if y is None else views.permute(detach(y), order) for y in (x, other))
        return dense(views.permute(_along(len(shape) - 1, loop, x, other, *settings), order))
    result = blank(shape, x.dtype)
    if other is None:
        loop(buffer_of(dense(x)), buffer_of(result), *settings)
    else:
        loop(buffer_of(dense(x)), buffer_of(dense(other)), buffer_of(result), *settings)
    return result


def _recorded(result: Tensor, x: Tensor, dim: int, log: bool) -> Tensor:
    if not tracked(x):
        return result

    def softmax(grad: Tensor, needed: list[bool], result: Tensor) -> list[Tensor]:
        return [softmax_gradient(result, grad, dim, log)]

    return with_gradient(result, [x], softmax, result)


@kernel
def softmax(x: Tensor, dim: int, masked: bool = False) -> Tensor:
    """With `masked`, a row that is all -inf gets zeros rather than NaN."""
    result = _C_ops.softmax(detach(x), dim)
    if masked:
        blind = comparisons.less_equal(reductions.amax(detach(x), [dim], True), -math.inf)
        result = where(blind, 0, result)
    return _recorded(result, x, dim, False)


@on_accelerator(softmax)
def _softmax_on_accelerator(x: Tensor, dim: int, masked: bool = False) -> Tensor:
    """A device that lacks the kernel would run the CPU's."""
    if IS_GPU:
        return softmax.portable(x, dim, masked)
    top = reductions.amax(detach(x), [dim], True)
    powers = elementwise.exp(subtract(detach(x), top))
    result = divide(powers, reductions.sum(powers, [dim], True))
    result = where(comparisons.less_equal(top, -math.inf), 0, result) if masked else result
    return _recorded(result, x, dim, False)


@on_cpu(softmax)
def _softmax_on_cpu(x: Tensor, dim: int, masked: bool = False) -> Tensor:
    shape = x.shape
    if x.stop_gradient and dim == len(shape) - 1:  # the usual call, in the fewest steps
        _core.softmax(values := buffer_of(result := views.clone(x)), values, masked, 0)
        return result
    return _recorded(_along(dim, _core.softmax, x, None, masked, 0), x, dim, False)


@kernel
def log_softmax(x: Tensor, dim: int) -> Tensor:
    return _recorded(_C_ops.log_softmax(detach(x), dim), x, dim, True)


@on_accelerator(log_softmax)
def _log_softmax_on_accelerator(x: Tensor, dim: int) -> Tensor:
    if IS_GPU:
        return log_softmax.portable(x, dim)
    shifted = subtract(detach(x), reductions.amax(detach(x), [dim], True))
    total = reductions.sum(elementwise.exp(shifted), [dim], True)
    return _recorded(subtract(shifted, elementwise.log(total)), x, dim, True)


@on_cpu(log_softmax)
def _log_softmax_on_cpu(x: Tensor, dim: int) -> Tensor:
    return _recorded(_along(dim, _core.log_softmax, x, None), x, dim, True)


@kernel
def softmax_gradient(result: Tensor, grad: Tensor, dim: int, log: bool) -> Tensor:
    if log:
        return subtract(grad, multiply(elementwise.exp(result), reductions.sum(grad, [dim], True)))
    return multiply(result, subtract(grad, reductions.sum(multiply(grad, result), [dim], True)))


@on_cpu(softmax_gradient)
def _softmax_gradient_on_cpu(result: Tensor, grad: Tensor, dim: int, log: bool) -> Tensor:
    if grad_enabled():
        return softmax_gradient.portable(result, grad, dim, log)
    return _along(dim, _core.softmax_gradient, result, grad, log)

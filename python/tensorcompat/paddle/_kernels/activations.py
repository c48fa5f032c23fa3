"""The activations that Paddle runs in one pass, for float32 and float64."""

import math
from typing import Any

from paddle import _C_ops

from tensorcompat import _core
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import float32

from . import aliasing, arithmetic, comparisons, elementwise, views, writing
from .arithmetic import add, multiply, scale
from .buffers import array_of, blank, buffer_of, dense
from .casts import cast
from .gradients import with_gradient
from .grads import detach, grad_enabled, tracked
from .kernel import kernel, on_accelerator, on_cpu
from .places import IS_GPU
from .pointwise import Native, stepwise


def _fused(value: Native, gradient: Native, derivative: Native) -> Native:
    """`gradient` is quick, but only the product with `derivative` can be differentiated again."""

    def apply(x: Tensor, *settings: Any) -> Tensor:
        if not tracked(x):
            return value(dense(x), *settings)

        def activation(grad: Tensor, needed: list[bool], x: Tensor) -> list[Tensor]:
            if grad_enabled():
                return [multiply(grad, derivative(x, *settings))]
            return [gradient(dense(x), dense(grad), *settings)]

        return with_gradient(value(dense(detach(x)), *settings), [x], activation, x)

    return apply


def _between(x: Tensor, low: float, high: float) -> Tensor:
    """1 strictly inside the bounds, and 0 elsewhere."""
    inside = comparisons.bitwise_and(comparisons.greater(x, low), comparisons.less(x, high))
    return stepwise(lambda x: cast(inside, x.dtype))(x)


_hardtanh = _fused(_C_ops.hardtanh, _C_ops.hardtanh_grad, _between)


@kernel
def hardtanh(x: Tensor, low: float, high: float) -> Tensor:
    """The bounds are rounded to float32."""
    return _hardtanh(x, low, high)


@on_accelerator(hardtanh)
def _hardtanh_on_accelerator(x: Tensor, low: float, high: float) -> Tensor:
    """The GPU's turns NaN into the lower bound."""
    return arithmetic.where(comparisons.isnan(x), x, _hardtanh(x, low, high))


@kernel
def hardtanh_(x: Tensor, low: float, high: float) -> Tensor:
    """For a contiguous tensor that is not recorded."""
    return _C_ops.hardtanh_(x, low, high)


@on_accelerator(hardtanh_)
def _hardtanh_in_place_on_accelerator(x: Tensor, low: float, high: float) -> Tensor:
    return writing.overwrite(x, hardtanh(x, low, high))


@kernel
def relu(x: Tensor) -> Tensor:
    return _C_ops.relu(x)


def _has_nan(x: Tensor) -> bool:
    values = array_of(x).reshape(-1)
    return math.isnan(values[values.argmax()])


@on_cpu(relu)
def _relu_on_cpu(x: Tensor) -> Tensor:
    """Paddle's turns NaN into 0, which would hide a model that has diverged."""
    if 0 in x.shape:
        return views.clone(x)
    if not tracked(x):
        return _hardtanh(x, 0.0, math.inf)
    if _has_nan(x := dense(x)):
        return _relu_keeping_nan(x)
    return relu.portable(x)


def _relu_keeping_nan(x: Tensor) -> Tensor:
    return arithmetic.where(comparisons.less_equal(x, 0), 0, x)


on_accelerator(relu)(relu.portable if IS_GPU else _relu_keeping_nan)


@kernel
def relu_(x: Tensor) -> Tensor:
    """For a contiguous tensor with elements."""
    return _C_ops.relu_(x)


@on_cpu(relu_)
def _relu_in_place_on_cpu(x: Tensor) -> Tensor:
    if not tracked(x):
        hardtanh_(x if x.stop_gradient else detach(x), 0.0, math.inf)
    elif _has_nan(x):
        history = relu(x)
        relu_(detach(x))
        aliasing.take_history(x, history)
    else:
        relu_.portable(x)
    return x


@on_accelerator(relu_)
def _relu_in_place_on_accelerator(x: Tensor) -> Tensor:
    return writing.overwrite(x, relu(x))


@kernel
def leaky_relu(x: Tensor, slope: float) -> Tensor:
    if tracked(x):  # the gradient of Paddle's is 1 at 0
        return add(relu(x), scale(arithmetic.clip(x, -math.inf, 0.0), slope))
    return _C_ops.leaky_relu(x, slope)


def _hardswish_derivative(x: Tensor) -> Tensor:
    inside = multiply(_between(x, -3, 3), scale(x, 1 / 3, 0.5))
    return add(inside, cast(comparisons.greater_equal(x, 3), x.dtype))


_hardswish = _fused(_C_ops.hardswish, _C_ops.hardswish_grad, _hardswish_derivative)


@kernel
def hardswish(x: Tensor) -> Tensor:
    return _hardswish(x)


@kernel
def silu(x: Tensor) -> Tensor:
    if tracked(x):  # the gradient of Paddle's is NaN below -88
        return multiply(x, elementwise.sigmoid(x))
    return _C_ops.silu(x)


def _gelu_derivative(x: Tensor, approximate: bool = False) -> Tensor:
    """GELU is `x * (1 + curve) / 2`."""
    square, factor = multiply(x, x), math.sqrt(2 / math.pi)
    if approximate:
        cubic = 0.044715 * factor
        curve = elementwise.tanh(multiply(x, scale(square, cubic, factor)))
        slope = multiply(scale(multiply(curve, curve), -1, 1), scale(square, 3 * cubic, factor))
    else:
        curve = elementwise.erf(scale(x, math.sqrt(0.5)))
        slope = scale(elementwise.exp(scale(square, -0.5)), factor)
    return scale(add(curve, multiply(x, slope)), 0.5, 0.5)


def _filled_by(loop: Any) -> Native:
    def call(*tensors: Tensor) -> Tensor:
        result = blank(tensors[0].shape, float32)
        loop(*map(buffer_of, tensors), buffer_of(result))
        return result

    return call


_gelu = _fused(_C_ops.gelu, _C_ops.gelu_grad, _gelu_derivative)
_compiled_gelu = _fused(_filled_by(_core.gelu), _filled_by(_core.gelu_gradient), _gelu_derivative)


@kernel
def gelu(x: Tensor, approximate: bool = False) -> Tensor:
    return _gelu(x, approximate)


@on_cpu(gelu)
def _gelu_on_cpu(x: Tensor, approximate: bool = False) -> Tensor:
    """Paddle's exact form takes three times as long as PyTorch's."""
    if 0 in x.shape:
        return views.clone(x)
    return _gelu(x, approximate) if approximate or x.dtype is not float32 else _compiled_gelu(x)

"""Remainders, powers and other functions of two tensors of one wide dtype, which broadcast."""

import numpy as np
from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import broadcast_shape
from tensorcompat.paddle._base.dtypes import Kind, kind

from . import arithmetic, arrays, comparisons, complex_numbers, elementwise, grads
from .kernel import kernel, on_cpu
from .pointwise import Native, binary, broadcast_all, stepwise, unwatched, with_formulas


def _checked(native: Native) -> Native:
    def divide(x: Tensor, y: Tensor) -> Tensor:
        if kind(y) == Kind.INTEGER and 0 not in x.shape:
            message = "ZeroDivisionError: an integer tensor was divided by zero"
            comparisons.refuse(comparisons.is_zero(y), message)
        return native(x, y)

    return divide


def _remainder(x: Tensor, y: Tensor) -> Tensor:
    return with_formulas(
        _checked(_C_ops.remainder),
        lambda grad, x, y: grad,
        lambda grad, x, y: arithmetic.multiply(arithmetic.negative(grad), floor_divide(x, y)),
    )(x if grads.tracked(y) else unwatched(x), y)


floor_divide = binary("floor_divide", stepwise(_checked(_C_ops.floor_divide)))
remainder = binary("remainder", _remainder)


def _base_gradient(grad: Tensor, x: Tensor, y: Tensor) -> Tensor:
    derivative = arithmetic.multiply(y, power(x, arithmetic.scale(y, 1, -1)))
    found = arithmetic.multiply(grad, complex_numbers.conj(derivative))
    return arithmetic.where(comparisons.is_zero(y), 0, found)


def _exponent_gradient(grad: Tensor, x: Tensor, y: Tensor) -> Tensor:
    derivative = arithmetic.multiply(power(x, y), elementwise.log(x))
    found = arithmetic.multiply(grad, complex_numbers.conj(derivative))
    not_negative = comparisons.greater_equal(complex_numbers.real(y), 0)
    return arithmetic.where(comparisons.bitwise_and(comparisons.is_zero(x), not_negative), 0, found)


@kernel
def power(x: Tensor, y: Tensor) -> Tensor:
    """Integer exponents are not negative."""
    return with_formulas(_C_ops.elementwise_pow, _base_gradient, _exponent_gradient)(x, y)


@on_cpu(power)
def _power_on_cpu(x: Tensor, y: Tensor) -> Tensor:
    """Paddle's is slow, and takes integers through float64, which is wrong beyond 2**53."""

    def values(x: Tensor, y: Tensor) -> Tensor:
        return arrays.compute(np.power, broadcast_shape(x.shape, y.shape), x.dtype, x, y)

    if kind(x) == Kind.COMPLEX:
        return power.portable(x, y)
    return with_formulas(values, _base_gradient, _exponent_gradient)(x, y)


# These four have no gradient of their own: operations add PyTorch's.


@kernel
def atan2(x: Tensor, y: Tensor) -> Tensor:
    return _C_ops.atan2(*broadcast_all(x, y))


@kernel
def copysign(x: Tensor, y: Tensor) -> Tensor:
    return _C_ops.copysign(*broadcast_all(x, y))


@kernel
def nextafter(x: Tensor, y: Tensor) -> Tensor:
    return _C_ops.nextafter(*broadcast_all(x, y))


@kernel
def shift(x: Tensor, bits: Tensor, left: bool) -> Tensor:
    """By fewer bits than the dtype has, and not fewer than none."""
    native = _C_ops.bitwise_left_shift if left else _C_ops.bitwise_right_shift
    return native(*broadcast_all(x, bits), True)

"""Elementary functions of floats and complex numbers. `abs` and `sign` take integers too.

A derivative is given where Paddle's cannot be differentiated again, or saves another tensor.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from paddle import _C_ops

from tensorcompat._core import mend
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, float32, float64, kind

from . import arithmetic, arrays, casts, comparisons, complex_numbers, grads, views
from .kernel import Kernel, on_cpu
from .pointwise import Native, stepwise, unary, with_formulas
from .small_floats import speed_up

Unary = Kernel[[Tensor], Tensor]
Derivative = Callable[[Tensor], Tensor]


def _with_derivative(native: Native, derivative: Derivative, of_result: bool) -> Native:
    def formula(grad: Tensor, saved: Tensor) -> Tensor:
        return arithmetic.multiply(grad, complex_numbers.conj(derivative(saved)))

    return with_formulas(native, formula, saves_result=of_result)


def _smooth(native: Any, derivative: Derivative, *, of_result: bool = False) -> Unary:
    """A kernel whose derivative is a function of its input, or else of its result."""
    return unary(native.__name__, _with_derivative(native, derivative, of_result))


def _smooth_if_complex(
    name: str, native: Native, derivative: Derivative, *, of_result: bool = False
) -> Unary:
    """The same, but real numbers get Paddle's own gradient."""
    return unary(name, native, if_complex=_with_derivative(native, derivative, of_result))


def _abs_gradient(grad: Tensor, x: Tensor) -> Tensor:
    zero = comparisons.is_zero(x)
    direction = arithmetic.divide(x, casts.cast(arithmetic.where(zero, 1, abs(x)), x.dtype))
    return arithmetic.multiply(casts.cast(arithmetic.where(zero, 0, grad), x.dtype), direction)


def square(x: Tensor) -> Tensor:
    return arithmetic.multiply(x, x)


def _one_plus_square(x: Tensor, sign: int = 1) -> Tensor:
    return arithmetic.scale(square(x), sign, 1)


def _rsqrt(x: Tensor) -> Tensor:
    return reciprocal(sqrt(x)) if kind(x) == Kind.COMPLEX else _C_ops.rsqrt(x)


def _complex_sigmoid(x: Tensor) -> Tensor:
    return reciprocal(arithmetic.scale(exp(arithmetic.negative(x)), 1, 1))


def _acosh_derivative(x: Tensor) -> Tensor:
    if kind(x) != Kind.COMPLEX:
        return rsqrt(arithmetic.scale(square(x), 1, -1))
    return arithmetic.multiply(rsqrt(arithmetic.scale(x, 1, 1)), rsqrt(arithmetic.scale(x, 1, -1)))


def _sign(x: Tensor) -> Tensor:
    return _C_ops.sign(arithmetic.where(comparisons.isnan(x), 0, x))


def _exp(x: Tensor) -> Tensor:
    """Paddle's never falls below a tiny positive number, not even at minus infinity."""
    if kind(x) == Kind.COMPLEX:
        return _complex_exp(complex_numbers.real(x), complex_numbers.imag(x))
    return arithmetic.where(comparisons.less(x, _lowest_exponent(x)), 0, _floored_exp(x))


def _complex_exp(growth: Tensor, turn: Tensor) -> Tensor:
    """Paddle's has only float32's precision."""
    size = exp(growth)
    across = arithmetic.where(comparisons.is_zero(turn), turn, arithmetic.multiply(size, sin(turn)))
    return complex_numbers.from_parts(arithmetic.multiply(size, cos(turn)), across)


def _lowest_exponent(x: Tensor) -> float:
    return -88.7 if x.dtype is float32 else -709.7


_floored_exp, _rough_sqrt, _slow_log = _C_ops.exp, _C_ops.sqrt, _C_ops.log
_flat_tanh = _C_ops.tanh

abs: Unary = unary("abs", _C_ops.abs, if_complex=with_formulas(_C_ops.abs, _abs_gradient))
sign = unary("sign", stepwise(_sign))
floor = unary("floor", stepwise(_C_ops.floor))
ceil = unary("ceil", stepwise(_C_ops.ceil))
trunc = unary("trunc", stepwise(_C_ops.trunc))
round = unary("round", stepwise(lambda x: _C_ops.round(x, 0)))

exp: Unary = _smooth_if_complex("exp", _exp, lambda y: y, of_result=True)
log = _smooth_if_complex("log", _slow_log, lambda x: reciprocal(x))
sqrt = _smooth_if_complex("sqrt", _rough_sqrt, lambda y: arithmetic.divide(0.5, y), of_result=True)
rsqrt = unary("rsqrt", _rsqrt)
sigmoid = unary("sigmoid", _C_ops.sigmoid, if_complex=_complex_sigmoid)
sin: Unary = _smooth_if_complex("sin", _C_ops.sin, lambda x: cos(x))
cos: Unary = _smooth_if_complex("cos", _C_ops.cos, lambda x: arithmetic.negative(sin(x)))
tanh = _smooth_if_complex("tanh", _flat_tanh, lambda y: _one_plus_square(y, -1), of_result=True)
acos = _smooth_if_complex(
    "acos", _C_ops.acos, lambda x: arithmetic.negative(rsqrt(_one_plus_square(x, -1)))
)

reciprocal: Unary = _smooth(
    _C_ops.reciprocal, lambda y: arithmetic.negative(square(y)), of_result=True
)
expm1 = _smooth(_C_ops.expm1, lambda y: arithmetic.scale(y, 1, 1), of_result=True)
log1p = _smooth(_C_ops.log1p, lambda x: reciprocal(arithmetic.scale(x, 1, 1)))
log2 = _smooth(_C_ops.log2, lambda x: reciprocal(arithmetic.scale(x, math.log(2))))
log10 = _smooth(_C_ops.log10, lambda x: reciprocal(arithmetic.scale(x, math.log(10))))
tan = _smooth(_C_ops.tan, _one_plus_square, of_result=True)
sinh: Unary = _smooth(_C_ops.sinh, lambda x: cosh(x))
cosh: Unary = _smooth(_C_ops.cosh, sinh)
asin = _smooth(_C_ops.asin, lambda x: rsqrt(_one_plus_square(x, -1)))
atan = _smooth(_C_ops.atan, lambda x: reciprocal(_one_plus_square(x)))
asinh = _smooth(_C_ops.asinh, lambda x: rsqrt(_one_plus_square(x)))
acosh = _smooth(_C_ops.acosh, _acosh_derivative)
atanh = _smooth(_C_ops.atanh, lambda x: reciprocal(_one_plus_square(x, -1)))
erf = _smooth(
    _C_ops.erf,
    lambda x: arithmetic.scale(exp(arithmetic.negative(square(x))), 2 / math.sqrt(math.pi)),
)


def _real_on_cpu(corrected: Unary) -> Callable[[Native], Native]:
    """`on_cpu`, for a correction that takes only contiguous float32 and float64 tensors."""

    def decorate(correction: Native) -> Native:
        @on_cpu(corrected)
        def cpu_form(x: Tensor) -> Tensor:
            if (dtype := x.dtype) is float32 or dtype is float64:
                return correction(x if x.is_contiguous() else views.clone(x))
            if kind(x) == Kind.FLOAT:
                return casts.cast(cpu_form(casts.widen(x)), dtype)
            return corrected.portable(x)

        return correction

    return decorate


def _mended(name: str, result: Tensor, x: Tensor, count: int) -> Tensor:
    """Paddle's result, computed again where it is inexact. Its gradient reads the new values."""
    if count:
        mend(name, result.data_ptr(), x.data_ptr(), count, x.dtype is float64)
    return result


def _in_numpy(ufunc: np.ufunc, formula: Native, *, of_result: bool) -> Native:
    """A function for large tensors, on which NumPy's loops are the faster ones."""
    return with_formulas(
        lambda x: arrays.compute(ufunc, x.shape, x.dtype, x), formula, saves_result=of_result
    )


_large_exp = _in_numpy(np.exp, lambda grad, y: arithmetic.multiply(grad, y), of_result=True)
_large_log = _in_numpy(np.log, lambda grad, x: arithmetic.divide(grad, x), of_result=False)
_large_sqrt = _in_numpy(
    np.sqrt, lambda grad, y: arithmetic.divide(grad, arithmetic.scale(y, 2)), of_result=True
)


@_real_on_cpu(exp)
def _exp_on_cpu(x: Tensor) -> Tensor:
    count = math.prod(x.shape)
    return _large_exp(x) if count > arrays.LARGE else _mended("exp", _floored_exp(x), x, count)


@_real_on_cpu(sqrt)
def _sqrt_on_cpu(x: Tensor) -> Tensor:
    """In float32 Paddle's is an estimate: it misses whole roots, and is NaN at infinity."""
    count = math.prod(x.shape)
    return _large_sqrt(x) if count > arrays.LARGE else _mended("sqrt", _rough_sqrt(x), x, count)


@_real_on_cpu(tanh)
def _tanh_on_cpu(x: Tensor) -> Tensor:
    """Paddle's reaches 1 too early, and from there on the gradient would be 0."""
    result = _flat_tanh(x)
    return _mended("tanh", result, x, math.prod(x.shape)) if grads.tracked(x) else result


@_real_on_cpu(log)
def _log_on_cpu(x: Tensor) -> Tensor:
    return _large_log(x) if math.prod(x.shape) > arrays.LARGE else _slow_log(x)


speed_up(sqrt)

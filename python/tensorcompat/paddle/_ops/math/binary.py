"""Elementary functions of two operands, and the parts of a floating-point number."""

import math
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import exact
from tensorcompat.paddle._kernels.casts import cast

from ..rules.operation import operation
from ..rules.pointwise import (
    FLOATING,
    INTEGRAL,
    ONLY_FLOATS,
    REAL,
    REAL_FLOATING,
    SAME,
    Kernel,
    binary,
    broadcast,
    compute,
    select,
)
from ..rules.promotion import result_type
from ..rules.spellings import every_form, pure, updating
from ._slopes import flat, with_gradients
from .comparison import everywhere, signbit
from .powers import exp2


def _atan2_slope(top: Tensor, x: Tensor, y: Tensor) -> Tensor:
    square = x * x + y * y
    return select(exact.zero(square), 0, top / square)


_atan2 = with_gradients(
    lambda x, y: _C_ops.atan2(*broadcast(x, y)),
    lambda g, x, y: _atan2_slope(g * y, x, y),
    lambda g, x, y: _atan2_slope(-g * x, x, y),
)
_copysign = with_gradients(
    _C_ops.copysign,
    lambda g, x, y: select(exact.zero(x), 0, select(signbit(x) == signbit(y), g, -g)),
    flat,
)


def _hypot(x: Tensor, y: Tensor) -> Tensor:
    """The modulus of a complex number, which does not overflow as the squares would."""
    return _C_ops.abs(_C_ops.complex(*broadcast(x, y)))


hypot: Kernel = with_gradients(
    _hypot, lambda g, x, y: g * x / hypot(x, y), lambda g, x, y: g * y / hypot(x, y)
)


def _logaddexp(x: Tensor, y: Tensor) -> Tensor:
    first = _C_ops.real(x) > _C_ops.real(y) if x.is_complex() else x > y
    high, low = select(first, x, y), select(first, y, x)
    gap = select(exact.equal(x, y), 0, low - high)  # equal infinities have no difference
    return high + _C_ops.log1p(exact.exp(gap))


def _share(g: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return g * (
        _C_ops.conj(_C_ops.exp(x - logaddexp(x, y))) if x.is_complex() else _C_ops.sigmoid(x - y)
    )


logaddexp: Kernel = with_gradients(_logaddexp, _share, lambda g, x, y: _share(g, y, x))


def _logaddexp2(x: Tensor, y: Tensor) -> Tensor:
    return logaddexp(x * math.log(2), y * math.log(2)) / math.log(2)


def _times_log(log: Kernel, offset: float) -> Kernel:
    def product(x: Tensor, y: Tensor) -> Tensor:
        return select(exact.zero(x) & ~_C_ops.isnan(y), 0, x * log(y))

    return with_gradients(
        product,
        lambda g, x, y: select(exact.zero(x) & (y <= -offset), 0, g * log(y)),
        lambda g, x, y: g * x / (y + offset),
    )


def _gcd(x: Tensor, y: Tensor) -> Tensor:
    x, y = broadcast(_C_ops.abs(x), _C_ops.abs(y))
    x = _C_ops.assign(x)
    while not everywhere(done := y == 0):
        x, y = select(done, x, y), _C_ops.remainder(x, select(done, 1, y))
    return x


def _lcm(x: Tensor, y: Tensor) -> Tensor:
    divisor = _gcd(x, y)
    return _C_ops.abs(_C_ops.floor_divide(x, select(divisor == 0, 1, divisor)) * y)


_FUNCTIONS = {
    updating("atan2 arctan2"): (_atan2, REAL_FLOATING),
    updating("copysign"): (_copysign, REAL_FLOATING),
    every_form("gcd"): (_gcd, INTEGRAL.without(Kind.BOOL)),
    every_form("lcm"): (_lcm, INTEGRAL.without(Kind.BOOL)),
    updating("hypot"): (hypot, ONLY_FLOATS),
    pure("logaddexp"): (logaddexp, SAME.without(Kind.BOOL, Kind.INTEGER)),
    pure("logaddexp2"): (_logaddexp2, ONLY_FLOATS),
    every_form("xlogy") + " torch.special.xlogy": (_times_log(_C_ops.log, 0.0), REAL_FLOATING),
    "torch.special.xlog1py": (_times_log(_C_ops.log1p, 1.0), REAL_FLOATING),
}

for names, (kernel, rule) in _FUNCTIONS.items():
    operation(names, out=True)(binary(kernel, rule))


@operation(updating("heaviside"), out=True)
def heaviside(input: Tensor, values: Tensor) -> Tensor:
    if input.dtype is not values.dtype:
        raise RuntimeError("heaviside takes tensors of one dtype")
    return compute(lambda x, v: select(exact.zero(x), v, cast(x > 0, x.dtype)), REAL, input, values)


@operation(updating("nextafter"), out=True)
def nextafter(input: Tensor, other: Tensor) -> Tensor:
    if (found := info(result_type(input, other))).kind == Kind.FLOAT and found.itemsize < 4:
        raise unsupported("torch.nextafter", found.name, "Paddle has no such kernel")
    kernel = with_gradients(
        _C_ops.nextafter, lambda g, x, y: select(exact.not_equal(x, y), g, 0), flat
    )
    return compute(kernel, ONLY_FLOATS, input, other)


def _shifted(x: Tensor, exponent: Tensor) -> Tensor:
    """`x * 2**exponent` in two steps, as the power alone may be out of range."""
    half = _C_ops.floor(exponent * 0.5)
    return x * exp2(half) * exp2(exponent - half)


@operation(every_form("ldexp"), out=True)
def ldexp(input: Tensor, other: Tensor) -> Tensor:
    if kind(input) == Kind.FLOAT and kind(other) < Kind.FLOAT:
        return compute(_shifted, SAME, input, other)
    return compute(lambda x, n: x * exp2(n), FLOATING, input, other)


@operation(pure("frexp"), out=True)
def frexp(input: Tensor) -> Any:
    if kind(input) != Kind.FLOAT:
        raise RuntimeError(f"frexp takes floats, not {info(input.dtype).name}")
    x = cast(input, paddle.float64)
    ordinary = _C_ops.isfinite(x) & exact.nonzero(x)
    size = select(ordinary, _C_ops.abs(x.detach()), 0.5)
    exponent = _C_ops.floor(_C_ops.log2(size)) + 1
    # The logarithm of a number just below a power of two is rounded up.
    exponent = exponent - cast(_shifted(size, -exponent) < 0.5, x.dtype)
    parts = cast(_shifted(x, -exponent), input.dtype), cast(exponent, paddle.int32)
    return named_result("frexp", "mantissa exponent")(*parts)

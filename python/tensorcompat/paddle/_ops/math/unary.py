"""Elementary functions of one tensor."""

import math
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Kind, floating, info, kind, real_of
from tensorcompat.paddle._kernels import exact
from tensorcompat.paddle._kernels.casts import cast, widen

from ..rules.operation import operation
from ..rules.pointwise import FLOATING, REAL, REAL_FLOATING, SAME, compute, select, unary
from ..rules.promotion import number
from ..rules.spellings import every_form, pure, updating
from ._slopes import with_gradients
from .powers import exp2

_SIGNED = SAME.without(Kind.BOOL)
_ROUNDING = REAL.without(Kind.BOOL)


def _neg(x: Tensor) -> Tensor:
    if kind(x) == Kind.INTEGER:
        return _C_ops.subtract(paddle.zeros([], x.dtype), x)
    return _C_ops.scale(x, -1.0, -0.0, True)


def _acosh(x: Tensor) -> Tensor:
    if not x.is_complex():
        return _C_ops.acosh(x)

    def backward(g: Tensor, z: Tensor) -> Tensor:  # Paddle's takes the wrong root on the left
        return g / _C_ops.conj(_C_ops.sqrt(z + 1) * _C_ops.sqrt(z - 1))

    return with_gradients(_C_ops.acosh, backward)(x)


def _rsqrt(x: Tensor) -> Tensor:
    return 1 / _C_ops.sqrt(x) if x.is_complex() else _C_ops.rsqrt(x)


def _sign(x: Tensor) -> Tensor:
    return _C_ops.sign(select(_C_ops.isnan(x), 0, x))


def _sgn(x: Tensor) -> Tensor:
    if not x.is_complex():
        return _sign(x)
    size = _C_ops.abs(x)
    return select(exact.zero(size), 0, x / cast(select(exact.zero(size), 1, size), x.dtype))


def _sinc(x: Tensor) -> Tensor:
    angle = select(exact.zero(x), 1, x) * math.pi
    return select(exact.zero(x), 1, _C_ops.sin(angle) / angle)


def _whole(kernel: Any) -> Any:
    """A rounding kernel that leaves integers alone, where Paddle's may go through floats."""

    def rounding(x: Tensor) -> Tensor:
        return _C_ops.assign(x) if kind(x) == Kind.INTEGER else kernel(x)

    return rounding


_FUNCTIONS = {
    every_form("acos arccos"): (_C_ops.acos, FLOATING),
    every_form("acosh arccosh"): (_acosh, FLOATING),
    every_form("asin arcsin"): (_C_ops.asin, FLOATING),
    every_form("asinh arcsinh"): (_C_ops.asinh, FLOATING),
    every_form("atan arctan"): (_C_ops.atan, FLOATING),
    every_form("atanh arctanh"): (_C_ops.atanh, FLOATING),
    every_form("ceil"): (_whole(_C_ops.ceil), _ROUNDING),
    every_form("cos"): (_C_ops.cos, FLOATING),
    every_form("cosh"): (_C_ops.cosh, FLOATING),
    every_form("deg2rad"): (lambda x: x * (math.pi / 180), REAL_FLOATING),
    every_form("exp"): (exact.exp, FLOATING),
    every_form("exp2") + " torch.special.exp2": (exp2, FLOATING),
    every_form("expm1") + " torch.special.expm1": (_C_ops.expm1, FLOATING),
    every_form("floor"): (_whole(_C_ops.floor), _ROUNDING),
    every_form("frac"): (lambda x: x - _C_ops.trunc(x), _ROUNDING.without(Kind.INTEGER)),
    every_form("log"): (_C_ops.log, FLOATING),
    every_form("log10"): (_C_ops.log10, FLOATING),
    every_form("log1p") + " torch.special.log1p": (_C_ops.log1p, FLOATING),
    every_form("log2"): (_C_ops.log2, FLOATING),
    every_form("rad2deg"): (lambda x: x * (180 / math.pi), REAL_FLOATING),
    every_form("reciprocal"): (lambda x: 1 / x, FLOATING),
    every_form("rsqrt"): (_rsqrt, FLOATING),
    every_form("sigmoid") + " torch.special.expit": (_C_ops.sigmoid, FLOATING),
    every_form("sin"): (_C_ops.sin, FLOATING),
    every_form("sinc") + " torch.special.sinc": (_sinc, FLOATING),
    every_form("sinh"): (_C_ops.sinh, FLOATING),
    every_form("sqrt"): (exact.sqrt, FLOATING),
    every_form("tan"): (_C_ops.tan, FLOATING),
    every_form("tanh"): (_C_ops.tanh, FLOATING),
    every_form("trunc fix"): (_whole(_C_ops.trunc), _ROUNDING),
    updating("sgn"): (_sgn, SAME),
    updating("sign"): (_sign, REAL),
}

for names, (kernel, rule) in _FUNCTIONS.items():
    operation(names, out=True)(unary(kernel, rule))

neg = operation(every_form("neg negative") + " Tensor.__neg__", out=True)(unary(_neg, _SIGNED))
_magnitude = unary(_C_ops.abs, _SIGNED._replace(keeps_result=True))


@operation(every_form("abs") + " Tensor.__abs__ " + updating("absolute"), out=True)
def abs(input: Tensor) -> Tensor:
    return cast(_magnitude(input), real_of(input.dtype))


@operation(pure("positive") + " Tensor.__pos__")
def positive(input: Tensor) -> Tensor:
    if kind(input) == Kind.BOOL:
        raise RuntimeError("positive is not defined for bool tensors")
    return input


@operation(every_form("square"), out=True)
def square(input: Tensor) -> Tensor:
    if input.dtype is paddle.float32:
        return _C_ops.multiply(input, input)
    return compute(lambda x, _: _C_ops.multiply(x, x), SAME, input, 2)


@operation(every_form("round") + " torch.special.round", out=True)
def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    decimals = integer(decimals)
    if not decimals:
        return compute(_whole(lambda x: _C_ops.round(x, 0)), _ROUNDING, input)

    def round_to_decimals(x: Tensor, unit: Tensor) -> Tensor:
        if decimals < 0:
            return _C_ops.round(x / unit, 0) * unit
        return _C_ops.round(x * unit, 0) / unit

    unit = 10 ** math.fabs(decimals)
    if kind(input) != Kind.FLOAT:
        raise RuntimeError(f"round takes no decimals for {info(input.dtype).name} tensors")
    return compute(round_to_decimals, SAME, input, unit)


@operation(pure("angle"), out=True)
def angle(input: Tensor) -> Tensor:
    if input.is_complex():
        return _C_ops.angle(input)
    x = widen(cast(input, floating(input.dtype)))
    turn = cast(x < 0, x.dtype) * math.pi
    return cast(select(_C_ops.isnan(x), _C_ops.floor(x), turn), floating(input.dtype))


@operation(every_form("nan_to_num"), out=True)
def nan_to_num(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    if kind(input) < Kind.FLOAT:
        return _C_ops.assign(input)
    if input.is_complex():
        parts = (_C_ops.real(input), _C_ops.imag(input))
        return _C_ops.complex(*[nan_to_num(part, nan, posinf, neginf) for part in parts])
    x, largest = widen(input), paddle.finfo(input.dtype).max
    for found, value, default in [
        (_C_ops.isnan(x), nan, 0),
        (x == math.inf, posinf, largest),
        (x == -math.inf, neginf, -largest),
    ]:
        x = select(found, default if value is None else number(value), x)
    return cast(x, input.dtype)

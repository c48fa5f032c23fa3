"""Elementary functions of one tensor."""

import math

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Kind, bool_, info, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import arithmetic, complex_numbers, elementwise, views
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.comparisons import is_zero
from tensorcompat.paddle._kernels.pointwise import stepwise, with_formulas

from ..rules.operation import operation
from ..rules.pointwise import (
    FLOATING,
    ONLY_FLOATS,
    REAL,
    REAL_FLOATING,
    SAME,
    Function,
    Rule,
    compute,
    tensor_argument,
    unary,
)
from ..rules.promotion import number, result_type
from .powers import exp2

__builtins__ = PORTED

_SIGNED = SAME.without(Kind.BOOL)
_ROUNDING = REAL.without(Kind.BOOL)


def _sgn(x: Tensor) -> Tensor:
    if not x.is_complex():
        return elementwise.sign(x)
    return where(is_zero(x), 0, x / where(is_zero(x), 1, x.abs()))


def _sinc(x: Tensor) -> Tensor:
    angle = where(is_zero(x), 1, x) * math.pi
    return where(is_zero(x), 1, angle.sin() / angle)


def _sinc_gradient(grad: Tensor, x: Tensor) -> Tensor:
    """Near 0 the two terms of the derivative cancel, so there it is the Taylor series."""
    near = x.abs() < 0.03
    small, angle = where(near, x, 0) * math.pi, where(near, 1, x) * math.pi
    square = small * small
    series = small * (square * (1 / 30 - square * (1 / 840 - square / 45360)) - 1 / 3)
    derivative = where(near, series, (angle * angle.cos() - angle.sin()) / (angle * angle))
    return grad * derivative.conj() * math.pi


def _whole(kernel: Function) -> Function:
    """A rounding that leaves integers alone."""

    def rounding(x: Tensor) -> Tensor:
        return views.clone(x) if kind(x) == Kind.INTEGER else kernel(x)

    return rounding


_FUNCTIONS: dict[str, tuple[Function, Rule]] = {
    "acos acos_ arccos arccos_": (elementwise.acos, FLOATING),
    "acosh acosh_ arccosh arccosh_": (elementwise.acosh, FLOATING),
    "asin asin_ arcsin arcsin_": (elementwise.asin, FLOATING),
    "asinh asinh_ arcsinh arcsinh_": (elementwise.asinh, FLOATING),
    "atan atan_ arctan arctan_": (elementwise.atan, FLOATING),
    "atanh atanh_ arctanh arctanh_": (elementwise.atanh, FLOATING),
    "ceil ceil_": (_whole(elementwise.ceil), _ROUNDING),
    "cos cos_": (elementwise.cos, FLOATING),
    "cosh cosh_": (elementwise.cosh, FLOATING),
    "deg2rad deg2rad_": (lambda x: x * (math.pi / 180), REAL_FLOATING),
    "exp exp_": (elementwise.exp, FLOATING),
    "exp2 exp2_ torch.special.exp2": (exp2, FLOATING),
    "expm1 expm1_ torch.special.expm1": (elementwise.expm1, FLOATING),
    "floor floor_": (_whole(elementwise.floor), _ROUNDING),
    "frac frac_": (lambda x: x - x.detach().trunc(), ONLY_FLOATS),
    "log log_": (elementwise.log, FLOATING),
    "log10 log10_": (elementwise.log10, FLOATING),
    "log1p log1p_ torch.special.log1p": (elementwise.log1p, FLOATING),
    "log2 log2_": (elementwise.log2, FLOATING),
    "neg neg_ negative negative_ Tensor.__neg__": (arithmetic.negative, _SIGNED),
    "rad2deg rad2deg_": (lambda x: x * (180 / math.pi), REAL_FLOATING),
    "reciprocal reciprocal_": (elementwise.reciprocal, FLOATING),
    "rsqrt rsqrt_": (elementwise.rsqrt, FLOATING),
    "sgn Tensor.sgn_": (_sgn, SAME),
    "sigmoid sigmoid_ torch.special.expit": (elementwise.sigmoid, FLOATING),
    "sign Tensor.sign_": (elementwise.sign, REAL),
    "sin sin_": (elementwise.sin, FLOATING),
    "sinc sinc_ torch.special.sinc": (with_formulas(_sinc, _sinc_gradient), FLOATING),
    "sinh sinh_": (elementwise.sinh, FLOATING),
    "sqrt sqrt_": (elementwise.sqrt, FLOATING),
    "tan tan_": (elementwise.tan, FLOATING),
    "tanh tanh_": (elementwise.tanh, FLOATING),
    "trunc trunc_ fix fix_": (_whole(elementwise.trunc), _ROUNDING),
}

for names, (function, rule) in _FUNCTIONS.items():
    operation(names, out=True, shortcut=(function, 1))(unary(function, rule))


@operation("abs absolute Tensor.__abs__", out=True, shortcut=(elementwise.abs, 1))
def abs(input: Tensor) -> Tensor:
    return elementwise.abs(positive(input))


@operation("abs_ Tensor.absolute_")
def _abs_in_place(input: Tensor) -> Tensor:
    if tensor_argument(input).is_complex():
        raise RuntimeError("abs_ cannot turn a complex tensor into a real one: use abs")
    return abs(input)


@operation("positive Tensor.__pos__")
def positive(input: Tensor) -> Tensor:
    if tensor_argument(input).dtype is bool_:
        raise RuntimeError("bool tensors have no sign: convert them to numbers first")
    return input


@operation("square square_", out=True, shortcut=(elementwise.square, 1))
def square(input: Tensor) -> Tensor:
    return elementwise.square(cast(input, result_type(tensor_argument(input), 2)))


@operation("round round_ torch.special.round", out=True, shortcut=(elementwise.round, 1))
def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    if not (decimals := integer(decimals)):
        return compute(_whole(elementwise.round), _ROUNDING, tensor_argument(input))

    def round_to_decimals(x: Tensor, unit: Tensor) -> Tensor:
        return (x / unit).round() * unit if decimals < 0 else (x * unit).round() / unit

    return compute(round_to_decimals, SAME, _floats(input), 10 ** math.fabs(decimals))


def _floats(input: Tensor) -> Tensor:
    if kind(tensor_argument(input)) != Kind.FLOAT:
        raise RuntimeError(f"round takes no decimals for {info(input.dtype).name} tensors")
    return input


@operation("angle", out=True)
def angle(input: Tensor) -> Tensor:
    if tensor_argument(input).is_complex():
        return torch.atan2(complex_numbers.imag(input), complex_numbers.real(input))
    half_turns = stepwise(lambda x: where(x.isnan(), x, cast(x < 0, x.dtype) * math.pi))
    return compute(half_turns, FLOATING, input)


@operation("nan_to_num nan_to_num_", out=True)
def nan_to_num(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    if kind(tensor_argument(input)) < Kind.FLOAT:
        return input.clone()
    if input.is_complex():
        return torch.complex(
            *[nan_to_num(part, nan, posinf, neginf) for part in (input.real, input.imag)]
        )
    x, largest = input, torch.finfo(input.dtype).max
    for found, value, default in [
        (x.isnan(), nan, 0),
        (x.isposinf(), posinf, largest),
        (x.isneginf(), neginf, -largest),
    ]:
        x = where(found, default if value is None else number(value), x)
    return x

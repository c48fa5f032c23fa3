"""Elementary functions of two operands, and the parts of a floating-point number."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import binary_functions, complex_numbers, elementwise
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.comparisons import is_nonzero, is_zero, may_hold
from tensorcompat.paddle._kernels.pointwise import with_formulas

from ..rules.operation import operation
from ..rules.pointwise import (
    FLOATING,
    INTEGRAL,
    ONLY_FLOATS,
    REAL,
    REAL_FLOATING,
    SAME,
    Function,
    Numbers,
    compute,
    decomposed,
    is_float,
    tensor_argument,
)
from ..rules.promotion import result_type
from .powers import exp2

__builtins__ = PORTED

_WHOLE = INTEGRAL.without(Kind.BOOL)
_EUCLID_STEPS = 93  # the most that two int64 numbers need


def _no_gradient(grad: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return torch.zeros_like(grad)


def _over_squared_length(top: Tensor, x: Tensor, y: Tensor) -> Tensor:
    square = x * x + y * y
    return where(is_zero(square), 0, top / square)


_atan2 = with_formulas(
    binary_functions.atan2,
    lambda grad, x, y: _over_squared_length(grad * y, x, y),
    lambda grad, x, y: _over_squared_length(-grad * x, x, y),
)
_copysign = with_formulas(
    binary_functions.copysign,
    lambda grad, x, y: where(is_zero(x), 0, where(x.signbit() == y.signbit(), grad, -grad)),
    _no_gradient,
)
_nextafter = with_formulas(
    binary_functions.nextafter, lambda grad, x, y: where(x != y, grad, 0), _no_gradient
)
# The modulus of a complex number does not overflow as the squares would.
_hypot = with_formulas(
    lambda x, y: torch.complex(x, y).abs(),
    lambda grad, x, y: grad * x / x.hypot(y),
    lambda grad, x, y: grad * y / x.hypot(y),
)


def _log_of_sum(x: Tensor, y: Tensor) -> Tensor:
    first = complex_numbers.real(x) > complex_numbers.real(y)
    high, low = where(first, x, y), where(first, y, x)
    gap = where(x == y, 0, low - high)  # equal infinities have no difference
    return high + gap.exp().log1p()


def _share(grad: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return grad * ((x - x.logaddexp(y)).exp().conj() if x.is_complex() else (x - y).sigmoid())


_logaddexp = with_formulas(_log_of_sum, _share, lambda grad, x, y: _share(grad, y, x))


def _logaddexp2(x: Tensor, y: Tensor) -> Tensor:
    return _logaddexp(x * math.log(2), y * math.log(2)) / math.log(2)


def _times_log(log: Function, offset: float) -> Function:
    return with_formulas(
        lambda x, y: where(is_zero(x) & ~y.isnan(), 0, x * log(y)),
        lambda grad, x, y: where(is_zero(x) & (y <= -offset), 0, grad * log(y)),
        lambda grad, x, y: grad * x / (y + offset),
    )


def _gcd(x: Tensor, y: Tensor) -> Tensor:
    x, y = x.abs(), y.abs()
    for _ in range(_EUCLID_STEPS):
        going = is_nonzero(y)
        x, y = where(going, y, x), where(going, x % where(going, y, 1), 0)
        if not may_hold(going):
            break
    return x


def _lcm(x: Tensor, y: Tensor) -> Tensor:
    return (x // _gcd(x, y).clamp(min=1) * y).abs()


_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "atan2 arctan2 Tensor.atan2_ Tensor.arctan2_": (_atan2, REAL_FLOATING),
    "copysign Tensor.copysign_": (_copysign, REAL_FLOATING, Numbers.SECOND),
    "gcd gcd_": (_gcd, _WHOLE),
    "lcm lcm_": (_lcm, _WHOLE),
    "hypot Tensor.hypot_": (_hypot, ONLY_FLOATS),
    "logaddexp": (_logaddexp, SAME.without(Kind.BOOL, Kind.INTEGER)),
    "logaddexp2": (_logaddexp2, ONLY_FLOATS),
    "xlogy xlogy_ torch.special.xlogy": (
        _times_log(elementwise.log, 0.0),
        REAL_FLOATING,
        Numbers.EITHER,
    ),
    "torch.special.xlog1py": (_times_log(elementwise.log1p, 1.0), REAL_FLOATING, Numbers.EITHER),
}

for names, arguments in _FUNCTIONS.items():
    operation(names, out=True)(decomposed(*arguments))


@operation("heaviside Tensor.heaviside_", out=True)
def heaviside(input: Tensor, values: Tensor) -> Tensor:
    if tensor_argument(input).dtype is not tensor_argument(values).dtype:
        raise RuntimeError("heaviside takes tensors of one dtype")
    return compute(lambda x, v: where(is_zero(x), v, cast(x > 0, x.dtype)), REAL, input, values)


@operation("nextafter Tensor.nextafter_", out=True)
def nextafter(input: Tensor, other: Tensor) -> Tensor:
    Numbers.NEITHER.check(input, other)
    if (found := info(result_type(input, other))).kind == Kind.FLOAT and found.itemsize < 4:
        raise unsupported("torch.nextafter", found.name, "Paddle has no such kernel")
    return compute(_nextafter, ONLY_FLOATS, input, other)


def _shifted(x: Tensor, exponent: Tensor) -> Tensor:
    """`x * 2**exponent` in two steps, as the power alone may be out of range."""
    half = (exponent * 0.5).floor()
    return x * exp2(half) * exp2(exponent - half)


@operation("ldexp ldexp_", out=True)
def ldexp(input: Tensor, other: Tensor) -> Tensor:
    Numbers.NEITHER.check(input, other)
    if is_float(input) and kind(other) < Kind.FLOAT:
        return compute(_shifted, SAME, input, other)
    return compute(lambda x, n: x * exp2(n), FLOATING, input, other)


@operation("frexp", out=True)
def frexp(input: Tensor) -> Any:
    if not is_float(tensor_argument(input)):
        raise RuntimeError(f"frexp takes floats, not {info(input.dtype).name}")
    x = input.double()
    size = where(x.isfinite() & is_nonzero(x), x.detach().abs(), 0.5)
    exponent = size.log2().floor() + 1
    # The logarithm of a number just below a power of two is rounded up.
    exponent = exponent - (_shifted(size, -exponent) < 0.5).double()
    mantissa = cast(_shifted(x, -exponent), input.dtype)
    return named_result("frexp", "mantissa exponent")(mantissa, exponent.int())

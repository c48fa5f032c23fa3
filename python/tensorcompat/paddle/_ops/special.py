"""The error, gamma and Bessel functions, and their relatives."""

import math

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import leave_out
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import arithmetic, elementwise, special
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.comparisons import is_zero, may_hold
from tensorcompat.paddle._kernels.pointwise import with_formulas

from .rules.operation import operation
from .rules.pointwise import (
    ONLY_FLOATS,
    REAL_FLOATING,
    Function,
    Numbers,
    compute,
    decomposed,
    tensor_argument,
    unary,
)

__builtins__ = PORTED

_ROOT_PI, _ROOT_2 = math.sqrt(math.pi), math.sqrt(2)
_SERIES_STEPS = 1000  # enough for the incomplete gamma function of orders below 10,000


def _precise(function: Function) -> Function:
    """Computed in float64, for a formula that loses digits on the way."""
    return lambda *inputs: cast(function(*[x.double() for x in inputs]), inputs[0].dtype)


def _erfcx_tail(x: Tensor) -> Tensor:
    """Laplace's continued fraction, which has converged in these steps from 3 upwards."""
    rest = x
    for step in range(32, 0, -1):
        rest = x + arithmetic.divide(step / 2, rest)
    return (1 / _ROOT_PI) / rest


def _erfc(x: Tensor) -> Tensor:
    near, far = 1 - x.erf(), x >= 3
    return where(far, _erfcx_tail(x) * (-x * x).exp(), near) if may_hold(far) else near


def _erfcx(x: Tensor) -> Tensor:
    return where(x < 3, (x * x).exp() * (1 - x.erf()), _erfcx_tail(x))


def _log_ndtr(x: Tensor) -> Tensor:
    t = x / _ROOT_2
    return where(x < -1, (_erfcx(-t) / 2).log() - t * t, (_erfc(t) / -2).log1p())


def _hazard(x: Tensor) -> Tensor:
    """The derivative of `log_ndtr`."""
    return (_ROOT_2 / _ROOT_PI) / erfcx(x / -_ROOT_2)


def _erfinv(x: Tensor) -> Tensor:
    rough = special.erfinv(x)  # from 1 + x, which loses a small x
    refined = rough - (rough.erf() - x) * (rough * rough).exp() * (_ROOT_PI / 2)
    return where(x.abs() > 1, math.nan, where(x.abs() < 0.5, refined, rough))


def _ndtri(p: Tensor) -> Tensor:
    middle, tiny = where(p < 0, math.nan, _erfinv(2 * p - 1) * _ROOT_2), (p > 0) & (p < 1e-4)
    if not may_hold(tiny):
        return middle
    # 2p - 1 has lost a tiny p, which Newton's method finds from its logarithm.
    target = where(tiny, p, 1e-4).log()
    x = -(-2 * target).sqrt()
    for _ in range(5):
        x = x - (_log_ndtr(x) - target) / _hazard(x)
    return where(tiny, x, middle)


erfc = with_formulas(_precise(_erfc), lambda grad, x: grad * (-x * x).exp() * (-2 / _ROOT_PI))
erfcx: Function = with_formulas(
    _precise(_erfcx), lambda grad, x: grad * 2 * (x * erfcx(x) - 1 / _ROOT_PI)
)
erfinv: Function = with_formulas(
    _precise(_erfinv), lambda grad, x: grad * erfinv(x).square().exp() * (_ROOT_PI / 2)
)
ndtri = with_formulas(
    _precise(_ndtri),
    lambda grad, x: grad * (x * x / 2).exp() * (_ROOT_2 * _ROOT_PI),
    saves_result=True,
)


def _entr(x: Tensor) -> Tensor:
    return where(is_zero(x), 0, where(x < 0, -math.inf, -x * x.log()))


def _polygamma(n: int) -> Function:
    def values(x: Tensor) -> Tensor:
        found = special.polygamma(x, n)
        return found if n else where(is_zero(x), -1 / x, found)  # the pole has the sign of -x

    return with_formulas(_precise(values), lambda grad, x: grad * _polygamma(n + 1)(x))


def _i1_derivative(x: Tensor, zeroth: Tensor, first: Tensor) -> Tensor:
    tiny = x.abs() <= torch.finfo(x.dtype).eps
    return where(tiny, 0.5, zeroth - first / where(tiny, 1, x))


digamma = _polygamma(0)
lgamma = with_formulas(special.lgamma, lambda grad, x: grad * digamma(x))
i0: Function = with_formulas(special.i0, lambda grad, x: grad * i1(x))
i1: Function = with_formulas(special.i1, lambda grad, x: grad * _i1_derivative(x, i0(x), i1(x)))
i0e: Function = with_formulas(special.i0e, lambda grad, x: grad * (i1e(x) - x.sign() * i0e(x)))
i1e: Function = with_formulas(
    special.i1e, lambda grad, x: grad * (_i1_derivative(x, i0e(x), i1e(x)) - x.sign() * i1e(x))
)

_FUNCTIONS: dict[str, Function] = {
    "digamma Tensor.digamma_ torch.special.digamma torch.special.psi": digamma,
    "erf erf_ torch.special.erf": elementwise.erf,
    "erfc erfc_ torch.special.erfc": erfc,
    "erfinv Tensor.erfinv_ torch.special.erfinv": erfinv,
    "i0 i0_ torch.special.i0": i0,
    "lgamma Tensor.lgamma_ torch.special.gammaln": lgamma,
    "torch.special.entr": with_formulas(_entr, lambda grad, x: grad * (-1 - x.log())),
    "torch.special.erfcx": erfcx,
    "torch.special.i0e": i0e,
    "torch.special.i1": i1,
    "torch.special.i1e": i1e,
    "torch.special.log_ndtr": with_formulas(_precise(_log_ndtr), lambda grad, x: grad * _hazard(x)),
    "torch.special.modified_bessel_i0": lambda x: i0(x.detach()),
    "torch.special.modified_bessel_i1": lambda x: i1(x.detach()),
    "torch.special.ndtr": lambda x: erfc(x / -_ROOT_2) / 2,
    "torch.special.ndtri": ndtri,
}

for names, function in _FUNCTIONS.items():
    operation(names, out=True)(unary(function, REAL_FLOATING))


@operation("logit logit_ torch.special.logit", out=True)
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    clamped = eps is not None and eps >= 0
    low = float(eps or 0) if clamped else 0.0

    def forward(x: Tensor) -> Tensor:
        if clamped:
            x = where(x < low, low, where(x > 1 - low, 1 - low, x))
        return (x / (1 - x)).log()

    def backward(grad: Tensor, x: Tensor) -> Tensor:
        return where((x < low) | (x > 1 - low), 0 if clamped else math.nan, grad / (x * (1 - x)))

    return compute(with_formulas(forward, backward), REAL_FLOATING, tensor_argument(input))


@operation("torch.polygamma torch.special.polygamma", out=True)
def polygamma(n: int, input: Tensor) -> Tensor:
    if integer(n) < 0:
        raise RuntimeError(f"polygamma has no negative order: got n={n}")
    return compute(_polygamma(integer(n)), REAL_FLOATING, tensor_argument(input))


@operation("Tensor.polygamma Tensor.polygamma_")
def _polygamma_method(input: Tensor, n: int) -> Tensor:
    return polygamma(n, input)


@operation("mvlgamma Tensor.mvlgamma_ torch.special.multigammaln", out=True)
def mvlgamma(input: Tensor, p: int) -> Tensor:
    if (p := integer(p)) < 1:
        raise RuntimeError(f"mvlgamma needs p of at least 1, not {p}")

    def total(x: Tensor) -> Tensor:
        return sum((lgamma(x - step / 2) for step in range(p)), p * (p - 1) * math.log(math.pi) / 4)

    return compute(total, REAL_FLOATING, tensor_argument(input))


def _upper_gamma(a: Tensor, x: Tensor) -> Tensor:
    endless_a, endless_x = a.isposinf(), x.isposinf()
    ones, zeros = endless_a | is_zero(x), endless_x | is_zero(a)
    undefined = (a < 0) | (x < 0) | (is_zero(a) & ~(x > 0)) | (endless_a & endless_x)
    usual = (a > 0) & (x > 0) & ~ones & ~zeros
    result = where(usual, special.gammaincc(where(usual, a, 1), where(usual, x, 1)), math.nan)
    return where(undefined, math.nan, where(ones, 1, where(zeros, 0, result)))


def _lower_gamma(a: Tensor, x: Tensor) -> Tensor:
    rough = 1 - _upper_gamma(a, x)
    # The subtraction loses a small result, which the power series keeps.
    small = (rough < 1e-4) & (a < 1e4)
    a, x = where(small, a, 1), where(small, x, 0)
    term = total = torch.ones_like(x)
    for step in range(1, _SERIES_STEPS):
        term = term * x / (a + step)
        total = total + term
        if not may_hold(term > total * 1e-16):
            break
    return where(small, total * (a * x.log() - x - lgamma(a + 1)).exp(), rough)


def _density(grad: Tensor, a: Tensor, x: Tensor) -> Tensor:
    return grad * ((a - 1) * x.log() - x - lgamma(a)).exp()


def _no_gradient(*_: Tensor) -> Tensor:
    raise unsupported(
        "torch.igamma, igammac or zeta",
        "a gradient for its first operand",
        "PyTorch has none either",
    )


def _hurwitz(s: Tensor, q: Tensor) -> Tensor:
    """For a positive q: the first terms, and the Euler-Maclaurin formula for the rest."""
    total, start = sum((q + step) ** -s for step in range(12)), q + 12
    term = start**-s
    total = total + term * (start / (s - 1) + 0.5)
    term = term * s / start
    for k, bernoulli in enumerate([1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730], 1):
        total = total + term * (bernoulli / math.factorial(2 * k))
        term = term * (s + (2 * k - 1)) * (s + 2 * k) / (start * start)
    return total


def _zeta(s: Tensor, q: Tensor) -> Tensor:
    total, part = _hurwitz(s, q), q - q.floor()
    if may_hold(q < 0):  # the terms below zero mirror a stretch of those above it
        mirrored = _hurwitz(s, 1 - part) - _hurwitz(s, 1 - q)
        total = where(q < 0, _hurwitz(s, part) + (-1) ** s * mirrored, total)
    total = where((q <= 0) & (s != s.floor()), math.nan, total)
    total = where((s == 1) | ((q <= 0) & (q == q.floor())), math.inf, total)
    return where(s < 1, math.nan, total)


zeta: Function = with_formulas(
    _precise(_zeta), _no_gradient, lambda grad, s, q: -grad * s * zeta(s + 1, q)
)
_igamma = with_formulas(_precise(_lower_gamma), _no_gradient, _density)
_igammac = with_formulas(
    _precise(_upper_gamma), _no_gradient, lambda grad, a, x: _density(-grad, a, x)
)

operation("igamma Tensor.igamma_ torch.special.gammainc", out=True)(
    decomposed(_igamma, ONLY_FLOATS)
)
operation("igammac Tensor.igammac_ torch.special.gammaincc", out=True)(
    decomposed(_igammac, ONLY_FLOATS)
)
operation("torch.special.zeta", out=True)(decomposed(zeta, REAL_FLOATING, Numbers.EITHER))

_ABSENT = """airy_ai bessel_j0 bessel_j1 bessel_y0 bessel_y1 chebyshev_polynomial_t
    chebyshev_polynomial_u chebyshev_polynomial_v chebyshev_polynomial_w hermite_polynomial_h
    hermite_polynomial_he laguerre_polynomial_l legendre_polynomial_p modified_bessel_k0
    modified_bessel_k1 scaled_modified_bessel_k0 scaled_modified_bessel_k1
    shifted_chebyshev_polynomial_t shifted_chebyshev_polynomial_u shifted_chebyshev_polynomial_v
    shifted_chebyshev_polynomial_w spherical_bessel_j0"""
leave_out(
    " ".join(f"torch.special.{name}" for name in _ABSENT.split()), "Paddle has no such kernel"
)

"""The error, gamma and Bessel functions, and their relatives."""

import math

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import leave_out
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._kernels import exact
from tensorcompat.paddle._kernels.casts import cast

from .math._slopes import with_gradients
from .math.comparison import everywhere
from .rules.operation import operation
from .rules.pointwise import (
    ONLY_FLOATS,
    REAL_FLOATING,
    Kernel,
    binary,
    broadcast,
    compute,
    select,
    unary,
)
from .rules.spellings import every_form, updating

_ROOT_PI, _ROOT_2 = math.sqrt(math.pi), math.sqrt(2)


def _precise(kernel: Kernel) -> Kernel:
    """Computed in float64, for a formula that loses digits on the way."""

    def apply(*inputs: Tensor) -> Tensor:
        return cast(kernel(*[cast(x, paddle.float64) for x in inputs]), inputs[0].dtype)

    return apply


def _erfcx_tail(x: Tensor) -> Tensor:
    """Laplace's continued fraction, which has converged in these steps from 3 upwards."""
    rest = x
    for step in range(32, 0, -1):
        rest = x + (step / 2) / rest
    return (1 / _ROOT_PI) / rest


def _erfc(x: Tensor) -> Tensor:
    near, inside = 1 - _C_ops.erf(x), x < 3
    return near if everywhere(inside) else select(inside, near, _erfcx_tail(x) * exact.exp(-x * x))


def _erfcx(x: Tensor) -> Tensor:
    return select(x < 3, exact.exp(x * x) * (1 - _C_ops.erf(x)), _erfcx_tail(x))


def _log_ndtr(x: Tensor) -> Tensor:
    t = x / _ROOT_2
    return select(x < -1, _C_ops.log(_erfcx(-t) / 2) - t * t, _C_ops.log1p(_erfc(t) / -2))


def _hazard(x: Tensor) -> Tensor:
    """The slope of `log_ndtr`."""
    return (_ROOT_2 / _ROOT_PI) / erfcx(x / -_ROOT_2)


def _erfinv(x: Tensor) -> Tensor:
    rough = _C_ops.erfinv(x)  # from 1 + x, which loses a small x
    refined = rough - (_C_ops.erf(rough) - x) * _C_ops.exp(rough * rough) * (_ROOT_PI / 2)
    size = _C_ops.abs(x)
    return select(size > 1, math.nan, select(size < 0.5, refined, rough))


def _ndtri(p: Tensor) -> Tensor:
    middle, tiny = _erfinv(2 * p - 1) * _ROOT_2, (p > 0) & (p < 1e-4)
    middle = select(p < 0, math.nan, middle)
    if everywhere(~tiny):
        return middle
    # 2p - 1 has lost a tiny p, which Newton's method finds from its logarithm.
    target = _C_ops.log(select(tiny, p, 1e-4))
    x = -exact.sqrt(-2 * target)
    for _ in range(5):
        x = x - (_log_ndtr(x) - target) / _hazard(x)
    return select(tiny, x, middle)


erfc = with_gradients(_precise(_erfc), lambda g, x: g * exact.exp(-x * x) * (-2 / _ROOT_PI))
erfcx: Kernel = with_gradients(_precise(_erfcx), lambda g, x: g * 2 * (x * erfcx(x) - 1 / _ROOT_PI))
erfinv: Kernel = with_gradients(
    _precise(_erfinv), lambda g, x: g * exact.exp(_C_ops.square(erfinv(x))) * (_ROOT_PI / 2)
)
log_ndtr = with_gradients(_precise(_log_ndtr), lambda g, x: g * _hazard(x))
ndtri: Kernel = with_gradients(
    _precise(_ndtri),
    lambda g, p: g * exact.exp(_C_ops.square(ndtri(p)) / 2) * (_ROOT_2 * _ROOT_PI),
)


def _entr(x: Tensor) -> Tensor:
    return select(exact.zero(x), 0, select(x < 0, -math.inf, -x * _C_ops.log(x)))


def _digamma(x: Tensor) -> Tensor:
    pole = -_C_ops.copysign(paddle.full_like(x, math.inf), x)
    return select(exact.zero(x), pole, _C_ops.digamma(x))


def _polygamma(n: int) -> Kernel:
    kernel = (lambda x: _C_ops.polygamma(x, n)) if n else _digamma
    return with_gradients(_precise(kernel), lambda g, x: g * _polygamma(n + 1)(x))


digamma = _polygamma(0)
lgamma = with_gradients(_C_ops.lgamma, lambda g, x: g * digamma(x))

_FUNCTIONS = {
    updating("digamma") + " torch.special.digamma torch.special.psi": digamma,
    every_form("erf") + " torch.special.erf": _C_ops.erf,
    every_form("erfc") + " torch.special.erfc": erfc,
    updating("erfinv") + " torch.special.erfinv": erfinv,
    every_form("i0") + " torch.special.i0": _C_ops.i0,
    updating("lgamma") + " torch.special.gammaln": lgamma,
    "torch.special.entr": with_gradients(_entr, lambda g, x: g * (-1 - _C_ops.log(x))),
    "torch.special.erfcx": erfcx,
    "torch.special.i0e": with_gradients(
        _C_ops.i0e, lambda g, x: g * (_C_ops.i1e(x) - _C_ops.sign(x) * _C_ops.i0e(x))
    ),
    "torch.special.i1": _C_ops.i1,
    "torch.special.i1e": _C_ops.i1e,
    "torch.special.log_ndtr": log_ndtr,
    "torch.special.modified_bessel_i0": lambda x: _C_ops.i0(x.detach()),
    "torch.special.modified_bessel_i1": lambda x: _C_ops.i1(x.detach()),
    "torch.special.ndtr": lambda x: erfc(x / -_ROOT_2) / 2,
    "torch.special.ndtri": ndtri,
}

for names, kernel in _FUNCTIONS.items():
    operation(names, out=True)(unary(kernel, REAL_FLOATING))


@operation(every_form("logit") + " torch.special.logit", out=True)
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    clamped = eps is not None and eps >= 0
    low = float(eps or 0) if clamped else 0.0

    def forward(x: Tensor) -> Tensor:
        if clamped:
            x = select(x < low, low, select(x > 1 - low, 1 - low, x))
        return _C_ops.log(x / (1 - x))

    def backward(g: Tensor, x: Tensor) -> Tensor:
        return select((x < low) | (x > 1 - low), 0 if clamped else math.nan, g / (x * (1 - x)))

    return compute(with_gradients(forward, backward), REAL_FLOATING, input)


@operation("torch.polygamma torch.special.polygamma", out=True)
def polygamma(n: int, input: Tensor) -> Tensor:
    if integer(n) < 0:
        raise RuntimeError(f"polygamma has no negative order: got n={n}")
    return compute(_polygamma(integer(n)), REAL_FLOATING, input)


@operation("Tensor.polygamma Tensor.polygamma_")
def _polygamma_method(input: Tensor, n: int) -> Tensor:
    return polygamma(n, input)


@operation(updating("mvlgamma") + " torch.special.multigammaln", out=True)
def mvlgamma(input: Tensor, p: int) -> Tensor:
    if (p := integer(p)) < 1:
        raise RuntimeError(f"mvlgamma needs p of at least 1, not {p}")

    def total(x: Tensor) -> Tensor:
        return sum((lgamma(x - step / 2) for step in range(p)), p * (p - 1) * math.log(math.pi) / 4)

    return compute(total, REAL_FLOATING, input)


def _upper_gamma(a: Tensor, x: Tensor) -> Tensor:
    a, x = broadcast(a, x)
    endless_a, endless_x = a == math.inf, x == math.inf
    ones, zeros = endless_a | exact.zero(x), endless_x | exact.zero(a)
    undefined = (a < 0) | (x < 0) | (exact.zero(a) & ~(x > 0)) | (endless_a & endless_x)
    usual = (a > 0) & (x > 0) & ~ones & ~zeros
    result = select(usual, _C_ops.gammaincc(select(usual, a, 1), select(usual, x, 1)), math.nan)
    return select(undefined, math.nan, select(ones, 1, select(zeros, 0, result)))


def _lower_gamma(a: Tensor, x: Tensor) -> Tensor:
    rough = 1 - _upper_gamma(a, x)
    # The subtraction loses a small result, which the power series keeps.
    small = (rough < 1e-4) & (a < 1e4)
    a, x = select(small, a, 1), select(small, x, 0)
    term = total = paddle.ones_like(x)
    step = a
    while not everywhere(term <= total * 1e-16):
        step = step + 1
        term = term * x / step
        total = total + term
    return select(small, total * exact.exp(a * _C_ops.log(x) - x - _C_ops.lgamma(a + 1)), rough)


def _density(g: Tensor, a: Tensor, x: Tensor) -> Tensor:
    return g * exact.exp((a - 1) * _C_ops.log(x) - x - lgamma(a))


def _no_slope(*_: Tensor) -> Tensor:
    raise unsupported(
        "torch.igamma, igammac or zeta",
        "a gradient for its first operand",
        "PyTorch has none either",
    )


def _zeta(s: Tensor, q: Tensor) -> Tensor:
    """Hurwitz's zeta function: the first terms, and the Euler-Maclaurin formula for the rest."""
    s, q = broadcast(s, q)
    lowest = 0 if 0 in q.shape else float(select(_C_ops.isfinite(q), q, 0).min())
    total, start = paddle.zeros_like(q), q
    for _ in range(12 + max(0, -math.floor(lowest))):
        total, start = total + _C_ops.elementwise_pow(start, -s), start + 1
    term = _C_ops.elementwise_pow(start, -s)
    total = total + term * (start / (s - 1) + 0.5)
    term = term * s / start
    for k, bernoulli in enumerate([1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730], 1):
        total = total + term * (bernoulli / math.factorial(2 * k))
        term = term * (s + (2 * k - 1)) * (s + 2 * k) / (start * start)
    total = select((q <= 0) & (s != _C_ops.floor(s)), math.nan, total)
    total = select((s == 1) | ((q <= 0) & (q == _C_ops.floor(q))), math.inf, total)
    return select(s < 1, math.nan, total)


zeta: Kernel = with_gradients(_precise(_zeta), _no_slope, lambda g, s, q: -g * s * zeta(s + 1, q))
_igamma = with_gradients(_precise(_lower_gamma), _no_slope, _density)
_igammac = with_gradients(_precise(_upper_gamma), _no_slope, lambda g, a, x: _density(-g, a, x))

operation(updating("igamma") + " torch.special.gammainc", out=True)(binary(_igamma, ONLY_FLOATS))
operation(updating("igammac") + " torch.special.gammaincc", out=True)(binary(_igammac, ONLY_FLOATS))
operation("torch.special.zeta", out=True)(binary(zeta, REAL_FLOATING))

_ABSENT = """airy_ai bessel_j0 bessel_j1 bessel_y0 bessel_y1 chebyshev_polynomial_t
    chebyshev_polynomial_u chebyshev_polynomial_v chebyshev_polynomial_w hermite_polynomial_h
    hermite_polynomial_he laguerre_polynomial_l legendre_polynomial_p modified_bessel_k0
    modified_bessel_k1 scaled_modified_bessel_k0 scaled_modified_bessel_k1
    shifted_chebyshev_polynomial_t shifted_chebyshev_polynomial_u shifted_chebyshev_polynomial_v
    shifted_chebyshev_polynomial_w spherical_bessel_j0"""
leave_out(
    " ".join(f"torch.special.{name}" for name in _ABSENT.split()), "Paddle has no such kernel"
)

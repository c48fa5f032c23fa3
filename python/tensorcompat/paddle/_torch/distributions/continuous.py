"""Continuous distributions whose samples have a closed form."""

# ruff: noqa: RUF012

import math
from collections.abc import Callable, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from . import constraints
from .base import ExponentialFamily, Odds, Parametric
from .utils import clamp_probs, lazy_property, public, softplus

__builtins__ = PORTED

LOG_2PI = math.log(2 * math.pi)


def open_uniform(shape: Sequence[int], like: Tensor) -> Tensor:
    """Uniform noise that is neither 0 nor 1."""
    return clamp_probs(torch.rand(shape, dtype=like.dtype, device=like.device))


class _LocationScale(Parametric):
    """A symmetric shape, moved and stretched. Subclasses describe it at `loc=0, scale=1`."""

    arg_constraints = {"loc": constraints.real, "scale": constraints.positive}
    support = constraints.real
    has_rsample = True
    loc: Tensor
    scale: Tensor
    _log_density: Callable[[Tensor], Tensor]
    _below: Callable[[Tensor], Tensor]
    _quantile: Callable[[Tensor], Tensor]
    _fill: Callable[[Tensor], Tensor]  # with draws
    _entropy: float

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        self._setup(validate_args, loc=loc, scale=scale)

    mean = mode = property(lambda self: self.loc)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        noise = self._fill(self.loc.new_empty(self._extended_shape(sample_shape)))
        return self.loc + self.scale * noise

    def log_prob(self, value: Tensor) -> Tensor:
        return self._log_density((self._checked(value) - self.loc) / self.scale) - self.scale.log()

    def cdf(self, value: Tensor) -> Tensor:
        return self._below((self._checked(value) - self.loc) / self.scale)

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc + self.scale * self._quantile(value)

    def entropy(self) -> Tensor:
        return self.scale.log() + self._entropy


@public
class Normal(_LocationScale, ExponentialFamily):
    _log_density = staticmethod(lambda z: -(z * z + LOG_2PI) / 2)
    _below = staticmethod(lambda z: (1 + (z / math.sqrt(2)).erf()) / 2)
    _quantile = staticmethod(lambda p: (2 * p - 1).erfinv() * math.sqrt(2))
    _fill = staticmethod(lambda empty: empty.normal_())
    _entropy = (1 + LOG_2PI) / 2
    stddev = property(lambda self: self.scale)
    variance = property(lambda self: self.scale**2)


@public
class Laplace(_LocationScale):
    _log_density = staticmethod(lambda z: -z.abs() - math.log(2))
    _below = staticmethod(lambda z: (1 - z.sign() * (-z.abs()).expm1()) / 2)
    _quantile = staticmethod(lambda p: (0.5 - p).sign() * (-(2 * p - 1).abs()).log1p())
    _entropy = 1 + math.log(2)
    stddev = property(lambda self: math.sqrt(2) * self.scale)
    variance = property(lambda self: 2 * self.scale**2)

    @staticmethod
    def _fill(empty: Tensor) -> Tensor:
        signed = empty.uniform_(torch.finfo(empty.dtype).eps - 1, 1)
        return -signed.sign() * (-signed.abs()).log1p()


@public
class Cauchy(_LocationScale):
    _log_density = staticmethod(lambda z: -(z * z).log1p() - math.log(math.pi))
    _below = staticmethod(lambda z: z.atan() / math.pi + 0.5)
    _quantile = staticmethod(lambda p: (math.pi * (p - 0.5)).tan())
    _fill = staticmethod(lambda empty: empty.cauchy_())
    _entropy = math.log(4 * math.pi)
    mean = property(lambda self: torch.full_like(self.loc, math.nan))
    variance = property(lambda self: torch.full_like(self.loc, math.inf))


@public
class Uniform(Parametric):
    has_rsample = True
    low: Tensor
    high: Tensor

    def __init__(self, low: Any, high: Any, validate_args: bool | None = None) -> None:
        self._setup(validate_args, low=low, high=high)

    @property
    def arg_constraints(self) -> Any:
        return {"low": constraints.less_than(self.high), "high": constraints.greater_than(self.low)}

    support = constraints.dependent_property(
        lambda self: constraints.interval(self.low, self.high), is_discrete=False, event_dim=0
    )
    _width = property(lambda self: self.high - self.low)
    mean = property(lambda self: (self.low + self.high) / 2)
    mode = property(lambda self: self.high * math.nan)
    stddev = property(lambda self: self._width / math.sqrt(12))
    variance = property(lambda self: self._width**2 / 12)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.icdf(
            torch.rand(
                self._extended_shape(sample_shape), dtype=self.low.dtype, device=self.low.device
            )
        )

    def log_prob(self, value: Tensor) -> Tensor:
        inside = (self.low <= self._checked(value)) & (self.high > value)
        return inside.to(self.low.dtype).log() - self._width.log()

    def cdf(self, value: Tensor) -> Tensor:
        return ((self._checked(value) - self.low) / self._width).clamp(0, 1)

    def icdf(self, value: Tensor) -> Tensor:
        return self.low + self._width * value

    def entropy(self) -> Tensor:
        return self._width.log()


@public
class Exponential(Parametric, ExponentialFamily):
    arg_constraints = {"rate": constraints.positive}
    support = constraints.nonnegative
    has_rsample = True
    rate: Tensor

    def __init__(self, rate: Any, validate_args: bool | None = None) -> None:
        self._setup(validate_args, rate=rate)

    mean = stddev = property(lambda self: 1 / self.rate)
    mode = property(lambda self: torch.zeros_like(self.rate))
    variance = property(lambda self: self.rate**-2)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.rate.new_empty(self._extended_shape(sample_shape)).exponential_() / self.rate

    def log_prob(self, value: Tensor) -> Tensor:
        return self.rate.log() - self.rate * self._checked(value)

    def cdf(self, value: Tensor) -> Tensor:
        return -(-self.rate * self._checked(value)).expm1()

    def icdf(self, value: Tensor) -> Tensor:
        return -(-value).log1p() / self.rate

    def entropy(self) -> Tensor:
        return 1 - self.rate.log()


@public
class ContinuousBernoulli(Odds, ExponentialFamily):
    """The density proportional to `exp(logits * x)` on the unit interval.

    Its formulas are 0/0 where `probs` is a half, so within `lims` their series are used.
    """

    arg_constraints = {"probs": constraints.unit_interval, "logits": constraints.real}
    support = constraints.unit_interval
    has_rsample = True

    def __init__(
        self,
        probs: Any = None,
        logits: Any = None,
        lims: tuple[float, float] = (0.499, 0.501),
        validate_args: bool | None = None,
    ) -> None:
        self._lims = lims
        self._setup(validate_args, **self._either(probs, logits))
        if probs is not None:
            self.probs = clamp_probs(self.probs)

    probs = lazy_property(lambda self: clamp_probs(self.logits.sigmoid()))

    def _by_slope(
        self, exact: Callable[[Tensor], Tensor], series: Callable[[Tensor], Any]
    ) -> Tensor:
        near = (self.probs > self._lims[0]) & (self.probs <= self._lims[1])
        slope = self.probs.double().logit()
        result = torch.where(near, series(slope), exact(torch.where(near, 1, slope)))
        return result.to(self.probs.dtype)

    @property
    def mean(self) -> Tensor:
        return self._by_slope(
            lambda t: -1 / (-t).expm1() - 1 / t, lambda t: 0.5 + t / 12 - t**3 / 720
        )

    @property
    def variance(self) -> Tensor:
        return self._by_slope(
            lambda t: t**-2 - (2 * (t / 2).sinh()) ** -2, lambda t: 1 / 12 - t**2 / 240
        )

    def _log_scale(self) -> Tensor:
        """What turns `p**x * (1 - p)**(1 - x)` into a density."""
        return self._by_slope(
            lambda t: (t / (t / 2).tanh()).log(),
            lambda t: math.log(2) + t**2 / 12 - 7 * t**4 / 1440,
        )

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.icdf(
            torch.rand(
                self._extended_shape(sample_shape), dtype=self.probs.dtype, device=self.probs.device
            )
        )

    def log_prob(self, value: Tensor) -> Tensor:
        return self._checked(value) * self.logits - softplus(self.logits) + self._log_scale()

    def cdf(self, value: Tensor) -> Tensor:
        x = self._checked(value).clamp(0, 1)
        return self._by_slope(lambda t: (t * x).expm1() / t.expm1(), lambda t: x)

    def icdf(self, value: Tensor) -> Tensor:
        return self._by_slope(lambda t: (value * t.expm1()).log1p() / t, lambda t: value)

    def entropy(self) -> Tensor:
        return softplus(self.logits) - self.mean * self.logits - self._log_scale()


@public
class VonMises(Parametric):
    arg_constraints = {"loc": constraints.real, "concentration": constraints.positive}
    support = constraints.real
    loc: Tensor
    concentration: Tensor

    def __init__(self, loc: Any, concentration: Any, validate_args: bool | None = None) -> None:
        self._setup(validate_args, loc=loc, concentration=concentration)

    mean = mode = property(lambda self: self.loc)

    @property
    def variance(self) -> Tensor:
        """The circular variance."""
        return 1 - torch.special.i1e(self.concentration) / torch.special.i0e(self.concentration)

    def log_prob(self, value: Tensor) -> Tensor:
        closeness = self.concentration * ((self._checked(value) - self.loc).cos() - 1)
        return closeness - torch.special.i0e(self.concentration).log() - LOG_2PI

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        """By rejection from a wrapped Cauchy distribution, after Best and Fisher."""
        shape, kappa = self._extended_shape(sample_shape), self.concentration.detach().double()
        r = (1 + (1 + 4 * kappa**2).sqrt()) / (2 * kappa)
        angle, waiting = kappa.new_zeros(shape), kappa.isfinite().expand(shape)
        while waiting.any():
            half_turn, chance, side = kappa.new_empty((3, *shape)).uniform_()
            z = (math.pi * half_turn).cos()
            cosine = ((1 + r * z) / (r + z)).clamp(-1, 1)
            c = kappa * (r - cosine)
            accepted = chance <= c * (1 - c).exp()
            # As in PyTorch, a later round replaces what an earlier one accepted.
            angle = torch.where(accepted, cosine.acos() * (side - 0.5).sign(), angle)
            waiting = waiting & ~accepted
        return ((angle + self.loc.detach() + math.pi) % (2 * math.pi) - math.pi).to(self.loc.dtype)

"""The gamma distribution, and those whose samples are made from its own."""

# ruff: noqa: RUF012

import math
from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import draws
from tensorcompat.paddle._kernels.gradients import with_gradient

from . import constraints
from .base import ExponentialFamily, Parametric
from .utils import broadcast_all, log_beta, public

__builtins__ = PORTED


def _sample_gradient(grad: Tensor, needed: Any, a: Tensor, x: Tensor) -> Any:
    """How a sample `x` moves with its concentration `a` when its quantile is held."""
    step = 1e-5 * torch.minimum(a, a.sqrt())
    fall = torch.special.gammainc(a - step, x) - torch.special.gammainc(a + step, x)
    density = ((a - 1) * x.log() - x - a.lgamma()).exp()
    return (grad * fall / (2 * step * density),)


def standard_gamma(concentration: Tensor) -> Tensor:
    """Samples at rate 1, in float64 so that small concentrations seldom underflow."""
    if not concentration.is_floating_point():
        raise RuntimeError(f"expected a floating point concentration, not {concentration.dtype}")
    wide = concentration.double()
    sample = draws.gamma(None, wide.detach()).clamp(min=torch.finfo(wide.dtype).tiny)
    return with_gradient(sample.clone(), [wide], _sample_gradient, wide, sample)


def _share_gradient(grad: Tensor, needed: Any, a: Tensor, x: Tensor) -> Any:
    """How a Dirichlet sample `x` moves with its concentrations `a`.

    Each share is beta distributed and holds its quantile, while the others keep their proportions.
    The derivative of its distribution function is an integral over the tail beyond it, taken here
    in logits by a double exponential rule.
    """
    total = a.sum(-1, keepdim=True)
    share = x.clamp(max=1 - torch.finfo(x.dtype).eps)
    slope = a - total * share  # of the log density
    width = 1 / (slope.abs() + (total * share * (1 - share)).sqrt())
    step = 0.2
    nodes = torch.arange(-3, 8, step, dtype=x.dtype, device=x.device).view(-1, *[1] * x.ndim)
    offsets = (nodes - (-nodes).exp()).exp() * torch.where(slope > 0, -width, width)
    logits = share.logit() + offsets
    log_share = torch.nn.functional.logsigmoid(logits)
    density = (total * (log_share - share.log()) - (total - a) * offsets).exp()
    score = log_share - a.digamma() + total.digamma()
    speed = share * (score * density * offsets * (1 + (-nodes).exp())).sum(0) * step
    return (speed * (grad - (x * grad).sum(-1, keepdim=True)),)


def _positive(sample: Tensor, like: Tensor, high: float | None = None) -> Tensor:
    """The sample in the parameters' dtype, kept inside the support without losing its gradient."""
    sample = sample.to(like.dtype)
    return sample + (sample.clamp(torch.finfo(like.dtype).tiny, high) - sample).detach()


@public
class Gamma(Parametric, ExponentialFamily):
    arg_constraints = {"concentration": constraints.positive, "rate": constraints.positive}
    support = constraints.nonnegative
    has_rsample = True
    concentration: Tensor
    rate: Tensor

    def __init__(self, concentration: Any, rate: Any, validate_args: bool | None = None) -> None:
        self._setup(validate_args, concentration=concentration, rate=rate)

    mean = property(lambda self: self.concentration / self.rate)
    mode = property(lambda self: ((self.concentration - 1) / self.rate).clamp(min=0))
    variance = property(lambda self: self.concentration / self.rate**2)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        gammas = standard_gamma(self.concentration.expand(self._extended_shape(sample_shape)))
        return _positive(gammas / self.rate, self.concentration)

    def log_prob(self, value: Any) -> Tensor:
        a, x = self.concentration, self._checked(torch.as_tensor(value, dtype=self.rate.dtype))
        return a.xlogy(self.rate) + (a - 1).xlogy(x) - self.rate * x - a.lgamma()

    def cdf(self, value: Tensor) -> Tensor:
        return torch.special.gammainc(self.concentration, self.rate * self._checked(value))

    def entropy(self) -> Tensor:
        a = self.concentration
        return a + a.lgamma() + (1 - a) * a.digamma() - self.rate.log()


@public
class Chi2(Gamma):
    arg_constraints = {"df": constraints.positive}

    def __init__(self, df: Any, validate_args: bool | None = None) -> None:
        super().__init__(df * 0.5, 0.5, validate_args)

    df = property(lambda self: 2 * self.concentration)

    def expand(self, batch_shape: Sequence[int], _instance: Any = None) -> Any:
        new = super().expand(batch_shape, _instance)
        new._keep(concentration=self.concentration.expand(batch_shape), rate=self.rate)
        return new


@public
class Dirichlet(Parametric, ExponentialFamily):
    arg_constraints = {"concentration": constraints.independent(constraints.positive, 1)}
    support = constraints.simplex
    has_rsample = True

    def __init__(self, concentration: Tensor, validate_args: bool | None = None) -> None:
        if not concentration.ndim:
            raise ValueError("concentration must have at least one dimension")
        self.concentration = concentration
        super().__init__(concentration.shape[:-1], concentration.shape[-1:], validate_args)

    _total = property(lambda self: self.concentration.sum(-1, keepdim=True))
    mean = property(lambda self: self.concentration / self._total)
    variance = property(lambda self: self.mean * (1 - self.mean) / (self._total + 1))

    @property
    def mode(self) -> Tensor:
        excess = (self.concentration - 1).clamp(min=0)
        flat = (self.concentration < 1).all(-1, keepdim=True)
        corner = (torch.arange(excess.shape[-1], device=excess.device) == 0).to(excess.dtype)
        return torch.where(flat, corner, excess / excess.sum(-1, keepdim=True))

    def _log_volume(self) -> Tensor:
        return self.concentration.lgamma().sum(-1) - self.concentration.sum(-1).lgamma()

    def _mean_log(self) -> Tensor:
        return self.concentration.digamma() - self._total.digamma()

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        wide = self.concentration.expand(self._extended_shape(sample_shape))
        gammas = standard_gamma(wide.detach())
        wide, shares = wide.double(), gammas / gammas.sum(-1, keepdim=True)
        sample = with_gradient(shares.clone(), [wide], _share_gradient, wide, shares)
        below_one = 1 - torch.finfo(self.concentration.dtype).eps / 2
        return _positive(sample, self.concentration, below_one)

    def log_prob(self, value: Tensor) -> Tensor:
        return (self.concentration - 1).xlogy(self._checked(value)).sum(-1) - self._log_volume()

    def entropy(self) -> Tensor:
        return self._log_volume() - ((self.concentration - 1) * self._mean_log()).sum(-1)


@public
class Beta(Parametric, ExponentialFamily):
    arg_constraints = {
        "concentration1": constraints.positive,
        "concentration0": constraints.positive,
    }
    support = constraints.unit_interval
    has_rsample = True
    _parts = ("_dirichlet",)

    def __init__(
        self, concentration1: Any, concentration0: Any, validate_args: bool | None = None
    ) -> None:
        both = torch.stack(broadcast_all(concentration1, concentration0), -1)
        self._dirichlet = Dirichlet(both, validate_args=False)
        super().__init__(both.shape[:-1], validate_args=validate_args)

    concentration1 = property(lambda self: self._dirichlet.concentration[..., 0])
    concentration0 = property(lambda self: self._dirichlet.concentration[..., 1])
    mean = property(lambda self: self._dirichlet.mean[..., 0])
    mode = property(lambda self: self._dirichlet.mode[..., 0])
    variance = property(lambda self: self._dirichlet.variance[..., 0])

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._dirichlet.rsample(sample_shape)[..., 0]

    def log_prob(self, value: Tensor) -> Tensor:
        return self._dirichlet.log_prob(torch.stack([self._checked(value), 1 - value], -1))

    def entropy(self) -> Tensor:
        return self._dirichlet.entropy()


@public
class StudentT(Parametric):
    arg_constraints = {
        "df": constraints.positive,
        "loc": constraints.real,
        "scale": constraints.positive,
    }
    support = constraints.real
    has_rsample = True
    df: Tensor
    loc: Tensor
    scale: Tensor

    def __init__(
        self, df: Any, loc: Any = 0.0, scale: Any = 1.0, validate_args: bool | None = None
    ) -> None:
        self._setup(validate_args, df=df, loc=loc, scale=scale)

    mean = property(lambda self: self.loc.masked_fill(self.df <= 1, math.nan))
    mode = property(lambda self: self.loc)

    @property
    def variance(self) -> Tensor:
        df = self.df.masked_fill(self.df <= 2, 3)
        finite = (self.scale**2 * df / (df - 2)).masked_fill(self.df <= 2, math.inf)
        return finite.masked_fill(self.df <= 1, math.nan)

    def _log_width(self) -> Tensor:
        half = self.df / 2
        spread = self.scale.log() + (math.pi * self.df).log() / 2
        return spread + half.lgamma() - (half + 0.5).lgamma()

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        half = (self.df * 0.5).expand(self._extended_shape(sample_shape))
        noise = half.new_empty(half.shape).normal_() * (half / standard_gamma(half)).sqrt()
        return self.loc + self.scale * noise.to(half.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        z = (self._checked(value) - self.loc) / self.scale
        return -(self.df + 1) / 2 * (z * z / self.df).log1p() - self._log_width()

    def entropy(self) -> Tensor:
        power = (self.df + 1) / 2
        return self._log_width() + power * (power.digamma() - (self.df / 2).digamma())


@public
class FisherSnedecor(Parametric):
    arg_constraints = {"df1": constraints.positive, "df2": constraints.positive}
    support = constraints.positive
    has_rsample = True
    df1: Tensor
    df2: Tensor

    def __init__(self, df1: Any, df2: Any, validate_args: bool | None = None) -> None:
        self._setup(validate_args, df1=df1, df2=df2)

    @property
    def mean(self) -> Tensor:
        n = self.df2.masked_fill(self.df2 <= 2, math.nan)
        return n / (n - 2)

    @property
    def mode(self) -> Tensor:
        peak = (1 - 2 / self.df1) * self.df2 / (self.df2 + 2)
        return peak.masked_fill(self.df1 <= 2, math.nan)

    @property
    def variance(self) -> Tensor:
        m, n = self.df1, self.df2.masked_fill(self.df2 <= 4, math.nan)
        return 2 * (n / (n - 2)) ** 2 * (m + n - 2) / (m * (n - 4))

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        shape = self._extended_shape(sample_shape)
        above, below = (standard_gamma((df / 2).expand(shape)) / df for df in (self.df1, self.df2))
        return _positive(above / below, self.df1)

    def log_prob(self, value: Tensor) -> Tensor:
        a, b = self.df1 / 2, self.df2 / 2
        odds = self._checked(value) * a / b
        return a * odds.log() - (a + b) * odds.log1p() - value.log() - log_beta(a, b)


@covers("torch._sample_dirichlet")
def _sample_dirichlet(input: Tensor) -> Tensor:
    return Dirichlet(input.detach(), validate_args=False).rsample()


@covers("torch._standard_gamma")
def _standard_gamma(input: Tensor) -> Tensor:
    return Gamma(input, torch.ones_like(input), validate_args=False).rsample()

"""Named distributions that are transforms of simpler ones."""

# ruff: noqa: RUF012

import math
from collections.abc import Callable, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import leave_out, stored_as
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from . import constraints
from .base import Distribution, Odds
from .categorical import OverCategories
from .continuous import Cauchy, Exponential, Normal, Uniform, open_uniform
from .derived import TransformedDistribution
from .gamma import Gamma
from .maps import AbsTransform, AffineTransform, ExpTransform, PowerTransform, SigmoidTransform
from .shaped_maps import StickBreakingTransform
from .utils import log_beta, public, softplus

__builtins__ = PORTED

EULER = 0.5772156649015329

leave_out(
    "torch.distributions.GeneralizedPareto", "it is not written yet; Pareto and Exponential are"
)


def _of_base(name: str) -> Any:
    return property(lambda self: getattr(self.base_dist, name))


class _OfNormal(TransformedDistribution):
    arg_constraints = Normal.arg_constraints
    loc, scale = _of_base("loc"), _of_base("scale")


@public
class LogNormal(_OfNormal):
    support = constraints.positive

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        super().__init__(Normal(loc, scale, validate_args), ExpTransform(), validate_args)

    mean = property(lambda self: (self.loc + self.scale**2 / 2).exp())
    mode = property(lambda self: (self.loc - self.scale**2).exp())
    variance = property(lambda self: (self.scale**2).expm1() * self.mean**2)

    def entropy(self) -> Tensor:
        return self.loc + self.base_dist.entropy()


@public
class LogisticNormal(_OfNormal):
    support = constraints.simplex
    loc = property(lambda self: self.base_dist.mean)
    scale = property(lambda self: self.base_dist.base_dist.scale)

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        base = Normal(loc, scale, validate_args)
        super().__init__(
            base.expand(base.batch_shape or [1]), StickBreakingTransform(), validate_args
        )


class _Folded(TransformedDistribution):
    """The size of a variable that is symmetric about 0."""

    arg_constraints = {"scale": constraints.positive}
    support = constraints.nonnegative
    _whole: Callable[..., Distribution]

    def __init__(self, scale: Any, validate_args: bool | None = None) -> None:
        super().__init__(self._whole(0, scale, False), AbsTransform(), validate_args)

    scale = _of_base("scale")
    mode = property(lambda self: torch.zeros_like(self.scale))

    def log_prob(self, value: Tensor) -> Tensor:
        value = torch.as_tensor(self._checked(value))
        return torch.where(value >= 0, self.base_dist.log_prob(value) + math.log(2), -math.inf)

    def cdf(self, value: Tensor) -> Tensor:
        return 2 * self.base_dist.cdf(self._checked(value)) - 1

    def icdf(self, prob: Tensor) -> Tensor:
        return self.base_dist.icdf((1 + prob) / 2)

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() - math.log(2)


@public
class HalfNormal(_Folded):
    _whole = Normal
    mean = property(lambda self: math.sqrt(2 / math.pi) * self.scale)
    variance = property(lambda self: (1 - 2 / math.pi) * self.scale**2)


@public
class HalfCauchy(_Folded):
    _whole = Cauchy
    mean = variance = _of_base("variance")


@public
class Gumbel(TransformedDistribution):
    arg_constraints = Normal.arg_constraints
    support = constraints.real
    loc: Tensor
    scale: Tensor

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        self._keep(loc=loc, scale=scale)
        limits, log = torch.finfo(self.loc.dtype), ExpTransform().inv
        base = Uniform(torch.full_like(self.loc, limits.tiny), 1 - limits.eps, validate_args)
        steps = [log, AffineTransform(0, -1), log, AffineTransform(self.loc, -self.scale)]
        super().__init__(base, steps, validate_args)

    mean = property(lambda self: self.loc + EULER * self.scale)
    mode = property(lambda self: self.loc)
    stddev = property(lambda self: math.pi / math.sqrt(6) * self.scale)
    variance = property(lambda self: self.stddev**2)

    def log_prob(self, value: Tensor) -> Tensor:
        z = (self._checked(value) - self.loc) / self.scale
        return -z - (-z).exp() - self.scale.log()

    def entropy(self) -> Tensor:
        return self.scale.log() + (1 + EULER)


@public
class Pareto(TransformedDistribution):
    arg_constraints = {"alpha": constraints.positive, "scale": constraints.positive}
    support = constraints.dependent_property(
        lambda self: constraints.greater_than_eq(self.scale), is_discrete=False, event_dim=0
    )
    scale: Tensor
    alpha: Tensor

    def __init__(self, scale: Any, alpha: Any, validate_args: bool | None = None) -> None:
        self._keep(scale=scale, alpha=alpha)
        steps = [ExpTransform(), AffineTransform(0, self.scale)]
        super().__init__(Exponential(self.alpha, validate_args), steps, validate_args)

    mean = property(lambda self: self.scale / (1 - 1 / self.alpha.clamp(min=1)))
    mode = property(lambda self: self.scale)

    @property
    def variance(self) -> Tensor:
        alpha = self.alpha.clamp(min=2)
        return (self.scale / (alpha - 1)) ** 2 * alpha / (alpha - 2)

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() + 1 / self.alpha + self.scale.log()


@public
class Weibull(TransformedDistribution):
    arg_constraints = {"scale": constraints.positive, "concentration": constraints.positive}
    support = constraints.positive
    scale: Tensor
    concentration: Tensor

    def __init__(self, scale: Any, concentration: Any, validate_args: bool | None = None) -> None:
        self._keep(scale=scale, concentration=concentration)
        steps = [PowerTransform(self.concentration_reciprocal), AffineTransform(0, self.scale)]
        super().__init__(
            Exponential(torch.ones_like(self.scale), validate_args), steps, validate_args
        )

    def _moment(self, order: int) -> Tensor:
        return self.scale**order * (1 + order / self.concentration).lgamma().exp()

    concentration_reciprocal = property(lambda self: 1 / self.concentration)
    mean = property(lambda self: self._moment(1))
    mode = property(lambda self: self._chain(1 - 1 / self.concentration))
    variance = property(lambda self: self._moment(2) - self.mean**2)

    def entropy(self) -> Tensor:
        return 1 + EULER - EULER / self.concentration + (self.scale / self.concentration).log()


@public
class Kumaraswamy(TransformedDistribution):
    arg_constraints = {
        "concentration1": constraints.positive,
        "concentration0": constraints.positive,
    }
    support = constraints.unit_interval
    concentration1: Tensor
    concentration0: Tensor

    def __init__(
        self, concentration1: Any, concentration0: Any, validate_args: bool | None = None
    ) -> None:
        self._keep(concentration1=concentration1, concentration0=concentration0)
        a, b = self.concentration1, self.concentration0
        steps = [PowerTransform(1 / b), AffineTransform(1.0, -1.0), PowerTransform(1 / a)]
        super().__init__(Uniform(torch.zeros_like(a), 1, validate_args), steps, validate_args)

    def _moment(self, order: int) -> Tensor:
        b = self.concentration0
        return b * log_beta(1 + order / self.concentration1, b).exp()

    mean = property(lambda self: self._moment(1))
    variance = property(lambda self: self._moment(2) - self.mean**2)

    @property
    def mode(self) -> Tensor:
        raise unsupported("Kumaraswamy", "mode", "PyTorch's own is NaN wherever a mode exists")

    def entropy(self) -> Tensor:
        a, b = self.concentration1, self.concentration0
        return 1 - 1 / b + (1 - 1 / a) * ((b + 1).digamma() + EULER) - (a * b).log()


@public
class InverseGamma(TransformedDistribution):
    arg_constraints = Gamma.arg_constraints
    support = constraints.positive

    def __init__(self, concentration: Any, rate: Any, validate_args: bool | None = None) -> None:
        base = Gamma(concentration, rate, validate_args)
        super().__init__(base, PowerTransform(base.rate.new_tensor(-1)), validate_args)

    concentration, rate = _of_base("concentration"), _of_base("rate")
    mean = property(
        lambda self: torch.where(
            self.concentration > 1, self.rate / (self.concentration - 1), math.inf
        )
    )
    mode = property(lambda self: self.rate / (self.concentration + 1))

    @property
    def variance(self) -> Tensor:
        a = self.concentration
        return torch.where(a > 2, (self.rate / (a - 1)) ** 2 / (a - 2), math.inf)

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() + 2 * (self.rate.log() - self.concentration.digamma())


@stored_as("torch.distributions.relaxed_bernoulli.LogitRelaxedBernoulli")
class LogitRelaxedBernoulli(Odds):
    arg_constraints = {"probs": constraints.unit_interval, "logits": constraints.real}
    support = constraints.real
    has_rsample = True

    def __init__(
        self,
        temperature: Any,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        self.temperature = temperature
        self._setup(validate_args, **self._either(probs, logits))

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        noise = open_uniform(self._extended_shape(sample_shape), self._param).logit()
        return (self.logits + noise) / self.temperature

    def log_prob(self, value: Tensor) -> Tensor:
        noise = self._checked(value) * self.temperature - self.logits
        return torch.as_tensor(self.temperature).log() - softplus(noise) - softplus(-noise)


@stored_as("torch.distributions.relaxed_categorical.ExpRelaxedCategorical")
class ExpRelaxedCategorical(OverCategories):
    support = constraints.real_vector
    has_rsample = True

    def __init__(
        self,
        temperature: Any,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        self.temperature = temperature
        super().__init__(probs, logits, validate_args)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        noise = -(-open_uniform(self._extended_shape(sample_shape), self._param).log()).log()
        return ((self.logits + noise) / self.temperature).log_softmax(-1)

    def log_prob(self, value: Tensor) -> Tensor:
        (count,) = self._event_shape
        scores = (self.logits - self._checked(value) * self.temperature).log_softmax(-1).sum(-1)
        return scores + math.lgamma(count) + (count - 1) * torch.as_tensor(self.temperature).log()


class _Relaxed(TransformedDistribution):
    """A discrete distribution blurred by a temperature, so that its samples have gradients."""

    _unconstrained: Callable[..., Distribution]
    _onto: Callable[[], Any]
    temperature, probs, logits = _of_base("temperature"), _of_base("probs"), _of_base("logits")

    def __init__(
        self,
        temperature: Any,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        base = self._unconstrained(temperature, probs, logits, validate_args)
        super().__init__(base, self._onto(), validate_args)


@public
class RelaxedBernoulli(_Relaxed):
    arg_constraints = LogitRelaxedBernoulli.arg_constraints
    support = constraints.unit_interval
    _unconstrained, _onto = LogitRelaxedBernoulli, SigmoidTransform


@public
class RelaxedOneHotCategorical(_Relaxed):
    arg_constraints = ExpRelaxedCategorical.arg_constraints
    support = constraints.simplex
    _unconstrained, _onto = ExpRelaxedCategorical, ExpTransform

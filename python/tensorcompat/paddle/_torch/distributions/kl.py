"""Kullback-Leibler divergences, for the pairs of distributions that have a closed form."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from .base import Distribution, ExponentialFamily
from .categorical import Categorical, OneHotCategorical
from .continuous import LOG_2PI, Cauchy, ContinuousBernoulli, Exponential, Laplace, Normal, Uniform
from .counts import Bernoulli, Binomial, Geometric, Poisson
from .derived import Independent, TransformedDistribution
from .gamma import Beta, Dirichlet, Gamma
from .multivariate import Gaussian
from .transformed import EULER, Gumbel, HalfNormal, Pareto
from .utils import broadcast_all, log_beta, public, softplus, sum_rightmost

__builtins__ = PORTED

Rule = Callable[[Any, Any], Tensor]

_RULES: dict[tuple[type, type], Rule] = {}


@public
def register_kl(type_p: type, type_q: type) -> Callable[[Rule], Rule]:
    for cls in (type_p, type_q):
        if not isinstance(cls, type):
            raise TypeError(f"expected a subclass of Distribution, not {cls!r}")

    def register(rule: Rule) -> Rule:
        _RULES[type_p, type_q] = rule
        return rule

    return register


@public
def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    for pair in itertools.product(type(p).__mro__, type(q).__mro__):
        if pair in _RULES:
            return _RULES[pair](p, q)
    raise _no_rule(p, q)


def _no_rule(p: Distribution, q: Distribution) -> NotImplementedError:
    return NotImplementedError(
        f"no KL(p || q) is known for these {type(p).__name__} and {type(q).__name__}"
    )


def _outcomes(chance: Tensor, gap: Tensor, other: Tensor) -> Tensor:
    """`chance * gap`, but 0 for an outcome that p rules out and infinite if only q does."""
    return (chance * gap).masked_fill(other == 0, math.inf).masked_fill(chance == 0, 0)


@register_kl(Bernoulli, Bernoulli)
def _bernoullis(p: Any, q: Any) -> Tensor:
    heads = _outcomes(p.probs, softplus(-q.logits) - softplus(-p.logits), q.probs)
    return heads + _outcomes(1 - p.probs, softplus(q.logits) - softplus(p.logits), 1 - q.probs)


@register_kl(Categorical, Categorical)
@register_kl(OneHotCategorical, OneHotCategorical)
def _categoricals(p: Any, q: Any) -> Tensor:
    return _outcomes(p.probs, p.logits - q.logits, q.probs).sum(-1)


@register_kl(Binomial, Binomial)
def _binomials(p: Any, q: Any) -> Tensor:
    if (p.total_count < q.total_count).any():
        raise _no_rule(p, q)
    each = p.probs * (p.logits - q.logits) + (-p.probs).log1p() - (-q.probs).log1p()
    return (p.total_count * each).masked_fill(p.total_count > q.total_count, math.inf)


@register_kl(Geometric, Geometric)
def _geometrics(p: Any, q: Any) -> Tensor:
    return -p.entropy() - q.logits - (-q.probs).log1p() / p.probs


@register_kl(Poisson, Poisson)
def _poissons(p: Any, q: Any) -> Tensor:
    return p.rate * (p.rate.log() - q.rate.log() - 1) + q.rate


@register_kl(Bernoulli, Poisson)
def _bernoulli_poisson(p: Any, q: Any) -> Tensor:
    return q.rate - p.probs * q.rate.log() - p.entropy()


@register_kl(Normal, Normal)
def _normals(p: Any, q: Any) -> Tensor:
    ratio, apart = p.scale / q.scale, (p.loc - q.loc) / q.scale
    return (ratio**2 + apart**2 - 1) / 2 - ratio.log()


@register_kl(HalfNormal, HalfNormal)
def _half_normals(p: Any, q: Any) -> Tensor:
    return _normals(p.base_dist, q.base_dist)


@register_kl(Laplace, Laplace)
def _laplaces(p: Any, q: Any) -> Tensor:
    ratio, apart = p.scale / q.scale, (p.loc - q.loc).abs()
    return ratio * (-apart / p.scale).exp() + apart / q.scale - ratio.log() - 1


@register_kl(Normal, Laplace)
def _normal_laplace(p: Any, q: Any) -> Tensor:
    z = (p.loc - q.loc) / (math.sqrt(2) * p.scale)
    distance = math.sqrt(2) * p.scale * ((-z * z).exp() / math.sqrt(math.pi) + z * z.erf())
    return distance / q.scale + (2 * q.scale).log() - p.entropy()


@register_kl(Cauchy, Cauchy)
def _cauchys(p: Any, q: Any) -> Tensor:
    return (((p.scale + q.scale) ** 2 + (p.loc - q.loc) ** 2) / (4 * p.scale * q.scale)).log()


@register_kl(Pareto, Pareto)
@register_kl(Uniform, Pareto)
def _to_pareto(p: Any, q: Any) -> Tensor:
    surprise = (q.alpha + 1) * _MEAN_LOG[_known(p, _MEAN_LOG)](p) - q.alpha * q.scale.log()
    return (surprise - q.alpha.log() - p.entropy()).masked_fill(_bounds(p)[0] < q.scale, math.inf)


@register_kl(Dirichlet, Dirichlet)
def _dirichlets(p: Any, q: Any) -> Tensor:
    gap = ((p.concentration - q.concentration) * p._mean_log()).sum(-1)
    return gap + q._log_volume() - p._log_volume()


@register_kl(Beta, Beta)
def _betas(p: Any, q: Any) -> Tensor:
    return _dirichlets(p._dirichlet, q._dirichlet)


@register_kl(Gaussian, Gaussian)
def _gaussians(p: Any, q: Any) -> Tensor:
    if p.event_shape != q.event_shape:
        raise ValueError(f"events of {list(p.event_shape)} and {list(q.event_shape)} differ")
    spread = q._whitened(p._root()) + q._whitened((p.loc - q.loc).unsqueeze(-1))
    return (spread - p.event_shape[0]) / 2 + q._half_log_det() - p._half_log_det()


@register_kl(Independent, Independent)
def _independents(p: Any, q: Any) -> Tensor:
    if p.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
        raise _no_rule(p, q)
    return sum_rightmost(kl_divergence(p.base_dist, q.base_dist), p.reinterpreted_batch_ndims)


@register_kl(TransformedDistribution, TransformedDistribution)
def _transformed(p: Any, q: Any) -> Tensor:
    if p.transforms != q.transforms or p.event_shape != q.event_shape:
        raise _no_rule(p, q)
    return kl_divergence(p.base_dist, q.base_dist)


@register_kl(ExponentialFamily, ExponentialFamily)
def _bregman(p: Any, q: Any) -> Tensor:
    if type(p) is not type(q):
        raise _no_rule(p, q)
    return q._log_normalizer(*q._natural_params) - p._tangent(q._natural_params)


# The other pairs are the mean of `-q.log_prob` under p, less the entropy of p. That mean needs
# only a few expectations under p, and is infinite unless q's support holds p's.


def _known(p: Distribution, table: dict[type, Any]) -> type:
    return next(cls for cls in type(p).__mro__ if cls in table)


def _bounds(p: Any) -> tuple[Any, Any]:
    return getattr(p.support, "lower_bound", -math.inf), getattr(p.support, "upper_bound", math.inf)


def _uniform_mean_log(low: Tensor, high: Tensor) -> Tensor:
    return (high.xlogy(high) - low.xlogy(low)) / (high - low) - 1


# The mean of log(x).
_MEAN_LOG: dict[type, Callable[[Any], Tensor]] = {
    Beta: lambda p: p._dirichlet._mean_log()[..., 0],
    Exponential: lambda p: -EULER - p.rate.log(),
    Gamma: lambda p: p.concentration.digamma() - p.rate.log(),
    Pareto: lambda p: p.scale.log() + 1 / p.alpha,
    Uniform: lambda p: _uniform_mean_log(p.low, p.high),
}
# The logarithm of the mean of exp(-t * x).
_LOG_LAPLACE: dict[type, Callable[[Any, Tensor], Tensor]] = {
    Exponential: lambda p, t: -(t / p.rate).log1p(),
    Gamma: lambda p, t: -p.concentration * (t / p.rate).log1p(),
    Gumbel: lambda p, t: (1 + t * p.scale).lgamma() - t * p.loc,
    Normal: lambda p, t: (t * p.scale) ** 2 / 2 - t * p.loc,
    Uniform: lambda p, t: (-(-t * p._width).expm1() / (t * p._width)).log() - t * p.low,
}


def _under_gamma(p: Any, q: Any) -> Tensor:
    a, mean_log = q.concentration, _MEAN_LOG[_known(p, _MEAN_LOG)](p)
    return q.rate * p.mean - (a - 1) * mean_log + a.lgamma() - a * q.rate.log()


def _under_gumbel(p: Any, q: Any) -> Tensor:
    tail = _LOG_LAPLACE[_known(p, _LOG_LAPLACE)](p, 1 / q.scale) + q.loc / q.scale
    return (p.mean - q.loc) / q.scale + tail.exp() + q.scale.log()


def _under_beta(p: Any, q: Any) -> Tensor:
    a, b = q.concentration1, q.concentration0
    heads, tails = _uniform_mean_log(p.low, p.high), _uniform_mean_log(1 - p.high, 1 - p.low)
    return log_beta(a, b) - (a - 1) * heads - (b - 1) * tails


# For each q: the mean of its `-log_prob`, and the kinds of p for which that is known.
_SURPRISES: dict[type, tuple[Rule, tuple[type, ...]]] = {
    Beta: (_under_beta, (Uniform,)),
    ContinuousBernoulli: (
        lambda p, q: softplus(q.logits) - p.mean * q.logits - q._log_scale(),
        (Beta, ContinuousBernoulli, Uniform),
    ),
    Exponential: (
        lambda p, q: q.rate * p.mean - q.rate.log(),
        (Beta, ContinuousBernoulli, Exponential, Gamma, Pareto, Uniform),
    ),
    Gamma: (_under_gamma, (*_MEAN_LOG,)),
    Gumbel: (_under_gumbel, (*_LOG_LAPLACE,)),
    Normal: (
        lambda p, q: (
            ((p.variance + (p.mean - q.loc) ** 2) / q.variance + LOG_2PI) / 2 + q.scale.log()
        ),
        (Beta, ContinuousBernoulli, Exponential, Gamma, Gumbel, Laplace, Pareto, Uniform),
    ),
    Uniform: (lambda p, q: q._width.log(), (Beta, ContinuousBernoulli, Uniform)),
}


def _by_surprise(surprise: Rule, p: Any, q: Any) -> Tensor:
    (low, high), (floor, ceiling) = _bounds(p), _bounds(q)
    outside = torch.as_tensor((low < floor) | (high > ceiling))
    return (surprise(p, q) - p.entropy()).masked_fill(outside, math.inf)


def _infinite(p: Any, q: Any) -> Tensor:
    return torch.full_like(broadcast_all(p.mean, q.mean)[0], math.inf)


for _q, (_surprise, _kinds) in _SURPRISES.items():
    for _p in _kinds:
        _RULES[_p, _q] = functools.partial(_by_surprise, _surprise)

_BOUNDED = (Beta, ContinuousBernoulli, Uniform)
for _ps, _qs in [
    ((Gumbel, Laplace, Normal), (*_BOUNDED, Exponential, Gamma, Pareto)),
    ((Exponential, Gamma), (*_BOUNDED, Pareto)),
    ((Pareto,), _BOUNDED),
    ((Beta, ContinuousBernoulli), (Pareto,)),
    ((Poisson,), (Bernoulli, Binomial)),
]:
    _RULES.update(dict.fromkeys(itertools.product(_ps, _qs), _infinite))

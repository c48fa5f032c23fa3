"""Distributions of coin flips and counts."""

# ruff: noqa: RUF012

import math
from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from . import constraints
from .base import ExponentialFamily, Odds, Parametric
from .continuous import open_uniform
from .gamma import standard_gamma
from .utils import broadcast_all, public, softplus

__builtins__ = PORTED

_ODDS = {"probs": constraints.unit_interval, "logits": constraints.real}


@public
class Bernoulli(Odds, ExponentialFamily):
    arg_constraints = _ODDS
    support = constraints.boolean
    has_enumerate_support = True

    def __init__(
        self, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        self._setup(validate_args, **self._either(probs, logits))

    mean = property(lambda self: self.probs)
    variance = property(lambda self: self.probs * (1 - self.probs))

    @property
    def mode(self) -> Tensor:
        return (self.probs > 0.5).to(self.probs.dtype).masked_fill(self.probs == 0.5, math.nan)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return torch.bernoulli(self.probs.detach().expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        return (self._checked(value) - 1) * self.logits - softplus(-self.logits)

    def entropy(self) -> Tensor:
        return (1 - self.probs) * self.logits + softplus(-self.logits)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(
            torch.arange(2, dtype=self._param.dtype, device=self._param.device), expand
        )


@public
class Geometric(Odds):
    """The number of failures before the first success."""

    arg_constraints = _ODDS
    support = constraints.nonnegative_integer

    def __init__(
        self, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        self._setup(validate_args, **self._either(probs, logits))
        if self._validate_args and probs is not None:
            self._check("parameter probs", self.probs, constraints.positive)

    mean = property(lambda self: 1 / self.probs - 1)
    mode = property(lambda self: torch.zeros_like(self.probs))
    variance = property(lambda self: self.mean / self.probs)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        noise = open_uniform(self._extended_shape(sample_shape), self.probs)
        return (noise.log() / (-self.probs.detach()).log1p()).floor()

    def log_prob(self, value: Tensor) -> Tensor:
        count, probs = broadcast_all(self._checked(value), self.probs)
        return count * (-probs.masked_fill(count == 0, 0)).log1p() + probs.log()

    def entropy(self) -> Tensor:
        return ((1 - self.probs) * self.logits + softplus(-self.logits)) / self.probs


class _Trials(Odds):
    total_count: Tensor

    def __init__(
        self,
        total_count: Any,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        shape = self._keep(**self._either(probs, logits), total_count=total_count)
        self.total_count = self.total_count.to(self._param.dtype)
        super().__init__(shape, validate_args=validate_args)


@public
class Binomial(_Trials):
    arg_constraints = {"total_count": constraints.nonnegative_integer, **_ODDS}
    support = constraints.dependent_property(
        lambda self: constraints.integer_interval(0, self.total_count),
        is_discrete=True,
        event_dim=0,
    )
    has_enumerate_support = True

    def __init__(
        self,
        total_count: Any = 1,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(total_count, probs, logits, validate_args)

    mean = property(lambda self: self.total_count * self.probs)
    mode = property(lambda self: (self.mean + self.probs).floor().clamp(max=self.total_count))
    variance = property(lambda self: self.mean * (1 - self.probs))

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        shape = self._extended_shape(sample_shape)
        count, probs = (x.detach().expand(shape) for x in (self.total_count, self.probs))
        return torch.binomial(count, probs)

    def log_prob(self, value: Tensor) -> Tensor:
        hits = self._checked(value)
        misses = self.total_count - hits
        ways = (self.total_count + 1).lgamma() - (hits + 1).lgamma() - (misses + 1).lgamma()
        return ways - hits * softplus(-self.logits) - misses * softplus(self.logits)

    def entropy(self) -> Tensor:
        log_probs = self.log_prob(self.enumerate_support(expand=False))
        return -(log_probs.exp() * log_probs).sum(0)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        if (most := self.total_count.max()) != self.total_count.min():
            raise NotImplementedError("the outcomes can be listed only if total_count is the same")
        return self._enumerated(
            torch.arange(int(most) + 1, dtype=self._param.dtype, device=self._param.device), expand
        )


@public
class NegativeBinomial(_Trials):
    """The number of successes before `total_count` failures."""

    arg_constraints = {
        "total_count": constraints.greater_than_eq(0),
        "probs": constraints.half_open_interval(0.0, 1.0),
        "logits": constraints.real,
    }
    support = constraints.nonnegative_integer

    mean = property(lambda self: self.total_count * self.logits.exp())
    mode = property(lambda self: ((self.total_count - 1) * self.logits.exp()).floor().clamp(min=0))
    variance = property(lambda self: self.mean / (-self.logits).sigmoid())

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        with torch.no_grad():
            waits = standard_gamma(self.total_count.expand(self._extended_shape(sample_shape)))
            return torch.poisson(waits * self.logits.exp()).to(self._param.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        hits, misses = self._checked(value), self.total_count
        ways = (hits + misses).lgamma() - (hits + 1).lgamma() - misses.lgamma()
        ways = ways.masked_fill(hits + misses == 0, 0)
        return ways - hits * softplus(-self.logits) - misses * softplus(self.logits)


@public
class Poisson(Parametric, ExponentialFamily):
    arg_constraints = {"rate": constraints.nonnegative}
    support = constraints.nonnegative_integer
    rate: Tensor

    def __init__(self, rate: Any, validate_args: bool | None = None) -> None:
        self._setup(validate_args, rate=rate)

    mean = variance = property(lambda self: self.rate)
    mode = property(lambda self: self.rate.floor())

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return torch.poisson(self.rate.detach().expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        count, rate = broadcast_all(self._checked(value), self.rate)
        return count.xlogy(rate) - rate - (count + 1).lgamma()

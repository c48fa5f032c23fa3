"""Distributions over a finite number of categories."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from . import constraints
from .base import Odds
from .counts import Binomial
from .utils import broadcast_all, public

__builtins__ = PORTED

_WEIGHTS = {"probs": constraints.simplex, "logits": constraints.real_vector}


@public
class Categorical(Odds):
    arg_constraints = _WEIGHTS
    support = constraints.dependent_property(
        lambda self: constraints.integer_interval(0, self._num_events - 1),
        is_discrete=True,
        event_dim=0,
    )
    has_enumerate_support = True
    _binary = False

    def __init__(
        self, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        (given,) = self._either(probs, logits).values()
        if not given.ndim:
            raise ValueError(f"{self._given} must have at least one dimension")
        if probs is None:
            self.logits = logits - logits.logsumexp(-1, keepdim=True)
        else:
            self.probs = probs / probs.sum(-1, keepdim=True)
        self._num_events = given.shape[-1]
        super().__init__(given.shape[:-1], validate_args=validate_args)

    mean = variance = property(lambda self: self.probs.new_full(self._batch_shape, math.nan))
    mode = property(lambda self: self.probs.argmax(-1))

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        rows = self.probs.detach().reshape(-1, self._num_events)
        draws = torch.multinomial(rows, math.prod(sample_shape), replacement=True)
        return draws.T.reshape(self._extended_shape(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        index = self._checked(value).long()
        shape = torch.broadcast_shapes(index.shape, self._batch_shape)
        table = self.logits.expand(*shape, -1)
        return table.gather(-1, index.expand(shape).unsqueeze(-1)).squeeze(-1)

    def entropy(self) -> Tensor:
        return -(self.probs * self.logits.clamp(min=torch.finfo(self.logits.dtype).min)).sum(-1)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(torch.arange(self._num_events, device=self._param.device), expand)


class OverCategories(Odds):
    """Events with an element for each category."""

    arg_constraints = _WEIGHTS
    _parts = ("_categorical",)

    def __init__(
        self, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        self._categorical = Categorical(probs, logits, validate_args)
        super().__init__(self._categorical.batch_shape, self.param_shape[-1:], validate_args)

    probs: Any = property(lambda self: self._categorical.probs)
    logits: Any = property(lambda self: self._categorical.logits)
    _param = property(lambda self: self._categorical._param)

    def _one_hot(self, index: Tensor) -> Tensor:
        return (index.unsqueeze(-1) == torch.arange(*self._event_shape, device=index.device)).to(
            self._param.dtype
        )


@public
class OneHotCategorical(OverCategories):
    support = constraints.one_hot
    has_enumerate_support = True

    mean = property(lambda self: self.probs)
    mode = property(lambda self: self._one_hot(self._categorical.mode).to(self.probs.dtype))
    variance = property(lambda self: self.probs * (1 - self.probs))

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._one_hot(self._categorical.sample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        return self._categorical.log_prob(self._checked(value).argmax(-1))

    def entropy(self) -> Tensor:
        return self._categorical.entropy()

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(
            torch.eye(*self._event_shape, dtype=self._param.dtype, device=self._param.device),
            expand,
        )


@public
class OneHotCategoricalStraightThrough(OneHotCategorical):
    has_rsample = True

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.sample(sample_shape) + (self.probs - self.probs.detach())


@public
class Multinomial(OverCategories):
    total_count: int
    support = constraints.dependent_property(
        lambda self: constraints.multinomial(self.total_count), is_discrete=True, event_dim=1
    )

    def __init__(
        self,
        total_count: int = 1,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        if not isinstance(total_count, numbers.Integral):
            raise NotImplementedError("total_count must be one integer for the whole batch")
        self.total_count = int(total_count)
        super().__init__(probs, logits, validate_args)

    mean = property(lambda self: self.total_count * self.probs)
    variance = property(lambda self: self.mean * (1 - self.probs))

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        draws = self._categorical.sample([self.total_count, *sample_shape]).movedim(0, -1)
        counts = draws.new_zeros(self._extended_shape(sample_shape))
        return counts.scatter_add(-1, draws, torch.ones_like(draws)).to(self._param.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        counts, logits = broadcast_all(self._checked(value), self.logits)
        ways = (counts.sum(-1) + 1).lgamma() - (counts + 1).lgamma().sum(-1)
        return ways + (counts * logits.masked_fill((counts == 0) & logits.isinf(), 0)).sum(-1)

    def entropy(self) -> Tensor:
        marginal = Binomial(self.total_count, self.probs, validate_args=False)
        counts = marginal.enumerate_support(expand=False)
        repeats = (marginal.log_prob(counts).exp() * (counts + 1).lgamma()).sum((0, -1))
        in_order = self.total_count * self._categorical.entropy()
        return in_order + repeats - math.lgamma(self.total_count + 1)

"""Distributions made from any others: by regrouping, mixing or transforming them."""

# ruff: noqa: RUF012

from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import Size
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from . import constraints
from .base import Distribution, Parametric
from .categorical import Categorical
from .transforms import ComposeTransform, Transform, widened
from .utils import public, sum_rightmost

__builtins__ = PORTED


@public
class Independent(Parametric):
    """Takes the last batch dimensions of a distribution into its events."""

    arg_constraints: dict[str, Any] = {}
    _parts = ("base_dist",)

    def __init__(
        self,
        base_distribution: Distribution,
        reinterpreted_batch_ndims: int,
        validate_args: bool | None = None,
    ) -> None:
        shape = base_distribution._extended_shape()
        rank = len(base_distribution.batch_shape) - reinterpreted_batch_ndims
        if rank < 0:
            raise ValueError(f"there are fewer than {reinterpreted_batch_ndims} batch dimensions")
        self.base_dist = base_distribution
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims
        super().__init__(shape[:rank], shape[rank:], validate_args)

    has_rsample = property(lambda self: self.base_dist.has_rsample)
    has_enumerate_support = property(
        lambda self: not self.reinterpreted_batch_ndims and self.base_dist.has_enumerate_support
    )
    support = constraints.dependent_property(
        lambda self: widened(self.base_dist.support, len(self._event_shape))
    )
    mean = property(lambda self: self.base_dist.mean)
    mode = property(lambda self: self.base_dist.mode)
    variance = property(lambda self: self.base_dist.variance)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return sum_rightmost(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self) -> Tensor:
        return sum_rightmost(self.base_dist.entropy(), self.reinterpreted_batch_ndims)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        if self.reinterpreted_batch_ndims:
            raise NotImplementedError("the outcomes of several independent draws are not listed")
        return self.base_dist.enumerate_support(expand)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.base_dist}, {self.reinterpreted_batch_ndims})"


@public
class MixtureSameFamily(Parametric):
    """Picks among the last batch dimension of the components."""

    arg_constraints: dict[str, Any] = {}
    _parts = ("mixture_distribution", "component_distribution")

    def __init__(
        self,
        mixture_distribution: Categorical,
        component_distribution: Distribution,
        validate_args: bool | None = None,
    ) -> None:
        mixture, components = mixture_distribution, component_distribution
        if not isinstance(mixture, Categorical) or not isinstance(components, Distribution):
            raise ValueError("expected a Categorical and a Distribution of components")
        weights, batch = mixture.logits.shape, components.batch_shape
        pairs = zip(weights[::-1], batch[::-1], strict=False)
        if weights[-1:] != batch[-1:] or any(a != b and 1 not in (a, b) for a, b in pairs):
            raise ValueError(f"weights of {list(weights)} do not fit components of {list(batch)}")
        self.mixture_distribution, self.component_distribution = mixture, components
        self._along = -1 - len(components.event_shape)
        super().__init__(batch[:-1], components.event_shape, validate_args)

    @constraints.dependent_property
    def support(self) -> Any:
        return constraints.MixtureSameFamilyConstraint(self.component_distribution.support)

    def _average(self, values: Tensor) -> Tensor:
        weights = self.mixture_distribution.probs
        weights = weights.reshape(*weights.shape, *[1] * len(self._event_shape))
        return (weights * values).sum(self._along)

    mean = property(lambda self: self._average(self.component_distribution.mean))

    @property
    def variance(self) -> Tensor:
        apart = self.component_distribution.mean - self.mean.unsqueeze(self._along)
        return self._average(self.component_distribution.variance + apart**2)

    def cdf(self, x: Tensor) -> Tensor:
        return self._average(self.component_distribution.cdf(x.unsqueeze(self._along)))

    def log_prob(self, x: Tensor) -> Tensor:
        each = self.component_distribution.log_prob(self._checked(x).unsqueeze(self._along))
        return (each + self.mixture_distribution.logits.log_softmax(-1)).logsumexp(-1)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        picks = self.mixture_distribution.expand(self._batch_shape).sample(sample_shape)
        picks = picks.reshape(*picks.shape, *[1] * -self._along)
        draws = self.component_distribution.sample(sample_shape)
        return draws.take_along_dim(picks, self._along).squeeze(self._along)

    def __repr__(self) -> str:
        return (
            f"MixtureSameFamily(\n  {self.mixture_distribution},\n  {self.component_distribution})"
        )


@public
class TransformedDistribution(Parametric):
    arg_constraints: dict[str, Any] = {}
    _parts = ("base_dist",)

    def __init__(
        self,
        base_distribution: Distribution,
        transforms: Transform | list[Any],
        validate_args: bool | None = None,
    ) -> None:
        self.transforms = [transforms] if isinstance(transforms, Transform) else transforms
        if not isinstance(self.transforms, list) or not all(
            isinstance(part, Transform) for part in self.transforms
        ):
            raise ValueError(f"expected a Transform or a list of them, not {transforms!r}")
        base, chain = base_distribution, ComposeTransform(self.transforms)
        needed, given = chain.domain.event_dim, len(base.event_shape)
        if len(base._extended_shape()) < needed:
            raise ValueError(f"the transforms need samples of at least {needed} dimensions")
        shape = Size(chain.forward_shape(base._extended_shape()))
        source = chain.inverse_shape(shape)
        if source != base._extended_shape():
            base = base.expand(source[: len(source) - given])
        self.base_dist = Independent(base, needed - given) if needed > given else base
        rank = len(source) - max(needed, given)
        super().__init__(shape[:rank], shape[rank:], validate_args)

    has_rsample = property(lambda self: self.base_dist.has_rsample)

    @constraints.dependent_property(is_discrete=False)
    def support(self) -> Any:
        if not self.transforms:
            return self.base_dist.support
        return widened(self.transforms[-1].codomain, len(self._event_shape))

    _chain = property(lambda self: ComposeTransform(self.transforms))

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        with torch.no_grad():
            return self._chain(self.base_dist.sample(sample_shape))

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._chain(self.base_dist.rsample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        y, rank, stretch = self._checked(value), len(self._event_shape), 0
        for part in self.transforms[::-1]:
            x, spare = part.inv(y), rank - part.codomain.event_dim
            stretch = stretch + sum_rightmost(part.log_abs_det_jacobian(x, y), spare)
            y, rank = x, spare + part.domain.event_dim
        return self.base_dist.log_prob(y) - stretch

    def _oriented(self, probability: Tensor) -> Tensor:
        sign = self._chain.sign
        return (
            probability if isinstance(sign, int) and sign == 1 else sign * (probability - 0.5) + 0.5
        )

    def cdf(self, value: Tensor) -> Tensor:
        return self._oriented(self.base_dist.cdf(self._chain.inv(value)))

    def icdf(self, value: Tensor) -> Tensor:
        return self._chain(self.base_dist.icdf(self._oriented(value)))

"""The elementary transforms, and which of them leads onto each constraint."""

import math
from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import Size
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from . import constraints
from .base import Distribution
from .transforms import Transform, at_least, widened
from .utils import broadcast_all, public, softplus, sum_rightmost

__builtins__ = PORTED


class _Increasing(Transform):
    """An increasing function of each element, onto part of the real line."""

    bijective = True
    domain = constraints.real
    sign: Any = 1
    _settings: tuple[str, ...] = ()


@public
class ExpTransform(_Increasing):
    codomain = constraints.positive

    def _call(self, x: Tensor) -> Tensor:
        return x.exp()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x


def _inside_unit(p: Tensor) -> Tensor:
    limits = torch.finfo(p.dtype)
    return p.clamp(limits.tiny, 1 - limits.eps)


@public
class SigmoidTransform(_Increasing):
    codomain = constraints.unit_interval

    def _call(self, x: Tensor) -> Tensor:
        return _inside_unit(x.sigmoid())

    def _inverse(self, y: Tensor) -> Tensor:
        return _inside_unit(y).logit()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -softplus(x) - softplus(-x)


@public
class SoftplusTransform(_Increasing):
    codomain = constraints.positive

    def _call(self, x: Tensor) -> Tensor:
        return softplus(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return y + (-(-y).expm1()).log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -softplus(-x)


@public
class TanhTransform(_Increasing):
    codomain = constraints.interval(-1.0, 1.0)

    def _call(self, x: Tensor) -> Tensor:
        return x.tanh()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.atanh()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return math.log(4) - softplus(2 * x) - softplus(-2 * x)


@public
class CumulativeDistributionTransform(_Increasing):
    codomain = constraints.unit_interval
    _settings = ("distribution",)

    def __init__(self, distribution: Distribution, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.distribution = distribution

    domain = property(lambda self: self.distribution.support)

    def _call(self, x: Tensor) -> Tensor:
        return self.distribution.cdf(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self.distribution.icdf(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return self.distribution.log_prob(x)


@public
class AbsTransform(Transform):
    domain, codomain = constraints.real, constraints.positive
    _settings = ()

    def _call(self, x: Tensor) -> Tensor:
        return x.abs()

    def _inverse(self, y: Tensor) -> Tensor:
        return y


class _Broadcasting(Transform):
    """A function of each element whose settings may be tensors."""

    bijective = True
    _settings: tuple[str, ...]

    def forward_shape(self, shape: Any) -> Any:
        shapes = (getattr(getattr(self, name), "shape", ()) for name in self._settings)
        return torch.broadcast_shapes(shape, *shapes)

    inverse_shape = forward_shape


@public
class PowerTransform(_Broadcasting):
    domain = codomain = constraints.positive
    _settings = ("exponent",)

    def __init__(self, exponent: Any, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        (self.exponent,) = broadcast_all(exponent)

    sign: Any = property(lambda self: self.exponent.sign())

    def _call(self, x: Tensor) -> Tensor:
        return x**self.exponent

    def _inverse(self, y: Tensor) -> Tensor:
        return y ** (1 / self.exponent)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return (y / x * self.exponent).abs().log()


@public
class AffineTransform(_Broadcasting):
    _settings = ("loc", "scale")

    def __init__(self, loc: Any, scale: Any, event_dim: int = 0, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.loc, self.scale = loc, scale
        self.domain = self.codomain = widened(constraints.real, event_dim)

    @property
    def sign(self) -> Any:
        if isinstance(self.scale, Tensor):
            return self.scale.sign()
        return int(self.scale > 0) - int(self.scale < 0)

    def _call(self, x: Tensor) -> Tensor:
        return x * self.scale + self.loc

    def _inverse(self, y: Tensor) -> Tensor:
        return (y - self.loc) / self.scale

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        if isinstance(self.scale, Tensor):
            terms = self.scale.abs().log().expand(x.shape)
        else:
            terms = torch.full_like(x, math.log(abs(self.scale)))
        return sum_rightmost(terms, self.event_dim)


@public
class ReshapeTransform(Transform):
    bijective = True

    def __init__(
        self, in_shape: Sequence[int], out_shape: Sequence[int], cache_size: int = 0
    ) -> None:
        super().__init__(cache_size)
        self.in_shape, self.out_shape = Size(in_shape), Size(out_shape)
        if self.in_shape.numel() != self.out_shape.numel():
            raise ValueError(f"{in_shape} and {out_shape} differ in their numbers of elements")
        self.domain = constraints.independent(constraints.real, len(in_shape))
        self.codomain = constraints.independent(constraints.real, len(out_shape))

    @staticmethod
    def _swap(shape: Any, old: Size, new: Size) -> Any:
        cut = len(at_least(shape, len(old))) - len(old)
        if tuple(shape[cut:]) != old:
            raise ValueError(f"expected a shape that ends in {list(old)}, not {list(shape)}")
        return shape[:cut] + new

    def forward_shape(self, shape: Any) -> Any:
        return self._swap(shape, self.in_shape, self.out_shape)

    def inverse_shape(self, shape: Any) -> Any:
        return self._swap(shape, self.out_shape, self.in_shape)

    def _call(self, x: Tensor) -> Tensor:
        return x.reshape(x.shape[: x.ndim - len(self.in_shape)] + self.out_shape)

    def _inverse(self, y: Tensor) -> Tensor:
        return y.reshape(y.shape[: y.ndim - len(self.out_shape)] + self.in_shape)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x.new_zeros(x.shape[: x.ndim - len(self.in_shape)])

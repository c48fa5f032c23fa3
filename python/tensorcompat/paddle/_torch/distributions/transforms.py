"""Invertible maps with known Jacobians: the base class, and maps made of other maps."""

import copy
import functools
import math
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import define, stored_as
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from . import constraints
from .utils import public, sum_rightmost

__builtins__ = PORTED


@public
class Transform:
    bijective: Any = False
    domain: Any
    codomain: Any
    # The attributes that tell two of a class apart. With None, each equals only itself.
    _settings: tuple[str, ...] | None = None

    def __init__(self, cache_size: int = 0) -> None:
        if cache_size not in (0, 1):
            raise ValueError(f"cache_size must be 0 or 1, not {cache_size!r}")
        self._cache_size = cache_size
        self._cached_x_y: tuple[Any, Any] = (None, None)
        self._inv: Any = None
        super().__init__()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_inv": None}

    @property
    def event_dim(self) -> Any:
        if self.domain.event_dim != self.codomain.event_dim:
            raise ValueError("the two sides differ: use domain.event_dim or codomain.event_dim")
        return self.domain.event_dim

    @property
    def inv(self) -> "Transform":
        inverse: Transform | None = self._inv and self._inv()
        if inverse is None:
            inverse = self._inverted()
            self._inv = weakref.ref(inverse)
        return inverse

    def _inverted(self) -> "Transform":
        return _InverseTransform(self)

    @property
    def sign(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} is not known to be monotone")

    def with_cache(self, cache_size: int = 1) -> "Transform":
        if cache_size == self._cache_size:
            return self
        new = copy.copy(self)
        Transform.__init__(new, cache_size)
        return new

    def _through(self, side: int, value: Tensor, function: Callable[[Tensor], Tensor]) -> Tensor:
        if not self._cache_size:
            return function(value)
        if value is not self._cached_x_y[side]:
            result = function(value)
            self._cached_x_y = (result, value) if side else (value, result)
        return self._cached_x_y[1 - side]

    def __call__(self, x: Tensor) -> Tensor:
        return self._through(0, x, self._call)

    def _inv_call(self, y: Tensor) -> Tensor:
        return self._through(1, y, self._inverse)

    def _call(self, x: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} does not define _call")

    def _inverse(self, y: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} does not define _inverse")

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} does not define log_abs_det_jacobian")

    def forward_shape(self, shape: Any) -> Any:
        return shape

    def inverse_shape(self, shape: Any) -> Any:
        return shape

    def __eq__(self, other: object) -> bool:
        if self._settings is None or not isinstance(other, type(self)):
            return self is other
        same = (getattr(self, name) == getattr(other, name) for name in self._settings)
        return all(found.all() if isinstance(found, Tensor) else found for found in same)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


@stored_as("torch.distributions.transforms._InverseTransform")
class _InverseTransform(Transform):
    _settings = ("inv",)

    def __init__(self, transform: Transform) -> None:
        super().__init__(transform._cache_size)
        self._original = transform

    inv: Any = property(lambda self: self._original)
    domain = property(lambda self: self.inv.codomain)
    codomain = property(lambda self: self.inv.domain)
    bijective = property(lambda self: self.inv.bijective)
    sign: Any = property(lambda self: self.inv.sign)

    def with_cache(self, cache_size: int = 1) -> Transform:
        return self._original.with_cache(cache_size).inv

    def __call__(self, x: Tensor) -> Tensor:
        return self.inv._inv_call(x)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -self.inv.log_abs_det_jacobian(y, x)

    def forward_shape(self, shape: Any) -> Any:
        return self.inv.inverse_shape(shape)

    def inverse_shape(self, shape: Any) -> Any:
        return self.inv.forward_shape(shape)

    def __repr__(self) -> str:
        return f"_InverseTransform({self.inv!r})"


def widened(constraint: Any, event_dim: int) -> Any:
    """The constraint on events of `event_dim` dimensions."""
    extra = event_dim - constraint.event_dim
    return constraints.independent(constraint, extra) if extra > 0 else constraint


def _event_dims(parts: Sequence[Transform]) -> list[int]:
    """The least rank of events before each part of a chain, and after the last."""
    ranks = [0]
    for part in parts:
        lack = max(part.domain.event_dim - ranks[-1], 0)
        ranks = [rank + lack for rank in ranks]
        ranks.append(ranks[-1] + part.codomain.event_dim - part.domain.event_dim)
    return ranks


@public
class ComposeTransform(Transform):
    _settings = ("parts",)

    def __init__(self, parts: Sequence[Transform], cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.parts = [part.with_cache(cache_size) for part in parts] if cache_size else parts

    def _side(self, end: int, name: str) -> Any:
        if not self.parts:
            return constraints.real
        return widened(getattr(self.parts[end], name), _event_dims(self.parts)[end])

    domain = property(lambda self: self._side(0, "domain"))
    codomain = property(lambda self: self._side(-1, "codomain"))
    bijective = property(lambda self: all(part.bijective for part in self.parts))
    sign: Any = property(lambda self: math.prod(part.sign for part in self.parts))

    def _inverted(self) -> Transform:
        inverse = ComposeTransform([part.inv for part in self.parts[::-1]])
        inverse._inv = weakref.ref(self)
        return inverse

    def with_cache(self, cache_size: int = 1) -> Transform:
        return self if cache_size == self._cache_size else ComposeTransform(self.parts, cache_size)

    def __call__(self, x: Tensor) -> Tensor:
        return functools.reduce(lambda value, part: part(value), self.parts, x)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        terms = []
        for at, (part, rank) in enumerate(zip(self.parts, _event_dims(self.parts), strict=False)):
            after = y if at == len(self.parts) - 1 else part(x)
            terms.append(
                sum_rightmost(part.log_abs_det_jacobian(x, after), rank - part.domain.event_dim)
            )
            x = after
        return sum(terms) if terms else torch.zeros_like(x)

    def forward_shape(self, shape: Any) -> Any:
        return functools.reduce(lambda found, part: part.forward_shape(found), self.parts, shape)

    def inverse_shape(self, shape: Any) -> Any:
        return self.inv.forward_shape(shape)

    def __repr__(self) -> str:
        return "ComposeTransform(\n    " + ",\n    ".join(map(repr, self.parts)) + "\n)"


define("torch.distributions.identity_transform", ComposeTransform([]))


@public
class IndependentTransform(Transform):
    def __init__(
        self, base_transform: Transform, reinterpreted_batch_ndims: int, cache_size: int = 0
    ) -> None:
        super().__init__(cache_size)
        self.base_transform = base_transform.with_cache(cache_size)
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims
        self.domain = constraints.independent(base_transform.domain, reinterpreted_batch_ndims)
        self.codomain = constraints.independent(base_transform.codomain, reinterpreted_batch_ndims)
        self.bijective = base_transform.bijective

    sign: Any = property(lambda self: self.base_transform.sign)

    def _call(self, x: Tensor) -> Tensor:
        return self.base_transform(at_least(x, self.domain.event_dim))

    def _inverse(self, y: Tensor) -> Tensor:
        return self.base_transform.inv(at_least(y, self.codomain.event_dim))

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        terms = self.base_transform.log_abs_det_jacobian(x, y)
        return sum_rightmost(terms, self.reinterpreted_batch_ndims)

    def forward_shape(self, shape: Any) -> Any:
        return self.base_transform.forward_shape(shape)

    def inverse_shape(self, shape: Any) -> Any:
        return self.base_transform.inverse_shape(shape)

    def __repr__(self) -> str:
        return f"IndependentTransform({self.base_transform!r}, {self.reinterpreted_batch_ndims})"


def at_least(value: Any, rank: int) -> Any:
    """A tensor or a shape, checked to have this many dimensions."""
    if (value.ndim if isinstance(value, Tensor) else len(value)) < rank:
        raise ValueError(f"the transform needs at least {rank} dimensions")
    return value


@public
class StackTransform(Transform):
    """A transform for each slice along `dim`."""

    def __init__(self, tseq: Iterable[Transform], dim: int = 0, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.transforms = [part.with_cache(cache_size) if cache_size else part for part in tseq]
        self.dim = dim

    bijective = property(lambda self: all(part.bijective for part in self.transforms))
    domain = property(lambda self: self._join_sets([part.domain for part in self.transforms]))
    codomain = property(lambda self: self._join_sets([part.codomain for part in self.transforms]))

    def _join_sets(self, sets: list[Any]) -> Any:
        return constraints.stack(sets, self.dim)

    def _cut(self, value: Tensor) -> Any:
        return value.unbind(self.dim)

    def _join(self, pieces: list[Tensor]) -> Tensor:
        return torch.stack(pieces, self.dim)

    def _pieces(self, *values: Tensor) -> Any:
        return zip(self.transforms, *map(self._cut, values), strict=True)

    def _call(self, x: Tensor) -> Tensor:
        return self._join([part(piece) for part, piece in self._pieces(x)])

    def _inverse(self, y: Tensor) -> Tensor:
        return self._join([part.inv(piece) for part, piece in self._pieces(y)])

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return self._join([part.log_abs_det_jacobian(*pair) for part, *pair in self._pieces(x, y)])


@public
class CatTransform(StackTransform):
    """A transform for each run of `lengths` along `dim`."""

    def __init__(
        self,
        tseq: Iterable[Transform],
        dim: int = 0,
        lengths: Iterable[int] | None = None,
        cache_size: int = 0,
    ) -> None:
        super().__init__(tseq, dim, cache_size)
        self.lengths = [1] * len(self.transforms) if lengths is None else list(lengths)

    event_dim: Any = property(lambda self: max(part.event_dim for part in self.transforms))
    length = property(lambda self: sum(self.lengths))

    def _join_sets(self, sets: list[Any]) -> Any:
        return constraints.cat(sets, self.dim, self.lengths)

    def _cut(self, value: Tensor) -> Any:
        return value.split(self.lengths, self.dim)

    def _join(self, pieces: list[Tensor]) -> Tensor:
        return torch.cat(pieces, self.dim)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        terms = [
            sum_rightmost(part.log_abs_det_jacobian(*pair), self.event_dim - part.event_dim)
            for part, *pair in self._pieces(x, y)
        ]
        dim = self.dim % x.ndim - x.ndim + self.event_dim
        return torch.cat(terms, dim) if dim < 0 else sum(terms)

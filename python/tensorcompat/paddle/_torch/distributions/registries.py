"""Which transform leads from unconstrained values onto each constraint."""

import functools
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.paths import stored_value
from tensorcompat.paddle._base.ported import PORTED

from . import constraints
from .maps import AffineTransform, ExpTransform, SigmoidTransform
from .shaped_maps import (
    CorrCholeskyTransform,
    LowerCholeskyTransform,
    PositiveDefiniteTransform,
    SoftmaxTransform,
    StickBreakingTransform,
)
from .transforms import (
    CatTransform,
    ComposeTransform,
    IndependentTransform,
    StackTransform,
    Transform,
)

__builtins__ = PORTED

Factory = Callable[[Any], Transform]


class ConstraintRegistry:
    def __init__(self, path: str) -> None:
        self._path = path
        self._registry: dict[type, Factory] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return stored_value, (self._path,)

    def register(self, constraint: Any, factory: Factory | None = None) -> Any:
        if factory is None:
            return functools.partial(self.register, constraint)
        cls = constraint if isinstance(constraint, type) else type(constraint)
        if not issubclass(cls, constraints.Constraint):
            raise TypeError(f"expected a constraint or its class, not {constraint!r}")
        self._registry[cls] = factory
        return factory

    def __call__(self, constraint: constraints.Constraint) -> Transform:
        if type(constraint) not in self._registry:
            raise NotImplementedError(f"no transform leads onto {type(constraint).__name__}")
        return self._registry[type(constraint)](constraint)


def _above(c: Any) -> Transform:
    return ComposeTransform([ExpTransform(), AffineTransform(c.lower_bound, 1)])


def _between(c: Any) -> Transform:
    low, high = c.lower_bound, c.upper_bound
    if not isinstance(high - low, Tensor) and (low, high) == (0, 1):
        return SigmoidTransform()
    return ComposeTransform([SigmoidTransform(), AffineTransform(low, high - low)])


def _define_registry(path: str, own: dict[Any, Factory]) -> None:
    onto = ConstraintRegistry(path)
    shared: dict[Any, Factory] = {
        constraints.real: lambda c: torch.distributions.identity_transform,
        constraints.greater_than: _above,
        constraints.greater_than_eq: _above,
        constraints.less_than: lambda c: ComposeTransform(
            [ExpTransform(), AffineTransform(c.upper_bound, -1)]
        ),
        constraints.interval: _between,
        constraints.half_open_interval: _between,
        constraints.corr_cholesky: lambda c: CorrCholeskyTransform(),
        constraints.independent: lambda c: IndependentTransform(
            onto(c.base_constraint), c.reinterpreted_batch_ndims
        ),
        constraints.cat: lambda c: CatTransform(map(onto, c.cseq), c.dim, c.lengths),
        constraints.stack: lambda c: StackTransform(map(onto, c.cseq), c.dim),
    }
    for constraint, factory in (shared | own).items():
        onto.register(constraint, factory)
    define(path, onto)


_define_registry(
    "torch.distributions.biject_to", {constraints.simplex: lambda c: StickBreakingTransform()}
)
_define_registry(
    "torch.distributions.transform_to",
    {
        constraints.simplex: lambda c: SoftmaxTransform(),
        constraints.lower_cholesky: lambda c: LowerCholeskyTransform(),
        constraints.positive_definite: lambda c: PositiveDefiniteTransform(),
        constraints.positive_semidefinite: lambda c: PositiveDefiniteTransform(),
    },
)

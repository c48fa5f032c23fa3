"""The sets in which parameters and samples lie: `torch.distributions.constraints`."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define, stored_as
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

_TOLERANCE = 1e-6


def _public(names: str, value: Any) -> Any:
    define(" ".join(f"torch.distributions.constraints.{name}" for name in names.split()), value)
    return value


@covers("torch.distributions.constraints.Constraint")
class Constraint:
    is_discrete = False
    event_dim = 0
    _shown: tuple[str, ...] = ()

    def check(self, value: Tensor) -> Tensor:
        """Whether each event of `value` lies in the set."""
        raise NotImplementedError

    def __repr__(self) -> str:
        bounds = ", ".join(f"{name}={getattr(self, name)}" for name in self._shown)
        return f"{type(self).__name__[1:]}({bounds})"


def _family(
    name: str, test: Callable[..., Tensor], event_dim: int = 0, discrete: bool = False
) -> Any:
    """A class of constraints. Its bounds are the parameters of `test` after the first."""
    signature = inspect.signature(functools.partial(test, None))

    def __init__(self: Constraint, *args: Any, **kwargs: Any) -> None:
        vars(self).update(signature.bind(*args, **kwargs).arguments)

    self = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    vars(__init__)["__signature__"] = inspect.Signature([self, *signature.parameters.values()])

    def check(self: Constraint, value: Tensor) -> Tensor:
        return test(value, *(getattr(self, bound) for bound in signature.parameters))

    members = {"event_dim": event_dim, "is_discrete": discrete, "_shown": (*signature.parameters,)}
    cls = type(f"_{name}", (Constraint,), {"__init__": __init__, "check": check, **members})
    return stored_as(f"torch.distributions.constraints._{name}")(cls)


def _whole(x: Tensor) -> Tensor:
    return x % 1 == 0


def _is_boolean(x: Tensor) -> Tensor:
    return (x == 0) | (x == 1)


def _is_lower(x: Tensor) -> Tensor:
    return (x.tril() == x).flatten(-2).all(-1)


def _is_cholesky(x: Tensor) -> Tensor:
    return _is_lower(x) & (x.diagonal(0, -2, -1) > 0).all(-1)


def _is_correlation_factor(x: Tensor) -> Tensor:
    slack = 10 * x.shape[-1] * torch.finfo(x.dtype).eps
    return _is_cholesky(x) & ((x.detach().norm(dim=-1) - 1).abs() <= slack).all(-1)


def _is_square(x: Tensor) -> Tensor:
    return torch.full(x.shape[:-2], x.shape[-2] == x.shape[-1], device=x.device)


def _is_symmetric(x: Tensor) -> Tensor:
    if x.shape[-2] != x.shape[-1]:
        return _is_square(x)
    return torch.isclose(x, x.mT, atol=_TOLERANCE).flatten(-2).all(-1)


def _of_symmetric(test: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    return lambda x: test(x.detach()) if (symmetric := _is_symmetric(x)).all() else symmetric


_Boolean = _family("Boolean", _is_boolean, discrete=True)
_OneHot = _family("OneHot", lambda x: _is_boolean(x).all(-1) & (x.sum(-1) == 1), 1, True)
_Real = _family("Real", lambda x: x == x)
_Simplex = _family("Simplex", lambda x: (x >= 0).all(-1) & ((x.sum(-1) - 1).abs() < _TOLERANCE), 1)
_LowerTriangular = _family("LowerTriangular", _is_lower, 2)
_LowerCholesky = _family("LowerCholesky", _is_cholesky, 2)
_CorrCholesky = _family("CorrCholesky", _is_correlation_factor, 2)
_Square = _family("Square", _is_square, 2)
_Symmetric = _family("Symmetric", _is_symmetric, 2)
_PositiveSemidefinite = _family(
    "PositiveSemidefinite", _of_symmetric(lambda x: (torch.linalg.eigvalsh(x) >= 0).all(-1)), 2
)
_PositiveDefinite = _family(
    "PositiveDefinite", _of_symmetric(lambda x: torch.linalg.cholesky_ex(x).info == 0), 2
)
_GreaterThan = _family("GreaterThan", lambda x, lower_bound: x > lower_bound)
_GreaterThanEq = _family("GreaterThanEq", lambda x, lower_bound: x >= lower_bound)
_LessThan = _family("LessThan", lambda x, upper_bound: x < upper_bound)
_Interval = _family(
    "Interval", lambda x, lower_bound, upper_bound: (x >= lower_bound) & (x <= upper_bound)
)
_HalfOpenInterval = _family(
    "HalfOpenInterval", lambda x, lower_bound, upper_bound: (x >= lower_bound) & (x < upper_bound)
)
_IntegerGreaterThan = _family(
    "IntegerGreaterThan", lambda x, lower_bound: _whole(x) & (x >= lower_bound), discrete=True
)
_IntegerInterval = _family(
    "IntegerInterval",
    lambda x, lower_bound, upper_bound: _whole(x) & (x >= lower_bound) & (x <= upper_bound),
    discrete=True,
)
_Multinomial = _family(
    "Multinomial", lambda x, upper_bound: (x >= 0).all(-1) & (x.sum(-1) <= upper_bound), 1, True
)
_Multinomial._shown = ()


@stored_as("torch.distributions.constraints._Dependent")
class _Dependent(Constraint):
    """A set that other variables decide, and so cannot be checked."""

    def __init__(
        self, *, is_discrete: Any = NotImplemented, event_dim: Any = NotImplemented
    ) -> None:
        self._known = {"is_discrete": is_discrete, "event_dim": event_dim}

    def _get(self, name: str) -> Any:
        if self._known[name] is NotImplemented:
            raise NotImplementedError(f"{name} of a dependent constraint is not known in advance")
        return self._known[name]

    is_discrete: Any = property(lambda self: self._get("is_discrete"))
    event_dim: Any = property(lambda self: self._get("event_dim"))

    def __call__(
        self, *, is_discrete: Any = NotImplemented, event_dim: Any = NotImplemented
    ) -> Any:
        given = {"is_discrete": is_discrete, "event_dim": event_dim}
        known = {name: value for name, value in given.items() if value is not NotImplemented}
        return _Dependent(**{**self._known, **known})

    def check(self, x: Tensor) -> Tensor:
        raise ValueError("a dependent constraint cannot be checked")


class _DependentProperty(property, _Dependent):
    """A property that, read from the class, is a dependent constraint."""

    def __init__(
        self, fn: Any = None, *, is_discrete: Any = NotImplemented, event_dim: Any = NotImplemented
    ) -> None:
        property.__init__(self, fn)
        _Dependent.__init__(self, is_discrete=is_discrete, event_dim=event_dim)

    def __call__(self, fn: Any) -> Any:  # type: ignore[override]
        return _DependentProperty(fn, **self._known)


@covers("torch.distributions.constraints.is_dependent")
def is_dependent(constraint: Constraint) -> bool:
    return isinstance(constraint, _Dependent)


class _IndependentConstraint(Constraint):
    def __init__(self, base_constraint: Constraint, reinterpreted_batch_ndims: int) -> None:
        self.base_constraint = base_constraint
        self.reinterpreted_batch_ndims = reinterpreted_batch_ndims

    is_discrete: Any = property(lambda self: self.base_constraint.is_discrete)
    event_dim: Any = property(
        lambda self: self.base_constraint.event_dim + self.reinterpreted_batch_ndims
    )

    def check(self, value: Tensor) -> Tensor:
        if value.ndim < self.event_dim:
            raise ValueError(f"expected {self.event_dim} dimensions or more, not {value.ndim}")
        inside = self.base_constraint.check(value).unsqueeze(-1)
        return inside.flatten(-1 - self.reinterpreted_batch_ndims).all(-1)

    def __repr__(self) -> str:
        return f"IndependentConstraint({self.base_constraint}, {self.reinterpreted_batch_ndims})"


@stored_as("torch.distributions.constraints.MixtureSameFamilyConstraint")
class MixtureSameFamilyConstraint(Constraint):
    """The values that every component of a mixture allows."""

    def __init__(self, base_constraint: Constraint) -> None:
        self.base_constraint = base_constraint
        self.is_discrete, self.event_dim = base_constraint.is_discrete, base_constraint.event_dim

    def check(self, value: Tensor) -> Tensor:
        return self.base_constraint.check(value.unsqueeze(-1 - self.event_dim)).all(-1)

    def __repr__(self) -> str:
        return f"MixtureSameFamilyConstraint({self.base_constraint})"


class _Stack(Constraint):
    def __init__(self, cseq: Iterable[Constraint], dim: int = 0) -> None:
        self.cseq, self.dim = list(cseq), dim
        self.is_discrete = any(part.is_discrete for part in self.cseq)
        widest = max(part.event_dim for part in self.cseq)
        self.event_dim = widest + (dim + widest < 0)

    def check(self, value: Tensor) -> Tensor:
        pairs = zip(self.cseq, value.unbind(self.dim), strict=False)
        return torch.stack([part.check(piece) for part, piece in pairs], self.dim)


class _Cat(Constraint):
    def __init__(self, cseq: Iterable[Constraint], dim: int = 0, lengths: Any = None) -> None:
        self.cseq, self.dim = list(cseq), dim
        self.lengths = [1] * len(self.cseq) if lengths is None else list(lengths)
        self.is_discrete = any(part.is_discrete for part in self.cseq)
        self.event_dim = max(part.event_dim for part in self.cseq)

    def check(self, value: Tensor) -> Tensor:
        pairs = zip(self.cseq, value.split(self.lengths, self.dim), strict=True)
        return torch.cat([part.check(piece) for part, piece in pairs], self.dim)


boolean = _public("boolean", _Boolean())
cat = _public("cat", _Cat)
corr_cholesky = _public("corr_cholesky", _CorrCholesky())
dependent = _public("dependent", _Dependent())
dependent_property = _public("dependent_property", _DependentProperty)
greater_than = _public("greater_than", _GreaterThan)
greater_than_eq = _public("greater_than_eq", _GreaterThanEq)
half_open_interval = _public("half_open_interval", _HalfOpenInterval)
independent = _public("independent", _IndependentConstraint)
integer_interval = _public("integer_interval", _IntegerInterval)
interval = _public("interval", _Interval)
less_than = _public("less_than", _LessThan)
lower_cholesky = _public("lower_cholesky", _LowerCholesky())
lower_triangular = _public("lower_triangular", _LowerTriangular())
multinomial = _public("multinomial", _Multinomial)
nonnegative = _public("nonnegative", _GreaterThanEq(0.0))
nonnegative_integer = _public("nonnegative_integer", _IntegerGreaterThan(0))
one_hot = _public("one_hot", _OneHot())
positive = _public("positive", _GreaterThan(0.0))
positive_definite = _public("positive_definite", _PositiveDefinite())
positive_integer = _public("positive_integer", _IntegerGreaterThan(1))
positive_semidefinite = _public("positive_semidefinite", _PositiveSemidefinite())
real = _public("real", _Real())
real_vector = _public("real_vector", independent(real, 1))
simplex = _public("simplex", _Simplex())
square = _public("square", _Square())
stack = _public("stack", _Stack)
symmetric = _public("symmetric", _Symmetric())
unit_interval = _public("unit_interval", _Interval(0.0, 1.0))

"""What every distribution has: shapes, validation, expansion and printing."""

import warnings
from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import Size
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from . import constraints
from .utils import (
    broadcast_all,
    lazy_property,
    logits_to_probs,
    probs_to_logits,
    public,
    sum_rightmost,
)

__builtins__ = PORTED

_SCALAR = Size()


def _undefined(name: str) -> Any:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define {name}")

    method.__name__ = name
    return method


@public
class Distribution:
    has_rsample: Any = False
    has_enumerate_support: Any = False
    _validate_args = __debug__

    def __init__(
        self,
        batch_shape: Any = _SCALAR,
        event_shape: Any = _SCALAR,
        validate_args: bool | None = None,
    ) -> None:
        self._batch_shape, self._event_shape = batch_shape, event_shape
        if validate_args is not None:
            self._validate_args = validate_args
        if self._validate_args:
            for name, constraint in self._declared("arg_constraints", {}).items():
                unused = isinstance(getattr(type(self), name, None), lazy_property)
                if name in vars(self) or not unused:
                    self._check(f"parameter {name}", getattr(self, name), constraint)

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        if value not in (True, False):
            raise ValueError(f"expected True or False, not {value!r}")
        Distribution._validate_args = value

    batch_shape = property(lambda self: self._batch_shape)
    event_shape = property(lambda self: self._event_shape)
    arg_constraints: Any = property(_undefined("arg_constraints"))
    support: Any = property(_undefined("support"))
    mean: Any = property(_undefined("mean"))
    mode: Any = property(_undefined("mode"))
    variance: Any = property(_undefined("variance"))
    stddev: Any = property(lambda self: self.variance.sqrt())
    expand: Any = _undefined("expand")
    rsample: Any = _undefined("rsample")
    log_prob: Any = _undefined("log_prob")
    cdf: Any = _undefined("cdf")
    icdf: Any = _undefined("icdf")
    entropy: Any = _undefined("entropy")
    enumerate_support: Any = _undefined("enumerate_support")

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        with torch.no_grad():
            return self.rsample(sample_shape)

    def sample_n(self, n: int) -> Tensor:
        return self.sample(Size([n]))

    def perplexity(self) -> Tensor:
        return self.entropy().exp()

    def _extended_shape(self, sample_shape: Sequence[int] = ()) -> Size:
        return Size([*sample_shape, *self._batch_shape, *self._event_shape])

    def _get_checked_instance(self, cls: type, _instance: Any = None) -> Any:
        return type(self).__new__(type(self)) if _instance is None else _instance

    def _validate_sample(self, value: Tensor) -> None:
        if not isinstance(value, Tensor):
            raise ValueError(f"the value must be a tensor, not {type(value).__name__}")
        shape, event = value.shape, tuple(self._event_shape)
        pairs = zip(shape[::-1], self._extended_shape()[::-1], strict=False)
        fits = all(given == own or 1 in (given, own) for given, own in pairs)
        if not fits or shape[len(shape) - len(event) :] != event:
            raise ValueError(
                f"a value of shape {list(shape)} does not fit batches of "
                f"{list(self._batch_shape)} and events of {list(event)}"
            )
        self._check("the value", value, self._declared("support", constraints.dependent))

    def _checked(self, value: Any) -> Any:
        if self._validate_args:
            self._validate_sample(value)
        return value

    def _declared(self, name: str, default: Any) -> Any:
        try:
            return getattr(self, name)
        except NotImplementedError:
            warnings.warn(f"{type(self).__name__} has no {name} to validate by", stacklevel=3)
            return default

    def _check(self, what: str, value: Any, constraint: constraints.Constraint) -> None:
        if constraints.is_dependent(constraint):
            return
        if not torch.as_tensor(constraint.check(value)).all():
            raise ValueError(
                f"invalid values for {self!r}: {what} has to satisfy the constraint "
                f"{constraint!r}, and is\n{value}"
            )

    def __repr__(self) -> str:
        given = {name: vars(self)[name] for name in self.arg_constraints if name in vars(self)}
        shown = (f"{name}: {x if x.numel() == 1 else x.shape}" for name, x in given.items())
        return f"{type(self).__name__}({', '.join(shown)})"


@public
class ExponentialFamily(Distribution):
    """Densities `exp(<t(x), θ> - F(θ) + k(x))`, whose entropy follows from the gradient of F."""

    _natural_params: Any = property(_undefined("_natural_params"))
    _mean_carrier_measure: Any = property(_undefined("_mean_carrier_measure"))
    _log_normalizer: Any = _undefined("_log_normalizer")

    def _tangent(self, at: Sequence[Tensor]) -> Tensor:
        """The value, at other natural parameters, of the plane that touches F at these."""
        own = [value.detach().requires_grad_() for value in self._natural_params]
        with torch.enable_grad():
            height = self._log_normalizer(*own)
            slopes = torch.autograd.grad(height.sum(), own, create_graph=True)
        for start, end, slope in zip(own, at, slopes, strict=True):
            height = height + sum_rightmost(
                (end - start) * slope, start.ndim - len(self.batch_shape)
            )
        return height

    def entropy(self) -> Tensor:
        return self._tangent([0] * len(self._natural_params)) - self._mean_carrier_measure


class Parametric(Distribution):
    """The distributions of this package, whose tensors are named in `arg_constraints`."""

    # Attributes that are distributions themselves, with as many batch dimensions or more.
    _parts: tuple[str, ...] = ()

    def _keep(self, **parameters: Any) -> Size:
        """Store parameters broadcast to one shape, and return that."""
        values = broadcast_all(*parameters.values())
        vars(self).update(zip(parameters, values, strict=True))
        return Size(values[0].shape)

    def _setup(self, validate_args: bool | None, **parameters: Any) -> None:
        Distribution.__init__(self, self._keep(**parameters), validate_args=validate_args)

    def expand(self, batch_shape: Sequence[int], _instance: Any = None) -> Any:
        new, rank = self._get_checked_instance(type(self), _instance), len(self._batch_shape)
        state = {**vars(self), "_batch_shape": Size(batch_shape)}
        for name in {*self.arg_constraints, *self._parts}.intersection(state):
            old = state[name].batch_shape if name in self._parts else state[name].shape
            state[name] = state[name].expand(Size([*batch_shape, *old[rank:]]))
        vars(new).update({**state, **vars(new)})
        return new


class Odds(Parametric):
    """A distribution that is given either `probs` or `logits`, and works out the other."""

    _binary = True

    def _either(self, probs: Any, logits: Any) -> dict[str, Any]:
        if (probs is None) == (logits is None):
            raise ValueError(f"{type(self).__name__} takes exactly one of `probs` and `logits`")
        self._given = "logits" if probs is None else "probs"
        return {self._given: logits if probs is None else probs}

    probs = lazy_property(lambda self: logits_to_probs(self.logits, self._binary))
    logits = lazy_property(lambda self: probs_to_logits(self.probs, self._binary))
    _param = property(lambda self: getattr(self, self._given))
    param_shape = property(lambda self: self._param.shape)

    def _enumerated(self, values: Tensor, expand: bool) -> Tensor:
        """The events of `values`, one to a row, ahead of the batch dimensions."""
        values = values.reshape(len(values), *[1] * len(self._batch_shape), *self._event_shape)
        return values.expand(self._extended_shape([-1])) if expand else values

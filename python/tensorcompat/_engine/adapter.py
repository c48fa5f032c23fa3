"""Puts the compiled adapter on a function, and looks inside one."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from .._core import Adapter
from .errors import DeclarationError
from .parameters import Parameters, parameters_of
from .planner import Planner
from .spec import Spec
from .twin import make_twin, rearrange


def adapt(function: Any, specs: tuple[Spec, ...]) -> Any:
    """An adapter with these forms, above any that `function` has."""
    if type(function) in (staticmethod, classmethod):
        return type(function)(adapt(function.__func__, specs))
    _check_callable(function)
    shown = function
    if type(function) is Adapter:
        function, specs = function._planner.function, specs + function._planner.specs
    name = getattr(shown, "__qualname__", None) or type(function).__name__
    try:
        planner = Planner(function, name, _native(function, specs), specs)
    except DeclarationError as error:
        raise DeclarationError(f"cannot decorate {name}(): {error}") from None
    twin = make_twin(planner)
    twin.__name__ = twin.__qualname__ = name
    functools.update_wrapper(twin, shown, updated=() if isinstance(shown, type) else ("__dict__",))
    twin.__wrapped__ = function  # type: ignore[attr-defined]
    return Adapter(function, planner, twin)


def native_parameters(function: Any) -> Parameters:
    """The parameters that a declaration on `function` is fitted to."""
    if type(function) in (staticmethod, classmethod):
        return native_parameters(function.__func__)
    _check_callable(function)
    return function._planner.native if type(function) is Adapter else _inspected(function)


def translate(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> inspect.BoundArguments:
    """The native call that `f(*args, **kwargs)` stands for, without making it or warning."""
    function, bound = _unbind(f)
    if type(function) is not Adapter:
        return inspect.signature(f).bind(*args, **kwargs)
    replies = function.__globals__["_replies"]
    positional, named = rearrange(replies, (*bound, *args), kwargs, warn=False)
    signature = _skip(function._planner.signature(), len(bound))
    return signature.bind(*positional[len(bound) :], **named)


def signatures(f: Callable[..., Any]) -> tuple[inspect.Signature, ...]:
    """The native signature of `f`, then that of each form, in the order that they are tried."""
    function, bound = _unbind(f)
    if type(function) is not Adapter:
        return (inspect.signature(f),)
    found = function._planner.signature(), *function._planner.form_signatures()
    return tuple(_skip(signature, len(bound)) for signature in found)


def _check_callable(function: object) -> None:
    if not callable(function):
        raise DeclarationError(f"only a function can be decorated, not {type(function).__name__}")


def _native(function: Any, specs: tuple[Spec, ...]) -> Parameters:
    declared = [spec.native for spec in specs if spec.native]
    parameters = declared[0] if declared else _inspected(function)
    if parameters.stars:
        loose = [spec for spec in specs if spec.into_stars]
        parameters = parameters.extended(n for s in loose for n in (*s.aliases, *s.converters))
    return parameters


def _inspected(function: Any) -> Parameters:
    try:
        parameters = parameters_of(function)
    except ValueError:
        raise DeclarationError("it has no signature to inspect; give one with .native()") from None
    # Such a wrapper takes more calls than its signature shows, so it must be their judge.
    if hasattr(function, "__wrapped__") and _rewrites(inspect.unwrap(function, stop=_rewrites)):
        return parameters.loosened()
    return parameters


def _rewrites(function: object) -> bool:
    return type(function) is Adapter or hasattr(function, "_rewrites_arguments")


def _unbind(f: Any) -> tuple[Any, tuple[object, ...]]:
    return (f.__func__, (f.__self__,)) if inspect.ismethod(f) else (f, ())


def _skip(signature: inspect.Signature, count: int) -> inspect.Signature:
    """The signature without what a bound method supplies."""
    parameters = list(signature.parameters.values())
    if parameters and parameters[0].kind is inspect.Parameter.VAR_POSITIONAL:
        return signature
    return signature.replace(parameters=parameters[count:])

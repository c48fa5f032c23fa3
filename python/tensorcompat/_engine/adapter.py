"""Puts the compiled adapter on a function, and looks inside one."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any

from .._core import Adapter
from .classes import adapt_class, constructor_of
from .documentation import documented
from .errors import DeclarationError
from .form import Form, fit
from .parameters import Parameters, parameters_of, without_first
from .planner import Planner
from .spec import Spec
from .twin import NativeCall, make_twin, rearrange, template_for


def adapt(function: Any, specs: tuple[Spec, ...]) -> Any:
    """An adapter with these forms, above any that `function` has."""
    if type(function) in (staticmethod, classmethod):
        return type(function)(adapt(function.__func__, specs))
    _check_callable(function)
    if isinstance(function, type):
        return adapt_class(function, specs, _adapt_callable)
    return _adapt_callable(function, specs)


def _adapt_callable(function: Any, specs: tuple[Spec, ...]) -> Adapter:
    shown, added = function, len(specs)
    if type(function) is Adapter:
        function, specs = function._planner.function, specs + function._planner.specs
    name = getattr(shown, "__qualname__", None) or type(function).__name__
    try:
        native = _native(function, specs)
        callees = {id(spec): _callee(spec, function) for spec in specs if spec.callee}
        if any(spec.finishers for spec in specs) and template_for(function):
            raise DeclarationError(".returns() cannot convert a coroutine's or generator's result")
        planner = Planner(function, name, native, specs, fit(specs, native, callees))
    except DeclarationError as error:
        raise DeclarationError(f"cannot decorate {name}(): {error}") from None
    twin = make_twin(planner)
    twin.__name__ = twin.__qualname__ = name
    # The attributes of any other callable may change, so the adapter reads those from it.
    copied = ("__dict__",) if isinstance(shown, FunctionType) else ()
    functools.update_wrapper(twin, shown, updated=copied)
    twin.__doc__ = documented(twin.__doc__, twin.__name__, planner.forms[:added])
    twin.__wrapped__ = function  # type: ignore[attr-defined]
    return Adapter(function, planner, twin)


def native_parameters(function: Any) -> Parameters:
    """The parameters that a declaration on `function` is fitted to."""
    if type(function) in (staticmethod, classmethod):
        return native_parameters(function.__func__)
    _check_callable(function)
    return function._planner.native if type(function) is Adapter else _inspected(function)


def forms_of(function: object) -> list[Form]:
    """The forms of an adapter, in the order that they are tried. Anything else has none."""
    return function._planner.forms if type(function) is Adapter else []


def translate(f: Callable[..., Any], /, *args: Any, **kwargs: Any) -> inspect.BoundArguments:
    """The native call that `f(*args, **kwargs)` stands for, without making it or warning."""
    function, bound = _unbind(f)
    if type(function) is not Adapter:
        return inspect.signature(f).bind(*args, **kwargs)
    positional, named, callee, _, _ = rehearse(function, (*bound, *args), kwargs)
    signature = function._planner.signature() if callee is None else signatures(callee)[0]
    return without_first(signature, len(bound)).bind(*positional[len(bound) :], **named)


def rehearse(adapter: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> NativeCall:
    """Run an adapter's guards and converters, and stop short of the call and its warnings."""
    return rearrange(adapter.__globals__["_replies"], args, kwargs, warn=False)


def signatures(f: Callable[..., Any]) -> tuple[inspect.Signature, ...]:
    """The native signature of `f`, then that of each form, in the order that they are tried."""
    function, bound = _unbind(f)
    if type(function) is not Adapter:
        return (inspect.signature(f),)
    found = function._planner.signature(), *function._planner.form_signatures()
    return tuple(without_first(signature, len(bound)) for signature in found)


def _check_callable(function: object) -> None:
    if not callable(function):
        raise DeclarationError(f"only a function can be decorated, not {type(function).__name__}")


def _native(function: Any, specs: tuple[Spec, ...]) -> Parameters:
    declared = [spec.native for spec in specs if spec.native]
    parameters = declared[0] if declared else _inspected(function)
    targets = [n for spec in specs if not spec.callee for n in (*spec.aliases, *spec.converters)]
    retired = [n for spec in specs for each in spec.deprecations for n in each.names]
    return _with_keywords(parameters, [*targets, *retired])


def _callee(spec: Spec, adapted: object) -> Parameters:
    """The parameters that a form with `.calls` is fitted to."""
    if template_for(spec.callee) is not template_for(adapted):
        raise DeclarationError(
            f"{spec.callee!r} is of another kind: .calls() cannot mix plain functions, "
            "generators and coroutines"
        )
    try:
        parameters = native_parameters(spec.callee)
    except DeclarationError:
        raise DeclarationError(
            f"{spec.callee!r} has no signature to inspect; give .calls() an adapter of it, "
            'as in accepts().native("x, y")(function)'
        ) from None
    return _with_keywords(parameters, [*spec.aliases, *spec.converters])


def _with_keywords(parameters: Parameters, names: list[str]) -> Parameters:
    """Name the keywords that a function is declared to read from its **kwargs."""
    if not parameters.stars:
        return parameters
    return parameters.extended(n for n in names if n not in (parameters.star, parameters.stars))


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
    if isinstance(f, type):
        return constructor_of(f)
    return (f.__func__, (f.__self__,)) if inspect.ismethod(f) else (f, ())

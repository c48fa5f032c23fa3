"""Decorating a class: its constructor is adapted, and the result is a class."""

from __future__ import annotations

import functools
import inspect
import sys
import types
from collections.abc import Callable
from typing import Any

from .._core import Adapter
from .documentation import documented
from .errors import DeclarationError
from .parameters import parameters_of
from .spec import Spec

Adapt = Callable[[Any, tuple[Spec, ...]], Any]


def adapt_class(cls: type, specs: tuple[Spec, ...], adapt: Adapt) -> type:
    """A class that is being defined, changed in place; for any other, a stand-in."""
    if any(spec.callee or spec.finishers for spec in specs):
        raise DeclarationError(
            f"cannot decorate the class {cls.__qualname__} with .calls() or .returns(): a "
            "constructor gives an instance. Decorate a function that calls the class"
        )
    if isinstance(cls, StandIn):
        specs += cls._adapter._planner.specs
        cls = cls.__wrapped__
    elif not _is_published(cls) and _constructors(cls):
        return _adapt_in_place(cls, specs, adapt)
    adapter = adapt(cls, specs)
    namespace = {name: getattr(adapter, name) for name in ("__module__", "__qualname__", "__doc__")}
    namespace |= {
        "__wrapped__": cls,
        "__signature__": adapter.__signature__,
        "_adapter": adapter,
        "_base": functools.cache(lambda: _adapt_in_place(_derived(cls), specs, adapt)),
    }
    return type.__new__(StandIn, cls.__name__, (), namespace)


def constructor_of(cls: type) -> tuple[Any, tuple[object, ...]]:
    """The adapter that reads a call of the class, and what Python passes it first."""
    if isinstance(cls, StandIn):
        return cls._adapter, ()
    found = [getattr(cls, name) for name in _constructors(cls)]
    return (found[0], (None,)) if found and type(found[0]) is Adapter else (cls, ())


class StandIn(type):
    """Passes for a class that must not be changed, and makes instances of that very class."""

    __wrapped__: type
    _adapter: Any
    _base: Callable[[], type]

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: Any, **keywords: Any) -> Any:
        """A subclass of a stand-in is an ordinary one, of a class with an adapted constructor."""
        bases = tuple(base._base() if isinstance(base, StandIn) else base for base in bases)
        return types.new_class(name, bases, keywords, lambda body: body.update(namespace))

    # A property, so that no frame stands between the caller and a warning.
    @property
    def __call__(cls) -> Any:
        return cls._adapter

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, cls.__wrapped__)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return subclass is cls or issubclass(subclass, cls.__wrapped__)

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.__wrapped__, name)


def _is_published(cls: type) -> bool:
    """Whether its module holds it already, so that other code may rely on it as it is."""
    found: object = sys.modules.get(cls.__module__)
    for name in cls.__qualname__.split("."):
        found = getattr(found, "__dict__", {}).get(name)
    return found is cls


def _constructors(cls: type) -> list[str]:
    """Those of `__init__` and `__new__` that are written in Python and name their arguments."""
    written = [name for name in ("__init__", "__new__") if inspect.isfunction(getattr(cls, name))]
    naming = [name for name in written if len(parameters_of(getattr(cls, name)).names) > 1]
    return naming or written[:1]


def _adapt_in_place(cls: type, specs: tuple[Spec, ...], adapt: Adapt) -> type:
    adapters = {}
    for name in _constructors(cls):
        method = getattr(cls, name) if name in vars(cls) else _inherited(cls, name)
        first = (*parameters_of(method).positional, "self")[0]
        adapters[name] = adapt(method, tuple(_for_method(spec, first) for spec in specs))
        # Both constructors read the call, and one warning is enough.
        specs = tuple(spec._replace(notices=(), deprecations=()) for spec in specs)
    for name, adapter in adapters.items():
        setattr(cls, name, staticmethod(adapter) if name == "__new__" else adapter)
    if adapters:
        forms = next(iter(adapters.values()))._planner.forms[: len(specs)]
        cls.__doc__ = documented(cls.__doc__, cls.__name__, forms, bound=1)
    return cls


def _inherited(cls: type[Any], name: str) -> Callable[..., Any]:
    """A method that asks the next class, which a further subclass may yet change."""

    @functools.wraps(getattr(cls, name), updated=())
    def method(first: Any, /, *args: Any, **kwargs: Any) -> Any:
        own = (first,) if name == "__new__" else ()
        return getattr(super(cls, first), name)(*own, *args, **kwargs)

    method.__qualname__ = f"{cls.__qualname__}.{name}"
    return method


def _for_method(spec: Spec, first: str) -> Spec:
    """A declaration on a class leaves out `self`, unless it was written for `__init__`."""
    own, native = spec.parameters, spec.native
    return spec._replace(
        parameters=own.after(first) if own and own.positional[:1] != ("self",) else own,
        native=native.after(first) if native and native.positional[:1] != ("self",) else native,
    )


def _derived(cls: type) -> type:
    namespace = {"__slots__": (), "__module__": cls.__module__, "__doc__": cls.__doc__}
    return types.new_class(cls.__name__, (cls,), {}, lambda body: body.update(namespace))

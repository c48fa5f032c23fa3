"""The base classes, and `use_first_signature`."""

from __future__ import annotations

import functools
import inspect
import sys
import typing
from collections.abc import Callable
from typing import Any, cast, overload

from .._engine import accepts, stack
from ._ready_made import F, Part, Stack

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


class DecoratorBase:
    """A decorator that passes each call's arguments through `process` before the function."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.args = args
        self.kwargs = kwargs

    def __call__(self, func: F) -> F:
        if isinstance(func, (staticmethod, classmethod)):
            return cast(F, type(func)(self(func.__func__)))

        @functools.wraps(func)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            args, kwargs = self.process(args, kwargs)
            return func(*args, **kwargs)

        wrapper._rewrites_arguments = True  # type: ignore[attr-defined]
        return cast(F, wrapper)

    def process(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Arguments:
        """Return the positional and keyword arguments to call the function with."""
        raise NotImplementedError(f"{type(self).__name__} must define process(args, kwargs)")


class Declared(DecoratorBase):
    """A DecoratorBase that is a declaration, and needs a wrapper only if `process` is replaced."""

    def __init__(self, *parts: Part, outline: str = "*args, **kwargs") -> None:
        """`outline` is the native signature as far as it is known without the function."""
        super().__init__()
        self._stack, self._outline = Stack(*parts), outline

    def __call__(self, func: F) -> F:
        if getattr(self.process, "__func__", None) is Declared.process:
            return self._stack(func)
        return super().__call__(func)

    def process(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Arguments:
        """Translate the arguments, for a subclass that adds to the translation."""
        return self._translate(*args, **kwargs)

    @functools.cached_property
    def _translate(self) -> Callable[..., Arguments]:
        def call(*args: Any, **kwargs: Any) -> Arguments:
            return args, kwargs

        call.__qualname__ = "function"
        return self._stack(accepts().native(self._outline)(call))


@overload
def use_first_signature() -> Callable[[F], F]: ...
@overload
def use_first_signature(func: F) -> F: ...
def use_first_signature(func: Any = None) -> Any:
    """Show the function's first `typing.overload` as its signature. Calls are left alone."""
    if func is None:
        return use_first_signature
    # Before Python 3.11, only typing_extensions remembers overloads.
    registry = typing if sys.version_info >= (3, 11) else sys.modules.get("typing_extensions")
    overloads = registry.get_overloads(func) if registry else []
    if not overloads:
        return func
    adapter = stack(func, ())
    first = getattr(overloads[0], "__func__", overloads[0])
    getattr(adapter, "__func__", adapter).__signature__ = inspect.signature(first)
    return adapter

"""What the families share: stacks of declarations, some of them fitted to the function."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, overload

from .._engine import Declaration, DeclarationError, Parameters, native_parameters, stack

F = TypeVar("F", bound=Callable[..., Any])

# A declaration, or a function that writes some from the native parameters.
Part = Declaration | Callable[[Parameters], Iterable[Declaration]]


class Stack:
    """Declarations that decorate together, the first on top. Works bare and called."""

    def __init__(self, *parts: Part) -> None:
        self._parts = parts

    @overload
    def __call__(self, /) -> Stack: ...
    @overload
    def __call__(self, function: F, /) -> F: ...
    def __call__(self, /, *function: Any) -> Any:
        if len(function) > 1:
            raise DeclarationError(f"a decorator takes one function, not {len(function)}")
        if not function:
            return self
        declarations: list[Declaration] = []
        for part in self._parts:
            if isinstance(part, Declaration):
                declarations.append(part)
            else:
                declarations += part(native_parameters(function[0]))
        return stack(function[0], declarations)


def leading(native: Parameters, count: int) -> tuple[str, ...]:
    """The names of the first `count` native parameters."""
    if not 0 <= count <= len(native.positional):
        raise DeclarationError(
            f"this decorator needs {count} positional parameters, not {native.signature()}"
        )
    return native.positional[:count]

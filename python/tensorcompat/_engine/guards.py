"""Tests on values. csrc/engine/guard.cpp runs the same ones for the compiled adapter."""

from __future__ import annotations

from abc import ABC
from collections.abc import Callable
from types import UnionType
from typing import Any, NamedTuple

import numpy as np

from .._core import is_symbolic_size
from .errors import DeclarationError

# The bits of Guard.kinds, as in csrc/engine/guard.cpp.
INT, FLOAT, BOOL, TENSOR, SCALAR_TENSOR = 1, 2, 4, 8, 16


class Guard(NamedTuple):
    """Holds for a value that passes any one of its four tests."""

    label: str
    kinds: int = 0
    values: tuple[object, ...] = ()  # by identity
    classes: tuple[type, ...] = ()
    predicate: Callable[[Any], object] | None = None

    def __repr__(self) -> str:
        return self.label


_NAMED = {
    guard.label: guard
    for guard in (
        Guard("int", INT),
        Guard("float", FLOAT),
        Guard("bool", BOOL),
        Guard("Tensor", TENSOR),
        Guard("Dim", INT | SCALAR_TENSOR),
        Guard("None", values=(None,)),
        Guard("str", classes=(str,)),
        Guard("list", classes=(list,)),
        Guard("tuple", classes=(tuple,)),
    )
}


def from_annotation(text: str) -> Guard:
    """The guard for an annotation such as ``int | None``."""
    names = [name.strip() for name in text.split("|")]
    for name in names:
        if name not in _NAMED:
            raise DeclarationError(
                f"unknown guard {name!r}: use {', '.join(_NAMED)}, or .where() for any other test"
            )
    return _union([_NAMED[name] for name in names])


def from_object(test: object) -> Guard:
    """The guard for a class, a tuple of classes or a predicate."""
    classes = _classes(test)
    if classes:
        # As in an annotation, `int` takes in NumPy's integers and leaves out bools.
        return _union(
            [
                _NAMED[c.__name__] if c in (int, float, bool) else Guard(c.__name__, classes=(c,))
                for c in classes
            ]
        )
    if callable(test) and not hasattr(test, "__origin__"):  # list[int] is callable too
        return Guard(getattr(test, "__name__", "a predicate"), predicate=test)
    raise DeclarationError(f"a guard is a class, a tuple of classes or a predicate, not {test!r}")


def equal_to(default: object) -> Guard:
    """The guard that holds for a literal, however the caller spells it."""
    return Guard(repr(default), values=(default,), predicate=lambda value: _equal(value, default))


def holds(guard: Guard, value: Any) -> bool:
    """Run a guard, in Python that tracers can follow."""
    _, kinds, values, classes, predicate = guard
    for constant in values:
        if value is constant:
            return True
    if kinds and _is_kind(kinds, value):
        return True
    if classes and isinstance(value, classes):
        return True
    return predicate is not None and bool(predicate(value))


class _PlainSequence(ABC):  # noqa: B024
    """The sequences that Paddle's tracer can test with isinstance, and not ask for an attribute."""

    @classmethod
    def __subclasshook__(cls, other: type) -> bool:
        return other in (list, tuple) or other.__name__ == "Size"


def is_tensor(value: object) -> bool:
    """Whether the ``Tensor`` guard holds."""
    if isinstance(value, (list, tuple)) and isinstance(value, _PlainSequence):
        return False
    if isinstance(value, (type, np.generic)):
        return False
    return hasattr(value, "shape") and hasattr(value, "dtype")


def _is_kind(kinds: int, value: Any) -> bool:
    if isinstance(value, (bool, np.bool_)):
        return kinds & BOOL != 0
    if isinstance(value, (int, np.integer)):
        return kinds & INT != 0
    if isinstance(value, (float, np.floating)):
        return kinds & FLOAT != 0
    if kinds & (INT | TENSOR | SCALAR_TENSOR) == 0:
        return False
    if not is_tensor(value):
        if kinds & INT == 0 or isinstance(value, (list, tuple)):
            return False
        # No tracer can follow the compiled test, so it is kept for what does arithmetic.
        return hasattr(value, "__floordiv__") and is_symbolic_size(value)
    if kinds & (TENSOR | SCALAR_TENSOR) == 0:
        return False
    if kinds & TENSOR:
        return True
    shape = value.shape
    return isinstance(shape, (tuple, list)) and len(shape) == 0


def _classes(test: object) -> tuple[type, ...]:
    if isinstance(test, UnionType):
        test = test.__args__
    items = test if isinstance(test, tuple) else (test,)
    items = tuple(type(None) if item is None and test is not None else item for item in items)
    plain = all(isinstance(item, type) and not hasattr(item, "__origin__") for item in items)
    return items if plain else ()


def _union(guards: list[Guard]) -> Guard:
    if len(guards) == 1:
        return guards[0]
    kinds = 0
    for guard in guards:
        kinds |= guard.kinds
    return Guard(
        " | ".join(guard.label for guard in guards),
        kinds,
        tuple(value for guard in guards for value in guard.values),
        tuple(cls for guard in guards for cls in guard.classes),
    )


def _equal(value: object, literal: object) -> bool:
    if isinstance(literal, (list, tuple)):
        return (
            isinstance(value, (list, tuple))
            and len(value) == len(literal)
            and all(map(_equal, value, literal))
        )
    # A tensor compares item by item, so only plain values are asked.
    plain = (int, float, complex, str, bytes, dict, set, type(None), np.generic)
    return isinstance(value, plain) and bool(value == literal)

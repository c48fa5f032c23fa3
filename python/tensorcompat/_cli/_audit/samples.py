"""The kinds of value that an annotation allows, and a sample of each to try a call with."""

from __future__ import annotations

import ast
import functools
import inspect
import re
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from ..._engine import Guard, holds

UNKNOWN = "unknown"

# The kinds that a type stands for, by the last part of its name. PyTorch's aliases are among them.
_KINDS = {
    r"_?int|SymInt|integer|int\d+|SupportsIndex|Integral": ["int"],
    r"_?float|SymFloat|floating|float\d+|_?complex|Number|Real|Scalar": ["float", "int"],
    r"_?bool_?": ["bool"],
    r"str": ["str"],
    r"None|NoneType": ["None"],
    r"\w*Tensor|ndarray|NDArray|Array": ["Tensor"],
    r"ArrayLike|TensorLike": ["Tensor", "int", "float", "bool", "list", "tuple"],
    r"list|List": ["list"],
    r"tuple|Tuple|Size": ["tuple"],
    r"Sequence|Iterable|Collection|_size|_symsize": ["tuple", "list"],
    r"_?dtype|DTypeLike|DataType|_?device|DeviceLikeType|_?layout|Generator": ["other"],
}


class _Int(int):
    """Each sample is an object of its own, so that it can be followed through a wrapper."""


class _Unknown:
    """A value of a kind that is not known. Any guard may hold for it."""


_SAMPLES: dict[str, Callable[[int], object]] = {
    "int": lambda place: _Int(1),
    "float": lambda place: place + 0.5,
    "bool": lambda place: place % 2 == 0,
    "str": lambda place: f"text {place}",
    "None": lambda place: None,
    "Tensor": lambda place: np.full((3, 3), place + 2.0),
    "list": lambda place: [0, _Int(1)],
    "tuple": lambda place: (0, _Int(1)),
    "other": lambda place: object(),
    UNKNOWN: lambda place: _Unknown(),
}


def kinds(annotation: object, scope: Mapping[str, Any]) -> list[str]:
    """What an annotation allows, as far as is known. `scope` has the aliases that it may name."""
    if not isinstance(annotation, ast.expr):
        text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
        try:
            annotation = ast.parse(text.strip(), mode="eval").body
        except SyntaxError:
            return []
    return list(dict.fromkeys(_kinds(annotation, scope)))


def _kinds(node: ast.expr, scope: Mapping[str, Any]) -> Iterator[str]:
    generic = node.value if isinstance(node, ast.Subscript) else node
    name = getattr(generic, "attr", None) or getattr(generic, "id", "")
    if isinstance(node, ast.BinOp):
        yield from (*_kinds(node.left, scope), *_kinds(node.right, scope))
    elif isinstance(node, ast.Constant):
        yield from kinds(node.value, scope) if isinstance(node.value, str) else ["None"]
    elif isinstance(node, ast.Call) and node.args:  # ForwardRef('Tensor')
        yield from _kinds(node.args[0], scope)
    elif isinstance(node, ast.Subscript) and name in ("Union", "Optional", "Annotated", "Literal"):
        items = getattr(node.slice, "elts", [node.slice])
        for item in items[:1] if name == "Annotated" else items:
            literal = name == "Literal" and isinstance(item, ast.Constant)
            yield from kinds(type(item.value) if literal else item, scope)
        yield from ["None"] * (name == "Optional")
    elif found := kinds_named(name):
        yield from found
    elif typing.get_origin(alias := scope.get(name)) or isinstance(alias, str | type):
        yield from kinds(alias, {key: value for key, value in scope.items() if key != name})


@functools.cache
def kinds_named(name: str) -> list[str]:
    """What the type of this name allows."""
    return next((each for pattern, each in _KINDS.items() if re.fullmatch(pattern, name)), [])


def sample(kind: str, place: int) -> object:
    """A new value of this kind, for the argument at `place`."""
    return _SAMPLES[kind](place)


def may_hold(guard: Guard, value: object) -> bool:
    """Whether a guard holds for values like this one. The module's own tensors are not at hand."""
    if isinstance(value, _Unknown):
        return True
    if isinstance(value, np.ndarray):
        if guard.predicate or any(hasattr(cls, "shape") for cls in guard.classes):
            return True
        if any(cls.__name__.endswith(("Tensor", "Array")) for cls in guard.classes):
            return True
    try:
        return holds(guard, value)
    except Exception:  # The predicate was not written for such a value.
        return False

"""A parameter list as a stub writes it."""

from __future__ import annotations

import ast
import inspect
import keyword
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from ..._engine import Parameters
from .._modules import parameters_in

REQUIRED = inspect.Parameter.empty


class Kind(IntEnum):
    """As in `inspect`, in the order in which parameters stand."""

    POSITIONAL_ONLY = 0
    POSITIONAL_OR_KEYWORD = 1
    VAR_POSITIONAL = 2
    KEYWORD_ONLY = 3
    VAR_KEYWORD = 4


class Parameter(NamedTuple):
    """Unlike `inspect`'s, it may have any word as its name."""

    name: str
    annotation: str
    default: object = ...
    kind: Kind = Kind.KEYWORD_ONLY


def listed(parameters: Parameters) -> list[Parameter]:
    """Those of a function or a form, with no types yet."""
    found = parameters.signature().parameters.values()
    return [Parameter(each.name.lstrip("*"), "", each.default, Kind(each.kind)) for each in found]


def listed_in(arguments: ast.arguments) -> list[Parameter]:
    """Those of a `def`, with no types yet."""
    return listed(parameters_in(arguments))


def written(parameters: list[Parameter], untyped_self: str | None) -> str:
    """The list in brackets. The first parameter goes bare if its type is `untyped_self`."""
    parts: list[str] = []
    previous, optional = None, False
    for name, annotation, default, kind in sorted(_sayable(parameters), key=lambda p: p.kind):
        stars = {Kind.VAR_POSITIONAL: "*", Kind.VAR_KEYWORD: "**"}.get(kind, "")
        is_self = not parts and not stars and annotation == untyped_self
        if previous is Kind.POSITIONAL_ONLY and kind is not previous:
            parts.append("/")
        if kind is Kind.KEYWORD_ONLY and previous not in (kind, Kind.VAR_POSITIONAL):
            parts.append("*")
        optional = default is not REQUIRED or (optional and kind < Kind.VAR_POSITIONAL)
        shown = repr(default) if default is None or type(default) in (bool, int, str) else "..."
        parts.append(name if is_self else f"{stars}{name}: {annotation}" + f" = {shown}" * optional)
        previous = kind
    return f"({', '.join(parts + ['/'] * (previous is Kind.POSITIONAL_ONLY))})"


def _sayable(parameters: list[Parameter]) -> Iterator[Parameter]:
    """A reserved word, such as PyTorch's `from`, can only be given by position."""
    reserved = [
        place
        for place, each in enumerate(parameters)
        if keyword.iskeyword(each.name) and each.kind < Kind.VAR_POSITIONAL
    ]
    for place, each in enumerate(parameters):
        name = each.name + "_" * keyword.iskeyword(each.name)
        if place <= max(reserved, default=-1):
            yield each._replace(name=name, kind=Kind.POSITIONAL_ONLY)
        elif name == each.name or each.kind is not Kind.KEYWORD_ONLY:
            yield each._replace(name=name)

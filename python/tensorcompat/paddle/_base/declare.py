"""How a family says which of PyTorch's names it covers.

Names are given as one string, split at spaces. `Tensor.`, `nn.` and `F.` stand for `torch.Tensor.`,
`torch.nn.` and `torch.nn.functional.`; a bare name is both a function of `torch` and a method.
Write each name whole, so that a search finds it.
"""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from .overrides import can_be_overridden, overridable
from .paths import HOMES, give_path, stored_value
from .registry import DEFINITIONS, GAPS, PORT, UNLISTED, Definition

T = TypeVar("T")

_PREFIXES = {"Tensor": "torch.Tensor", "nn": "torch.nn", "F": "torch.nn.functional"}
# The module that has covered each name or left it out, for the index.
DECLARED_IN: dict[str, str] = {}


def define(names: str, value: object) -> None:
    """Cover the names with `value` as it is: a constant, a property, an object."""
    paths = sorted(paths_of(names), key=lambda path: path not in HOMES)
    if any(can_be_overridden(path, value) for path in paths):
        value = overridable(give_path(value, paths[0]), paths[0].rpartition(".")[2])
    for path in paths:
        register(path, lambda: value)
        give_path(value, path)  # at once, as our own code may store it before anyone asks for it


def covers(names: str) -> Callable[[T], T]:
    """`define`, as a decorator for a class or a function."""

    def decorate(value: T) -> T:
        define(names, value)
        return value

    return decorate


def stored_as(path: str) -> Callable[[T], T]:
    """Give a lasting path to a class or function that pickles name, and that is not covered.

    It is PyTorch's path for the same thing if there is one, and else `port.<name>`.
    """

    def decorate(value: T) -> T:
        UNLISTED[path], DECLARED_IN[path] = give_path(value, path), _declaring_module()
        return value

    return decorate


def leave_out(names: str, reason: str) -> None:
    """Record why names are not covered, for their AttributeError and the coverage page.

    This is for a family's own gaps. All other names get their fate from `fates.txt`.
    """
    for path in paths_of(names):
        GAPS[path] = reason
        DECLARED_IN.setdefault(path, _declaring_module())


def paths_of(names: str) -> list[str]:
    paths = []
    for name in names.split():
        head, dot, rest = name.partition(".")
        owners = [_PREFIXES.get(head, head)] if dot else ["torch", "torch.Tensor"]
        paths += [f"{owner}.{rest or name}" for owner in owners]
    return paths


def _declaring_module() -> str:
    frame = sys._getframe()
    while frame.f_code.co_name != "<module>" and frame.f_back:
        frame = frame.f_back
    return str(frame.f_globals["__name__"]).removeprefix(f"{PORT}.")


def register(path: str, make: Callable[[], Any]) -> None:
    """Cover one name with what `make` returns, when it is first used."""
    family = DECLARED_IN[path] = _declaring_module()
    if path in DEFINITIONS and DEFINITIONS[path].family != family:
        raise RuntimeError(f"{path} is defined by both {DEFINITIONS[path].family} and {family}")
    DEFINITIONS[path] = Definition(family, cache(lambda: give_path(make(), path)))


# For the `__reduce__` of what stands once under a covered name, and is no plain class or function.
stored_as("port.stored_value")(stored_value)

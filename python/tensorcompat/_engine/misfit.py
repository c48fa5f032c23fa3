"""Why a call does not fit, in the caller's own words."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from .guards import holds
from .plan import Check

Checks = Sequence[tuple[str, Check]]  # each with the name of its parameter


class Fault(IntEnum):
    """The kinds of misfit. A later one comes closer to fitting, so it explains a call better."""

    SURPLUS = 0
    GUARD = 1
    KEYWORD = 2
    MISSING = 3
    VALUE = 4
    CONFLICT = 5


class Given(NamedTuple):
    """How the caller gave a value."""

    name: str
    by_position: bool

    def __str__(self) -> str:
        return "by position" if self.by_position else f"as {self.name!r}"


class Misfit(Exception):
    """One reading of a call failed. If guards failed it, `checks` holds them."""

    def __init__(self, fault: Fault, message: str, checks: Checks = ()) -> None:
        self.fault, self.message, self.checks = fault, message, checks


def surplus(count: int, most: int) -> Misfit:
    """Too many positionals."""
    noun = "argument" if most == 1 else "arguments"
    return Misfit(
        Fault.SURPLUS, f"takes at most {most} positional {noun} in this form, not {count}"
    )


def rejected(checks: Checks) -> Misfit:
    """A positional of the wrong type. Only the values can say which."""
    return Misfit(Fault.GUARD, "got a positional argument of the wrong type", checks)


def first_rejected(checks: Checks, values: Sequence[object]) -> str | None:
    """Name the first value that fails its guard."""
    for name, (start, stop, guard) in checks:
        for index in range(start, stop):
            if not holds(guard, values[index]):
                found = type(values[index]).__name__
                return f"needs {guard} for {name!r} at position {index}, not {found}"
    return None


def unknown(name: str, known: Iterable[str]) -> Misfit:
    """A keyword that leads nowhere."""
    hint = "".join(f" (did you mean {n!r}?)" for n in difflib.get_close_matches(name, known, 1))
    return Misfit(Fault.KEYWORD, f"got an unexpected keyword argument {name!r}{hint}")


def missing(names: list[str]) -> Misfit:
    """Required parameters without a value."""
    noun = "argument" if len(names) == 1 else "arguments"
    return Misfit(Fault.MISSING, f"is missing the required {noun} {', '.join(map(repr, names))}")


def unsupported(name: str, *default: object) -> Misfit:
    """A value for a parameter that goes nowhere, other than its default if it has one."""
    exception = "".join(f" other than {value!r}" for value in default)
    return Misfit(Fault.VALUE, f"does not support a value for {name!r}{exception}")


def ambiguous(first: list[str], second: list[str]) -> Misfit:
    """Positionals that can be read in two ways."""
    either = " or ".join(f"({', '.join(names)})" for names in (first, second))
    return Misfit(Fault.VALUE, f"cannot tell if its positionals are {either}; give them by keyword")


def twice(name: str, first: Given, second: Given) -> Misfit:
    """One parameter with two values."""
    message = f"got two values for {name!r}, {first} and {second}"
    aliases = [given.name for given in (second, first) if given.name != name]
    if aliases:
        message += f". Cannot specify both {name!r} and its alias {aliases[0]!r}"
    return Misfit(Fault.CONFLICT, message)


def overridden(target: str, first: Given, sources: list[Given]) -> Misfit:
    """A converter's sources, beside another value for its target."""
    names = " and ".join(repr(given.name) for given in sources)
    return Misfit(
        Fault.CONFLICT,
        f"got two values for {target!r}, {first} and from {names}. "
        f"Cannot specify both {first.name!r} and {names}",
    )

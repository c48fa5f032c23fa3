"""What a declaration says, before it meets a function."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, NoReturn

from .guards import Guard
from .parameters import Parameters


class Converter(NamedTuple):
    """A function that makes a native value, and the names of the values that it takes."""

    function: Callable[..., Any]
    parameters: Parameters


class Restriction(NamedTuple):
    """A guard on one foreign parameter."""

    name: str
    guard: Guard
    claims: bool = True


class Notice(NamedTuple):
    """A warning for calls that use a form: all of them, or those that bear on one of `about`."""

    message: str
    category: type[Warning]
    about: tuple[str, ...] = ()


class Deprecation(NamedTuple):
    """The retirement of native parameters or, with no `names`, of the form itself."""

    names: tuple[str, ...]
    since: str
    until: str | None
    category: type[Warning]


class Ban(NamedTuple):
    """Keywords that are always refused, by a function that gets those of the call."""

    names: frozenset[str]
    refuse: Callable[[tuple[str, ...]], NoReturn]


class Spec(NamedTuple):
    """The fields of one declaration; `Declaration` says what each means."""

    parameters: Parameters | None
    aliases: Mapping[str, tuple[str, ...]]  # by native name
    converters: Mapping[str, Converter]  # by native name
    restrictions: tuple[Restriction, ...] = ()
    ignored: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    native: Parameters | None = None
    exclusive: bool = False
    synonyms: Mapping[str, str] = MappingProxyType({})  # further name -> foreign name
    ban: Ban | None = None
    callee: Callable[..., Any] | None = None
    finishers: tuple[Converter, ...] = ()  # of `.returns`; their parameters leave out the result
    deprecations: tuple[Deprecation, ...] = ()
    documented: bool = False

"""A parameter list: a function's own, or one that was written in a declaration."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter
from types import FunctionType
from typing import Any

from .guards import Guard


class Parameters:
    """What ``inspect.Signature`` holds, at a tenth of the cost and with any word as a name."""

    __slots__ = (
        "defaults",
        "guards",
        "keyword_only",
        "keywords",
        "names",
        "positional",
        "positional_only",
        "star",
        "stars",
    )

    def __init__(
        self,
        positional: tuple[str, ...],
        positional_only: int,
        star: str | None,
        keyword_only: tuple[str, ...],
        stars: str | None,
        defaults: Mapping[str, object],
        guards: Mapping[str, Guard] | None = None,
    ) -> None:
        self.positional = positional
        self.positional_only = positional_only  # how many of `positional`
        self.star = star  # the name of *args
        self.keyword_only = keyword_only
        self.stars = stars  # the name of **kwargs
        self.defaults = defaults
        self.guards = guards or {}
        # Dicts serve as ordered sets. Neither holds `star` or `stars`.
        self.names = dict.fromkeys(positional + keyword_only)
        self.keywords = (
            dict.fromkeys(positional[positional_only:] + keyword_only)
            if positional_only
            else self.names
        )

    def binds(self, count: int, keywords: tuple[str, ...]) -> bool:
        """Whether Python would accept so many positionals with these keywords."""
        if count > len(self.positional) and not self.star:
            return False
        given = set(self.positional[:count])
        for name in keywords:
            if name in self.keywords and name not in given:
                given.add(name)
            elif name in self.keywords or not self.stars:
                return False
        return all(name in given or name in self.defaults for name in self.names)

    def loosened(self) -> Parameters:
        """This list with nothing required, and room for any other argument."""
        return Parameters(
            self.positional,
            self.positional_only,
            self.star or "*args",
            self.keyword_only,
            self.stars or "**kwargs",
            {**dict.fromkeys(self.names, ...), **self.defaults},
        )

    def extended(self, names: Iterable[str]) -> Parameters:
        """This list with these names as optional keywords, where it does not have them."""
        added = tuple(name for name in dict.fromkeys(names) if name not in self.names)
        return Parameters(
            self.positional,
            self.positional_only,
            self.star,
            self.keyword_only + added,
            self.stars,
            {**self.defaults, **dict.fromkeys(added, ...)},
        )

    def after(self, first: str) -> Parameters:
        """This list with one more positional in front."""
        return Parameters(
            (first, *self.positional),
            self.positional_only and self.positional_only + 1,
            self.star,
            self.keyword_only,
            self.stars,
            self.defaults,
            self.guards,
        )

    def signature(
        self, rename: Mapping[str, str] | None = None, guards: Mapping[str, Guard] | None = None
    ) -> inspect.Signature:
        """This list as ``inspect`` shows it."""
        kinds: list[tuple[str, Any]] = [
            (
                n,
                Parameter.POSITIONAL_OR_KEYWORD
                if n in self.keywords
                else Parameter.POSITIONAL_ONLY,
            )
            for n in self.positional
        ]
        kinds += [(self.star, Parameter.VAR_POSITIONAL)] if self.star else []
        kinds += [(name, Parameter.KEYWORD_ONLY) for name in self.keyword_only]
        kinds += [(self.stars, Parameter.VAR_KEYWORD)] if self.stars else []
        parameters = []
        for name, kind in kinds:
            default = self.defaults.get(name, Parameter.empty)
            guard = (guards or self.guards).get(name, Parameter.empty)
            parameter = Parameter("_", kind, default=default, annotation=guard)
            # The constructor refuses reserved words, and PyTorch has `from`.
            parameter._name = (rename or {}).get(name, name)  # type: ignore[attr-defined]
            parameters.append(parameter)
        return inspect.Signature(parameters)


def without_first(signature: inspect.Signature, count: int) -> inspect.Signature:
    """The signature without what a bound method supplies."""
    parameters = list(signature.parameters.values())
    if parameters and parameters[0].kind is Parameter.VAR_POSITIONAL:
        return signature
    return signature.replace(parameters=parameters[count:])


def is_plain(function: object) -> bool:
    """Whether it is a Python function whose code has the parameters that it shows."""
    return type(function) is FunctionType and not (
        hasattr(function, "__wrapped__") or hasattr(function, "__signature__")
    )


def parameters_of(function: Callable[..., Any]) -> Parameters:
    """The parameters that a callable shows; ValueError if it shows none."""
    if is_plain(function):
        return _from_code(function)
    found = inspect.signature(function).parameters.values()

    def named(*kinds: object) -> tuple[str, ...]:
        return tuple(p.name for p in found if p.kind in kinds)

    return Parameters(
        named(Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD),
        len(named(Parameter.POSITIONAL_ONLY)),
        next(iter(named(Parameter.VAR_POSITIONAL)), None),
        named(Parameter.KEYWORD_ONLY),
        next(iter(named(Parameter.VAR_KEYWORD)), None),
        {p.name: p.default for p in found if p.default is not Parameter.empty},
    )


def _from_code(function: Any) -> Parameters:
    code = function.__code__
    names, count = code.co_varnames, code.co_argcount
    end = count + code.co_kwonlyargcount
    has_star = bool(code.co_flags & inspect.CO_VARARGS)
    defaults = dict(zip(names[:count][::-1], (function.__defaults__ or ())[::-1], strict=False))
    defaults.update(function.__kwdefaults__ or ())
    return Parameters(
        names[:count],
        code.co_posonlyargcount,
        names[end] if has_star else None,
        names[count:end],
        names[end + has_star] if code.co_flags & inspect.CO_VARKEYWORDS else None,
        defaults,
    )

"""The function that is audited, and how it would read a call. It is never called."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any, NamedTuple

from ..._engine import (
    Check,
    Choice,
    Fault,
    Misfit,
    Reading,
    Shape,
    constructor_of,
    forms_of,
    native_parameters,
    translate,
)
from .samples import may_hold


class Call(NamedTuple):
    """Values by name. The first `count` go by position, and those of a *args as "*name 0"."""

    values: dict[str, Any]
    count: int  # type: ignore[assignment]

    def arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        items = list(self.values.items())
        return tuple(value for _, value in items[: self.count]), dict(items[self.count :])

    def __str__(self) -> str:
        names = [name.partition(" ")[0] for name in self.values]
        shown = [*dict.fromkeys(names[: self.count]), *(f"{n}=..." for n in names[self.count :])]
        return f"({', '.join(shown)})"


class Outcome(NamedTuple):
    """How a call is read."""

    keys: dict[str, str]  # where each value goes, by its name in the call
    given: set[str]  # every key that gets a value
    reading: Reading | None = None  # None for a native call
    refusal: str | None = None


class _Reached(BaseException):
    """Carries the arguments that a wrapper passes on, past any `except Exception` in it."""


class Subject:
    """A function under any wrappers. The constructor raises TypeError if it has no signature."""

    def __init__(self, function: Any) -> None:
        function, bound = constructor_of(function) if isinstance(function, type) else (function, ())
        self.bound = len(bound)  # how many positionals Python supplies
        self._wrappers: list[Callable[..., Any]] = []
        while not forms_of(function) and (wrapper := _disconnected(function)):
            self._wrappers.append(wrapper)
            function = function.__wrapped__
        self.function, self.forms = function, forms_of(function)
        self.native = native_parameters(function)
        code = getattr(inspect.unwrap(function), "__code__", None)
        # What it shows then says nothing about the code that reads its arguments.
        self.only_forwards = bool(
            code and _is_variadic(code) and not self.forms and not code.co_argcount
        )

    def keys(self, name: str, call: Call) -> set[str] | None:
        """Where the call's keyword `name` may go. None if the function does not take it."""
        try:
            args, kwargs = self._passed_on(call)
        except Misfit:
            return None
        value = call.values[name]
        spelt = [name] if name in kwargs else [key for key in kwargs if kwargs[key] is value]
        if not spelt:  # A wrapper has used it up, or put it in its place.
            return {key for key, v in zip(self.native.positional, args, strict=False) if v is value}
        found = {form.keywords[spelt[0]] for form in self.forms if spelt[0] in form.keywords}
        found |= self.native.keywords.keys() & spelt[:1]
        takes_any = any(form.parameters and form.parameters.stars for form in self.forms)
        return found if found or self.native.stars or takes_any else None

    def read(self, call: Call) -> Outcome:
        """Follow a call as far as the function's own code."""
        try:
            args, kwargs = self._passed_on(call)
            values = [*args, *kwargs.values()]

            def ask(*checks: Check) -> bool:
                return all(may_hold(c.guard, v) for c in checks for v in values[c.start : c.stop])

            reading = Choice(self.native, self.forms, Shape(len(args), (*kwargs,)), ask).reading()
        except Misfit as misfit:
            return Outcome({}, set(), refusal=misfit.message)
        if reading:
            places = {v.index: key for key, v in reading.binding.values.items()}
        else:
            places = dict(enumerate(self.native.positional[: len(args)]))
            places.update(enumerate(kwargs, len(args)))
        keys: dict[str, str] = {}
        for index, value in enumerate(values):
            names = [name for name, v in call.values.items() if v is value and name not in keys]
            if names and index in places:
                keys[names[0]] = places[index]
        return Outcome(keys, set(places.values()), reading)

    def converted(self, call: Call) -> dict[str, Any] | None:
        """The native arguments once the converters have run. None if a sample does not suit one."""
        try:
            args, kwargs = self._passed_on(call)
            return dict(translate(self.function, *args, **kwargs).arguments)
        except Exception:
            return None

    def _passed_on(self, call: Call) -> tuple[tuple[Any, ...], dict[str, Any]]:
        args, kwargs = call.arguments()
        for wrapper in self._wrappers:
            try:
                wrapper(*args, **kwargs)
            except _Reached as reached:
                args, kwargs = reached.args
            except TypeError as error:
                raise Misfit(Fault.KEYWORD, str(error).strip().partition("\n")[0]) from None
            except Exception:  # It needs more than a sample, and is taken to change nothing.
                continue
        return (*[object()] * self.bound, *args), kwargs


def _is_variadic(code: Any) -> bool:
    return bool(code.co_flags & inspect.CO_VARARGS and code.co_flags & inspect.CO_VARKEYWORDS)


def _disconnected(wrapper: Any) -> Callable[..., Any] | None:
    """A copy of a wrapper that stops where it would call its function.

    A wrapper shows the signature of its function, and may take other keywords all the same.
    """

    def stop(*args: Any, **kwargs: Any) -> None:
        raise _Reached(args, kwargs)

    if type(wrapper) is not FunctionType or not hasattr(wrapper, "__wrapped__"):
        return None
    stop.__name__, stop.__module__ = wrapper.__name__, wrapper.__module__
    old = wrapper.__closure__ or ()
    leads_on = [_contents(cell) is wrapper.__wrapped__ for cell in old]
    if not any(leads_on):
        return None
    cells = tuple(CellType(stop) if cut else cell for cut, cell in zip(leads_on, old, strict=True))
    copy = FunctionType(wrapper.__code__, wrapper.__globals__, None, wrapper.__defaults__, cells)
    copy.__kwdefaults__ = wrapper.__kwdefaults__
    return copy


def _contents(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:  # It is empty.
        return None

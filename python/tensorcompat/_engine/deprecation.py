"""The warnings of `.deprecated`: what the caller wrote, and what to write instead."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from .binding import Binding
from .guards import equal_to, holds
from .plan import Operand
from .spec import Deprecation

Warnings = Iterator[tuple[str, type[Warning]]]


def for_forms(name: str, binding: Binding, arguments: Mapping[str, Operand]) -> Warnings:
    """For each deprecated form that the call uses. `arguments` are those of the native call."""
    for form in binding.used:
        for deprecation in form.spec.deprecations:
            if deprecation.names:
                continue
            function = form.spec.callee
            called = getattr(function, "__qualname__", repr(function)) if function else name
            advice = f"write {called}({_native_call(binding, arguments)}) instead"
            if form.finishers:
                advice += ", and convert its result yourself"
            message = f"{name}({_as_written(binding)}) {_status(deprecation)}; {advice}"
            yield message, deprecation.category


def for_parameters(
    name: str, binding: Binding, given: Mapping[str, list[str]], retired: Sequence[Deprecation]
) -> Warnings:
    """For retired parameters. `given` has the call's keys that feed each native parameter."""
    for deprecation in retired:
        for parameter in deprecation.names:
            if keys := given.get(parameter):
                message = (
                    f"the parameter {parameter!r} of {name}() {_status(deprecation)}; instead of "
                    f"{name}({_as_written(binding)}), write {name}({_as_written(binding, keys)})"
                )
                yield message, deprecation.category


def _status(deprecation: Deprecation) -> str:
    status = f"is deprecated since version {deprecation.since}"
    if deprecation.until is None:
        return status
    return f"{status} and will be removed in {deprecation.until}"


def _as_written(binding: Binding, without: Sequence[str] = ()) -> str:
    """The call's arguments by name. Positionals after one that is left out become keywords."""
    positional, named, shifted = [], [], False
    for key, (index, given, _) in binding.values.items():
        if key in without:
            shifted = shifted or given.by_position
        elif given.by_position and not shifted:
            positional.append("*" * isinstance(index, range) + given.name)
        else:
            named.append(f"{given.name}=...")
    return _joined(binding, positional, named)


def _native_call(binding: Binding, arguments: Mapping[str, Operand]) -> str:
    native = binding.native
    positional: list[str] = []
    named = []
    for place, (parameter, operand) in enumerate(arguments.items()):
        shown, in_place = "...", False
        if value := binding.values.get(parameter):
            in_place = value.given.by_position and value.index == place
            if value.given.by_position:
                shown = value.given.name
                shown = f"[*{shown}]" if isinstance(value.index, range) else shown
        elif isinstance(operand, tuple):
            if holds(equal_to(operand[0]), native.defaults.get(parameter, ...)):
                continue
            shown = repr(operand[0])
        follows = native.positional[len(positional) :][:1] == (parameter,)
        if follows and (in_place or parameter not in native.keywords or binding.rest):
            positional.append(shown)
        else:
            named.append(f"{parameter}={shown}")
    return _joined(binding, positional, named)


def _joined(binding: Binding, positional: list[str], named: list[str]) -> str:
    rest = [f"*{binding.native.star}"] if binding.rest else []
    return ", ".join([*positional, *rest, *named, *(f"{name}=..." for name in binding.extra)])

"""Answers the adapter and the twin: the plan for a shape of call, or a question on its values."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NoReturn

from .._core import call_untraced
from . import misfit
from .binding import Shape
from .choice import Choice
from .errors import ConflictError
from .form import Form
from .misfit import Fault, Misfit
from .parameters import Parameters, is_plain
from .plan import Check, Plan, Question, Step
from .spec import Spec


class Planner:
    """A function and its forms. It never sees a value, and keeps nothing between calls."""

    __slots__ = ("forms", "function", "name", "native", "specs")

    def __init__(
        self,
        function: Callable[..., Any],
        name: str,
        native: Parameters,
        specs: tuple[Spec, ...],
        forms: list[Form],
    ) -> None:
        self.function, self.name, self.native, self.specs = function, name, native, specs
        self.forms = forms

    def __call__(
        self, positionals: int, keywords: tuple[str, ...], answers: tuple[bool, ...]
    ) -> Plan | Question:
        """The plan for a call, or the next question, given the `answers` to the earlier ones."""
        for spec in self.specs:
            if spec.ban and (banned := spec.ban.names.intersection(keywords)):
                return _raising(Step(spec.ban.refuse, ((tuple(sorted(banned)),),)))
        choice = Choice(self.native, self.forms, Shape(positionals, keywords), _Replay(answers))
        try:
            return choice.plan(self.name, plain=is_plain(self.function) and not self._is_declared())
        except _Unanswered as unanswered:
            return unanswered.question
        except Misfit as found:
            values = range(positionals) if found.checks else ()
            return _raising(Step(call_untraced, ((_Refusal(self, found),), *values)))

    def signature(self) -> inspect.Signature:
        """The native signature."""
        return self.native.signature() if self._is_declared() else inspect.signature(self.function)

    def form_signatures(self) -> list[inspect.Signature]:
        """The signature of each form that adds something."""
        return [form.signature() for form in self.forms if form.keys or form.parameters]

    def _is_declared(self) -> bool:
        return any(spec.native for spec in self.specs)


class _Refusal:
    """Raises a new error for each call that has this misfit."""

    def __init__(self, planner: Planner, found: Misfit) -> None:
        self._planner = planner
        self._fault, self._message, self._checks = found.fault, found.message, found.checks

    def __call__(self, *values: object) -> NoReturn:
        planner = self._planner
        cause = misfit.first_rejected(self._checks, values) or self._message
        if self._fault is Fault.CONFLICT:
            raise ConflictError(f"{planner.name}() {cause}")
        shown = planner.form_signatures()
        if not (shown and any(spec.exclusive for spec in planner.specs)):
            shown.insert(0, planner.native.signature())
        lines = dict.fromkeys(f"\n  {planner.name}{signature}" for signature in shown)
        raise TypeError(f"{planner.name}() {cause}. It accepts:{''.join(lines)}")


def _raising(step: Step) -> Plan:
    """A plan whose only step raises."""
    return Plan((step,), (), None, ())


class _Unanswered(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


class _Replay:
    """Says whether checks hold, from the answers so far. Planning asks in a fixed order."""

    def __init__(self, answers: tuple[bool, ...]) -> None:
        self._answers = iter(answers)
        self._known: dict[object, tuple[bool, object]] = {}

    def __call__(self, *checks: Check) -> bool:
        if not checks:
            return True
        key = tuple((start, stop, id(guard)) for start, stop, guard in checks)
        if key not in self._known:
            answer = next(self._answers, None)
            if answer is None:
                raise _Unanswered(Question(checks))
            self._known[key] = answer, checks  # holding the guards keeps their ids apart
        return self._known[key][0]

"""Chooses how to read a call, once for each shape of call."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

from . import misfit
from .binding import Binding, Shape
from .errors import ConflictError
from .form import Form
from .misfit import Fault, Misfit
from .parameters import Parameters, is_plain
from .plan import Check, Plan, Question, Step
from .reading import Reading
from .spec import Spec


class Planner:
    """A function and its forms. It never sees a value, and keeps nothing between calls."""

    __slots__ = ("declared", "exclusive", "forms", "function", "name", "native", "shared", "specs")

    def __init__(
        self, function: Callable[..., Any], name: str, native: Parameters, specs: tuple[Spec, ...]
    ) -> None:
        self.function, self.name, self.native, self.specs = function, name, native, specs
        self.declared = next((spec.native for spec in specs if spec.native), None)
        self.exclusive = any(spec.exclusive for spec in specs)
        self.shared: list[Form] = []
        for spec in specs:
            if spec.parameters is None:
                self.shared.append(Form(spec, native, self.shared))
        shared = iter(self.shared)
        self.forms = [Form(s, native, self.shared) if s.parameters else next(shared) for s in specs]

    def __call__(
        self, positionals: int, keywords: tuple[str, ...], answers: tuple[bool, ...]
    ) -> Plan | Question:
        """The plan for a call, or the next question, given the `answers` to the earlier ones."""
        try:
            return _Call(self, Shape(positionals, keywords), answers).plan()
        except _Unanswered as unanswered:
            return unanswered.question
        except Misfit as found:
            refuse = partial(self._refuse, found.fault, found.message, found.checks)
            return _refusal(Step(refuse, tuple(range(positionals)) if found.checks else ()))

    def signature(self) -> inspect.Signature:
        """The native signature."""
        return self.declared.signature() if self.declared else inspect.signature(self.function)

    def signatures(self) -> tuple[inspect.Signature, ...]:
        """The native signature, then each form's."""
        return (self.signature(), *self._form_signatures())

    def _refuse(
        self, fault: Fault, message: str, checks: misfit.Checks, *values: object
    ) -> NoReturn:
        message = f"{self.name}() {misfit.first_rejected(checks, values) or message}"
        if fault is Fault.CONFLICT:
            raise ConflictError(message)
        shown = self._form_signatures()
        if not self.exclusive or not shown:
            shown.insert(0, self.native.signature())
        lines = dict.fromkeys(f"\n  {self.name}{signature}" for signature in shown)
        raise TypeError(f"{message}. It accepts:{''.join(lines)}")

    def _form_signatures(self) -> list[inspect.Signature]:
        return [form.signature() for form in self.forms if form.keys or form.parameters]


def _refusal(step: Step) -> Plan:
    """A plan whose only step raises."""
    return Plan((step,), (), None, ())


class _Unanswered(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


class _Call:
    """The four steps of reading a call, for one shape."""

    def __init__(self, planner: Planner, shape: Shape, answers: tuple[bool, ...]) -> None:
        self.planner, self.shape, self.native = planner, shape, planner.native
        self.answers = iter(answers)
        self.known: dict[object, tuple[bool, object]] = {}
        self.misfits: list[Misfit] = []
        self.foreign = [
            name
            for name in shape.keywords
            if name not in self.native.names and any(name in f.keywords for f in planner.forms)
        ]
        self.signed = [form for form in planner.forms if form.parameters]
        # How many of the call's foreign keywords each form lacks.
        own = [n for n in self.foreign if not any(n in f.keywords for f in planner.shared)]
        self.lacks = {f: sum(name not in f.keywords for name in own) for f in self.signed}
        self.ranked = sorted(self.signed, key=self.lacks.__getitem__)

    def plan(self) -> Plan:
        planner, shape = self.planner, self.shape
        for spec in planner.specs:
            if spec.ban and (banned := spec.ban.names.intersection(shape.keywords)):
                return _refusal(Step(spec.ban.refuse, ((tuple(sorted(banned)),),)))
        plain = planner.declared is None and is_plain(planner.function)
        if planner.exclusive and self.signed:
            return self.exclusive().plan(plain)
        if planner.exclusive:
            self.refuse_renamed()
        reading = self.claimed()
        if reading is None and not self.foreign and self.native.binds(*shape):
            return self.untouched(plain)
        return (reading or self.fitting() or self.mixed()).plan(plain)

    def claimed(self) -> Reading | None:
        """Step 1: a guard holds at a position where its form differs from native."""
        for form in self.ranked:
            if self.claims(form) and (reading := self.read(form, self.lenders(form))):
                return reading
        if self.misfits:
            raise self.misfits[0]
        return None

    def untouched(self, plain: bool) -> Plan:
        """Step 2. A plain function takes its leading keywords faster as positionals."""
        count, keywords = self.shape
        moved = 0
        for name, expected in zip(keywords, self.native.positional[count:], strict=False):
            if not plain or name != expected or name not in self.native.keywords:
                break
            moved += 1
        return Plan((), (), None, keywords[moved:])

    def fitting(self) -> Reading | None:
        """Step 3: the first form that takes the call with its own keywords."""
        shared = self.planner.shared
        for form in self.planner.forms:
            if form.parameters:
                reading = self.read(form, [form, *shared], strict=True)
            elif any(name in form.keywords for name in self.foreign):
                own = any(all(n not in f.keywords for f in shared) for n in self.foreign)
                reading = None if own else self.read(None, shared)
            else:
                continue
            if reading:
                return reading
        return None

    def mixed(self) -> Reading:
        """Step 4: keywords of any kind, and positionals that can be read in only one way."""
        self.misfits.clear()
        fewest = min(self.lacks.values(), default=0)
        closest = [form for form in self.ranked if self.lacks[form] == fewest]
        lead = next((f for f in closest if any(n in f.keywords for n in self.foreign)), None)
        natively = self.read(None, self.lenders(lead))
        readings = [r for form in closest if (r := self.read(form, self.lenders(form)))]
        readings += [natively] if natively else []
        if not readings:
            raise self.closest_misfit()
        first = readings[0].binding
        for other in (reading.binding for reading in readings):
            if other.destinations != first.destinations:
                raise Misfit(
                    Fault.VALUE,
                    f"is ambiguous: its positional arguments may be {_positional_names(other)} "
                    f"or {_positional_names(first)}; give them by keyword",
                )
        return readings[0]

    def exclusive(self) -> Reading:
        """Steps 1 and 3 alone, and neither takes a native keyword."""
        shared = self.planner.shared
        for only_claimed in (True, False)[len(self.signed) == 1 :]:
            self.misfits.clear()
            for form in self.signed:
                if only_claimed and not self.claims(form):
                    continue
                if reading := self.read(form, [form, *shared], strict=True):
                    return reading
        known = [name for form in self.planner.forms for name in form.keywords]
        if not any(form.parameters and form.parameters.stars for form in self.signed):
            for name in self.shape.keywords:
                if name not in known:
                    raise misfit.unknown(name, known)
        raise self.closest_misfit()

    def refuse_renamed(self) -> None:
        """With no signature, an exclusive form is the native one under its aliases."""
        for form in self.planner.shared:
            for name in self.shape.keywords:
                if name in form.spec.aliases or name in form.spec.converters:
                    raise misfit.unknown(name, form.keywords)

    def lenders(self, lead: Form | None) -> list[Form]:
        """The forms that may read a keyword of a mixed call, in order."""
        rest = [*self.planner.shared, *self.ranked]
        return [lead, *rest] if lead else rest if self.foreign else []

    def claims(self, form: Form) -> bool:
        checks = form.checks(self.shape.positionals)
        return any(claims for _, _, claims in checks) and self.ask(*(c for _, c, _ in checks))

    def read(
        self, order: Form | None, forms: Sequence[Form], strict: bool = False
    ) -> Reading | None:
        """Try one reading, and note why if it fails."""
        count, keywords = self.shape
        try:
            checks = order.checks(count) if order else []
            if not self.ask(*(check for _, check, _ in checks)):
                raise misfit.rejected([(name, check) for name, check, _ in checks])
            binding = Binding(self.shape, self.native, order, forms, strict)
            return Reading(binding, count + len(keywords), self.ask)
        except Misfit as found:
            self.misfits.append(found.with_traceback(None))
            return None

    def closest_misfit(self) -> Misfit:
        """The failure that best explains the call."""
        return max(self.misfits, key=lambda found: found.fault)

    def ask(self, *checks: Check) -> bool:
        """Whether the checks hold, from the answers so far."""
        if not checks:
            return True
        key = tuple((start, stop, id(guard)) for start, stop, guard in checks)
        if key not in self.known:
            answer = next(self.answers, None)
            if answer is None:
                raise _Unanswered(Question(checks))
            self.known[key] = answer, checks  # holding the guards keeps their ids apart
        return self.known[key][0]


def _positional_names(binding: Binding) -> str:
    names = [value.given.name for value in binding.values.values() if value.given.by_position]
    return f"({', '.join(names)})"

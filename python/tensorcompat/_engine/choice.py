"""The four steps that choose how a call is read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import deprecation, misfit
from .binding import Binding, Shape
from .form import Form
from .misfit import Misfit
from .parameters import Parameters, is_plain
from .plan import Plan
from .reading import Ask, Reading


class Choice:
    """Chooses among the forms for one shape of call, and may `ask` about its values."""

    def __init__(self, native: Parameters, forms: list[Form], shape: Shape, ask: Ask) -> None:
        self._native, self._forms, self._shape, self._ask = native, forms, shape, ask
        self._signed = [form for form in forms if form.parameters]
        self._shared = [form for form in forms if not form.parameters]
        self._exclusive = any(form.spec.exclusive for form in forms)
        self._foreign = [
            name
            for name in shape.keywords
            if name not in native.names and any(name in form.keywords for form in forms)
        ]
        # The foreign keywords that only a form with a signature can take, and who lacks how many.
        self._own = [n for n in self._foreign if not any(n in f.keywords for f in self._shared)]
        self._lacks = {f: sum(n not in f.keywords for n in self._own) for f in self._signed}
        self._ranked = sorted(self._signed, key=self._lacks.__getitem__)
        self._misfits: list[Misfit] = []

    def plan(self, name: str, plain: bool) -> Plan:
        """The native call, or Misfit. A `plain` function may get keywords as positionals."""
        reading = self.reading()
        retired = [each for form in self._forms for each in form.spec.deprecations if each.names]
        if reading is None:
            if not retired:
                return self._untouched(plain)
            plan, binding = self._untouched(plain), Binding(self._shape, self._native, None, ())
            given, notices = {key: [key] for key in binding.values}, []
        else:
            binding, callee = reading.binding, _callee(reading.binding.order)
            plan = reading.plan(is_plain(callee) if callee else plain)._replace(callee=callee)
            given = reading.given() if retired and not callee else {}
            notices = [*deprecation.for_forms(name, binding, reading.arguments)]
        notices += deprecation.for_parameters(name, binding, given, retired)
        return plan._replace(warnings=(*plan.warnings, *notices))

    def reading(self) -> Reading | None:
        """How the call is read, or None if it is a native one."""
        self._check_keywords()
        if self._exclusive and self._signed:
            return self._exclusively()
        reading = self._claimed()
        native = not self._foreign and not any(f.spec.exclusive and f.acts for f in self._shared)
        if reading is None and native and self._native.binds(*self._shape):
            return None
        return reading or self._fitting() or self._mixed()

    def _check_keywords(self) -> None:
        """Refuse a keyword that no reading could take."""
        known = {name for form in self._forms for name in form.keywords}
        takes_any = any(form.parameters and form.parameters.stars for form in self._signed)
        replaced: set[str] = set()
        if not (self._exclusive and self._signed):
            if self._exclusive:  # with no signature, the form is the native one, renamed
                replaced = {n for f in self._forms for n in (*f.spec.aliases, *f.spec.converters)}
            known.update(self._native.keywords.keys() - replaced)
            takes_any = takes_any or self._native.stars is not None
        for name in self._shape.keywords:
            if name in replaced or not (name in known or takes_any):
                raise misfit.unknown(name, known)

    def _claimed(self) -> Reading | None:
        """Step 1: a form's guards hold, and one stands where the form differs from native."""
        for form in self._ranked:
            if self._claims(form) and (reading := self._read(form, self._lenders(form))):
                return reading
        if self._misfits:
            raise self._misfits[0]
        return None

    def _untouched(self, plain: bool) -> Plan:
        """Step 2: a native call. Keywords that are in order are quicker as positionals."""
        count, keywords = self._shape
        moved = 0
        for name, expected in zip(keywords, self._native.positional[count:], strict=False):
            if not plain or name != expected or name not in self._native.keywords:
                break
            moved += 1
        return Plan((), (), None, keywords[moved:])

    def _fitting(self) -> Reading | None:
        """Step 3: the first form that takes the call with its own keywords."""
        for form in self._forms:
            reading = None
            if form.parameters:
                reading = self._read(form, [form, *form.shared], strict=True)
            elif not self._own and any(name in form.keywords for name in self._foreign):
                reading = self._read(None, self._shared)
            if reading:
                return reading
        return None

    def _mixed(self) -> Reading:
        """Step 4: keywords of any kind, and positionals that can be read in only one way."""
        self._misfits.clear()
        fewest = min(self._lacks.values(), default=0)
        closest = [form for form in self._signed if self._lacks[form] == fewest]
        lead = next((f for f in closest if any(n in f.keywords for n in self._foreign)), None)
        natively = self._read(None, self._lenders(None if _callee(lead) else lead))
        attempts = [self._read(form, self._lenders(form)) for form in closest]
        readings = [reading for reading in (*attempts, natively) if reading]
        if not readings:
            raise self._closest_misfit()
        first = readings[0].binding
        for other in (reading.binding for reading in readings):
            # Two functions may well have two names for the tensor that comes first.
            start = int(_callee(other.order) is not _callee(first.order))
            if other.destinations[start:] != first.destinations[start:]:
                raise misfit.ambiguous(other.positional_names(), first.positional_names())
        return readings[0]

    def _exclusively(self) -> Reading:
        """Steps 1 and 3 alone, and neither takes a native keyword."""
        claiming = (form for form in self._signed if self._claims(form))
        for forms in (claiming, self._signed):
            for form in forms:
                if reading := self._read(form, [form, *form.shared], strict=True):
                    return reading
        raise self._closest_misfit()

    def _claims(self, form: Form) -> bool:
        checks = form.checks(self._shape.positionals, self._native.positional)
        claiming = [check for _, check, claims in checks if claims]
        # Another function's name for its first tensor is no sign that the call is meant for it.
        if _callee(form) and form.parameters and not form.parameters.binds(*self._shape):
            claiming = [check for check in claiming if check.stop > 1]
        return bool(claiming) and self._ask(*(check for _, check, _ in checks))

    def _lenders(self, lead: Form | None) -> list[Form]:
        """The forms that may read a keyword of a mixed call, in order."""
        if lead is None:
            return self._shared
        if _callee(lead):
            return [lead, *lead.shared]
        # A keyword of a form that has another result would lose that meaning in a loan.
        others = [form for form in self._ranked if not (_callee(form) or form.finishers)]
        return [lead, *self._shared, *others]

    def _read(
        self, order: Form | None, forms: Sequence[Form], strict: bool = False
    ) -> Reading | None:
        """Try one reading, and note why if it fails."""
        count, keywords = self._shape
        guarded = order.checks(count, self._native.positional) if order else []
        checks = [(name, check) for name, check, _ in guarded]
        try:
            if not self._ask(*(check for _, check in checks)):
                raise misfit.rejected(checks)
            binding = Binding(
                self._shape, order.native if order else self._native, order, forms, strict
            )
            return Reading(binding, count + len(keywords), self._ask)
        except Misfit as found:
            self._misfits.append(found.with_traceback(None))
            return None

    def _closest_misfit(self) -> Misfit:
        return max(self._misfits, key=lambda found: found.fault)


def _callee(form: Form | None) -> Callable[..., Any] | None:
    return form.spec.callee if form else None

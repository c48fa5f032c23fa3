"""The four steps that choose how a call is read."""

from __future__ import annotations

from collections.abc import Sequence

from . import misfit
from .binding import Binding, Shape
from .form import Form
from .misfit import Misfit
from .parameters import Parameters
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

    def plan(self, plain: bool) -> Plan:
        """The native call, or Misfit. A `plain` function may get keywords as positionals."""
        self._check_keywords()
        if self._exclusive and self._signed:
            return self._exclusively().plan(plain)
        reading = self._claimed()
        if reading is None and not self._foreign and self._native.binds(*self._shape):
            return self._untouched(plain)
        return (reading or self._fitting() or self._mixed()).plan(plain)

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
                reading = self._read(form, [form, *self._shared], strict=True)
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
        natively = self._read(None, self._lenders(lead))
        attempts = [self._read(form, self._lenders(form)) for form in closest]
        readings = [reading for reading in (*attempts, natively) if reading]
        if not readings:
            raise self._closest_misfit()
        first = readings[0].binding
        for other in (reading.binding for reading in readings):
            if other.destinations != first.destinations:
                raise misfit.ambiguous(other.positional_names(), first.positional_names())
        return readings[0]

    def _exclusively(self) -> Reading:
        """Steps 1 and 3 alone, and neither takes a native keyword."""
        claiming = (form for form in self._signed if self._claims(form))
        for forms in (claiming, self._signed):
            for form in forms:
                if reading := self._read(form, [form, *self._shared], strict=True):
                    return reading
        raise self._closest_misfit()

    def _claims(self, form: Form) -> bool:
        checks = form.checks(self._shape.positionals)
        return any(claims for *_, claims in checks) and self._ask(*(c for _, c, _ in checks))

    def _lenders(self, lead: Form | None) -> list[Form]:
        """The forms that may read a keyword of a mixed call, in order."""
        if lead:
            return [lead, *self._shared, *self._ranked]
        return self._shared

    def _read(
        self, order: Form | None, forms: Sequence[Form], strict: bool = False
    ) -> Reading | None:
        """Try one reading, and note why if it fails."""
        count, keywords = self._shape
        checks = [(name, check) for name, check, _ in order.checks(count)] if order else []
        try:
            if not self._ask(*(check for _, check in checks)):
                raise misfit.rejected(checks)
            binding = Binding(self._shape, self._native, order, forms, strict)
            return Reading(binding, count + len(keywords), self._ask)
        except Misfit as found:
            self._misfits.append(found.with_traceback(None))
            return None

    def _closest_misfit(self) -> Misfit:
        return max(self._misfits, key=lambda found: found.fault)

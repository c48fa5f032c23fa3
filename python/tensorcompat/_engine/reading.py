"""The second half of reading a call: defaults, converters, and the plan that results."""

from __future__ import annotations

from collections.abc import Callable

from . import guards, misfit
from .binding import Binding, Value
from .form import Conversion, Form, is_foreign
from .plan import Check, Operand, Plan, Step

Ask = Callable[..., bool]  # takes checks, and says whether all of them hold

_SEQUENCE = guards.from_annotation("list | tuple")


class Reading:
    """A value for each native parameter. The constructor raises Misfit if there is none or two."""

    def __init__(self, binding: Binding, size: int, ask: Ask) -> None:
        """Complete the `binding` of a call that has `size` values."""
        self.binding, self._size, self._ask = binding, size, ask
        self._native, self._values = binding.native, binding.values
        self._steps: list[Step] = []
        self._operands: dict[str, Operand | None] = {}
        self._ran: dict[str, Conversion] = {}
        self._lacks: dict[str, list[str]] = {}  # by target, what kept its converter from running
        self._defaults: dict[str, object] = {}
        self._conversions: dict[str, list[Conversion]] = {}
        finishers: list[Conversion] = []
        for form in binding.used:
            finishers += [each for each in form.finishers if each not in finishers]
            for name, default in form.parameters.defaults.items() if form.parameters else ():
                if default is not ...:
                    self._defaults.setdefault(form.keys[name], default)
            for conversion in form.conversions:
                rivals = self._conversions.setdefault(conversion.target, [])
                if not any(conversion is rival for rival in rivals):
                    rivals.append(conversion)
        found = {name: self._operand(name) for name in self._native.names}
        self.arguments = {name: operand for name, operand in found.items() if operand is not None}
        self._finishers = [(each, *self._sources(each, natively=True)) for each in finishers]
        self._unused = self._find_unused()
        self._check_required()

    def plan(self, plain: bool) -> Plan:
        """The native call. Only a `plain` function cannot tell a keyword from a positional."""
        for key in self._unused:
            self._check_at_default(key)
        warnings = tuple(
            (notice.message, notice.category)
            for form in self.binding.used
            for notice in form.spec.notices
            if not notice.about or any(self._bears_on(form, name) for name in notice.about)
        )
        keywords = dict(self.arguments)
        operands = [*self._take_positionals(keywords, plain), *self.binding.rest]
        named = [*keywords.items(), *self.binding.extra.items()]
        named.sort(key=lambda item: item[1] if isinstance(item[1], int) else self._size)
        operands += [operand for _, operand in named]
        unmoved = operands == list(range(self._size))
        names = tuple(name for name, _ in named)
        finishers = tuple(
            Step(each.converter.function, (result, *taken), each.converter.parameters.keyword_only)
            for result, (each, taken, _) in enumerate(
                self._finishers, self._size + len(self._steps)
            )
        )
        order = None if unmoved else tuple(operands)
        return Plan(tuple(self._steps), warnings, order, names, finishers=finishers)

    def given(self) -> dict[str, list[str]]:
        """For each native parameter that the call gave, the keys of the values that went to it."""
        converted = {target: self._fed(conversion) for target, conversion in self._ran.items()}
        return converted | {key: [key] for key in self._values}

    def _take_positionals(self, arguments: dict[str, Operand], plain: bool) -> list[Operand]:
        native = self._native
        needed = len(native.positional) if self.binding.rest else 0
        for index, name in enumerate(native.positional[: native.positional_only]):
            if name in arguments:
                needed = max(needed, index + 1)
        taken: list[Operand] = []
        for index, name in enumerate(native.positional):
            stays = plain or (name in self._values and self._values[name].given.by_position)
            if name in arguments and (stays or index < needed):
                taken.append(arguments.pop(name))
            elif index >= needed:
                break
            elif native.defaults[name] is ...:
                raise misfit.missing([self._spelling(name)])
            else:
                taken.append((native.defaults[name],))
        return taken

    def _operand(self, key: str) -> Operand | None:
        """The key's value: from the call, else from a converter, else from a form's default."""
        if key not in self._operands:
            self._operands[key] = None  # what a converter that needs its own result finds
            if key in self._values:
                self._operands[key] = self._collect(key, self._values[key])
            elif (made := self._convert(key)) is not None:
                self._operands[key] = made
            elif key in self._defaults:
                self._operands[key] = (self._defaults[key],)
        return self._operands[key]

    def _collect(self, key: str, value: Value) -> Operand:
        """Make a list of what a form's *args takes."""
        index, _, form = value
        if isinstance(index, range):
            return self._add(Step(None, tuple(index)))
        star = form.parameters.star if form and form.parameters else None
        if not (form and star and form.keys[star] == key):
            return index
        checks = [
            Check(index, index + 1, r.guard) for r in form.spec.restrictions if r.name == star
        ]
        single = self._ask(*checks) if checks else not self._ask(Check(index, index + 1, _SEQUENCE))
        return self._add(Step(None, (index,))) if single else index

    def _convert(self, target: str) -> Operand | None:
        rivals = self._conversions.get(target, [])
        # One that the call feeds beats one that would run on defaults.
        for conversion in [c for c in rivals if self._fed(c)][:1] or rivals:
            function, parameters = conversion.converter
            operands, lacks = self._sources(conversion, natively=bool(self._fed(conversion)))
            if not lacks:
                self._ran[target] = conversion
                return self._add(Step(function, tuple(operands), parameters.keyword_only))
            self._lacks.setdefault(target, lacks)
        return None

    def _sources(self, conversion: Conversion, natively: bool) -> tuple[list[Operand], list[str]]:
        """The values that a converter takes, and the keys that have none.

        With `natively`, a foreign name that is also a native one may take the native default.
        """
        parameters = conversion.converter.parameters
        operands, lacks = [], []
        for name, key in zip(parameters.names, conversion.sources, strict=True):
            operand = self._operand(key)
            if operand is None and name in parameters.defaults:
                operand = (parameters.defaults[name],)
            if operand is None and (natively or not is_foreign(key)):
                default = self._native.defaults.get(key.lstrip("~"), ...)
                operand = None if default is ... else (default,)
            if operand is None:
                lacks.append(key)
            else:
                operands.append(operand)
        return operands, lacks

    def _fed(self, conversion: Conversion) -> list[str]:
        """Its foreign sources that the call gave."""
        return [key for key in conversion.sources if is_foreign(key) and key in self._values]

    def _add(self, step: Step) -> int:
        self._steps.append(step)
        return self._size + len(self._steps) - 1

    def _find_unused(self) -> list[str]:
        """The given keys that go nowhere. Raises if a converter that did not run would lose one."""
        used = {key for conversion in self._ran.values() for key in conversion.sources}
        used.update(*(form.ignored for form in self.binding.used))
        used.update(*(finisher.sources for finisher, _, _ in self._finishers))
        for target, rivals in self._conversions.items():
            winner = self._ran.get(target)
            for conversion in rivals:
                if conversion is winner:
                    continue
                lost = [key for key in self._fed(conversion) if key not in used]
                if target in self._values and all(k in self._values for k in conversion.sources):
                    lost = lost or [key for key in conversion.sources if key != target]
                if not lost:
                    continue
                if target not in self._values and winner is None:
                    raise misfit.missing([self._spelling(key) for key in self._lacks[target]])
                first = self._values[self._fed(winner)[0] if winner else target].given
                raise misfit.overridden(target, first, [self._values[key].given for key in lost])
        return [key for key in self._values if is_foreign(key) and key not in used]

    def _check_required(self) -> None:
        absent = [
            self._spelling(key)
            for name in self._native.names
            if name not in self.arguments and name not in self._native.defaults
            for key in self._lacks.get(name, [name])
        ]
        absent += [self._spelling(key) for _, _, lacks in self._finishers for key in lacks]
        if absent:
            raise misfit.missing(list(dict.fromkeys(absent)))

    def _spelling(self, key: str) -> str:
        spellings = [form.spelling(key) for form in self.binding.used]
        return spellings[0] if spellings else key

    def _at_default(self, key: str) -> bool:
        index = self._values[key].index
        if isinstance(index, range) or key not in self._defaults:
            return False
        return self._ask(Check(index, index + 1, guards.equal_to(self._defaults[key])))

    def _check_at_default(self, key: str) -> None:
        if not self._at_default(key):
            default = [self._defaults[key]] if key in self._defaults else []
            raise misfit.unsupported(self._values[key].given.name, *default)

    def _bears_on(self, form: Form, name: str) -> bool:
        key = form.keys.get(name, name)
        if is_foreign(key):
            return key in self._values and not self._at_default(key)
        return key in self.arguments and key not in self._values

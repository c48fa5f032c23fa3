"""The first half of reading a call: which key each of its values goes to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from . import misfit
from .form import Form
from .misfit import Given
from .parameters import Parameters


class Shape(NamedTuple):
    """All that the planner sees of a call. Values are numbered, the positionals first."""

    positionals: int
    keywords: tuple[str, ...]


class Value(NamedTuple):
    """A value of the call, or the run of them that a form's *args collects."""

    index: int | range  # type: ignore[assignment]
    given: Given
    form: Form | None  # None where it was read natively


class Binding:
    """A call's values by key. The constructor raises Misfit if they do not fit."""

    def __init__(
        self,
        shape: Shape,
        native: Parameters,
        order: Form | None,
        forms: Sequence[Form],
        strict: bool = False,
    ) -> None:
        """Read the positionals in `order` (natively if None), and the keywords by `forms`.

        The first of `forms` reads every keyword that it has, and the others only foreign ones.
        A strict binding takes no native keyword, and needs all that `order` requires.
        """
        self.native, self.order = native, order
        self.values: dict[str, Value] = {}
        self.rest = range(0)  # for the native *args
        self.extra: dict[str, int] = {}  # for the native **kwargs
        self.used = {order: None} if order else {}  # the forms that the call uses, in order
        self.destinations: list[str] = []  # of the positionals
        self._read_positionals(shape.positionals)
        for index, name in enumerate(shape.keywords, shape.positionals):
            self._read_keyword(index, name, forms, strict)
        for form in forms:  # Under a foreign name, every call is read in the form.
            if form.spec.exclusive and form.acts and not form.parameters:
                self.used[form] = None
        if strict and order and (own := order.parameters):
            absent = [
                name
                for name in own.names
                if name not in own.defaults and order.keys[name] not in self.values
            ]
            if absent and not self._converted_from_keywords(order, absent):
                raise misfit.missing(absent)

    def positional_names(self) -> list[str]:
        """What the positionals are called in this reading."""
        return [value.given.name for value in self.values.values() if value.given.by_position]

    def _read_positionals(self, count: int) -> None:
        form = self.order
        own = form.parameters if form and form.parameters else self.native
        for index, name in enumerate(own.positional[:count]):
            key = form.keys[name] if form else name
            self._give(key, Value(index, Given(name, True), form))
            self.destinations.append(key)
        rest = range(len(own.positional), count)
        if not rest:
            return
        if not own.star:
            raise misfit.surplus(count, len(own.positional))
        if form is None or form.spreads:
            self.rest = rest
        else:
            self._give(form.keys[own.star], Value(rest, Given(own.star, True), form))
            self.destinations.append("*" + form.keys[own.star])

    def _read_keyword(self, index: int, name: str, forms: Sequence[Form], strict: bool) -> None:
        is_native = name in self.native.keywords
        for form in forms[:1] if is_native else forms:
            if name in form.keywords and form.keywords[name] != self.native.star:
                self.used[form] = None
                return self._give(form.keywords[name], Value(index, Given(name, False), form))
        stars = self.order.parameters.stars if self.order and self.order.parameters else None
        if is_native and (stars or not strict):
            self._give(name, Value(index, Given(name, False), None))
        elif self.order and stars in self.order.spec.ignored:
            pass
        elif self.native.stars and (stars or not strict) and name not in self.extra:
            self.extra[name] = index
        else:
            raise misfit.unknown(name, ())

    def _give(self, key: str, value: Value) -> None:
        if key in self.values:
            raise misfit.twice(key.lstrip("~"), self.values[key].given, value.given)
        self.values[key] = value

    def _converted_from_keywords(self, order: Form, names: list[str]) -> bool:
        """Whether keywords that hold in every form supply all of these parameters."""
        made = {c.target for form in self.used if form is not order for c in form.conversions}
        return all(order.keys[name] in made for name in names)

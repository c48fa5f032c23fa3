"""The overloads of one adapter: its native signature, then each form in each spelling."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from ..._engine import Form, Parameters, forms_of, is_foreign, native_parameters
from .annotations import Annotated, Annotations
from .signature import REQUIRED, Kind, Parameter, listed, listed_in, written

_MAX_SPELLINGS = 32  # of one form; each alias with several names multiplies them

Overload = tuple[list[Parameter], str]  # with the type of the result


class Overloads:
    """Writes the overloads of an adapter. A `method` has a first parameter that needs no type."""

    def __init__(self, adapter: Any, annotations: Annotations, method: bool = False) -> None:
        self._annotations, self._method = annotations, method
        self._adapter, self._forms = adapter, forms_of(adapter)
        self._native = native_parameters(adapter)
        self._any = annotations.name("typing", "Any")
        self._definitions = annotations.of_function(adapter)

    def written(self) -> list[str]:
        """Each as it follows a function's name: ``(x: int) -> int``."""
        exclusive = any(form.spec.exclusive for form in self._forms)
        shared = [form for form in self._forms if not form.parameters]
        signed = [form for form in self._forms if form.parameters]
        found = [] if exclusive and (signed or any(f.keys for f in shared)) else [*self._natively()]
        for form in self._forms:
            if form.parameters:
                found += self._in_form(form, mixed=not exclusive)
            elif form is shared[0] and not (exclusive and signed):
                found += self._with_keywords(shared)
        if self._adapter.__name__ == "__init__":
            found = [(parameters, "None") for parameters, _ in found]
        untyped = self._any if self._method else None
        return list(
            dict.fromkeys(f"{written(each, untyped)} -> {result}" for each, result in found)
        )

    def _natively(self) -> Iterator[Overload]:
        for node, types in self._definitions:
            if node and len(self._definitions) > 1:
                parameters = [
                    p._replace(annotation=types.get(p.name, self._any))
                    for p in listed_in(node.args)
                ]
            else:
                parameters = self._native_parameters()
            yield parameters, types.get("return", self._any)

    def _native_parameters(self) -> list[Parameter]:
        return [
            each._replace(annotation=self._native_type(each.name, self._native, self._definitions))
            for each in listed(self._native)
        ]

    def _with_keywords(self, shared: Sequence[Form]) -> Iterator[Overload]:
        """The native signature under the declarations that have none of their own."""
        for forms in _groups(shared):
            parameters = self._native_parameters()
            names = [
                [n for f in forms for n, key in f.keys.items() if key == each.name] or [each.name]
                for each in parameters
            ]
            converted = {each.target for form in forms for each in form.conversions}
            parameters = [p._replace(default=...) if p.name in converted else p for p in parameters]
            added = self._foreign_keywords(forms)
            result = self._result(forms, self._definitions)
            yield from ((each + added, result) for each in _spellings(parameters, names))

    def _in_form(self, form: Form, mixed: bool) -> Iterator[Overload]:
        assert form.parameters
        callee = form.spec.callee
        definitions = self._annotations.of_function(callee) if callee else self._definitions
        own = [
            each._replace(annotation=self._form_type(each, form, definitions))
            for each in listed(form.parameters)
        ]
        taken = {*form.keys, *form.keys.values(), *(each.target for each in form.conversions)}
        left = [n for n in form.native.keywords if n not in taken] if mixed else []
        own += [
            Parameter(
                name,
                self._native_type(name, form.native, definitions),
                form.native.defaults.get(name, REQUIRED),
            )
            for name in left
        ]
        for shared in _groups(form.shared):
            lenders = [form, *shared]
            added = self._foreign_keywords(lenders)
            result = self._result(lenders, definitions)
            for parameters in (own, *self._star_by_keyword(own, form, definitions)):
                names = [_names(each, form, shared) for each in parameters]
                yield from ((each + added, result) for each in _spellings(parameters, names))

    def _star_by_keyword(
        self, own: list[Parameter], form: Form, definitions: list[Annotated]
    ) -> Iterator[list[Parameter]]:
        """`*size` may be given as `size=`: one item, or what the native parameter takes."""
        for star in own:
            if star.kind is Kind.VAR_POSITIONAL and not form.spreads:
                whole = self._native_type(form.keys[star.name], form.native, definitions)
                named = Parameter(star.name, _union([whole, star.annotation]), REQUIRED)
                yield [named if p is star else p for p in own]

    def _foreign_keywords(self, forms: Sequence[Form]) -> list[Parameter]:
        """The keywords that lead to no native parameter, of the forms that have no signature."""
        signed = {name for form in forms if form.parameters for name in form.keys}
        found = {
            name: Parameter(name, self._converter_type(key, form) or self._any)
            for form in forms
            for name, key in form.keys.items()
            if is_foreign(key) and name not in signed
        }
        return list(found.values())

    def _form_type(self, parameter: Parameter, form: Form, definitions: list[Annotated]) -> str:
        """From the native parameter that it goes to, else its guard, its converter, its default."""
        key = form.keys.get(parameter.name, form.native.stars or "~")
        found = self._native_type(key, form.native, definitions)
        packed = parameter.kind is Kind.VAR_POSITIONAL and not form.spreads
        if found == self._any or packed:
            guards = [each.guard for each in form.spec.restrictions if each.name == parameter.name]
            types = [*filter(None, map(self._annotations.of_guard, guards))]
            converted = None if packed else self._converter_type(key, form)
            found = converted or next(iter(types), self._any)
        if found == self._any and isinstance(parameter.default, bool) and is_foreign(key):
            return self._annotations.of_class(bool)
        return _union([found, "None"]) if parameter.default is None else found

    def _native_type(self, name: str, native: Parameters, definitions: list[Annotated]) -> str:
        found = [each.types.get(_as_defined(name, native, each)) for each in definitions]
        return _union([each for each in found if each]) or self._any

    def _converter_type(self, key: str, form: Form) -> str | None:
        for conversion in (*form.conversions, *form.finishers):
            types = self._annotations.of_function(conversion.converter.function)[0].types
            for name, source in zip(
                conversion.converter.parameters.names, conversion.sources, strict=True
            ):
                if source == key and name in types:
                    return types[name]
        return None

    def _result(self, forms: Sequence[Form], definitions: list[Annotated]) -> str:
        finishers = [each for form in forms for each in form.finishers]
        if not finishers:
            return _union([each.types.get("return", self._any) for each in definitions])
        node, types = self._annotations.of_function(finishers[-1].converter.function)[0]
        # `(result: T, out) -> T` gives what it was given.
        first = listed_in(node.args)[0].name if node else ""
        if first in types and types[first] == types.get("return") and len(finishers) == 1:
            return self._result([], definitions)
        return types.get("return", self._any)


def _groups(shared: Sequence[Form]) -> list[list[Form]]:
    """Keywords that convert the result come apart from the rest, as its type may differ."""
    plain = [form for form in shared if not form.finishers]
    return [plain, list(shared)] if len(plain) < len(shared) else [plain]


def _names(parameter: Parameter, form: Form, shared: Sequence[Form]) -> list[str]:
    """Every name under which a form takes one of its parameters."""
    if parameter.kind not in (Kind.POSITIONAL_OR_KEYWORD, Kind.KEYWORD_ONLY):
        return [parameter.name]
    key = form.keys.get(parameter.name, parameter.name)
    others = [n for each in (form, *shared) for n, found in each.keywords.items() if found == key]
    others = [name for name in others if form.keys.get(name, key) == key]
    return list(dict.fromkeys([parameter.name, *others]))


def _spellings(parameters: list[Parameter], names: list[list[str]]) -> Iterator[list[Parameter]]:
    for spelling in itertools.islice(itertools.product(*names), _MAX_SPELLINGS):
        spelt, is_keyword = [], False
        for each, name in zip(parameters, spelling, strict=True):
            # An alias makes a keyword of a positional-only parameter, and so of those after it.
            is_keyword = is_keyword or name != each.name
            kind = max(each.kind, Kind.POSITIONAL_OR_KEYWORD) if is_keyword else each.kind
            spelt.append(each._replace(name=name, kind=kind))
        yield spelt


def _as_defined(name: str, native: Parameters, definition: Annotated) -> str:
    """The name in the `def` of a parameter that `.native` may have called otherwise."""
    if name in definition.types or not definition.node or name not in native.positional:
        return name
    arguments = definition.node.args
    defined = [each.arg for each in (*arguments.posonlyargs, *arguments.args)]
    place = native.positional.index(name)
    if place < len(arguments.posonlyargs) and name not in defined:
        return defined[place]
    return arguments.vararg.arg if arguments.vararg and place >= len(defined) else name


def _union(types: list[str]) -> str:
    if len(types) > 1 and types[0].endswith((".Any", f"| {types[-1]}")):
        return types[0]
    return " | ".join(dict.fromkeys(types))

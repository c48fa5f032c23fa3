"""A declaration fitted to one function: where each of its names leads.

A name leads to a *key*. That is the native parameter which receives its value, or, for a value
that only converters see or that goes nowhere, the name itself after a ``~``.
"""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .errors import DeclarationError
from .parameters import Parameters
from .plan import Check
from .spec import Converter, Spec


def is_foreign(key: str) -> bool:
    """Whether no native parameter receives this key's value as it is."""
    return key[0] == "~"


def fit(specs: Sequence[Spec], native: Parameters, callees: Mapping[int, Parameters]) -> list[Form]:
    """A form for each declaration of a stack. Those with a signature see all the others.

    `callees` has the parameters of each function of `.calls`, by the id of its declaration.
    """
    shared: list[Form] = []
    for spec in specs:
        if spec.parameters is None and not spec.callee:
            shared.append(Form(spec, native, shared))
    unsigned, forms = iter(shared), []
    for spec in specs:
        for deprecation in spec.deprecations:
            _check_retired(deprecation.names, native)
        if spec.callee:
            callee = callees[id(spec)]
            signed = spec._replace(parameters=spec.parameters or _renamed(spec, callee))
            forms.append(Form(signed, callee, _refitted(shared, callee)))
        else:
            forms.append(Form(spec, native, shared) if spec.parameters else next(unsigned))
    return forms


def _check_retired(names: tuple[str, ...], native: Parameters) -> None:
    for name in names:
        if name not in native.names:
            raise DeclarationError(
                f".deprecated() names {name!r}, which is not in {native.signature()}; to retire "
                "an alias or a form, give no names"
            )


def _refitted(shared: Sequence[Form], callee: Parameters) -> list[Form]:
    """As much of the declarations without a signature as applies to another function."""
    forms: list[Form] = []
    for form in shared:
        spec = form.spec._replace(
            aliases={t: names for t, names in form.spec.aliases.items() if t in callee.names},
            converters={t: each for t, each in form.spec.converters.items() if t in callee.names},
        )
        with contextlib.suppress(DeclarationError):  # Its keywords are then refused in this form.
            forms.append(Form(spec, callee, forms))
    return forms


def _renamed(spec: Spec, callee: Parameters) -> Parameters:
    """The signature of a `.calls` form that was given none: the function's, under its aliases."""
    keywords = Form(spec._replace(callee=None), callee, ()).keys
    spelt = {target: names[0] for target, names in spec.aliases.items()}
    optional = [*callee.defaults, *spec.converters]
    first = min((i for i, n in enumerate(callee.positional) if n in optional), default=None)
    optional += callee.positional[first:] if first is not None else ()
    return Parameters(
        tuple(spelt.get(name, name) for name in callee.positional),
        0 if spelt else callee.positional_only,
        callee.star,
        tuple(spelt.get(name, name) for name in callee.keyword_only),
        callee.stars,
        {spelt.get(name, name): ... for name in optional},
    ).extended(name for name, key in keywords.items() if is_foreign(key))


class Conversion(NamedTuple):
    """A converter, with the key of each value that it takes. One of `.returns` has no target."""

    target: str
    converter: Converter
    sources: tuple[str, ...]


class Form:
    """One way to call a function. Without a signature, it only adds keywords to the others."""

    __slots__ = (
        "conversions",
        "finishers",
        "ignored",
        "keys",
        "keywords",
        "native",
        "parameters",
        "shared",
        "spec",
    )

    def __init__(self, spec: Spec, native: Parameters, shared: Sequence[Form]) -> None:
        """Fit `spec` to `native`, beside the `shared` forms that have no signature."""
        self.spec, self.native, self.parameters = spec, native, spec.parameters
        self.shared = shared if self.parameters else ()
        self.keys: dict[str, str] = {}
        self.finishers: list[Conversion] = []
        self.conversions: list[Conversion] = []
        self.ignored = {"~" + name for name in spec.ignored}
        self._add_aliases(shared)
        if self.parameters:
            self._add_parameters(self.parameters, shared)
        else:
            self._add_keywords()
        for further, name in spec.synonyms.items():
            self.keys[further] = self.keys[name]
        for target, converter in spec.converters.items():
            self._check_target(target)
            self.conversions.append(self._conversion(target, converter))
        if spec.finishers:
            self.finishers[:0] = [self._conversion("", converter) for converter in spec.finishers]
        self.keywords = self.keys
        if own := self.parameters:
            self._check_nothing_is_lost(own)
            if own.positional_only:
                hidden = set(own.positional[: own.positional_only])
                self.keywords = {n: key for n, key in self.keys.items() if n not in hidden}
        elif self.acts and not (self.keys or spec.exclusive):
            raise DeclarationError(
                "no call can be read in a form without a signature or a keyword, so its "
                ".returns() or .deprecated() would never act"
            )

    @property
    def acts(self) -> bool:
        """Whether it does more to a call than translate the arguments."""
        return bool(self.finishers) or any(not each.names for each in self.spec.deprecations)

    @property
    def spreads(self) -> bool:
        """Whether its *args go on as the native *args, and not as a list."""
        own = self.parameters
        return bool(own and own.star and self.keys[own.star] == self.native.star)

    def checks(self, count: int, native: tuple[str, ...]) -> list[tuple[str, Check, bool]]:
        """The guards on so many positionals, each with its name and whether it claims the call.

        `native` has the names of the adapted function's positionals.
        """
        own = self.parameters
        if own is None:
            return []
        positions = {name: index for index, name in enumerate(own.positional[:count])}
        found = []
        for name, guard, claims in self.spec.restrictions:
            if name in positions:
                start, stop = positions[name], positions[name] + 1
                differs = native[start:stop] != (self.keys[name],)
            elif name == own.star and count > len(own.positional):
                start, stop = len(own.positional), count
                differs = not self.spreads or start != len(native)
            else:
                continue
            found.append((name, Check(start, stop, guard), claims and differs))
        return found

    def spelling(self, key: str) -> str:
        """The name that this form has for a key."""
        own = self.parameters
        names = [name for name, found in self.keys.items() if found == key]
        declared = [name for name in names if own and (name in own.names or name == own.star)]
        return (declared or names or [key.lstrip("~")])[0]

    def signature(self) -> inspect.Signature:
        """How to call it. Guards show as annotations."""
        if self.parameters:
            return self.parameters.signature(
                guards={r.name: r.guard for r in self.spec.restrictions}
            )
        shown = self.native.extended(name for name, key in self.keys.items() if is_foreign(key))
        return shown.signature(rename={t: names[0] for t, names in self.spec.aliases.items()})

    def _add_aliases(self, shared: Sequence[Form]) -> None:
        own = self.parameters
        for target, names in self.spec.aliases.items():
            spread = own and target == self.native.star and names == (own.star,)
            if not spread:
                self._check_target(target)
            if (
                own
                and own.star not in (*names, target)
                and own.names.keys().isdisjoint((*names, target))
            ):
                raise DeclarationError(
                    f"{names[0]!r}, the source of {target!r}, is not in {own.signature()}"
                )
            for name in names:
                if name in self.native.names and not (own and name == target):
                    raise DeclarationError(f"the alias {name!r} is already a native parameter")
                if name in self.spec.ignored:
                    raise DeclarationError(f"{name!r} is both ignored and an alias of {target!r}")
                for form in (self, *shared):
                    other = form.keys.get(name, target)
                    if other != target and not is_foreign(other):
                        raise DeclarationError(
                            f"the alias {name!r} has two targets, {other!r} and {target!r}"
                        )
                self.keys[name] = target

    def _add_parameters(self, own: Parameters, shared: Sequence[Form]) -> None:
        converters = self.spec.converters
        for name in (*own.names, own.star) if own.star else own.names:
            if name in self.keys:
                continue
            converted = name in converters and name in converters[name].parameters.names
            if converted or name in self.spec.ignored:
                self.keys[name] = "~" + name
            elif name in self.native.names or name == own.star == self.native.star:
                self.keys[name] = name
            elif own.positional[:1] == (name,) == ("self",) and self._first_is_free(own):
                self.keys[name] = self.native.positional[0]
            else:
                self._inherit(name, shared)

    def _first_is_free(self, own: Parameters) -> bool:
        """Whether `self` can stand for the first native parameter, whatever its name."""
        first = self.native.positional[:1]
        taken = {*own.names, *self.spec.aliases, *self.spec.converters}
        return bool(first) and first[0] not in taken

    def _inherit(self, name: str, shared: Sequence[Form]) -> None:
        """Read a parameter as the first declaration without a signature does, if one has it."""
        key = self.keys[name] = next((f.keys[name] for f in shared if name in f.keys), "~" + name)
        if is_foreign(key):
            for form in shared:
                self.conversions += [c for c in form.conversions if key in c.sources]
                self.finishers += [
                    c for c in form.finishers if key in c.sources and c not in self.finishers
                ]
                self.ignored |= form.ignored & {key}

    def _add_keywords(self) -> None:
        for name in self.spec.ignored:
            if name in self.native.names:
                raise DeclarationError(f"{name!r} is a native parameter, and cannot be ignored")
            self.keys[name] = "~" + name
        for converter in (*self.spec.converters.values(), *self.spec.finishers):
            for name in converter.parameters.names:
                if name not in self.native.names:
                    self.keys.setdefault(name, "~" + name)

    def _conversion(self, target: str, converter: Converter) -> Conversion:
        sources = []
        for name in converter.parameters.names:
            if name in self.keys and self.keys[name] != self.native.star:
                sources.append(self.keys[name])
            elif name in self.native.names:
                sources.append(name)
            elif name in converter.parameters.defaults:
                sources.append("~" + name)
            else:
                purpose = f"for {target!r}" if target else "of .returns()"
                raise DeclarationError(
                    f"the converter {purpose} takes {name!r}, "
                    "which is neither a foreign nor a native parameter"
                )
        return Conversion(target, converter, tuple(sources))

    def _check_target(self, target: str) -> None:
        if target not in self.native.names:
            raise DeclarationError(
                f"{target!r} is not a named parameter in {self.native.signature()}"
            )

    def _check_nothing_is_lost(self, own: Parameters) -> None:
        used = self.ignored.union(*(each.sources for each in self.conversions + self.finishers))
        for name in own.names:
            key = self.keys[name]
            if is_foreign(key) and key not in used and name not in own.defaults:
                raise DeclarationError(
                    f"the required parameter {name!r} goes nowhere: make it the source of a "
                    "native parameter, give it a default, or name it in .ignoring()"
                )
        if own.stars and not self.native.stars and own.stars not in self.spec.ignored:
            raise DeclarationError(f"**{own.stars} goes nowhere: name it in .ignoring()")

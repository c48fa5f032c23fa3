"""What differs between a function and its namesake, found by trying the namesake's calls."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._engine import Form, is_foreign
from .reference import NUMPY_NAMES, Overload, annotated_kinds, overloads_of
from .samples import UNKNOWN, may_hold, sample
from .subject import Call, Outcome, Subject


def findings(name: str, ours: Any, theirs: Any, library: str) -> Iterator[str]:
    """A sentence for each difference. `library` is where `theirs` is from."""
    try:
        subject = Subject(ours)
    except TypeError:
        yield "has no signature to compare; a declaration can give it one with .native()"
        return
    if subject.only_forwards:
        yield "has no signature to compare: its code takes *args and **kwargs"
    elif overloads := overloads_of(theirs):
        yield from _Comparison(name, subject, overloads, library).findings()
    elif not isinstance(theirs, type):  # Such a class has no constructor of its own.
        yield f"cannot be compared, as {library}.{name} has no signature"
    for form in subject.forms:
        yield from _taken_over(name, subject, form)


class _Comparison:
    def __init__(
        self, name: str, subject: Subject, overloads: list[Overload], library: str
    ) -> None:
        self._name, self._subject, self._overloads = name, subject, overloads
        self._library = library
        # The keys that each of their names stands for, and the keywords that are not taken.
        self._keys: dict[str, set[str]] = {}
        self._lacking: dict[str, None] = {}
        for overload in overloads:
            for keyword in overload.parameters.names:
                if keyword not in self._keys:
                    self._keys[keyword] = self._keys_for(keyword, overload)

    def findings(self) -> Iterator[str]:
        for keyword in self._lacking:
            yield f"does not take {self._library}'s parameter {keyword!r}"
        yield from self._unknown_names()
        for overload in self._overloads:
            yield from self._tried(overload)

    def _keys_for(self, keyword: str, overload: Overload) -> set[str]:
        own = overload.parameters
        before = [name for name in own.positional if name not in own.defaults]
        before = before[: before.index(keyword)] if keyword in before else before
        found = self._subject.keys(keyword, _call(overload, [*before, keyword], len(before)))
        # Where PyTorch's first parameter is a number it is `self`, which nobody writes.
        if found is None and keyword in own.keywords and keyword != "self":
            self._lacking[keyword] = None
        return found or self._subject.native.names.keys() & {keyword, *NUMPY_NAMES.get(keyword, ())}

    def _unknown_names(self) -> Iterator[str]:
        known = {*self._keys, *(overload.parameters.star for overload in self._overloads)}
        known.update(alias for name in self._keys for alias in NUMPY_NAMES.get(name, ()))
        known.update(self._subject.native.names)
        for form in self._subject.forms:
            if not any(not each.names for each in form.spec.deprecations):
                for name in form.keywords:
                    if name not in known:
                        yield f"declares {name!r}, which {self._library}.{self._name} does not have"

    def _tried(self, overload: Overload) -> Iterator[str]:
        """The first refusal among an overload's calls, the first misreading, and its defaults."""
        refusals = []
        misreadings: list[str] = []
        for call in _calls(overload):
            names = list(call.values)
            if not self._lacking.keys().isdisjoint(names[call.count :]):
                continue
            outcome = self._subject.read(call)
            if outcome.refusal is None:
                misreadings += self._misread(call, outcome)
                if not misreadings:
                    yield from self._other_defaults(outcome, overload)
                    if overload.parameters.defaults.keys().isdisjoint(names):
                        yield from self._computed_defaults(call, outcome)
            elif not any(n in self._lacking and n in overload.parameters.defaults for n in names):
                refusals.append(f"does not take {self._name}{call}: {outcome.refusal}")
        yield from refusals[:1] + misreadings[:1]

    def _misread(self, call: Call, outcome: Outcome) -> Iterator[str]:
        shown = f"reads {self._name}{call} {'differently' if outcome.reading else 'natively'}"
        for name in list(call.values)[: call.count]:
            key, meant = outcome.keys.get(name), self._keys.get(name)
            if key is None or meant is None or key in meant or name == "self":
                continue
            is_another = any(key in keys for keys in self._keys.values())
            if (meant or is_another) and not self._converts_to_itself(call, name, key):
                yield f"{shown}: {name!r} goes to {key.lstrip('~')!r} by position"
        acts = any(form.finishers or form.spec.callee for form in self._subject.forms)
        if (
            acts
            and not outcome.reading
            and _has_another_result(self._subject.read(_by_keyword(call)))
        ):
            yield f"{shown}, and so without the result of its form"

    def _converts_to_itself(self, call: Call, name: str, key: str) -> bool:
        """Whether the value, given by keyword, reaches that parameter unchanged by a converter."""
        converted = self._subject.converted(_by_keyword(call)) or {}
        return key in converted and _equal(converted[key], call.values[name])

    def _other_defaults(self, outcome: Outcome, overload: Overload) -> Iterator[str]:
        used = list(outcome.reading.binding.used) if outcome.reading else []
        defaults = dict(
            (outcome.reading.binding if outcome.reading else self._subject).native.defaults
        )
        for form in reversed(used):
            declared = form.parameters.defaults if form.parameters else {}
            defaults |= {form.keys[name]: v for name, v in declared.items() if v is not ...}
        computed = {each.target for form in used for each in form.conversions}
        for name, theirs in overload.parameters.defaults.items():
            for key in sorted(self._keys[name] & defaults.keys() - outcome.given - computed):
                if _differ(name, defaults[key], theirs):
                    yield (
                        f"the default of {key.lstrip('~')!r} is {defaults[key]!r}, and "
                        f"{self._library}'s for {name!r} is {theirs!r}"
                    )

    def _computed_defaults(self, call: Call, outcome: Outcome) -> Iterator[str]:
        """What a converter would have supplied, had the call not been a native one."""
        targets = {each.target for form in self._subject.forms for each in form.conversions}
        if outcome.reading or not targets:
            return
        for key, value in (self._subject.converted(_by_keyword(call)) or {}).items():
            default = self._subject.native.defaults.get(key, ...)
            if key in targets - outcome.given and _differ(key, default, value):
                yield (
                    f"reads {self._name}{call} natively: the default of {key!r} is "
                    f"{default!r}, where its form gives {value!r}"
                )


def _taken_over(name: str, subject: Subject, form: Form) -> Iterator[str]:
    """The shortest call that the native annotations allow and the form's guards claim."""
    if not form.spec.restrictions or any(each.spec.exclusive for each in subject.forms):
        return
    native, allowed = subject.native, annotated_kinds(subject.function)
    extra = [f"*{native.star} {index}" for index in range(3)] if native.star else []
    names = [*native.positional, *extra]
    for count in range(subject.bound + 1, len(names) + 1):
        checks = form.checks(count, native.positional)
        chosen = {}
        for place, parameter in enumerate(names[:count]):
            guards = [(c.guard, claims) for _, c, claims in checks if c.start <= place < c.stop]
            claimed = any(claims for _, claims in guards)
            known = allowed.get(parameter.lstrip("*").partition(" ")[0])
            options = known or ([] if claimed else [UNKNOWN])
            fitting = [k for k in options if all(may_hold(g, sample(k, place)) for g, _ in guards)]
            if not fitting:
                break
            chosen[parameter] = fitting[0]
        else:
            claiming = [(guarded, check) for guarded, check, claims in checks if claims]
            required = [n for n in native.names if n not in native.defaults and n not in chosen]
            kinds = [*chosen.items(), *((n, UNKNOWN) for n in required)][subject.bound :]
            values = {n: sample(kind, place) for place, (n, kind) in enumerate(kinds)}
            call = Call(values, count - subject.bound)
            outcome = subject.read(call)
            if claiming and (outcome.reading or outcome.refusal):
                guarded, check = claiming[0]
                parameter = names[check.start]
                yield (
                    f"the guard '{guarded}: {check.guard.label}' takes over {name}{call}, where "
                    f"the native annotations allow {chosen[parameter]} for {parameter.split()[0]!r}"
                )
                return


def _call(overload: Overload, names: list[str], count: int, variant: int = 0) -> Call:
    values = {}
    for place, name in enumerate(names):
        kinds = overload.kinds(name.lstrip("*").partition(" ")[0])
        values[name] = sample(kinds[variant % len(kinds)], place)
    return Call(values, count)


def _calls(overload: Overload) -> Iterator[Call]:
    """With each count of positionals and each kind of value; by keyword; with each option."""
    own = overload.parameters
    required = [name for name in own.names if name not in own.defaults]
    fewest = sum(name in own.positional for name in required)
    spread = [f"*{own.star} {index}" for index in range(2)] if own.star else []
    positional, named = [*own.positional, *spread], required[fewest:]
    counts = [*range(fewest, len(own.positional) + 1)] if own.positional or not spread else []
    for count in counts + [len(positional)] * bool(spread):
        variants = max((len(overload.kinds(name)) for name in own.positional[:count]), default=1)
        for variant in range(variants):
            yield _call(overload, positional[:count] + named, count, variant)
    if "self" in own.names or spread:
        return
    yield _call(overload, required, min(own.positional_only, fewest))
    for name in own.keywords:
        if name in own.defaults:
            yield _call(overload, [*required, name], fewest)


def _by_keyword(call: Call) -> Call:
    return call._replace(count=0)


def _has_another_result(outcome: Outcome) -> bool:
    """A converter for options that the call leaves out, such as `out`, changes nothing."""
    forms = outcome.reading.binding.used if outcome.reading else ()
    return any(form.spec.callee for form in forms) or any(
        not each.sources or any(not is_foreign(key) or key in outcome.given for key in each.sources)
        for form in forms
        for each in form.finishers
    )


def _differ(name: str, ours: object, theirs: object) -> bool:
    """Whether two defaults do. None means all axes; elsewhere it may stand for any value."""
    ours, theirs = (None if isinstance(v, tuple) and not v else v for v in (ours, theirs))
    if ours is None or theirs is None:
        return name in ("dim", "dims", "axis") and int in (type(ours), type(theirs))
    comparable = any(isinstance(ours, c) and isinstance(theirs, c) for c in (int | float, str))
    return comparable and ours != theirs


def _equal(left: Any, right: Any) -> bool:
    return left is right or (np.shape(left) == np.shape(right) and bool(np.all(left == right)))

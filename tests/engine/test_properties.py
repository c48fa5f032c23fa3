"""Generated functions, declarations and calls, judged by Python's own binding of arguments."""

import inspect
import random
import warnings
from dataclasses import dataclass, field

import pytest
from tensorcompat import DeclarationError, accepts, translate

SEEDS = range(6)
NATIVE, FOREIGN = "abcde", "pqrst"


class Token:
    """An argument that can be found again. It fails the `int` guard."""


class Number(int):
    """An argument that can be found again, and passes the `int` guard."""


@dataclass
class Generated:
    """A declaration, and what the tests need to know of it."""

    text: str | None
    sources: dict
    names: list  # its parameters and keywords
    ignored: list = field(default_factory=list)

    def declaration(self):
        return accepts(self.text, **self.sources).ignoring(*self.ignored)


def parameter_list(rng, names, default, guarded=False):
    split = rng.randint(len(names) // 2, len(names))
    required = rng.randint(0, split)
    items = []
    for index, name in enumerate(names):
        guard = ": int" if guarded and index < split and rng.random() < 0.3 else ""
        optional = index >= required and (index < split or rng.random() < 0.8)
        items.append(name + guard + (f" = {default(name)}" if optional else ""))
    positional, keyword_only = items[:split], items[split:]
    if positional and rng.random() < 0.15:
        positional.insert(rng.randint(1, len(positional)), "/")
    star = rng.random() < 0.2
    middle = ["*z: int" if guarded else "*rest"] if star else ["*"] * bool(keyword_only)
    return ", ".join(positional + middle + keyword_only)


def function(rng):
    names = list(NATIVE[: rng.randint(1, 5)])
    text = parameter_list(rng, names, lambda name: f"'native {name}'")
    text += ", **extra" * (rng.random() < 0.15)
    return eval(f"lambda {text}: dict(locals())"), names


def declaration(rng, native):
    signed = rng.random() < 0.75
    sources, own, free = {}, [], rng.sample(FOREIGN, 5)
    for name in native:
        roll = rng.random()
        if roll < 0.35 and free:
            own.append(sources.setdefault(name, free.pop()))
        elif roll < 0.55 and free:
            taken = [free.pop() for _ in range(rng.randint(1, min(2, len(free))))]
            sources[name] = eval(f"lambda {', '.join(taken)}: ({', '.join(taken)},)")
            own += taken
        elif roll < 0.9 and signed:
            own.append(name)
    spare = [free.pop()] if free and rng.random() < 0.3 else []
    ignored = spare if rng.random() < 0.5 or not signed else []
    own += spare
    if not signed:
        return Generated(None, sources, own, ignored)
    rng.shuffle(own)
    text = parameter_list(rng, own, lambda n: rng.choice(["...", f"'foreign {n}'"]), guarded=True)
    unfed = [name for name in native if name not in sources and name not in own]
    if "*z" in text and unfed:
        sources[unfed[0]] = "z"
    return Generated(text, sources, own + ["z"] * ("*z" in text), ignored)


def trials(seed, most_forms=3, numbers=True):
    """Yields (function, adapter, generated declarations, args, kwargs)."""
    rng = random.Random(seed)
    for _ in range(40):
        plain, native = function(rng)
        stack = [declaration(rng, native) for _ in range(rng.randint(1, most_forms))]
        adapter = plain
        try:
            for generated in reversed(stack):
                adapter = generated.declaration()(adapter)
        except DeclarationError:
            continue
        foreign = [name for generated in stack for name in generated.names]

        def value():
            return Number(7) if numbers and rng.random() < 0.5 else Token()

        for _ in range(50):
            pool = sorted(set(rng.choice([native, foreign, native + foreign + ["unknown"]])))
            keywords = rng.sample(pool, rng.randint(0, min(4, len(pool))))
            args = [value() for _ in range(rng.randint(0, len(native) + 1))]
            yield plain, adapter, stack, args, {name: value() for name in keywords}


def identities(value):
    """The value with each argument replaced by its id, so that equal numbers differ."""
    if isinstance(value, dict):
        return {key: identities(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(map(identities, value))
    return id(value) if isinstance(value, (Token, Number)) else value


def leaves(value):
    if isinstance(value, (dict, list, tuple)):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in leaves(item)]
    return [value]


def outcome(call, args, kwargs):
    try:
        return identities(call(*args, **kwargs))
    except TypeError as error:
        return type(error), str(error)


@pytest.fixture(autouse=True)
def no_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield


@pytest.mark.parametrize("seed", SEEDS)
def test_the_adapter_its_twin_and_translate_agree(seed):
    accepted = 0
    for plain, adapter, _, args, kwargs in trials(seed):
        planned, cached = outcome(adapter, args, kwargs), outcome(adapter, args, kwargs)
        assert planned == cached == outcome(adapter._twin, args, kwargs)
        if isinstance(planned, dict):
            accepted += 1
            # inspect cannot bind a keyword for **extra that has a positional-only name.
            if planned.keys().isdisjoint(planned.get("extra", ())):
                bound = translate(adapter, *args, **kwargs)
                assert identities(plain(*bound.args, **bound.kwargs)) == planned
        else:
            assert "It accepts:" in planned[1] or "Cannot" in planned[1] or "two" in planned[1]
    assert accepted > 100


@pytest.mark.parametrize("seed", SEEDS)
def test_a_valid_native_call_never_changes(seed):
    """No argument here is an int, so no guard claims a call."""
    valid = 0
    for plain, adapter, stack, args, kwargs in trials(seed, numbers=False):
        foreign = {name for generated in stack for name in generated.names} - set(NATIVE)
        expected = outcome(plain, args, kwargs)
        if isinstance(expected, dict) and foreign.isdisjoint(kwargs):
            valid += 1
            assert outcome(adapter, args, kwargs) == expected
    assert valid > 100


@pytest.mark.parametrize("seed", SEEDS)
def test_no_argument_is_dropped_or_used_twice(seed):
    checked = 0
    for _, adapter, stack, args, kwargs in trials(seed):
        received = outcome(adapter, args, kwargs)
        if isinstance(received, dict) and not any(generated.ignored for generated in stack):
            checked += 1
            arrived = leaves(received)
            assert all(id(value) in arrived for value in (*args, *kwargs.values()))
            if len(stack) == 1:
                assert all(arrived.count(id(value)) == 1 for value in (*args, *kwargs.values()))
    assert checked > 50


@pytest.mark.parametrize("seed", SEEDS)
def test_a_call_with_a_foreign_keyword_that_fits_the_form_is_read_as_python_reads_it(seed):
    checked = 0
    for plain, adapter, (form,), args, kwargs in trials(seed, most_forms=1):
        if form.text is None or "*z" in form.text or set(kwargs) <= set(NATIVE):
            continue
        scope = {}
        exec(f"def foreign({form.text}): return dict(locals())", scope)
        try:
            values = scope["foreign"](*args, **kwargs)
        except TypeError:
            continue
        guarded = list(inspect.signature(scope["foreign"]).parameters.values())[: len(args)]
        if any(p.annotation is int and not isinstance(values[p.name], int) for p in guarded):
            continue
        native = {name: value for name, value in values.items() if name in NATIVE}
        used = {*native, *form.ignored}
        for target, source in form.sources.items():
            names = [source] if isinstance(source, str) else inspect.signature(source).parameters
            taken = tuple(values[name] for name in names)
            if ... not in taken:
                native[target] = taken[0] if isinstance(source, str) else taken
                used.update(names)
        if any(isinstance(values[name], (Token, Number)) for name in values.keys() - used):
            assert not isinstance(outcome(adapter, args, kwargs), dict) or ... in values.values()
            continue
        defaults = {n: p.default for n, p in inspect.signature(plain).parameters.items()}
        expected = {n: defaults[n] for n in defaults if n in NATIVE}
        expected |= {name: value for name, value in native.items() if value is not ...}
        if inspect.Parameter.empty not in expected.values():
            checked += 1
            received = outcome(adapter, args, kwargs)
            assert isinstance(received, dict), received
            assert {name: received[name] for name in expected} == identities(expected)
    assert checked > 5

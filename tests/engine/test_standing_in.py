"""An adapter stands in for its function: each test compares decorated with undecorated."""

import asyncio
import copy
import doctest
import functools
import gc
import inspect
import math
import pickle
import pydoc
import sys
import types
import typing
import weakref
from unittest import mock

import pytest
from tensorcompat import accepts

alias = accepts(x="input")
either = pytest.mark.parametrize("decorate", [lambda f: f, alias], ids=["plain", "adapted"])


def plain(x: int, axis: "int" = 0, *rest, keepdim: bool = False, **options) -> tuple:
    """Give back the arguments.

    >>> 1 + 1
    2
    """
    return x, axis


@alias
def adapted(x):
    """
    >>> adapted(input=3)
    3
    """
    return x


class Holder:
    @alias
    def method(self, x):
        return x


@pytest.mark.parametrize(
    "view",
    [
        inspect.signature,
        inspect.getfullargspec,
        inspect.getsource,
        inspect.getdoc,
        inspect.getmodule,
        inspect.isfunction,
        inspect.isroutine,
        inspect.ismethod,
        inspect.isbuiltin,
        inspect.iscoroutinefunction,
        inspect.isgeneratorfunction,
        inspect.unwrap,
        typing.get_type_hints,
        callable,
        pydoc.render_doc,
        lambda f: (f.__name__, f.__qualname__, f.__module__, f.__doc__, f.__annotations__),
        lambda f: isinstance(f, types.FunctionType),
        lambda f: repr(f).split(" at ")[0],
        lambda f: set(dir(f)) - {"__wrapped__"},
        lambda f: inspect.getcallargs(f, 1, keepdim=True),
    ],
)
def test_introspection_shows_the_function(view):
    assert view(alias(plain)) == view(plain)


@either
def test_methods_of_every_kind(decorate):
    class Thing:
        @decorate
        def __init__(self, x):
            self.x = x

        @decorate
        def method(self, x):
            return self, x

        @staticmethod
        @decorate
        def static_above(x):
            return x

        @decorate
        @staticmethod
        def static_below(x):
            return x

        @classmethod
        @decorate
        def class_above(cls, x):
            return cls, x

        @decorate
        @classmethod
        def class_below(cls, x):
            return cls, x

    given = {"input" if decorate is alias else "x": 1}
    thing = Thing(**given)
    bound = thing.method
    assert thing.x == 1
    assert thing.method(**given) == bound(**given) == Thing.method(thing, **given) == (thing, 1)
    assert (bound.__self__, bound.__func__) == (thing, Thing.method)
    assert str(inspect.signature(bound)) == str(inspect.signature(Thing)) == "(x)"
    for owner in (thing, Thing):
        assert owner.static_above(**given) == owner.static_below(**given) == 1
        assert owner.class_above(**given) == owner.class_below(**given) == (Thing, 1)


@either
def test_hooks_that_python_makes_static_or_class_methods(decorate):
    class Base:
        @decorate
        def __new__(cls, x):
            made = super().__new__(cls)
            made.x = x
            return made

        @decorate
        def __init_subclass__(cls, x=None):
            cls.tag = x

        @decorate
        def __class_getitem__(cls, x):
            return cls, x

    class Derived(Base, x=2):
        pass

    assert (Derived(1).x, Derived.tag, Derived[3]) == (1, 2, (Derived, 3))


@either
def test_coroutines_and_generators(decorate):
    @decorate
    async def coroutine(x):
        return x

    @decorate
    def generator(x):
        yield (yield x)

    @decorate
    async def stream(x):
        yield x

    async def collect():
        return [item async for item in stream(1)]

    assert inspect.iscoroutinefunction(coroutine)
    assert inspect.isgeneratorfunction(generator)
    assert inspect.isasyncgenfunction(stream)
    assert asyncio.run(coroutine(1)) == 1
    assert asyncio.run(collect()) == [1]
    running = generator(1)
    assert (next(running), running.send(2)) == (1, 2)
    with pytest.raises(TypeError):
        generator()  # at the call, not at the first item


def test_the_twin_of_a_coroutine_or_generator_translates_too():
    async def coroutine(x):
        return x

    def generator(x):
        yield x

    async def stream(x):
        yield x

    async def collect():
        return [item async for item in alias(stream)._twin(input=1)]

    assert asyncio.run(alias(coroutine)._twin(input=1)) == 1
    assert list(alias(generator)._twin(input=1)) == asyncio.run(collect()) == [1]


def test_doctest_finds_and_runs_the_examples():
    tests = doctest.DocTestFinder().find(sys.modules[__name__])
    tests = [test for test in tests if test.examples]
    results = {t.name.split(".")[-1]: doctest.DocTestRunner().run(t) for t in tests}
    assert {name: tuple(r) for name, r in results.items()} == {"plain": (0, 1), "adapted": (0, 1)}


@either
def test_autospec_checks_the_native_signature(decorate):
    class Thing:
        @decorate
        def method(self, x):
            pass

    for fake in (mock.create_autospec(decorate(lambda x: x)), mock.create_autospec(Thing)().method):
        fake(1)
        fake.assert_called_once_with(1)
        with pytest.raises(TypeError):
            fake(1, 2)
    with mock.patch.object(Thing, "method", autospec=True) as patched:
        thing = Thing()
        thing.method(1)
    patched.assert_called_once_with(thing, 1)


@either
def test_wraps_and_partial(decorate):
    function = decorate(plain)
    wrapper = functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))
    assert (wrapper.__name__, wrapper.__doc__, wrapper(1)) == ("plain", plain.__doc__, (1, 0))
    assert inspect.signature(wrapper) == inspect.signature(plain)
    assert vars(wrapper) == {"__wrapped__": function}
    partial = functools.partial(function, 1)
    assert partial(2) == (1, 2)
    assert inspect.signature(partial) == inspect.signature(functools.partial(plain, 1))


@pytest.mark.parametrize("function", [plain, adapted, Holder.method])
def test_pickle_and_copy_give_the_same_object(function):
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        assert pickle.loads(pickle.dumps(function, protocol)) is function
    assert copy.copy(function) is copy.deepcopy(function) is function


@either
def test_a_local_function_cannot_be_pickled(decorate):
    with pytest.raises((pickle.PicklingError, AttributeError)):
        pickle.dumps(decorate(lambda x: x))


@either
def test_weak_references_and_hashing(decorate):
    function = decorate(lambda x: x)
    reference, table = weakref.ref(function), weakref.WeakKeyDictionary({function: 1})
    assert reference() is function and table[function] == 1
    del function
    gc.collect(1)
    assert reference() is None and not table


@either
def test_a_cycle_is_collected(decorate):
    def make():
        @decorate
        def function(x):
            return function

        function.itself = function
        function(1)
        return weakref.ref(function)

    reference = make()
    gc.collect()
    assert reference() is None


@either
def test_attributes_can_be_set_and_deleted(decorate):
    def function(x):
        """Old."""

    function.before = 1
    function = decorate(function)
    function.after, function.__doc__, function.__module__ = 2, "New.", "elsewhere"
    function.__name__ = function.__qualname__ = "renamed"
    assert (function.before, vars(function)["after"], function.__module__) == (1, 2, "elsewhere")
    assert inspect.getdoc(function) == "New."
    assert "renamed(x)\n    New." in pydoc.render_doc(function, renderer=pydoc.plaintext)
    del function.after
    for action in (getattr, delattr):
        with pytest.raises(AttributeError):
            action(function, "after")
    with pytest.raises(TypeError):
        function.__name__ = 3
    function.__signature__ = inspect.signature(plain)
    assert inspect.signature(function) == inspect.signature(plain)
    del function.__signature__
    assert str(inspect.signature(function)) == "(x)"


@either
def test_the_adapter_adds_no_frame(decorate):
    caller = decorate(lambda x: sys._getframe(1))
    assert caller(1) is caller(x=1) is sys._getframe()


def test_a_builtin_keeps_its_name_and_documentation():
    root = accepts("input", x="input").native("x, /")(math.sqrt)
    assert root(input=4) == root(4) == 2
    for name in ("__name__", "__qualname__", "__doc__", "__module__"):
        assert getattr(root, name) == getattr(math.sqrt, name)


def test_any_callable_can_be_decorated():
    class Box:
        def __init__(self, x):
            self.x = x

        def __call__(self, x):
            return x

    assert alias(Box)(input=1).x == 1
    for function in (Box(0), Box(0).__call__, functools.partial(lambda y, x: x, 0)):
        assert alias(function)(input=1) == 1

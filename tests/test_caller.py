"""Attributes that depend on the caller, on plain classes: Paddle is not needed."""

import gc
import weakref

import pytest
from support.isolated import run_isolated
from support.leaks import assert_no_leak
from support.threads import run_on_threads
from tensorcompat._core import Switch, ported_builtins


def ported(source):
    return eval(source, {"__builtins__": ported_builtins})


def make_class(table):
    return type(
        "Thing",
        (),
        {"both": Switch("both", table, lambda self: "native"), "only": Switch("only", table)},
    )


def test_each_caller_gets_its_own_attribute_on_eight_threads():
    thing = make_class({"both": lambda self: "ported", "only": property(lambda self: 1)})()
    callers = [lambda x: (x.both(), hasattr(x, "only")), ported("lambda x: (x.both(), x.only)")]
    seen = run_on_threads(lambda n: {callers[n % 2](thing) for _ in range(2000)})
    assert seen == [{("native", False)}, {("ported", 1)}] * 4


def test_an_attribute_that_empties_its_table_still_answers():
    table = {}
    table["only"] = property(lambda self: table.clear() or "answer")
    assert ported("lambda x: x.only")(make_class(table)()) == "answer"


@pytest.mark.parametrize("arguments", [(), ("name",), (1, {}), ("name", {}, 1, 2)])
def test_a_switch_cannot_be_half_made(arguments):
    assert_no_leak(lambda: Switch.__new__(Switch, *arguments), raises=TypeError)


def test_nothing_leaks():
    value = object()
    table = {"both": value}
    thing, both, only = make_class(table)(), ported("lambda x: x.both"), ported("lambda x: x.only")
    assert_no_leak(
        lambda: (Switch("a", table, value), both(thing), thing.both), table, value, thing
    )
    assert_no_leak(lambda: only(thing), table, thing, raises=KeyError)
    assert_no_leak(lambda: thing.only, table, thing, raises=AttributeError)


def test_a_cycle_through_a_switch_is_collected():
    table = {}
    table["both"] = make_class(table)
    watcher = weakref.ref(table["both"])
    del table
    gc.collect()
    assert watcher() is None


def test_the_attribute_hook():
    # A process has one hook, which the port may already have taken in this one.
    run_isolated("""
        import pytest
        from support.leaks import assert_no_leak
        from tensorcompat._core import attribute_hook, ported_builtins

        class Thing:
            name = "native"

        def fallback(thing, name):
            return object.__getattribute__(thing, name).upper()

        table, thing = {"name": property(lambda self: "ported")}, Thing()
        Thing.__getattribute__ = attribute_hook(Thing, table, fallback)
        child = type("Child", (Thing,), {})()
        read = eval("lambda x, name, get=None: get(x, name)", {"__builtins__": ported_builtins})
        read.__defaults__ = (getattr,)
        assert thing.name == child.name == "native"
        assert [read(thing, "name"), read(child, "name")] == ["ported", "NATIVE"]

        assert_no_leak(lambda: (read(thing, "name"), read(child, "name")), thing, child, table)
        assert_no_leak(lambda: read(thing, "absent"), thing, raises=AttributeError)
        assert_no_leak(lambda: attribute_hook(Thing, table, fallback), Thing, table)
        assert_no_leak(lambda: attribute_hook(int, table, fallback), table, raises=RuntimeError)
        with pytest.raises(TypeError):
            thing.__getattribute__(1)
        table["name"] = property(lambda self: read(self, "name"))
        with pytest.raises(RecursionError):
            read(thing, "name")

        del Thing.__getattribute__
        assert read(thing, "name") == read(child, "name") == "native"
    """)

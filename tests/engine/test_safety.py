"""The compiled adapter among awkward Python: each test ends in a right answer or an exception."""

import contextlib
import enum
import gc
import inspect
import warnings
import weakref

import numpy as np
import pytest
from cases import Tensor
from support.isolated import run_isolated
from support.leaks import assert_no_leak
from support.threads import run_on_threads
from tensorcompat import ConflictError, accepts
from tensorcompat._core import Adapter, call_untraced


def fail(value):
    raise ZeroDivisionError


def flood(function, count=300):
    """More call shapes than the cache holds."""
    for index in range(count):
        with contextlib.suppress(TypeError):
            function(**{f"k{index}": 0})


class Unreadable:
    dtype = None
    shape = property(fail)


class Untruthful:
    __bool__ = fail


T, SCALAR, MANY = Tensor(2), Tensor(), [np.int64(2)] * 40
aliased = accepts(x="input", axis="dim")(lambda x, axis=0, **options: None)
packed = accepts("*size: Dim", shape="size")(lambda shape, dtype=None: None)
converted = accepts(a=lambda p: [p], b=lambda q: 1 // q)(lambda a=0, b=0: None)
warning = accepts(x="data").warns("old")(lambda x: None)
redirected = accepts("p, q", a="p").calls(lambda a, q: [a, q])(lambda x: None)
finishing = accepts("p, q", a="p").returns(lambda result, q: [result, 1 // q])
finished = finishing(lambda a: [1 // (a is T)])
chained = finishing.returns(tuple)(lambda a: [1 // (a is T)])
raising = accepts("b").where(b=fail)(lambda a=0, b=0: None)
untruthful = accepts("b").where(b=lambda value: Untruthful())(lambda a=0, b=0: None)


@pytest.mark.parametrize(
    ("call", "raises"),
    [
        (lambda: aliased(T), ()),
        (lambda: aliased(input=T, dim=T), ()),
        (lambda: aliased(dim=T, input=T), ()),
        (lambda: aliased(T, **{"".join(["di", "m"]): T}), ()),
        (lambda: aliased(T, **{type("Name", (str,), {})("dim"): T}), ()),
        (lambda: packed(SCALAR, 2, dtype=T), ()),
        (lambda: packed(*MANY), ()),
        (lambda: converted(p=T, q=1), ()),
        (lambda: (redirected(T, T), finished(T, 1), chained(T, 1), dir(aliased)), ()),
        (lambda: finished(T, 0), ZeroDivisionError),
        (lambda: finished(SCALAR, 1), ZeroDivisionError),
        (lambda: chained(T, 0), ZeroDivisionError),
        (lambda: chained(SCALAR, 1), ZeroDivisionError),
        (lambda: aliased.__get__(T)(), ()),
        (lambda: (repr(aliased), aliased.__reduce__(), aliased.__class__, aliased.__doc__), ()),
        (lambda: (aliased.__module__, aliased.__signature__), ()),
        (lambda: (setattr(aliased, "note", T), delattr(aliased, "note")), ()),
        (lambda: delattr(aliased, "__signature__"), ()),
        (lambda: accepts(x="input")(lambda x, y=T: None)(input=T), ()),
        (lambda: call_untraced(aliased, T), ()),
        (lambda: aliased.__set_name__(type("C", (), {}), "__new__"), ()),
        (lambda: aliased.__set_name__(T, T), TypeError),
        (call_untraced, TypeError),
        (lambda: aliased(T, input=T), ConflictError),
        (lambda: packed(T, T, T), TypeError),
        (lambda: packed(Unreadable()), ZeroDivisionError),
        (lambda: converted(p=T, q=0), ZeroDivisionError),
        (lambda: raising(T), ZeroDivisionError),
        (lambda: untruthful(T), ZeroDivisionError),
        (lambda: aliased.absent, AttributeError),
        (lambda: setattr(aliased, "__name__", T), TypeError),
        (lambda: Adapter(T, T, T), TypeError),
        (lambda: Adapter(T, lambda *shape: (T,), fail)(), TypeError),
        (lambda: Adapter(T, lambda *shape: fail(T), fail)(), ZeroDivisionError),
    ],
)
def test_nothing_leaks(call, raises):
    assert_no_leak(call, T, SCALAR, MANY[0], aliased, fail, raises=raises)


@pytest.mark.parametrize(("action", "raises"), [("ignore", ()), ("error", DeprecationWarning)])
def test_a_warning_leaks_nothing(action, raises):
    with warnings.catch_warnings():
        warnings.simplefilter(action)
        assert_no_leak(lambda: warning(data=T), T, raises=raises)


def test_a_cycle_through_cached_plans_is_collected():
    def make():
        @accepts("p", a=lambda p: f).where(p=lambda value: f)
        def f(a=0, b=0):
            return a

        assert f(1) is f._twin(1) is f
        with pytest.raises(TypeError):
            f(unknown=1)
        return weakref.ref(f)

    reference = make()
    gc.collect()
    assert reference() is None


def test_a_guard_a_converter_or_the_function_may_empty_the_cache_in_use():
    def flooding(value):
        flood(f)
        return value

    @accepts("p, q", a=lambda p: flooding(p), b="q").where(p=flooding)
    def f(b, a, **options):
        flood(f)
        return a, b

    assert f(1, 2) == f(1, 2) == (1, 2)


def test_a_converter_may_drop_the_last_other_reference_to_the_adapter():
    holder = {}
    holder["f"] = accepts(a=lambda p: holder.clear() or gc.collect() * 0 or p)(lambda a: a)
    assert holder["f"](p=1) == 1


def test_a_converter_may_call_the_adapter_again():
    @accepts(total=lambda n: n + f(n=n - 1) if n else 0)
    def f(total):
        return total

    assert f(n=50) == 1275


def test_keywords_that_are_str_subclasses_count_by_their_text():
    class Hostile(str):
        __hash__ = object.__hash__

        def __eq__(self, other):
            return self is other

    class Name(str, enum.Enum):
        DIM = "dim"

    f = accepts(axis="dim")(lambda x, axis=0: axis)
    for function in (f, f._twin):
        for name in (Hostile("dim"), Hostile("axis"), Name.DIM, np.str_("dim")):
            assert function(0, **{name: 5}) == 5
        with pytest.raises(ConflictError):
            function(0, **{Hostile("dim"): 1, "dim": 2})


def test_any_text_may_be_a_keyword_for_native_kwargs():
    f = accepts(x="input")(lambda x, **options: options)
    odd = dict.fromkeys(["", " ", "1 a", "#", "\0", "~x", "é", "\ud800"], 1)
    assert f(input=0, **odd) == f._twin(input=0, **odd) == odd
    assert list(f(b=1, input=0, a=2)) == ["b", "a"]


def test_there_is_no_half_made_adapter():
    for make in (Adapter, lambda: Adapter.__new__(Adapter), lambda: object.__new__(Adapter)):
        with pytest.raises(TypeError):
            make()
    with pytest.raises(TypeError):
        type("Derived", (Adapter,), {})
    aliased.__init__()
    aliased._planner = None  # lands among the attributes, and not in the adapter
    assert aliased(input=1) is None
    assert str(inspect.signature(aliased)) == "(x, axis=0, **options)"


GUARD = ("", 0, (), (), None)


@pytest.mark.parametrize(
    "reply",
    [
        None,
        (),
        ((),),
        (((0, 2, GUARD),),),
        (((-1, 1, GUARD),),),
        (((0, 1, ()),),),
        ((), (), (1,), ()),
        ((), (), (-1,), ()),
        ((), (), ("a",), ()),
        ((), (), None, ("a", "b")),
        ((), (), None, (1,)),
        ((), (), None, ["a"]),
        ((), (3,), None, ()),
        (((None, (1,), ()),), (), None, ()),
        (((3, (), ()),), (), None, ()),
        ((None,), (), None, ()),
        ((), (), None, (), 3, ()),
        ((), (), None, (), None, None),
        ((), (), None, (), None, ((print, (2,), ()),)),
        ((), (), None, (), None, ((None, (1,), ()),)),
    ],
)
def test_a_damaged_plan_is_an_error(reply):
    with pytest.raises(TypeError):
        Adapter(lambda *args, **kwargs: None, lambda *shape: reply, fail)(1)


def test_eight_threads_share_an_adapter_while_its_cache_turns_over():
    @accepts("*size: Dim", shape="size", flag=lambda off=False: not off)
    def f(shape, flag=True, **options):
        return shape, options

    def work(thread):
        for index in range(150):
            sizes, options = list(range(1 + index % 7)), {f"k{thread}_{index}": index}
            for function in (f, f._twin):
                assert function(*sizes, **options) == (sizes, options)
                assert function(sizes) == function(size=sizes) == (sizes, {})
        return True

    assert run_on_threads(work) == [True] * 8


def test_endless_recursion_is_a_recursion_error():
    run_isolated("""
        import functools
        from tensorcompat import accepts

        function = accepts(x="input")(lambda x: function(input=x))
        guard = accepts("b").where(b=lambda value: guard(value))(lambda a=0, b=0: 0)
        converter = accepts(a=lambda p: converter(p=p))(lambda a: 0)
        loop = functools.partial(print)
        frameless = accepts().native("x")(loop)
        loop.__setstate__((frameless, (), {}, {}))
        for call in ("function(1)", "guard(1)", "converter(p=1)", "frameless(1)"):
            try:
                eval(call)
            except RecursionError:
                continue
            raise AssertionError(call)
    """)


def test_a_long_chain_of_adapters_is_freed():
    run_isolated("""
        from tensorcompat._core import Adapter

        chain = twin = lambda: None
        for _ in range(200_000):
            chain = Adapter(chain, None, twin)
        del chain
    """)

"""How calls are read, beyond the listed cases."""

import collections
import enum
import functools
import warnings

import numpy as np
import pytest
from cases import DType, Tensor
from cases.implementations import both
from tensorcompat import ConflictError, accepts

pytestmark = both


@pytest.fixture
def make(implementation):
    """Decorates a function that returns its arguments; the first declaration is on top."""

    def make(native, *declarations):
        function = eval(f"lambda {native}: dict(locals())")
        function.__qualname__ = "f"
        for declaration in reversed(declarations):
            function = declaration(function)
        return implementation(function)

    return make


class Broken:
    dtype = None

    @property
    def shape(self):
        raise AttributeError


VALUES = {
    "int": [0, 2**80, np.uint8(1), np.int64(-1), enum.IntEnum("E", "A").A],
    "float": [0.0, np.float16(1), np.float64(1)],
    "bool": [True, np.False_],
    "str": ["", np.str_("a")],
    "list": [[], [1]],
    "tuple": [(), (1,)],
    "None": [None],
    "rank 0": [np.array(1), Tensor()],
    "rank 1": [np.ones(1), Tensor(3)],
    "other": [DType(), np.ndarray, np.dtype("int64"), np.complex64(1), 1j, Broken(), b""],
}


@pytest.mark.parametrize(
    ("guard", "kinds"),
    [
        *[(name, [name]) for name in ("int", "float", "bool", "str", "list", "tuple", "None")],
        ("Tensor", ["rank 0", "rank 1"]),
        ("Dim", ["int", "rank 0"]),
        ("None | float | list | Dim", ["None", "float", "list", "int", "rank 0"]),
        (int, ["int"]),
        ((bool, str), ["bool", "str"]),
        (float | None, ["float", "None"]),
        (lambda value: value is None, ["None"]),
    ],
)
def test_a_guard_holds_for_its_kinds_alone(make, guard, kinds):
    form = accepts(f"b: {guard}") if isinstance(guard, str) else accepts("b").where(b=guard)
    f = make("a='none', b='none'", form)
    for kind, values in VALUES.items():
        for value in values:
            assert f(value)["b" if kind in kinds else "a"] is value


def test_a_tensor_is_known_by_what_it_has(make):
    f = make("a=None, b=None", accepts("b: Tensor"))
    described = collections.namedtuple("Described", "shape dtype")((2,), "float32")
    assert f(described)["b"] is described


def test_a_positional_that_goes_on_by_keyword_does_so_every_time(make):
    f = make("x, *, flag=False", accepts("x, flag"))
    assert f(1, True) == f(1, True) == {"x": 1, "flag": True}


def test_guards_do_not_test_keywords(make):
    f = make("x, index, axis=0", accepts("x, dim: int, index", axis="dim"))
    assert f(1, dim="last", index=2) == {"x": 1, "index": 2, "axis": "last"}


def test_a_guard_at_a_shared_position_claims_nothing(make):
    f = make("x, a=0, b=0", accepts("x: int, b=5, a=5"))
    assert f(1, 2) == {"x": 1, "a": 2, "b": 0}


def test_an_alias_may_be_a_reserved_word(make):
    for form in (accepts(low="from"), accepts("from=0", low="from")):
        assert make("low", form)(**{"from": 1}) == {"low": 1}


def test_varargs_arrive_as_a_new_list_each_time(make):
    f = make("shape=None", accepts("*size: int", shape="size"))
    f(1, 2)["shape"].append(3)
    assert f(1, 2) == {"shape": [1, 2]}
    assert f() == {"shape": None}


def test_unguarded_varargs_by_keyword_take_a_sequence_as_it_is(make):
    f = make("shape", accepts("*size", shape="size"))
    assert [f(1, 2), f(size=1), f(size=(1, 2))] == [{"shape": s} for s in ([1, 2], [1], (1, 2))]


def test_varargs_feed_a_converter(make):
    f = make("count", accepts("*items: str", count=lambda items: len(items)))
    assert (f("a", "b"), f(items="abc")) == ({"count": 2}, {"count": 1})


def test_varargs_go_on_to_native_varargs(make):
    f = make("x, y=0, *rest", accepts("dim: str, input, *more", x="input", y="dim", rest="more"))
    assert f("d", 1, 2, 3) == {"x": 1, "y": "d", "rest": (2, 3)}


def test_a_gap_before_a_positional_only_parameter_takes_the_native_default(make):
    assert make("a=1, b=2, /", accepts(b="other"))(other=3) == {"a": 1, "b": 3}


def test_a_converter_may_take_native_values_and_other_converters_results(make):
    form = accepts(
        "x, dim", last=lambda x, axes, *, scale: (x, axes, scale), axes=lambda dim: [dim]
    )
    assert make("x, axes, last, scale=2", form)(1, dim=0)["last"] == (1, [0], 2)


def test_a_converter_may_replace_a_parameter_of_the_same_name(make):
    f = make("x, axis=0", accepts("input, axis=1", x="input", axis=lambda axis: axis - 1))
    assert [f(1, 2), f(input=1, axis=2), f(input=1)] == [{"x": 1, "axis": a} for a in (2, 1, 0)]


def test_a_converter_without_all_its_sources_names_the_missing_one(make):
    f = make("pair=None", accepts(pair=lambda first, second: (first, second)))
    with pytest.raises(TypeError, match="missing the required argument 'second'"):
        f(first=1)


def test_a_skipped_converter_conflicts_only_if_a_value_would_be_lost(make):
    f = make("a=0, b=0", accepts("p=1, q=2", a=lambda p, q: p + q, b=lambda p: -p))
    assert f(p=5, a=1) == {"a": 1, "b": -5}
    for lost in ({"q": 5}, {"p": 5, "q": 5}):
        with pytest.raises(ConflictError, match="'a'"):
            f(a=1, **lost)


def test_an_ellipsis_leaves_the_native_default(make):
    f = make("x, a='native', b='native'", accepts("input, a=..., b='foreign'", x="input"))
    assert f(input=1) == {"x": 1, "a": "native", "b": "foreign"}


@pytest.mark.parametrize(
    ("default", "same", "other"),
    [("False", np.False_, True), ("1e-5", np.float64(1e-5), 0), ("(1, 1)", [1, 1], (1,))]
    + [(text, eval(text), np.ones(2)) for text in ("None", "1", "'zeros'")],
)
def test_an_unsupported_parameter_is_accepted_at_its_default_in_any_spelling(
    make, default, same, other
):
    f = make("x", accepts(f"x, option={default}"))
    assert f(1, same) == f(1, option=same) == {"x": 1}
    with pytest.raises(TypeError, match="does not support a value for 'option'"):
        f(1, option=other)


def test_keywords_without_a_signature_hold_in_every_form(make):
    f = make(
        "x, index, axis=0, blocking=True",
        accepts("input, dim: int, index, non_blocking=True", axis="dim"),
        accepts(x="input", index="indices", blocking=lambda non_blocking: not non_blocking),
        accepts().ignoring("layout"),
    )
    expected = {"x": "t", "index": "i", "axis": 1, "blocking": False}
    assert f("t", 1, indices="i", layout=0) == f("t", 1, "i", True) == expected


def test_forms_are_tried_from_the_top(make):
    first, second = accepts("a: int"), accepts("b: int | str")
    f = make("x=0, a=0, b=0", first, second)
    assert (f(1)["a"], f("s")["b"], make("x=0, a=0, b=0", second, first)(1)["b"]) == (1, "s", 1)


def test_self_stands_for_the_first_parameter_whatever_its_name(make):
    assert make("var, size", accepts("self, *size: int"))("t", 1) == {"var": "t", "size": [1]}


def test_exclusive_forms_are_overloads(make):
    f = make(
        "x, y=None, axis=None",
        accepts("input, other: Tensor", x="input", y="other").exclusive(),
        accepts("input, dim: int", x="input", axis="dim"),
    )
    t = Tensor(2)
    assert (f(1, t)["y"], f(1, 0)["axis"], f(1, dim=0)["axis"]) == (t, 0, 0)
    with pytest.raises(TypeError, match="needs Tensor for 'other' at position 1, not str"):
        f(1, "s")
    with pytest.raises(TypeError, match="missing the required argument 'other'"):
        f(1)


def test_exclusive_aliases_replace_the_native_names(make):
    f = make("x, axis=0", accepts(x="input").exclusive())
    assert f(1, axis=2) == f(input=1, axis=2) == {"x": 1, "axis": 2}
    with pytest.raises(TypeError, match="unexpected keyword argument 'x'"):
        f(x=1)


def test_foreign_kwargs_go_on_or_are_ignored(make):
    form = accepts("input, **more", x="input").exclusive()
    assert make("x, **options", form)(1, a=2) == {"x": 1, "options": {"a": 2}}
    assert make("x", form.ignoring("more"))(1, a=2) == {"x": 1}


def test_an_error_names_the_function_the_cause_and_the_forms(make):
    f = make("x, index, axis=0", accepts("input, dim: int, index", x="input", axis="dim"))
    with pytest.raises(TypeError) as error:
        f(1, dimm=0)
    assert str(error.value) == (
        "f() got an unexpected keyword argument 'dimm' (did you mean 'dim'?). It accepts:\n"
        "  f(x, index, axis=0)\n"
        "  f(input, dim: int, index)"
    )
    for call, says in [
        (lambda: f(dim=0, index=1), "missing the required argument 'input'"),
        (lambda: f(index=1), "missing the required argument 'x'"),
        (lambda: f(1, 0, 1, 1), "at most 3 positional arguments"),
        (lambda: f(1, "i", input=1), "Cannot specify both 'x' and its alias 'input'"),
    ]:
        with pytest.raises(TypeError, match=says):
            call()


def test_an_ambiguous_call_names_both_readings(make):
    f = make("x, a=0, b=0, name=None", accepts("input, b=0, a=0, k=0", x="input"))
    with pytest.raises(TypeError, match=r"\(x, a\) or \(input, b\)"):
        f(1, 2, k=0, name="n")


def test_the_functions_own_exception_passes_through(implementation):
    error = TypeError("mine")

    def function(x):
        raise error

    with pytest.raises(TypeError) as caught:
        implementation(accepts(x="input")(function))(input=1)
    assert caught.value is error and error.__context__ is None


def test_a_warning_points_at_the_caller_each_time_and_may_stop_the_call(implementation):
    calls = []
    f = implementation(accepts(x="data").warns("use x")(lambda x: calls.append(x)))
    with pytest.warns(DeprecationWarning, match="use x") as caught:
        f(data=1), f(data=2), f(3)
    assert [each.filename for each in caught] == [__file__] * 2
    with warnings.catch_warnings(), pytest.raises(DeprecationWarning):
        warnings.simplefilter("error")
        f(data=4)
    assert calls == [1, 2, 3]


def test_a_wrapper_below_gets_keywords_as_keywords(implementation):
    wrapper = functools.wraps(lambda x, axis=0: 0)(lambda *args, **kwargs: (args, kwargs))
    f = implementation(accepts(axis="dim")(wrapper))
    assert f(1, axis=2) == f(1, dim=2) == ((1,), {"axis": 2})
    assert f(1, 2) == ((1, 2), {})


def test_an_adapter_below_a_wrapper_keeps_its_forms(implementation):
    inner = accepts("x, *size: int", shape="size")(lambda x, shape: (x, shape))
    wrapper = functools.wraps(inner)(lambda *args, **kwargs: inner(*args, **kwargs))
    f = implementation(accepts(x="input")(wrapper))
    assert f(0, 1, 2) == f(input=0, size=[1, 2]) == (0, [1, 2])


def test_a_builtin_takes_the_native_signature_that_is_declared(implementation):
    form = accepts("input, decimals=...", number="input", ndigits="decimals")
    f = implementation(form.native("number, ndigits=..., /")(round))
    assert (f(input=1.26), f(decimals=1, input=1.26)) == (1, 1.3)
    with pytest.raises(TypeError, match="missing the required argument 'a'"):
        implementation(accepts(b="other").native("a=..., b=..., /")(max))(other=1)

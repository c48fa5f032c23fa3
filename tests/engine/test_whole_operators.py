"""`.calls`, `.returns`, `.deprecated` and `.documented`, in the adapter and in its twin."""

import asyncio
import functools
import inspect
import pydoc
import warnings

import numpy as np
import pytest
from cases.implementations import both
from tensorcompat import ConflictError, DeclarationError, accepts, signatures, translate

X, Y = np.zeros(2), np.ones(2)


def maximum(x1, x2, name=None):
    return "maximum", x1, x2, name


def amax(x, axis=None, keepdims=False, name=None):
    """The greatest value."""
    return "amax", x, axis, keepdims, name


def with_indices(result, input, dim, keepdim):
    """Returns the values and their indices."""
    return "pair", result, input, dim, keepdim


def into(result, out=None):
    return result if out is None else (out, result)


binary = accepts("input, other: Tensor", x1="input", x2="other").calls(maximum)
reducing = accepts("input, dim, keepdim=False", x="input", axis="dim", keepdims="keepdim")
whole = binary(reducing.returns(with_indices)(amax))


@both
def test_each_call_of_max_goes_its_own_way(implementation):
    f = implementation(whole)
    assert f(X, Y) == f(X, other=Y) == f(other=Y, input=X) == maximum(X, Y)
    assert f(X, dim=1) == f(input=X, dim=1) == ("pair", amax(X, 1), X, 1, False)
    assert f(X, 1, keepdim=True) == ("pair", amax(X, 1, True), X, 1, True)
    assert (f(X), f(X, 1), f(X, axis=Y)) == (amax(X), amax(X, 1), amax(X, Y))


@both
def test_a_mixed_call_is_read_against_the_function_that_it_goes_to(implementation):
    f = implementation(whole)
    assert f(X, Y, name="n") == f(X, other=Y, name="n") == maximum(X, Y, "n")
    assert f(X, dim=1, keepdims=True) == ("pair", amax(X, 1, True), X, 1, True)
    for args, kwargs in [
        ((X, Y, True), {}),
        ((X, Y), {"keepdims": True}),
        ((X,), {"other": Y, "dim": 0}),
        ((X,), {"other": Y, "axis": 0}),
    ]:
        with pytest.raises(TypeError, match="It accepts"):
            f(*args, **kwargs)
    with pytest.raises(ConflictError):
        f(X, Y, other=Y)


@both
def test_a_guard_on_the_first_tensor_takes_no_native_call(implementation):
    form = accepts("input: Tensor, other: Tensor", x1="input", x2="other").calls(maximum)
    f = implementation(form(amax))
    assert (f(X), f(X, 1), f(X, axis=0)) == (amax(X), amax(X, 1), amax(X, 0))
    assert f(X, Y) == maximum(X, Y)
    parsing = implementation(accepts("text: str").calls(lambda text: text.split())(amax))
    assert (parsing("a b"), parsing(X)) == (["a", "b"], amax(X))


@both
def test_calls_without_a_signature_takes_that_of_the_function(implementation):
    f = implementation(accepts(x2="other", name=lambda tag: tag * 2).calls(maximum)(amax))
    assert (f(X, other=Y), f(X, other=Y, tag="a")) == (maximum(X, Y), maximum(X, Y, "aa"))
    assert f(X, Y) == amax(X, Y)


@both
def test_keywords_without_a_signature_hold_in_the_other_function_too(implementation):
    shared = accepts(name="label", axis="dim").returns(into)
    f = implementation(binary(shared(amax)))
    assert f(X, Y, label="n", out="o") == ("o", maximum(X, Y, "n"))
    assert f(X, axis=1, out="o") == f(X, dim=1, out="o") == ("o", amax(X, 1))
    with pytest.raises(TypeError, match="'dim'"):
        f(X, Y, dim=1)


@both
def test_a_wrapper_that_is_called_gets_keywords_as_keywords(implementation):
    wrapper = functools.wraps(maximum)(lambda *args, **kwargs: (args, kwargs))
    assert implementation(binary.calls(wrapper)(amax))(1, other=2) == ((1,), {"x2": 2})


@both
def test_converters_of_the_result_run_in_order_and_once(implementation):
    form = accepts("input, *size: Dim, out=None", x="input", axis="size")
    form = form.returns(lambda result, size, *, keepdims: [size, keepdims]).returns(tuple)
    f = implementation(form(accepts().returns(into)(amax)))
    assert f(X, 2, 3, out="o") == ("o", ([2, 3], False))
    assert f(X, 2, 3) == ([2, 3], False)
    needy = accepts("input, scale=...", x="input").returns(lambda result, scale: scale)(amax)
    with pytest.raises(TypeError, match="missing the required argument 'scale'"):
        implementation(needy)(input=X)


@both
def test_ignoring_keeps_a_value_from_the_native_parameter_of_its_name(implementation):
    form = accepts("input, *, out=None", x="input").returns(into)
    assert implementation(form(lambda x, out=None: out))(input=1, out=2) == (2, 2)
    assert implementation(form.ignoring("out")(lambda x, out=None: out))(input=1, out=2) == (
        2,
        None,
    )


@both
def test_under_a_foreign_name_every_result_is_converted(implementation):
    for form in (accepts("x"), accepts()):
        assert implementation(form.exclusive().returns(str)(lambda x: x))(1) == "1"


@both
def test_a_keyword_keeps_the_result_of_its_form_in_a_mixed_call(implementation):
    f = accepts("input, label", x="input", name="label")(reducing.returns(with_indices)(amax))
    assert implementation(f)(X, label="n", dim=1)[:2] == ("pair", amax(X, 1, False, "n"))


@both
def test_a_coroutine_may_call_another(implementation):
    async def one(x):
        return x

    async def two(a, b):
        return a + b

    assert asyncio.run(implementation(accepts("a, b").calls(two)(one))(1, 2)) == 3


def test_translate_binds_to_the_function_that_is_called():
    assert translate(whole, X, Y).arguments == {"x1": X, "x2": Y}
    assert translate(whole, X, dim=1).arguments == {"x": X, "axis": 1, "keepdims": False}
    assert str(signatures(whole)[1]) == "(input, other: Tensor)"


def warned(function, *args, **kwargs):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(*args, **kwargs)
    assert all(each.filename == __file__ for each in caught)
    return [f"{each.category.__name__}: {each.message}" for each in caught]


@both
def test_a_deprecated_form_says_what_to_write(implementation):
    form = accepts("x, keep: bool, dim=0", axis="dim", keepdims="keep")
    f = implementation(
        binary.deprecated(since="2")(form.deprecated(since="1.2", until="2.0")(amax))
    )
    assert warned(f, X, True) == [
        "FutureWarning: amax(x, keep) is deprecated since version 1.2 and will be removed in 2.0; "
        "write amax(x, axis=0, keepdims=keep) instead"
    ]
    assert warned(f, X, other=Y) == [
        "FutureWarning: amax(input, other=...) is deprecated since version 2; "
        "write maximum(input, x2=...) instead"
    ]
    assert warned(f, X, 1) == warned(translate, binary.deprecated(since="2")(amax), X, Y) == []


@both
def test_a_retired_parameter_warns_however_it_is_given(implementation):
    retired = accepts().deprecated("keepdims", since="1", category=DeprecationWarning)
    f = implementation(retired(reducing(accepts(keepdims=lambda drop: not drop)(amax))))
    assert warned(f, X, 0, False, "n") == [
        "DeprecationWarning: the parameter 'keepdims' of amax() is deprecated since version 1; "
        "instead of amax(x, axis, keepdims, name), write amax(x, axis, name=...)"
    ]
    for keyword in ("keepdims", "keepdim", "drop"):
        for _ in range(2):
            (message,) = warned(f, X, 0, **{keyword: False})
            assert f", {keyword}=...), write" in message
    assert warned(f, X, 0) == warned(f, X, dim=0) == warned(f, X, name="n") == []


@both
def test_a_warning_that_is_an_error_stops_the_call(implementation):
    calls = []
    f = implementation(accepts().deprecated("old", since="1")(lambda **options: calls.append(1)))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(FutureWarning, match="'old'"):
            f(old=None)
    assert calls == []


def test_documented_forms_show_in_help():
    f = binary.documented()(reducing.returns(with_indices).documented()(accepts(x="a")(amax)))
    assert inspect.getdoc(f).startswith(
        "The greatest value.\n\n\nAlso accepts::\n\n    amax(input, dim, keepdim=False)\n\n"
        "- ``input`` stands for ``x``.\n- ``dim`` stands for ``axis``.\n"
    )
    shown = pydoc.render_doc(f, renderer=pydoc.plaintext)
    for text in ("amax(input, other: Tensor)", "goes to ``maximum``", "values and their indices"):
        assert shown.count(text) == 1
    assert "``a``" not in shown
    assert amax.__doc__ == whole.__doc__ == "The greatest value."
    assert accepts(x="a").documented()(lambda x: x).__doc__.startswith("Also accepts")


def generator(x):
    yield x


@pytest.mark.parametrize(
    ("declare", "says"),
    [
        (lambda: accepts("x").calls("maximum"), "takes a function"),
        (lambda: accepts("x").returns(None), "takes a function"),
        (lambda: accepts("x").returns(lambda: 0), "must name the result"),
        (lambda: accepts("x").returns(lambda result, **values: 0), "must name the result"),
        (lambda: accepts("x").returns(lambda result, dmi: 0)(amax), r"returns\(\) takes 'dmi'"),
        (lambda: accepts("x").returns(list)(generator), "generator's result"),
        (lambda: accepts("x").calls(generator)(amax), "another kind"),
        (lambda: accepts("x").calls(dict)(amax), "no signature"),
        (lambda: accepts("input", x="input").calls(maximum)(amax), "'x' is not a named"),
        (lambda: accepts().returns(list)(amax), "never act"),
        (lambda: accepts().deprecated(since="1")(amax), "never act"),
        (lambda: accepts().deprecated(since=1.1), "a version is a str"),
        (lambda: accepts().deprecated(since="1", until=2), "a version is a str"),
        (lambda: accepts().deprecated(since="1", category=ValueError), "Warning subclass"),
        (lambda: accepts(x="a").deprecated("a", since="1")(amax), "give no names"),
    ],
)
def test_a_declaration_that_cannot_work_is_refused(declare, says):
    with pytest.raises(DeclarationError, match=says):
        declare()


@both
def test_a_source_may_go_to_native_kwargs(implementation):
    form = accepts("input, dim, *, dtype=...", x="input", axis="dim", dtype="dtype")
    f = implementation(form(accepts(drop=lambda keep: not keep)(lambda x, **options: options)))
    assert f(X, 1, dtype="d", keep=True) == {"axis": 1, "dtype": "d", "drop": False}
    assert f(X, axis=1, other=2) == {"axis": 1, "other": 2}
    with pytest.raises(ConflictError):
        f(X, axis=1, dim=1)


@both
@pytest.mark.parametrize("base", [list, tuple])
def test_a_sequence_with_a_shape_and_a_dtype_is_a_tensor(implementation, base):
    tensor, plain = (type("Rows", (base,), {})() for _ in range(2))
    tensor.shape, tensor.dtype = (0,), "float32"
    assert [implementation(whole)(X, value)[0] for value in (tensor, plain)] == ["maximum", "amax"]


@both
def test_a_guard_notices_when_a_class_changes(implementation):
    class Array(np.ndarray):
        pass

    value, f = Y.view(Array), implementation(whole)
    assert f(X, value)[0] == f(X, value)[0] == "maximum"
    Array.dtype = property()
    assert f(X, value)[0] == "amax"

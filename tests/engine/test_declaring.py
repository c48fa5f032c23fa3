"""Declarations: what they refuse, and that they are values."""

import copy
import inspect
import pickle

import pytest
from tensorcompat import ConflictError, DeclarationError, accepts, signatures, translate


def amax(x, axis=None, keepdim=False):
    return x, axis, keepdim


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("a, a", "twice"),
        ("a=1, b", "needs a default"),
        ("a,, b", "not a parameter"),
        ("1a", "not a parameter"),
        ("a b", "not a parameter"),
        ("*", "must follow"),
        ("*a, *b", "only once"),
        ("**a, b", "nothing may follow"),
        ("/, a", "'/'"),
        ("*a=1", "cannot have a default"),
        ("a=", "not a literal"),
        ("a=b", "not a literal"),
        ("a=__import__('os')", "not a literal"),
        ("a={[]: 1}", "not a literal"),
        ("a=(1", "not a literal"),
        ("a='x", "stray"),
        ("a): pass\ndef g(b", "stray"),
        ("a # b", "stray"),
        ("a: integer", "unknown guard 'integer'"),
        ("a: int |", "unknown guard"),
        ("a: list[int]", "unknown guard"),
        (b"a", "a str, not bytes"),
        (amax, "a str, not function"),
    ],
)
def test_a_bad_signature_is_refused_when_declared(text, says):
    with pytest.raises(DeclarationError, match=says):
        accepts(text)


@pytest.mark.parametrize(
    ("declare", "says"),
    [
        (lambda: accepts(x=3), "must be a name"),
        (lambda: accepts(x=()), "must be a name"),
        (lambda: accepts(x="not a name"), "not a parameter name"),
        (lambda: accepts(x=("input", None)), "not a parameter name"),
        (lambda: accepts(x=lambda *values: 0), "must name each value"),
        (lambda: accepts("x").ignoring("y"), "'y' is not a parameter"),
        (lambda: accepts("x").where(y=int), "'y' is not a parameter"),
        (lambda: accepts("x").where(x=3), "a guard is a class"),
        (lambda: accepts("x").where(x=(int, 3)), "a guard is a class"),
        (lambda: accepts("x").where(x=list[int]), "a guard is a class"),
        (lambda: accepts(x="input").where(input=int), "needs a signature"),
        (lambda: accepts().warns(None), "a str"),
        (lambda: accepts().warns("old", ValueError), "Warning subclass"),
        (lambda: accepts().native("x x"), "not a parameter"),
        (lambda: accepts()(None), "only a function"),
        (lambda: accepts()(property(amax)), "only a function"),
        (lambda: accepts()(amax, amax), "one function"),
        (lambda: accepts()(dict), r"\.native\(\)"),
        (lambda: accepts(axes="dim")(amax), "amax.*'axes' is not a named parameter"),
        (lambda: accepts(options="dim")(lambda **options: 0), "'options' is not a named"),
        (lambda: accepts(x="axis")(amax), "already a native"),
        (lambda: accepts(x="a", axis="a")(amax), "two targets"),
        (lambda: accepts(x="a")(accepts(axis="a")(amax)), "two targets"),
        (lambda: accepts("input", x="inptu")(amax), "'inptu', the source of 'x', is not in"),
        (lambda: accepts("x, dim", axis=lambda dims: 0)(amax), "takes 'dims'"),
        (lambda: accepts("x, other")(amax), "'other' goes nowhere"),
        (lambda: accepts("x, **options")(amax), "goes nowhere"),
        (lambda: accepts("input", x="input").ignoring("input")(amax), "both ignored and"),
        (lambda: accepts().ignoring("axis")(amax), "cannot be ignored"),
    ],
)
def test_a_declaration_that_cannot_work_is_refused(declare, says):
    with pytest.raises(DeclarationError, match=says):
        declare()


@pytest.mark.parametrize("literal", ["'''it's, '''", '"\\", "', "{'a': (1, 2)}", "''"])
def test_a_default_may_hold_commas_and_quotes(literal):
    assert accepts(f"input, axis={literal}", x="input")(amax)(input=1)[1] == eval(literal)


def test_the_errors_are_what_callers_catch():
    assert issubclass(ConflictError, TypeError) and issubclass(ConflictError, ValueError)
    assert issubclass(DeclarationError, TypeError)
    for kind in (ConflictError, DeclarationError):
        assert f"tensorcompat\n{kind.__name__}".encode() in pickle.dumps(kind("x"), 0)


def test_a_declaration_is_immutable_and_reusable():
    declaration = accepts("input, layout=None", x="input")
    lenient = declaration.ignoring("layout")
    declaration.exclusive(), declaration.warns("old"), declaration.where(input=str)
    with pytest.raises(AttributeError):
        declaration._spec = None
    assert copy.deepcopy(declaration) is declaration
    assert lenient(amax)(1, layout=2) == declaration(amax)(x=1) == (1, None, False)
    assert declaration(lambda y=0, x=0: x)(input=5) == 5
    with pytest.raises(TypeError, match="'layout' other than None"):
        declaration(amax)(1, layout=2)


def test_decorating_an_adapter_leaves_it_and_the_function_as_they_were():
    old = accepts(x="input")(amax)
    old.note = "kept"
    new = accepts(axis="dim")(old)
    assert new(input=1, dim=2) == (1, 2, False)
    assert (new.__wrapped__, new.note, vars(amax)) == (amax, "kept", {})
    with pytest.raises(TypeError, match="'dim'"):
        old(input=1, dim=2)


def test_signatures_lists_native_then_each_form():
    @accepts(axis=("dim", "dims"), keepdim=lambda flat: not flat)
    @accepts("from: Tensor | None, *sizes: Dim, k='a, b'", x="from", axis="sizes").where()
    def function(x, axis=None, keepdim=False):
        pass

    assert list(map(str, signatures(function))) == [
        "(x, axis=None, keepdim=False)",
        "(x, dim=None, keepdim=False, *, flat=Ellipsis)",
        "(from: Tensor | None, *sizes: Dim, k='a, b')",
    ]
    assert signatures(amax) == (inspect.signature(amax),)


def test_translate_gives_the_native_call_without_making_it_or_warning():
    @accepts(x="f", axis="dim").warns("old")
    def function(x, axis=0):
        raise AssertionError

    bound = translate(function, f=1, dim=2)
    assert (bound.arguments, bound.signature) == ({"x": 1, "axis": 2}, inspect.signature(function))
    assert translate(amax, 1).arguments == {"x": 1}
    with pytest.raises(ConflictError):
        translate(function, 1, f=2)


def test_translate_and_signatures_see_through_a_bound_method():
    class Thing:
        @accepts("self, dim: int, index", axis="dim")
        def pick(self, index, axis=0):
            pass

    assert translate(Thing().pick, 1, "i").arguments == {"index": "i", "axis": 1}
    assert list(map(str, signatures(Thing().pick))) == ["(index, axis=0)", "(dim: int, index)"]

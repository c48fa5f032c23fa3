"""The decorators on calls beyond the listed cases."""

import itertools

import cases
import numpy as np
import pytest
from cases import DType, Optimizer, Tensor
from tensorcompat import ConflictError, DeclarationError, decorators

D = decorators
T, INDEX, SCALAR, F32 = Tensor(2, 3, 4), Tensor(2), Tensor(), DType()


def stub(parameters, qualname="stub"):
    function = eval(f"lambda {parameters}: dict(locals())")
    function.__qualname__ = qualname
    return function


def test_there_are_44_and_nothing_else_is_public():
    assert len(set(D.__all__)) == 44
    assert {name for name in vars(D) if not name.startswith("_")} == set(D.__all__)


@pytest.mark.parametrize(
    ("decorator", "native", "values", "names"),
    [
        (D.index_select_decorator, "x, index, axis=0", (T, 1, INDEX), "input/x dim/axis index"),
        (
            D.index_select_decorator,
            "x, index, axis=0",
            (T, SCALAR, INDEX),
            "input/x dim/axis index",
        ),
        (
            D.index_add_decorator,
            "x, index, axis, value, alpha=1",
            (T, np.int8(1), INDEX, 5),
            "input/x dim/axis index source/value",
        ),
        (
            D.index_fill_decorator,
            "x, index, axis, value",
            (T, -1, INDEX, 5),
            "input/x dim/axis index value",
        ),
        (D.sum_decorator, "x, axis, dtype=0, keepdim=0", (T, 1, True), "input/x dim/axis keepdim"),
        (
            D.gumbel_softmax_decorator,
            "x, temperature=1.0, hard=False, axis=-1",
            (T, 0.5, True),
            "logits/x tau/temperature hard",
        ),
        (
            D.maxpool_decorator,
            "x, kernel_size, stride=None, padding=0, return_mask=0, ceil_mode=0, dilation=1",
            (T, 3, 2, 1, [2, 2], True, True),
            "input/x kernel_size stride padding dilation ceil_mode return_indices/return_mask",
        ),
    ],
)
def test_every_mix_of_positions_names_and_aliases_means_the_same(decorator, native, values, names):
    f, spellings = decorator(stub(native)), [name.split("/") for name in names.split()]
    expected = {options[-1]: value for options, value in zip(spellings, values, strict=True)}
    for count in range(len(values) + 1):
        for keywords in itertools.product(*spellings[count:]):
            kwargs = dict(zip(keywords, values[count:], strict=True))
            assert f(*values[:count], **kwargs).items() >= expected.items()
            for again in (name for options in spellings for name in options if name not in kwargs):
                with pytest.raises(ConflictError):
                    f(*values[:count], **kwargs, **{again: 0})


@pytest.mark.parametrize("decorator", [D.size_args_decorator, D.SizeArgsDecorator])
def test_every_spelling_of_a_shape(decorator):
    for ones in (d(stub("shape, dtype=None, name=None")) for d in (decorator, decorator())):
        expected = {"shape": [1, 2, 3], "dtype": F32, "name": None}
        assert ones(1, np.int32(2), 3, dtype=F32) == ones([1, 2, 3], F32) == expected
        assert ones(size=[1, 2, 3], dtype=F32) == ones(shape=[1, 2, 3], dtype=F32) == expected
        assert ones(2, F32, "n") == ones(size=2, name="n", dtype=F32) == ones([2], F32, "n")
        with pytest.raises(TypeError, match="by keyword"):
            ones(2, 3, F32)
        with pytest.raises(ConflictError):
            ones(2, F32, size=[3])


@pytest.mark.parametrize(
    ("decorator", "rest", "args", "expected"),
    [
        (D.size_args_decorator_patch, "shape", (2, 3), {"shape": [2, 3]}),
        (D.VariableArgsDecorator("repeats"), "repeats", (2, 3), {"repeats": [2, 3]}),
        (D.resize__decorator, "shape", (2, 3), {"shape": [2, 3]}),
        (D.view_decorator, "shape_or_dtype", (2, 3), {"shape_or_dtype": [2, 3]}),
        (D.fill_diagonal_inplace_decorator, "value, offset=0, wrap=0", (1, True), {"wrap": True}),
        (D.tensor_cuda_decorator, "device_id=0, blocking=1", ("cuda", True), {"blocking": False}),
    ],
)
@pytest.mark.parametrize("first", ["self", "var", "x", "input"])
def test_the_leading_name_comes_from_the_function(decorator, rest, args, expected, first):
    assert decorator(stub(f"{first}, {rest}"))(T, *args).items() >= {first: T, **expected}.items()


@pytest.mark.parametrize(
    ("group", "case"),
    [each for each in cases.load("decorators.json") if each.values[0]["decorator"].isidentifier()],
)
def test_a_decorator_without_arguments_works_called_as_it_does_bare(group, case):
    cases.check(D, group | {"decorator": group["decorator"] + "()"}, case, lambda f: f)


def test_an_open_end_of_an_unknown_length_reaches_the_end():
    f = D.slice_scatter_decorator(stub("x, value, axes, starts, ends, strides"))
    assert f(Tensor(-1, 3), T)["ends"] == [2**31 - 1]
    assert f(T, T, axes=[2], start=1)["ends"] == [4]
    with pytest.raises(IndexError, match="axis 3 for a tensor of rank 3"):
        f(T, T, 3)


def test_transpose_takes_tensors_of_rank_zero_as_axes():
    f = D.transpose_decorator(stub("x, perm, name=None"))
    assert f(T, np.array(0), np.array(-1))["perm"] == [2, 1, 0]


def test_an_integer_eps_beside_dim_is_pytorchs_call():
    f = D.gumbel_softmax_decorator(stub("x, temperature=1.0, hard=False, axis=-1, name=None"))
    assert f(T, 0.5, True, 0, dim=1) == f(T, 0.5, True, 1)


def test_variadic_tensors_by_either_name_or_none_at_all():
    f = D.variadic_tensor_decorator("inputs")(stub("inputs, name=None"))
    assert [f(name="n")["inputs"], f(tensors=[T], name="n")["inputs"]] == [[], [T]]


def test_aliases_reach_a_function_that_reads_its_kwargs():
    f = D.param_two_alias(["x", "input"], ["axis", "dim"])(stub("*args, **kwargs"))
    assert f(T, dim=1) == {"args": (T,), "kwargs": {"axis": 1}}
    with pytest.raises(ConflictError):
        f(axis=0, dim=1)


def test_stacked_decorators_become_one_adapter():
    native = stub("x, shape, name=None")
    f = D.ForbidKeywordsDecorator({"out"}, "f", "g")(
        D.param_one_alias(["name", "label"])(D.reshape_decorator(native))
    )
    assert f.__wrapped__ is native
    assert f(T, 2, 3, label="n") == {"x": T, "shape": [2, 3], "name": "n"}


def test_a_subclass_may_add_to_the_translation():
    class FromOne(D.ParamAliasDecorator):
        def process(self, args, kwargs):
            args, kwargs = super().process(args, kwargs)
            return args, kwargs | {"axis": kwargs["axis"] - 1}

    decorator = FromOne({"axis": {"dim"}})
    assert isinstance(decorator, D.DecoratorBase)
    assert decorator(stub("x, axis"))(T, dim=1) == {"x": T, "axis": 0}


@pytest.mark.parametrize(
    ("base", "arguments", "native", "args", "kwargs"),
    [
        (D.SizeArgsDecorator, (), "shape, dtype=None", (2, 3), {"dtype": F32}),
        (D.SizeArgsDecorator, (), "shape, dtype=None", ([2], F32), {}),
        (D.VariableArgsDecorator, ("dims",), "input, dims", (T, 1, 0), {}),
        (D.VariableArgsDecorator, ("dims",), "input, dims", (), {"input": T, "dims": [1, 0]}),
        (D.ForbidKeywordsDecorator, ({"dim"}, "f", "g"), "x", (T,), {}),
        (
            D.ForbidKeywordsIgnoreOneParamDecorator,
            ({"x"}, ("level", 2, int), "f", "g"),
            "input, dim, dtype=None",
            (T, 1, 3, F32),
            {},
        ),
    ],
)
def test_a_subclass_that_defers_to_its_base_acts_like_it(base, arguments, native, args, kwargs):
    seen = []

    class Watching(base):
        def process(self, args, kwargs):
            seen.append(args)
            return super().process(args, kwargs)

    results = [cls(*arguments)(stub(native))(*args, **kwargs) for cls in (base, Watching)]
    assert results[0] == results[1] and seen == [args]


def test_a_declaration_above_a_process_wrapper_lets_its_keywords_through():
    class Dropping(D.DecoratorBase):
        def process(self, args, kwargs):
            return args, {name: value for name, value in kwargs.items() if name != "debug"}

    f = D.param_one_alias(["x", "input"])(Dropping(1, key=2)(stub("x")))
    assert f(input=T, debug=True) == {"x": T}
    assert (Dropping(1, key=2).args, Dropping(1, key=2).kwargs) == ((1,), {"key": 2})


def test_only_the_first_misuse_warns_and_at_the_callers_line(recwarn):
    f = D.ForbidKeywordsDecorator({"dim"}, "f", "g", "torch.f")(stub("x"))
    for _ in range(2):
        with pytest.raises(TypeError, match=r"use g\(\)"):
            f(T, dim=1)
    assert [(w.filename, "torch.f.html" in str(w.message)) for w in recwarn] == [(__file__, True)]


def test_a_loss_is_known_by_the_name_of_its_innermost_class():
    f = D.legacy_reduction_decorator(stub("self, reduction='mean'", "f.<locals>.L1Loss.__init__"))
    unknown = D.legacy_reduction_decorator(stub("self, reduction='mean'", "Mine.__init__"))
    with pytest.warns(DeprecationWarning) as caught:
        assert f(T, 0)["reduction"] == unknown(T, size_average=False)["reduction"] == "sum"
    assert [each.filename for each in caught] == [__file__] * 2


def test_a_scheduler_that_fails_is_not_given_to_the_optimizer():
    @D.lr_scheduler_decorator
    def init(self, learning_rate):
        raise ValueError(learning_rate)

    optimizer = Optimizer()
    with pytest.raises(ValueError, match=r"0\.1"):
        init(T, learning_rate=optimizer)
    with pytest.raises(TypeError, match="get_lr"):
        init(T, optimizer=0.5)
    assert optimizer.schedulers == []


@pytest.mark.parametrize(
    "declare",
    [
        lambda: D.ParamAliasDecorator(["x", "input"]),
        lambda: D.ParamAliasDecorator({"x": "input"}),
        lambda: D.param_one_alias("xy"),
        lambda: D.param_one_alias(["x"]),
        lambda: D.param_one_alias(["y", "other"])(stub("x")),
        lambda: D.param_two_alias_one_default(["x", "a"], ["y", "b"], "mode"),
        lambda: D.ForbidKeywordsDecorator("dim", "f", "g"),
        lambda: D.VariableArgsDecorator("dims")(stub("x, perm")),
        lambda: D.VariableArgsDecorator("a=1, b"),
        lambda: D.variadic_tensor_decorator("inputs", 1)(stub("inputs, name")),
        lambda: D.variadic_tensor_decorator("inputs", -1)(stub("inputs")),
        lambda: D.reshape_decorator(stub("x")),
        lambda: D.reshape_decorator(None),
        lambda: D.legacy_reduction_decorator(overload_args_list="reduce"),
        lambda: D.legacy_reduction_decorator(stub("self", "L1Loss.__init__")),
    ],
)
def test_a_decorator_that_cannot_work_says_so_at_once(declare):
    with pytest.raises(DeclarationError):
        declare()

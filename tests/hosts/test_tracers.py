"""Adapted functions under torch.compile and Paddle's to_static: right, and in one graph."""

import warnings

import numpy as np
import paddle
import pytest
import torch
from paddle.jit.sot.opcode_translator.executor.executor_cache import OpcodeExecutorCache
from tensorcompat import accepts, decorators


def library():
    """New adapters each time, so that a test also covers the first use of every plan."""

    @accepts(x="input", factor=("alpha", "from"))
    def scale(x, factor=1.0, shift=0.0):
        return x * factor + shift

    @accepts("input, *size: Dim", x="input", shape="size")
    def reshape(x, shape, name=None):
        return x.reshape(shape)

    @accepts("input, alpha: int | float, other", x="input", y="other")
    def add(x, y, alpha=1):
        return x + alpha * y

    @accepts("other: Tensor, input", x="input", y="other")
    def subtract(x, y):
        return y - x

    @accepts("input, up: bool = True, inplace=False", x="input", step=lambda up: 1 if up else -1)
    def move(x, step=0):
        return x + step

    @accepts("input, steps, factor=2").where(steps=lambda v: isinstance(v, tuple))
    def total(input, factor=1, steps=()):
        return input * factor + sum(steps)

    class Layer:
        @accepts("self, input, double: bool", x="input", factor=lambda double: 2 if double else 1)
        def run(self, x, factor=3):
            return x * factor

    return scale, reshape, add, subtract, move, total, Layer()


def programs():
    scale, reshape, add, subtract, move, total, layer = library()
    permute = decorators.transpose_decorator(lambda x, perm: x * perm[0] + perm[1])
    ones = decorators.size_args_decorator(lambda shape, dtype=None: len(shape))
    pick = decorators.index_select_decorator(lambda x, index, axis=0: x * index + axis)
    scatter = decorators.slice_scatter_decorator(
        lambda x, value, axes, starts, ends, strides: x * ends[0] + value
    )
    loss = decorators.legacy_reduction_decorator(
        overload_args_list=["input", "size_average", "reduce", "reduction"]
    )(lambda input, reduction="mean": input * len(reduction))

    @accepts("input, other: Tensor", a="input", b="other").calls(lambda a, b: a * b)
    @accepts("input, dim, shift=1", x="input", axis="dim").returns(lambda r, shift: (r, r + shift))
    def whole(x, axis=0):
        return x + axis

    return {
        "another function": lambda t: whole(t + 1, t * t) + whole(t, 2),
        "another result": lambda t: whole(t + 1, dim=2)[1] + whole(t, 1, 5)[1],
        "ready-made axes": lambda t: permute(t + 1, 0, -1) + scatter(t, t * t, 1),
        "ready-made sizes": lambda t: t * ones(2, 3) + ones(2, "int32") + ones(t.shape),
        "ready-made orders": lambda t: (
            pick(t + 1, 1, t) + pick(t, t, 2) + loss(t, None, None, "sum")
        ),
        "native": lambda t: scale(t + 1, 2.0, shift=1.0) + 1,
        "aliases": lambda t: scale(input=t + 1, alpha=2.0) + scale(t, **{"from": 3.0}),
        "varargs": lambda t: reshape(t + 1, 3, 2) + reshape(t, [3, 2]) + reshape(t, size=(3, 2)),
        "sizes of a tensor": lambda t: reshape(t + 1, t.shape[1], t.shape[0]) + 1,
        "order": lambda t: add(t + 1, 2, t * t) + add(t, t * t, 3) + add(t, 0.5, other=t),
        "tensor guard": lambda t: subtract(t * t, t + 1) + subtract(2, t),
        "converter": lambda t: move(t + 1, False) * move(input=t) + move(t, 5),
        "unused at its default": lambda t: move(t + 1, True, inplace=False) + 1,
        "predicate": lambda t: total(t + 1, (1, 2)) + total(t, 5),
        "method": lambda t: layer.run(t + 1, True) + layer.run(input=t, double=False),
    }


DATA = np.arange(6, dtype="float32").reshape(2, 3)


@pytest.fixture(autouse=True)
def fresh_tracers():
    torch.compiler.reset()
    OpcodeExecutorCache().clear()


def compiled_once(function, *args, **kwargs):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    compiled = torch.compile(function, fullgraph=True, backend=backend)
    first, second = compiled(*args, **kwargs), compiled(*args, **kwargs)
    assert len(graphs) == 1
    assert torch.equal(first, second)
    return first.numpy()


def translated_once(function, *args, **kwargs):
    static = paddle.jit.to_static(function, full_graph=False, backend=None)
    first, second = static(*args, **kwargs), static(*args, **kwargs)
    assert OpcodeExecutorCache().translate_count == 1
    assert paddle.equal_all(first, second)
    return first.numpy()


TRACERS = pytest.mark.parametrize(
    ("trace", "tensor"),
    [(compiled_once, torch.tensor), (translated_once, paddle.to_tensor)],
    ids=["torch", "paddle"],
)


@TRACERS
@pytest.mark.parametrize("name", programs())
def test_a_caller_is_traced_in_one_graph(trace, tensor, name):
    np.testing.assert_array_equal(trace(programs()[name], tensor(DATA)), programs()[name](DATA))


@TRACERS
def test_an_adapter_may_be_traced_itself(trace, tensor):
    move = library()[4]
    np.testing.assert_array_equal(trace(move, tensor(DATA), False), DATA - 1)


@TRACERS
def test_a_traced_adapter_has_its_result_converted_in_the_same_graph(trace, tensor):
    form = accepts("x, shift: int").returns(lambda result, shift: result + shift)
    double = form(lambda x, name=None: x * 2)
    np.testing.assert_array_equal(trace(double, tensor(DATA), 1), DATA * 2 + 1)


def test_a_module_with_an_adapted_forward_compiles():
    class Net(torch.nn.Module):
        @accepts("self, input, twice: bool", x="input", factor=lambda twice: 1 + twice)
        def forward(self, x, factor=5):
            return x * factor

    np.testing.assert_array_equal(compiled_once(Net(), torch.tensor(DATA), True), DATA * 2)


def test_a_layer_with_an_adapted_forward_is_translated():
    class Net(paddle.nn.Layer):
        @accepts("self, input, twice: bool", x="input", factor=lambda twice: 1 + twice)
        def forward(self, x, factor=5):
            return x * factor

    np.testing.assert_array_equal(translated_once(Net(), paddle.to_tensor(DATA), True), DATA * 2)


def test_a_guard_is_checked_again_for_each_call_of_compiled_code():
    move = library()[4]
    compiled = torch.compile(lambda t, how: move(t, how), fullgraph=True, backend="eager")
    static = paddle.jit.to_static(lambda t, how: move(t, how), full_graph=False, backend=None)
    for how, step in [(False, -1), (7, 7), (True, 1), (8, 8), (9, 9)]:
        np.testing.assert_array_equal(compiled(torch.tensor(DATA), how), DATA + step)
        np.testing.assert_array_equal(static(paddle.to_tensor(DATA), how), DATA + step)


def test_dynamic_sizes_pass_for_integers():
    reshape = library()[1]
    flip = torch.compile(
        lambda t: reshape(t, t.shape[1], t.shape[0]), fullgraph=True, dynamic=True, backend="eager"
    )
    assert [flip(torch.ones(n, 3)).shape for n in (2, 4)] == [(3, 2), (3, 4)]


def test_a_warning_does_not_break_the_compiled_graph():
    double = accepts(x="data").warns("use x", FutureWarning)(lambda x: x * 2)
    with pytest.warns(FutureWarning, match="use x"):
        result = compiled_once(lambda t: double(data=t + 1) + 1, torch.tensor(DATA))
    np.testing.assert_array_equal(result, DATA * 2 + 3)


def test_what_a_tracer_cannot_follow_costs_a_break_and_nothing_else():
    @(
        accepts("input, how, shift=1", x="input", factor=lambda how: int(how.zfill(3)))
        .where(how=lambda value: str(value).translate({}).isdigit() and isinstance(value, str))
        .warns("old")
    )
    def scale(x, shift=0, factor=1):
        return x * factor + shift

    def program(t):
        return scale(scale(t + 1, "2"), 3)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        static = paddle.jit.to_static(program, backend=None)(paddle.to_tensor(DATA))
        compiled = torch.compile(program, backend="eager")(torch.tensor(DATA))
    np.testing.assert_array_equal(static, DATA * 2 + 6)
    np.testing.assert_array_equal(compiled, DATA * 2 + 6)


def test_a_refused_call_is_refused_while_tracing_too():
    scale = library()[0]
    with pytest.raises(TypeError, match="Cannot specify both 'x' and its alias 'input'"):
        torch.compile(lambda t: scale(t, input=t), backend="eager")(torch.ones(1))
    with pytest.raises(TypeError, match="Cannot specify both 'x' and its alias 'input'"):
        paddle.jit.to_static(lambda t: scale(t, input=t), backend=None)(paddle.ones([1]))


@accepts(x="input", factor="alpha")
def kept(x, factor=1.0):
    return x * factor


paddle.jit.not_to_static(kept)


def calls_kept(t):
    return kept(input=t, alpha=2.0) + 1


def test_ast_mode_keeps_an_adapter_marked_not_to_static():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        static = paddle.jit.to_static(calls_kept, full_graph=True, backend=None)
        np.testing.assert_array_equal(static(paddle.to_tensor(DATA)), DATA * 2 + 1)

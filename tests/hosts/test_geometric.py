"""The geometric helpers on torch tensors, and on Paddle's eager and static ones."""

import contextlib

import numpy as np
import paddle
import pytest
import torch
from paddle.geometric.message_passing import send_recv
from tensorcompat import DataType, geometric
from tensorcompat.geometric import (
    convert_out_size_to_list,
    get_out_size_tensor_inputs,
    reshape_lhs_rhs,
)

eager = pytest.mark.parametrize("tensor", [torch.tensor, paddle.to_tensor], ids=["torch", "paddle"])


@contextlib.contextmanager
def static_program():
    paddle.enable_static()
    try:
        with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
            yield
    finally:
        paddle.disable_static()


@eager
@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("value", [5, [2**31 - 1], [[-(2**31)]]])
def test_an_eager_size_becomes_an_int32_tensor(tensor, dtype, value):
    given = tensor(np.array(value, dtype))
    result = convert_out_size_to_list(given, "send")
    assert (type(result), DataType(result.dtype)) == (type(given), DataType.INT32)
    assert result.tolist() == value
    assert DataType(given.dtype) is DataType(dtype)


@eager
@pytest.mark.parametrize("value", [2**31, -(2**31) - 1])
def test_a_size_past_int32_is_refused(tensor, value):
    inputs, attrs = {}, {}
    with pytest.raises(OverflowError, match=f"send: out_size is {value}"):
        get_out_size_tensor_inputs(inputs, attrs, tensor([value]), "send")
    assert inputs == attrs == {}


@eager
@pytest.mark.parametrize("value", [[2.0], [True], [1, 2], np.array([], int), np.int16([2])])
def test_other_tensors_are_refused(tensor, value):
    with pytest.raises(TypeError, match="send: out_size"):
        convert_out_size_to_list(tensor(value), "send")


def test_a_torch_tensor_with_no_value():
    result = convert_out_size_to_list(torch.empty(1, dtype=torch.int64, device="meta"), "send")
    assert result.is_meta and result.dtype is torch.int32


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("static", [False, True])
def test_the_gradient_stops_at_the_result_alone(dtype, static):
    with static_program() if static else contextlib.nullcontext():
        given = paddle.static.data("n", [-1], dtype) if static else paddle.ones([1], dtype)
        given.stop_gradient = False
        inputs = {}
        get_out_size_tensor_inputs(inputs, {}, given, "send")
        result = inputs["Out_size"]
        assert (type(result), DataType(result.dtype)) == (type(given), DataType.INT32)
        assert result.stop_gradient and not given.stop_gradient


@pytest.mark.parametrize("library", [torch, paddle])
@pytest.mark.parametrize(
    ("shape", "expected"),
    [([4], [4, 1, 1, 1]), ([4, 3], [4, 1, 1, 3]), ([0], [0, 1, 1, 1]), ([4, 0], [4, 1, 1, 0])],
)
def test_eager_tensors_are_reshaped(library, shape, expected):
    other = library.ones([6, 5, 2, 3])
    x, y = reshape_lhs_rhs(library.ones(shape), other)
    assert list(x.shape) == expected and y is other


@eager
def test_no_data_is_copied_and_gradients_flow(tensor):
    given = tensor(np.ones((3, 4))).requires_grad_()
    x, _ = reshape_lhs_rhs(given.T, np.ones((1, 1, 1)))
    assert x.data_ptr() == given.data_ptr()
    (2 * x).sum().backward()
    assert given.grad.tolist() == [[2] * 4] * 3


@pytest.mark.parametrize(
    ("shape", "expected"),
    [([-1], [-1, 1, 1, 1]), ([-1, 3, -1], [-1, 1, 3, -1]), ([0, 3], [0, 1, 1, 3])],
)
def test_static_tensors_keep_their_known_dimensions(shape, expected):
    with static_program():
        other = paddle.static.data("y", [-1, 5, 2, 3])
        x, y = reshape_lhs_rhs(paddle.static.data("x", shape), other)
        assert list(x.shape) == expected and y is other


@pytest.mark.parametrize("static", [False, True])
def test_a_message_passing_step_on_paddle(monkeypatch, static):
    for name in geometric.__all__:
        monkeypatch.setattr(send_recv, name, getattr(geometric, name))
    rng = np.random.default_rng(0)
    nodes, edges = rng.random((4, 3)), rng.random((6, 2, 3))
    source, target = rng.integers(4, size=(2, 6))
    feed = {"nodes": nodes, "edges": edges, "source": source, "target": target, "n": np.array(5)}
    expected = np.zeros((5, 2, 3))
    np.add.at(expected, target, nodes[source, None] * edges)

    def step(*tensors):
        return paddle.geometric.send_ue_recv(*tensors[:4], "mul", "sum", out_size=tensors[4])

    if static:
        with static_program():
            shapes = {name: [-1, *value.shape[1:]] for name, value in feed.items()} | {"n": []}
            out = step(*(paddle.static.data(name, shapes[name], feed[name].dtype) for name in feed))
            (actual,) = paddle.static.Executor().run(feed=feed, fetch_list=[out])
    else:
        actual = step(*map(paddle.to_tensor, feed.values())).numpy()
    np.testing.assert_allclose(actual, expected)

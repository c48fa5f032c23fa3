import enum

import numpy as np
import pytest
from tensorcompat import MetaTensor
from tensorcompat.geometric import (
    convert_out_size_to_list,
    get_out_size_tensor_inputs,
    reshape_lhs_rhs,
)

KINDS = [np.zeros, lambda shape: MetaTensor("float64", shape)]


@pytest.mark.parametrize(
    ("out_size", "expected"),
    [
        (None, 0),
        (5, 5),
        (-1, -1),
        (2**40, 2**40),
        (enum.IntEnum("Count", "ONE").ONE, 1),
        (np.uint8(5), 5),
        (np.array(5), 5),
        (np.array([[2**40]]), 2**40),
    ],
)
def test_an_integer_becomes_a_list_of_one_plain_int(out_size, expected):
    result = convert_out_size_to_list(out_size, "send")
    assert result == [expected] and type(result[0]) is int
    inputs, attrs = {}, {}
    get_out_size_tensor_inputs(inputs, attrs, out_size, "send")
    assert (inputs, attrs) == ({}, {"out_size": [expected]})


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("shape", [[], [1], [1, 1], [-1]])
def test_a_meta_tensor_becomes_an_int32_input(dtype, shape):
    given, inputs, attrs = MetaTensor(dtype, shape), {}, {}
    get_out_size_tensor_inputs(inputs, attrs, given, "send")
    assert (inputs, attrs) == ({"Out_size": MetaTensor("int32", shape)}, {})
    assert given == MetaTensor(dtype, shape)


@pytest.mark.parametrize(
    "out_size",
    [
        *[True, 2.0, "2", [2], (2,), np.ndarray, MetaTensor],
        *[np.True_, np.float32(2), np.timedelta64(2, "s"), np.array([1, 2]), np.array([], int)],
        *[MetaTensor("int16"), MetaTensor("int32", [2]), MetaTensor("int32", [0, -1])],
    ],
)
def test_any_other_out_size_names_the_operator_and_changes_nothing(out_size):
    inputs, attrs = {"X": 1}, {"out_size": [7]}
    with pytest.raises(TypeError, match="graph_send: out_size"):
        get_out_size_tensor_inputs(inputs, attrs, out_size, "graph_send")
    assert (inputs, attrs) == ({"X": 1}, {"out_size": [7]})


@pytest.mark.parametrize("make", KINDS)
@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        ([[4, 3], [6, 2, 3]], [[4, 1, 3], [6, 2, 3]]),
        ([[4], [6]], [[4, 1], [6, 1]]),
        ([[4], [6, 5, 2, 3]], [[4, 1, 1, 1], [6, 5, 2, 3]]),
        ([[0], [0, 2, 0]], [[0, 1, 1], [0, 2, 0]]),
        ([[4, 3], [6, 3]], [[4, 3], [6, 3]]),
        ([[], []], [[], []]),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_ranks_are_made_equal_after_the_rows(make, shapes, expected, order):
    given = [make(shape) for shape in shapes[::order]]
    for before, after, shape in zip(given, reshape_lhs_rhs(*given), expected[::order], strict=True):
        assert (list(after.shape), after.dtype) == (shape, before.dtype)
        assert (after is before) == (list(before.shape) == shape)


def test_unknown_dimensions_stay_where_they_are():
    x, y = reshape_lhs_rhs(MetaTensor(shape=[-1, 3, -1]), MetaTensor(shape=[-1, -1, 2, 3]))
    assert (x.shape, y.shape) == ([-1, 1, 3, -1], [-1, -1, 2, 3])


def test_a_strided_array_is_not_copied():
    x = np.arange(24).reshape(4, 6).T[::2]
    view, _ = reshape_lhs_rhs(x, np.ones((1, 1, 1)))
    assert np.shares_memory(view, x) and (view[:, 0] == x).all()


@pytest.mark.parametrize("make", KINDS)
@pytest.mark.parametrize("shapes", [([], [3]), ([3, 2], [])])
def test_rank_0_has_no_rows(make, shapes):
    with pytest.raises(ValueError, match="rank 0"):
        reshape_lhs_rhs(*map(make, shapes))


def test_only_tensors_are_reshaped():
    with pytest.raises(TypeError, match="y must be a tensor, not 'list'"):
        reshape_lhs_rhs(np.ones(2), [1, 2])

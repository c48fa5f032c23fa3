"""Known answers, unknown dimensions and errors. tests/hosts/test_meta.py compares with torch."""

import numpy as np
import pytest
from tensorcompat import DataType, MetaTensor, Size, meta

MAX = 2**63 - 1


def t(*shape, dtype="float32"):
    return MetaTensor(dtype, shape)


def index(*shape):
    return t(*shape, dtype="int64")


def case_id(value):
    return getattr(value, "__name__", "")


def test_broadcasting_keeps_a_zero():
    assert meta.broadcast_shapes([0, 1], [1, 3]) == meta.broadcast_shapes([1, 3], [0, 1]) == [0, 3]


def test_an_unknown_size_against_two_is_two():
    assert meta.broadcast_shapes([-1], [2]) == meta.broadcast_shapes([2], [None]) == [2]


def test_a_zero_in_a_new_shape_is_zero():
    assert meta.reshape(t(2, 0, 4), (0, 4)) == t(0, 4)


def test_the_result_types():
    assert type(meta.broadcast_shapes()) is Size
    assert meta.promote_types("uint8", np.int8) is DataType.INT16
    x = t(2)
    assert meta.reshape(x, [2]) is not x and meta.elementwise(x) is not x


@pytest.mark.parametrize(
    ("function", "args", "expected"),
    [
        (meta.elementwise, (t(-1, -1, -1, -1), t(1, 4, 0, -1)), t(-1, 4, 0, -1)),
        (meta.empty, ([None, 3],), t(-1, 3)),
        (meta.reshape, (t(-1, 3, 4), [-1, 12]), t(-1, 12)),
        (meta.reshape, (t(-1, 3, 4), [2, 12]), t(2, 12)),
        (meta.reshape, (t(-1, 0), [-1, 3]), t(0, 3)),
        (meta.flatten, (t(-1, 3, 4), 1), t(-1, 12)),
        (meta.flatten, (t(-1, 0),), t(0)),
        (meta.squeeze, (t(-1, 1), 1), t(-1)),
        (meta.expand, (t(-1, -1), [2, 5, -1]), t(2, 5, -1)),
        (meta.tile, (t(-1, -1), [2, 0]), t(-1, 0)),
        (meta.concat, ([t(-1, 2), t(3, -1), t(4, -1)],), t(-1, 2)),
        (meta.concat, ([t(2, 3), t(-1)],), t(2, 3)),
        (meta.stack, ([t(-1, 2), t(3, -1)],), t(2, 3, 2)),
        (meta.index_select, (t(-1, 2), index(5)), t(5, 2)),
        (meta.index_select, (t(0, 2), index(-1)), t(0, 2)),
        (meta.matmul, (t(-1, 2, -1), t(7, 3, 4)), t(7, 2, 4)),
        (meta.sum, (t(-1, 2), 0, None, True), t(1, 2)),
        (meta.conv2d, (t(-1, -1, 8, -1), t(-1, 3, 3, 3), t(16)), t(-1, 16, 6, -1)),
        (meta.conv2d, (t(3, 8, 8), t(4, 3, -1, -1), None, 1, "same"), t(4, 8, 8)),
        (meta.conv2d, (t(3, 8, 2), t(4, 3, -1, -1), None, 2), t(4, -1, 1)),
        (meta.max_pool2d, (t(-1, 3, 8, -1), 2), t(-1, 3, 4, -1)),
    ],
    ids=case_id,
)
def test_a_size_stays_unknown_only_where_it_must(function, args, expected):
    assert function(*args) == expected


@pytest.mark.parametrize(
    ("function", "args", "parts"),
    [
        (meta.broadcast_shapes, ([2, 1], [1, 3], [5, 2, 4]), ["[1, 3]", "[5, 2, 4]", "axis 2"]),
        (meta.elementwise, (t(2, 3), t(4, 3)), ["[2, 3]", "[4, 3]", "axis 0"]),
        (meta.reshape, (t(2, 3), [4]), ["[2, 3]", "[4]", "6 elements"]),
        (meta.reshape, (t(2, 3), [4, -1]), ["[2, 3]", "[4, -1]", "axis 1"]),
        (meta.reshape, (t(-1, 4), [6]), ["[-1, 4]", "[6]", "multiple of 4"]),
        (meta.reshape, (t(-1, 4), [-1, -1]), ["only one"]),
        (meta.flatten, (t(2, 3), 1, 0), ["[2, 3]", "axis 1", "axis 0"]),
        (meta.squeeze, (t(1, -1),), ["[1, -1]", "axis 1", "rank"]),
        (meta.squeeze, (t(1, -1), -1), ["[1, -1]", "axis 1", "rank"]),
        (meta.unsqueeze, (t(*[1] * 64), 0), ["limit of 64"]),
        (meta.transpose, (t(2, 3), [0, -2]), ["[2, 3]", "[0, -2]", "axis 0"]),
        (meta.expand, (t(2, 3), [2, 4]), ["[2, 3]", "[2, 4]", "axis 1"]),
        (meta.concat, ([t(-1, 1), t(2, 1), t(3, 1)], 1), ["[2, 1]", "[3, 1]", "axis 0"]),
        (meta.concat, ([],), ["at least one"]),
        (meta.stack, ([t(2), t(2, 1)],), ["[2]", "[2, 1]", "rank"]),
        (meta.index_select, (t(2, 3), index(1, 1), 1), ["[2, 3]", "[1, 1]", "axis 1"]),
        (meta.matmul, (t(2, 3), t(4, 5)), ["[2, 3]", "[4, 5]", "axis 1", "axis 0"]),
        (meta.matmul, (t(2, 1, 1), t(3, 1, 1)), ["[2, 1, 1]", "[3, 1, 1]", "axis 0"]),
        (meta.conv2d, (t(1, 3, 8, 8), t(4, 2, 3, 3)), ["[1, 3, 8, 8]", "[4, 2, 3, 3]", "axis 1"]),
        (meta.conv2d, (t(3, 8, 2), t(4, 3, 3, 3)), ["[3, 8, 2]", "[4, 3, 3, 3]", "axis 2"]),
        (meta.conv2d, (t(1, 1, 1), t(1, 1, 1, 1), None, 1, "full"), ["'full'", "'same'"]),
        (meta.max_pool2d, (t(3, 8, 2), [3, 3]), ["[3, 8, 2]", "[3, 3]", "axis 2"]),
    ],
    ids=case_id,
)
def test_a_mismatch_names_the_operation_the_shapes_and_the_axis(function, args, parts):
    with pytest.raises(ValueError) as caught:
        function(*args)
    assert [
        part for part in [f"{function.__name__}():", *parts] if part not in str(caught.value)
    ] == []


@pytest.mark.parametrize("axis", [3, -4, MAX, -MAX - 1])
@pytest.mark.parametrize(
    "call",
    [
        lambda x, axis: meta.flatten(x, axis),
        lambda x, axis: meta.flatten(x, 0, axis),
        lambda x, axis: meta.squeeze(x, axis),
        lambda x, axis: meta.unsqueeze(x, axis),
        lambda x, axis: meta.transpose(x, [0, axis]),
        lambda x, axis: meta.transpose(x, 0, axis),
        lambda x, axis: meta.concat([x], axis),
        lambda x, axis: meta.stack([x], axis),
        lambda x, axis: meta.index_select(x, index(1), axis),
        lambda x, axis: meta.sum(x, axis),
    ],
)
def test_an_axis_out_of_range_is_an_index_error(call, axis):
    with pytest.raises(IndexError, match=rf"axis {axis} is out of range for shape \[2, 3\]"):
        call(t(2, 3), axis)


@pytest.mark.parametrize(
    ("function", "args"),
    [
        (meta.empty, ([2**32, 2**31],)),
        (meta.broadcast_shapes, ([2**63],)),
        (meta.elementwise, (t(2**32, 1), t(2**31))),
        (meta.reshape, (t(0), [2**32, 2**32])),
        (meta.reshape, (t(2**32, 2**32), [-1])),
        (meta.flatten, (t(0, 2**32, 2**32), 1)),
        (meta.expand, (t(1), [2**32, 2**32])),
        (meta.tile, (t(0, 2**62), [2])),
        (meta.concat, ([t(0, MAX), t(0, 1)], 1)),
        (meta.concat, ([t(-1), t(MAX), t(1)],)),
        (meta.stack, ([t(MAX), t(MAX)],)),
        (meta.matmul, (t(2**32, 1), t(1, 2**32))),
        (meta.sum, (t(2), 2**63)),
        (meta.conv2d, (t(1, 1, 1), t(1, 1, 1, 1), None, 1, 2**62)),
        (meta.conv2d, (t(1, 9, 9), t(1, 1, 3, 3), None, 1, 0, 2**62)),
        (meta.max_pool2d, (t(1, 1, MAX), 2, 1, 1)),
    ],
    ids=case_id,
)
def test_no_size_wraps(function, args):
    with pytest.raises(OverflowError, match=f"{function.__name__}.*int64"):
        function(*args)


def test_sizes_up_to_the_limit_are_exact():
    assert meta.concat([t(MAX - 1), t(1)]) == meta.flatten(t(7, MAX // 7)) == t(MAX)
    assert meta.flatten(t(2**62, 2**62, 0)) == t(0)
    assert meta.max_pool2d(t(1, 1, MAX), 1, MAX - 2, ceil_mode=True) == t(1, 1, 2)


@pytest.mark.parametrize(
    ("function", "args", "message"),
    [
        (meta.promote_types, ("uint32", "int8"), "uint32 and int8 have no common dtype"),
        (meta.elementwise, (t(2, dtype="half"), 1j), "complex32"),
        (meta.elementwise, (t(dtype="pstring"), t(2)), "no arithmetic on pstring"),
        (meta.elementwise, (t(), "1"), "not 'str'"),
        (meta.elementwise, (), "at least one|missing"),
        (meta.matmul, (t(2), index(2)), "float32 and .* int64"),
        (meta.index_select, (t(2), t(1)), "int32 or int64"),
        (meta.reshape, (np.ones(2), [2]), "from_tensor"),
        (meta.reshape, (t(2), [2.0]), "position 0 .* 'float'"),
        (meta.concat, (t(2),), "list or tuple"),
        (meta.stack, ([t(2), None],), "not 'NoneType'"),
        (meta.sum, (t(2), True), "not 'bool'"),
        (meta.sum, (t(2), 0, None, "no"), "keepdim must be a bool"),
        (meta.unsqueeze, (t(2), 0.0), r"unsqueeze\(\): axis must be an integer"),
    ],
    ids=case_id,
)
def test_a_wrong_type_is_a_type_error(function, args, message):
    with pytest.raises(TypeError, match=message):
        function(*args)


def test_input_as_it_is_really_typed():
    x = t(2, 3)
    assert meta.sum(x, np.array([0]), "Half", np.True_) == t(1, 3, dtype="float16")
    assert meta.transpose(x, range(2)[::-1]) == meta.reshape(x, x.shape[::-1]) == t(3, 2)
    assert meta.broadcast_shapes(np.int8(3), np.array([2, 1])) == [2, 3]
    assert meta.conv2d(t(1, 5, 5), t(1, 1, 3, 3), padding="SAME") == t(1, 5, 5)
    numbers = [np.True_, np.uint8(1), np.float16(1), np.complex128(1)]
    kinds = [str(meta.elementwise(t(dtype="bool"), number).dtype) for number in numbers]
    assert kinds == ["bool", "int64", "float32", "complex64"]

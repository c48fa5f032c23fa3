import copy
import operator
import weakref

import numpy as np
import pytest
from tensorcompat import DataType, MetaTensor, NativeMetaTensor, Size


class Named(NativeMetaTensor):
    def __init__(self, name):
        super().__init__("int8", [len(name)])
        self.name = name


def test_both_names_are_one_class():
    assert MetaTensor is NativeMetaTensor


@pytest.mark.parametrize("args", [(), (None,), (None, ()), (None, None)])
def test_the_default_is_a_float32_scalar(args):
    tensor = MetaTensor(*args)
    assert (tensor.dtype, tensor.shape, tensor.ndim) == (DataType.FLOAT32, [], 0)


def test_arguments_by_position_or_name():
    assert MetaTensor("int8", [2]) == MetaTensor(shape=[2], dtype="int8")
    tensor = MetaTensor()
    tensor.set_shape(shape=[2])
    tensor.set_dtype(dtype="int8")
    assert tensor == MetaTensor("int8", shape=[2])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MetaTensor("int8", [], 1), "at most 2 arguments"),
        (lambda: MetaTensor("int8", dtype="int8"), "multiple values for argument 'dtype'"),
        (lambda: MetaTensor(size=[2]), "unexpected keyword argument 'size'"),
        (lambda: MetaTensor([2, 3]), "a dtype must be .* not 'list'"),
        (lambda: MetaTensor(MetaTensor(), [2]), "a dtype must be"),
        (lambda: MetaTensor().set_shape(), "missing required argument 'shape'"),
        (lambda: MetaTensor().set_shape(2, 3), "at most 1 argument"),
        (lambda: MetaTensor().set_shape(None), "sequence of integers"),
        (lambda: MetaTensor().set_dtype(None), "a dtype must be"),
    ],
)
def test_a_bad_call_names_its_cause(call, message):
    with pytest.raises(TypeError, match=message):
        call()


@pytest.mark.parametrize(
    ("given", "shape"),
    [
        ((2, 0), [2, 0]),
        ([None, -1, 3], [-1, -1, 3]),
        (Size(2, 3), [2, 3]),
        (range(64), list(range(64))),
        (np.array([2, -1], np.int8), [2, -1]),
        ([np.uint64(2), np.array(3), True], [2, 3, 1]),
        ([2**63 - 1] * 2, [2**63 - 1] * 2),
    ],
)
def test_any_sequence_of_integers_is_a_shape(given, shape):
    changed = MetaTensor(shape=[9] * 9)
    changed.set_shape(given)
    for tensor in (MetaTensor(shape=given), changed):
        assert type(tensor.shape) is Size
        assert (tensor.shape, tensor.ndim) == (shape, len(shape))


@pytest.mark.parametrize(
    ("shape", "error", "message"),
    [
        ([2, 3.0], TypeError, "position 1 .* 'float'"),
        (np.ones(2), TypeError, "position 0 .* 'numpy.float64'"),
        ([[2]], TypeError, "position 0 .* 'list'"),
        *[(bad, TypeError, "sequence") for bad in (5, np.array(5), "", b"2", {2, 3}, {2: 3})],
        ([2, -2], ValueError, "-2 at axis 1"),
        ([1] * 65, ValueError, "limit of 64"),
        ([2**63], OverflowError, "int64"),
        ([np.uint64(2**63)], OverflowError, "int64"),
    ],
)
def test_a_bad_shape_changes_nothing(shape, error, message):
    tensor = MetaTensor("int8", [7])
    with pytest.raises(error, match=message):
        tensor.set_shape(shape)
    with pytest.raises(error, match=message):
        tensor.__init__("bool", shape)
    assert tensor == MetaTensor("int8", [7])


def test_a_bad_dtype_changes_nothing():
    tensor = MetaTensor("int8")
    with pytest.raises(ValueError):
        tensor.set_dtype("int9")
    assert tensor.dtype is DataType.INT8


@pytest.mark.parametrize("name", ["dtype", "shape", "ndim", "anything_else"])
def test_attributes_are_read_only(name):
    with pytest.raises(AttributeError):
        setattr(MetaTensor(), name, 1)


def test_the_shape_is_a_new_size_each_time():
    tensor = MetaTensor(shape=[2])
    tensor.shape.append(3)
    assert tensor.shape == [2]


@pytest.mark.parametrize("clone", [MetaTensor, MetaTensor.copy, copy.copy, copy.deepcopy])
@pytest.mark.parametrize("rank", [0, 6, 7, 64])
def test_a_copy_is_independent(clone, rank):
    original = MetaTensor("int8", range(rank))
    other = clone(original)
    assert other == original
    original.set_shape([5])
    original.set_dtype("bool")
    assert (other.dtype, other.shape) == (DataType.INT8, list(range(rank)))


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy])
def test_a_subclass_is_copied_whole(clone):
    other = clone(Named("abc"))
    assert (type(other), other.name, other.shape) == (Named, "abc", [3])


def test_from_a_numpy_array_or_scalar():
    assert MetaTensor.from_tensor(np.ones((2, 0), "int16")) == MetaTensor("int16", [2, 0])
    assert MetaTensor.from_tensor(np.float64(1)) == MetaTensor("float64")


@pytest.mark.parametrize("value", [None, [2, 3], np.float32, np.dtype("int8"), np.array(["a"])])
def test_from_anything_else_is_a_type_error(value):
    with pytest.raises(TypeError):
        MetaTensor.from_tensor(value)


def test_equality_is_dtype_and_shape():
    tensor = MetaTensor("int8", [2])
    assert tensor == Named("ab")
    assert not operator.ne(tensor, tensor.copy())
    others = [MetaTensor("uint8", [2]), MetaTensor("int8", [3]), MetaTensor("int8", [2, 1])]
    for other in [*others, None, [2], "int8"]:
        assert (tensor == other) is False and (tensor != other) is True


def test_an_array_is_another_type_too():
    assert (MetaTensor() == np.ones(2)) is False


def test_it_is_unhashable():
    with pytest.raises(TypeError, match="unhashable"):
        hash(MetaTensor())


def test_repr():
    assert repr(MetaTensor(shape=[2, 3])) == "NativeMetaTensor(shape=[2, 3], dtype=float32)"
    assert repr(Named("a")) == "Named(shape=[1], dtype=int8)"


def test_a_weak_reference_dies_with_it():
    tensor = MetaTensor()
    reference = weakref.ref(tensor)
    assert reference() is tensor
    del tensor
    assert reference() is None

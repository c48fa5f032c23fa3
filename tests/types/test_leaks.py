"""Each C entry point of Size and NativeMetaTensor, on its success and error paths."""

import copy
import operator

import numpy as np
import pytest
from support.isolated import run_isolated
from support.leaks import assert_no_leak
from tensorcompat import DataType, MetaTensor, Size


class SubSize(Size):
    pass


class SubTensor(MetaTensor):
    pass


BIG, HUGE, FLOAT, NUMPY = int("1000"), 2**70, float("1.5"), np.int64(1000)
ARRAY, NAME = np.array([BIG]), "".join(["int", "8"])
SIZE, UNCHECKED, TENSOR = Size(BIG, BIG), Size(BIG), MetaTensor("int8", [BIG] * 9)
UNCHECKED.append(FLOAT)
WATCHED = [BIG, HUGE, FLOAT, NUMPY, ARRAY, NAME, SIZE, UNCHECKED, TENSOR, DataType.INT8]
WATCHED += [Size, SubSize, MetaTensor, SubTensor]

SUCCESSES = {
    "Size of items": lambda: Size(BIG, NUMPY, np.array(3)),
    "Size of collections": lambda: (Size([BIG]), Size((BIG,)), Size(ARRAY), Size(SIZE)),
    "Size subclass": lambda: SubSize(BIG, NUMPY).__init__(SIZE),
    "index and slice": lambda: (SIZE[0], SIZE[1:], SIZE[::-1]),
    "repeat and copy": lambda: (SIZE * 2, SIZE.copy()),
    "add": lambda: [SIZE + other + SIZE for other in [(NUMPY,), [FLOAT]]],
    "add reflected": lambda: [other + SIZE for other in [(NUMPY,), [FLOAT]]],
    "add in place": lambda: operator.iadd(Size(), [BIG]),
    "compare": lambda: (SIZE == (NUMPY, FLOAT), SIZE < (BIG, HUGE), SIZE == [BIG], SIZE == BIG),
    "numel": lambda: (SIZE.numel(), Size(HUGE, BIG).numel()),
    "Size repr": lambda: repr(SIZE),
    "Size reduce": lambda: (copy.copy(SIZE), copy.copy(UNCHECKED)),
    "tensor": lambda: (MetaTensor(NAME, shape=[NUMPY, None]), MetaTensor(TENSOR), SubTensor()),
    "properties": lambda: (TENSOR.dtype, TENSOR.shape, TENSOR.ndim),
    "setters": lambda: (TENSOR.copy().set_dtype(NAME), TENSOR.copy().set_shape(shape=ARRAY)),
    "equality": lambda: (TENSOR.copy() == TENSOR, TENSOR == BIG),
    "from_tensor": lambda: MetaTensor.from_tensor(ARRAY),
    "tensor repr": lambda: repr(TENSOR),
    "tensor reduce": lambda: (copy.copy(TENSOR), copy.copy(SubTensor(TENSOR))),
}

ERRORS = {
    "Size item": (lambda: Size(BIG, NUMPY, FLOAT), TypeError),
    "Size array item": (lambda: Size([BIG, ARRAY]), TypeError),
    "Size keyword": (lambda: Size(BIG, x=BIG), TypeError),
    "Size init": (lambda: SubSize([BIG, FLOAT]), TypeError),
    "index": (lambda: SIZE[BIG], IndexError),
    "slice": (lambda: SIZE[FLOAT:], TypeError),
    "repeat": (lambda: SIZE * 2**62, MemoryError),
    "add": (lambda: SIZE + BIG, TypeError),
    "compare": (lambda: SIZE < (BIG, NAME), TypeError),
    "numel": (UNCHECKED.numel, TypeError),
    "tensor keyword": (lambda: MetaTensor(NAME, size=SIZE), TypeError),
    "tensor shape": (lambda: SubTensor(NAME, [NUMPY, FLOAT]), TypeError),
    "set_shape size": (lambda: TENSOR.set_shape((BIG, HUGE)), OverflowError),
    "set_shape rank": (lambda: TENSOR.set_shape(iter([BIG] * 65)), ValueError),
    "set_dtype": (lambda: TENSOR.set_dtype(FLOAT), TypeError),
    "from_tensor": (lambda: MetaTensor.from_tensor(SIZE), TypeError),
    "tensor repr": (lambda: MetaTensor.__repr__(SIZE), TypeError),
}


@pytest.mark.parametrize("call", SUCCESSES.values(), ids=SUCCESSES)
def test_a_call_keeps_nothing(call):
    assert_no_leak(call, *WATCHED)


@pytest.mark.parametrize(("call", "error"), ERRORS.values(), ids=ERRORS)
def test_an_error_keeps_nothing(call, error):
    assert_no_leak(call, *WATCHED, raises=error)


def test_a_long_shape_is_freed():
    code = """
        from tensorcompat import MetaTensor

        tensor = MetaTensor(shape=[1] * 64)
        for _ in range(300_000):  # 150 MB, if each kept its block.
            tensor.copy().__init__(tensor)
        print(tensor.ndim)
    """
    assert run_isolated(code, megabytes=64) == "64\n"

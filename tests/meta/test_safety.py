"""Leaks, awkward arguments, threads and limits."""

import contextlib
import random

import numpy as np
import pytest
from support.isolated import run_isolated
from support.leaks import assert_no_leak
from support.threads import run_on_threads
from tensorcompat import DataType, Dim, MetaTensor, Size, meta

X, W, INDEX = MetaTensor(shape=[1, 9, 9]), MetaTensor(shape=[1, 1, 3, 3]), MetaTensor("int64", [2])
ZERO, SHAPE, SAME, BAD = np.int64(0), [np.int64(1), 9, 9], "".join(["sa", "me"]), object()
B, MASK = Dim("B"), MetaTensor("bool", [9])

CALLS = {
    "broadcast_shapes": (SHAPE, ZERO + 1, SHAPE),
    "promote_types": (DataType.INT8, "half"),
    "elementwise": (X, np.float32(1)),
    "empty": (SHAPE, "half"),
    "reshape": (X, SHAPE),
    "flatten": (X, ZERO, ZERO),
    "squeeze": (X, [ZERO]),
    "unsqueeze": (X, ZERO),
    "transpose": (X, ZERO, ZERO),
    "expand": (X, SHAPE),
    "tile": (X, SHAPE),
    "concat": ([X, X], ZERO),
    "stack": ((X, X), ZERO),
    "index_select": (X, INDEX, ZERO),
    "matmul": (X, X),
    "sum": (X, ZERO, "half", np.True_),
    "conv2d": (X, W, MetaTensor(shape=[1]), [1], SAME, 1, 1),
    "max_pool2d": (X, [2], [2], ZERO, 1, np.True_),
    "arange": (ZERO, B, 2),
    "cast": (X, "half"),
    "unflatten": (X, ZERO, [1, -1]),
    "permute": (X, [ZERO, 2, 1]),
    "split": (X, [4, 5], ZERO + 1),
    "chunk": (X, 2, ZERO + 1),
    "narrow": (X, 1, ZERO, B),
    "gather": (INDEX, INDEX, ZERO),
    "scatter": (INDEX, INDEX, INDEX, ZERO),
    "where": (MASK, X, 1),
    "masked_fill": (X, MASK, 1),
    "topk": (X, 1, ZERO),
    "linear": (X, X[0], X[0, 0]),
    "embedding": (INDEX, X[0], ZERO),
    "scaled_dot_product_attention": (X, X, X, MASK),
    "lstm": (X, [X, X], [MetaTensor(shape=[36, 9])] * 2, False, 1),
    "gru": (X, X, [MetaTensor(shape=[27, 9])] * 2, False, 1),
    "layer_norm": (X, [9], X[0, 0], X[0, 0]),
    "rms_norm": (X, [9], X[0, 0]),
    "group_norm": (X, 3, X[0, 0], X[0, 0]),
    "batch_norm": (X, X[0, 0], X[0, 0]),
    "instance_norm": (X, X[0, 0], X[0, 0]),
    "interpolate": (X, [B]),
    "pad": (X, [B, 1], "reflect"),
}
for name in ("conv", "conv_transpose", "max_pool", "avg_pool"):
    for rank in (1, 2, 3):
        image = MetaTensor(shape=[1, 1, *[3] * rank])
        CALLS.setdefault(f"{name}{rank}d", (image, image if "conv" in name else [2]))
        CALLS[f"adaptive_{name}{rank}d"] = (image, B)
CALLS = dict.fromkeys(meta.__all__, (X, ZERO)) | CALLS  # The rest work along an axis.
WATCHED = [B, X, W, INDEX, ZERO, SHAPE, SHAPE[0], SAME, BAD, MetaTensor, Size]


@pytest.mark.parametrize("name", meta.__all__)
def test_a_call_keeps_nothing_whichever_argument_is_wrong(name):
    function, args = getattr(meta, name), CALLS[name]
    assert_no_leak(lambda: function(*args), *WATCHED)
    for position in range(len(args)):
        wrong = [*args[:position], BAD, *args[position + 1 :]]
        assert_no_leak(lambda wrong=wrong: function(*wrong), *WATCHED, raises=TypeError)


def test_a_mismatch_keeps_nothing():
    assert_no_leak(lambda: meta.concat([X, W]), *WATCHED, raises=ValueError)
    assert_no_leak(lambda: meta.conv2d(X, W, padding="full"), *WATCHED, raises=ValueError)


@pytest.mark.parametrize("name", meta.__all__)
def test_extreme_arguments_give_a_valid_result_or_an_error(name):
    rng = random.Random(name)

    def integer():
        return rng.choice([-(2**63), -1, 0, 1, 1, 1, 2, 3, 2**31, 2**62, 2**63 - 1])

    def vary(value):
        if rng.random() < 0.4:
            return value
        if isinstance(value, MetaTensor):
            rank = rng.choice([value.ndim] * 3 + [0, 7, 64])
            return MetaTensor(value.dtype, [max(integer(), -1) for _ in range(rank)])
        if isinstance(value, list | tuple):
            return [*map(vary, value)] * rng.choice([0, 1, 1, 2, 22])
        return integer()

    for _ in range(400):
        args = [*map(vary, CALLS[name])]
        with contextlib.suppress(TypeError, ValueError, IndexError, OverflowError):
            result = getattr(meta, name)(*args)
            sizes = getattr(result, "shape", [])
            assert all(size >= -1 for size in sizes if type(size) is int), args


def test_an_axis_that_changes_the_tensors_gives_the_result_of_before_or_after():
    x = MetaTensor(shape=[2] * 9)
    tensors = [x, x]

    class Axis:
        def __index__(self):
            x.set_shape([3])
            tensors.pop()
            return 0

    assert meta.concat(tensors, Axis()).shape in ([4] + [2] * 8, [3])


def test_a_tensor_that_other_threads_change_is_never_half_read():
    shapes = [[2, 2], [1] * 40]
    x = MetaTensor(shape=shapes[0])

    def work(index):
        for _ in range(1000):
            x.set_shape(shapes[index % 2])
            assert meta.elementwise(x, 1).shape in shapes

    run_on_threads(work)


def test_endless_arguments_are_refused_quickly_and_many_are_not():
    code = """
        import itertools
        from tensorcompat import MetaTensor, meta

        x = MetaTensor(shape=[1, 1, 1])
        for function in (meta.reshape, meta.transpose, meta.tile, meta.sum, meta.max_pool2d):
            try:
                function(x, itertools.repeat(1))
            except ValueError as error:
                print("limit of 64" in str(error))
        print(meta.concat([x] * 200_000).shape[0], meta.broadcast_shapes(*[[1]] * 200_000)[0])
    """
    assert run_isolated(code, megabytes=128).split() == ["True"] * 5 + ["200000", "1"]

"""tensorcompat.meta against real torch: shape, dtype, and whether it refuses.

ALL_SAMPLES=1 tries ten times as many calls.
"""

import itertools
import os
import random

import pytest
import torch
from hosts.meta_layer_calls import calls
from hosts.meta_oracle import IN_TORCH, ask_torch, ask_us, is_comparable, map_tensors, results_in
from tensorcompat import DataType, Dim, MetaTensor, meta

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NAMES = [str(member) for member in DataType if member.itemsize]
ON_TENSORS = sorted(set(IN_TORCH) - {"promote_types", "empty", "arange"})
# How many results these give, or their rank, may depend on an unknown size.
MAY_NEED_SIZES = {"squeeze", "split", "chunk", "unbind"}
# These do not work out an unknown size from their other inputs.
MAY_KNOW_LESS = {"embedding", "gather", "gru", "lstm", "unflatten"}
CASES = 1500 if os.environ.get("ALL_SAMPLES") else 150


def test_every_function_is_compared():
    assert set(meta.__all__) <= set(IN_TORCH)


@pytest.mark.parametrize("name", IN_TORCH)
def test_random_calls_agree(name):
    accepted = 0
    for args in calls(name, CASES):
        ours, expected = ask_us(name, args), ask_torch(name, args)
        if ours != expected and is_comparable(name, args):
            assert ours == ask_torch(name, args, "meta"), args  # torch's devices can disagree
        accepted += expected is not None
    assert CASES / 20 < accepted <= CASES


def test_every_pair_of_dtypes_agrees():
    for a, b in itertools.product(NAMES, repeat=2):
        image = [1, 1, 1, 1]
        cases = [
            ("promote_types", (a, b)),
            *[
                (name, [MetaTensor(a, x), MetaTensor(b, y)])
                for name in ("elementwise", "matmul")
                for x, y in itertools.product([[], [2]], repeat=2)
            ],
            ("concat", ([MetaTensor(a, [2]), MetaTensor(b, [0])], 0)),
            ("stack", ([MetaTensor(a), MetaTensor(b)], 0)),
            ("index_select", (MetaTensor(a, [2]), MetaTensor(b, [1]), 0)),
            ("sum", (MetaTensor(a, [2]), 0, b, False)),
            ("conv2d", (MetaTensor("float32", image), MetaTensor(b, image))),
            ("conv2d", (MetaTensor("float32", image),) * 2 + (MetaTensor(b, [1]),)),
        ]
        for name, args in cases:
            assert ask_us(name, args) == ask_torch(name, args), (name, args)


@pytest.mark.parametrize("dtype", NAMES)
def test_every_dtype_alone_and_beside_a_number_agrees(dtype):
    cases = [
        ("sum", (MetaTensor(dtype, [2]), None, None, False)),
        ("conv2d", (MetaTensor(dtype, [1, 1, 1, 1]),) * 2),
        ("max_pool2d", (MetaTensor(dtype, [1, 2, 2]), 2)),
        *[
            ("elementwise", (MetaTensor(dtype, s), n))
            for s in ([], [2])
            for n in (True, 1, 1.0, 1j)
        ],
    ]
    for name, args in cases:
        assert ask_us(name, args) == ask_torch(name, args), (name, args)


def test_torch_loses_the_filters_of_a_convolution_with_no_input_channels():
    args = MetaTensor(shape=[1, 0, 4, 4]), MetaTensor(shape=[3, 0, 2, 2])
    assert ask_torch("conv2d", args).shape == [1, 0, 3, 3]
    assert meta.conv2d(*args).shape == [1, 3, 3, 3]


def test_torch_takes_a_dilation_of_0_for_an_empty_batch():
    args = MetaTensor(shape=[0, 1, 4, 4]), MetaTensor(shape=[1, 1, 2, 2]), None, 1, 0, 0
    assert ask_torch("conv2d", args) is not None
    with pytest.raises(ValueError, match="dilation must be at least 1"):
        meta.conv2d(*args)


def test_torch_repeats_an_empty_axis_a_negative_number_of_times():
    args = MetaTensor(shape=[0]), [-1]
    assert ask_torch("tile", args).shape == [0]
    with pytest.raises(ValueError, match="negative"):
        meta.tile(*args)


def test_torch_expands_a_scalar_to_a_negative_size():
    assert torch.zeros([]).expand(0, -1).shape == (0, -1)
    with pytest.raises(ValueError, match="axis 1 is new"):
        meta.expand(MetaTensor(), [0, -1])


def test_torch_dtypes_and_sizes_are_arguments():
    result = meta.empty(torch.Size([2, 3]), torch.int8)
    assert meta.sum(result, torch.tensor(0), torch.half) == MetaTensor("float16", [3])


def with_sizes(name, args, replace):
    """The call with each size of each input put through `replace`."""
    if name == "broadcast_shapes":
        return [[*map(replace, shape)] for shape in args]
    return map_tensors(lambda x: MetaTensor(x.dtype, map(replace, x.shape)), args)


def hide_sizes(name, args, rng):
    """The call with some sizes unknown, and what those were."""
    hidden = []

    def hide(size):
        if rng.random() < 0.7:
            return size
        hidden.append(size)
        return -1

    return with_sizes(name, args, hide), hidden


def fill_sizes(name, args, sizes):
    remaining = iter(sizes)
    return with_sizes(name, args, lambda size: next(remaining) if size == -1 else size)


@pytest.mark.parametrize("name", ON_TENSORS)
def test_unknown_sizes_are_sound(name):
    rng, checked = random.Random(0), 0
    for args in calls(name, CASES // 3):
        partial, hidden = hide_sizes(name, args, rng)
        ours = ask_us(name, partial)
        if name in MAY_NEED_SIZES and ours is None:
            continue
        others = ([rng.choice([size, rng.randrange(6)]) for size in hidden] for _ in range(4))
        for sizes in (hidden, *others):
            filled = fill_sizes(name, partial, sizes)
            theirs = ask_torch(name, filled)
            if theirs is None or not is_comparable(name, filled):
                continue
            if ours is None:
                assert ask_torch(name, filled, "meta") is None, (partial, sizes)
                continue
            for our, their in zip(results_in(ours), results_in(theirs), strict=True):
                assert our.dtype is their.dtype
                pairs = zip(our.shape, their.shape, strict=True)
                assert all(size in (-1, actual) for size, actual in pairs), (partial, sizes)
            checked += 1
    assert checked > CASES / 20


def with_values(size, values):
    return size.subs(**values) if isinstance(size, Dim) else size


def name_sizes(name, args, rng):
    """The call with a name for some of its sizes, wherever they occur, and what those were."""
    values = {f"n{size}": size for size in range(1, 10) if rng.random() < 0.5}
    return with_sizes(name, args, lambda n: Dim(f"n{n}") if f"n{n}" in values else n), values


@pytest.mark.parametrize("name", ON_TENSORS)
def test_named_sizes_are_right_at_every_value(name):
    rng, checked = random.Random(0), 0
    for args in calls(name, CASES):
        named, values = name_sizes(name, args, rng)
        if (ours := ask_us(name, named)) is None:
            continue
        for given in (values, {key: rng.randint(1, 9) for key in values}):
            filled = with_sizes(name, named, lambda size, given=given: with_values(size, given))
            theirs = ask_torch(name, filled)
            if theirs is not None and is_comparable(name, filled):
                for our, their in zip(results_in(ours), results_in(theirs), strict=True):
                    shape = [with_values(size, given) for size in our.shape]
                    assert MetaTensor(our.dtype, shape) == their, (named, given)
                checked += 1
    assert checked > CASES / 30


@pytest.mark.parametrize("name", sorted(set(ON_TENSORS) - MAY_KNOW_LESS))
def test_a_size_is_unknown_only_if_it_can_differ(name):
    rng = random.Random(0)
    for args in calls(name, CASES):
        partial, hidden = hide_sizes(name, args, rng)
        ours = ask_us(name, partial)
        if ours in (None, ()) or len(hidden) != 1:
            continue
        results = [ask_us(name, fill_sizes(name, partial, [size])) for size in [*range(40), 6912]]
        shapes = [results_in(result)[0].shape for result in results if result not in (None, ())]
        assert shapes, partial
        for size, actual in zip(results_in(ours)[0].shape, zip(*shapes, strict=True), strict=True):
            assert (size == -1) == (len(set(actual)) > 1), partial

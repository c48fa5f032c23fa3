"""Dim: its normal form, and its agreement with Python's integers."""

import copy
import operator
import pickle
import random

import numpy as np
import pytest
from support.leaks import assert_no_leak
from tensorcompat import Dim, MetaTensor, Size, meta

B, L = Dim("B"), Dim("L")
ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod]
ORDER = [operator.lt, operator.le, operator.gt, operator.ge]


def expression(rng, depth=3):
    """A random function of two sizes."""
    if not depth or rng.random() < 0.2:
        constant = rng.randint(-6, 9)
        return rng.choice([lambda b, n: b, lambda b, n: n, lambda b, n: constant])
    apply, left, right = rng.choice(ARITHMETIC), *(expression(rng, depth - 1) for _ in range(2))
    return lambda b, n: apply(left(b, n), right(b, n))


def cases(count):
    """Expressions in B and L, each with what Python makes of it at some sizes."""
    rng = random.Random(count)
    for _ in range(count):
        function, values = expression(rng), {}
        for point in [(1, 1), (1, 2), *((rng.randint(1, 40), rng.randint(1, 9)) for _ in range(6))]:
            try:
                values[point] = function(*point)
            except ZeroDivisionError:
                continue
        if values:
            yield function(B, L), values


def at(size, point):
    return size.subs(B=point[0], L=point[1]) if isinstance(size, Dim) else size


def test_arithmetic_agrees_with_python():
    for size, values in cases(3000):
        assert {point: at(size, point) for point in values} == values, size


def test_the_text_is_python_for_the_same_size():
    for size, values in cases(1000):
        printed = {(b, n): eval(str(size), {"B": b, "L": n}) for b, n in values}
        assert printed == values, size


def test_an_answer_to_a_comparison_holds_at_every_size():
    answered = 0
    for size, values in cases(1001):
        for question in [bool, *(lambda n, ask=ask: ask(n, 2) for ask in ORDER)]:
            try:
                answer = question(size)
            except ValueError as error:
                assert str(size) in str(error)
                continue
            assert {question(value) for value in values.values()} == {answer}, size
            answered += isinstance(size, Dim)
    assert answered > 200


def test_pickles_and_copies_are_equal_and_hash_alike():
    for size, _ in cases(300):
        for twin in (pickle.loads(pickle.dumps(size)), copy.deepcopy(size)):
            assert (twin, hash(twin)) == (size, hash(size))


@pytest.mark.parametrize(
    ("size", "same"),
    [
        ((L + 2 - 3) // 1 + 1, L),
        ((B + 1) * (B - 1), B**2 - 1),
        (512 * B * L // (B * L), 512),
        ((2 * L + 1) // 2, L),
        (L // 2 // 2, L // 4),
        (4 * L % 2, 0),
        (np.int64(2) * L, L + L),
        ((B * L).subs(L=B), B * B),
    ],
)
def test_the_normal_form(size, same):
    assert (type(size), size, hash(size)) == (type(same), same, hash(same))


def test_it_prints_as_one_would_write_it():
    assert str(L * B + 1) == "B*L + 1"
    assert repr(MetaTensor(shape=["B", None])) == "NativeMetaTensor(shape=[B, -1], dtype=float32)"


def test_what_holds_at_every_size_is_answered():
    assert (B >= 1, B * L >= L, L // 2 < L, L % 4 > 3, bool(B)) == (True, True, True, False, True)
    assert B not in (L, 1)


@pytest.mark.parametrize("use", [int, range, float, operator.index])
def test_it_is_no_number(use):
    with pytest.raises(TypeError):
        use(B)


@pytest.mark.parametrize("name", ["", "B*L", "3", "__import__('os')", "n" * 300])
def test_a_name_is_only_an_identifier(name):
    with pytest.raises(ValueError, match="identifier"):
        Dim(name)


def test_limits_are_errors():
    with pytest.raises(OverflowError):
        B * 2**61 * 8
    with pytest.raises(OverflowError):
        sum(Dim(f"n{i}") for i in range(20)) ** 20
    with pytest.raises(ZeroDivisionError):
        B // 0
    with pytest.raises(ValueError, match="at least 1"):
        B.subs(B=0)


def test_shapes_keep_it():
    assert Size([B, 3, L]).numel() == 3 * B * L
    x = meta.empty([B, L, 512])
    assert meta.reshape(x, [B, L, 8, -1]).shape == (B, L, 8, 64)
    assert meta.reshape(x, [-1, 512]).shape == (B * L, 512)
    assert x[:, 1:, None, 0].shape == (B, L - 1, 1)


@pytest.mark.parametrize("other", [L, 4])
def test_sizes_that_must_agree_are_both_named(other):
    with pytest.raises(ValueError, match=rf"\bB\b.*\b{other}\b"):
        meta.empty([B]) + meta.empty([other])


def test_nothing_leaks():
    assert_no_leak(lambda: str(((B * L + 1) // 2).subs(B=3)), B, L, Dim)
    assert_no_leak(lambda: B < L, B, L, Dim, raises=ValueError)

import copy
import enum
import operator
import random

import numpy as np
import pytest
from tensorcompat import Size

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


class Sub(Size):
    pass


class Axis(enum.IntEnum):
    TWO = 2


def assert_size(actual, items):
    assert type(actual) is Size
    assert list(actual) == items
    assert all(type(item) is int for item in actual)


@pytest.mark.parametrize(
    ("args", "items"),
    [
        ((), []),
        (([2, 3],), [2, 3]),
        (((2, 3),), [2, 3]),
        ((2, 3), [2, 3]),
        ((5,), [5]),
        ((range(3),), [0, 1, 2]),
        (({4: "a"}.keys(),), [4]),
        ((True, np.uint8(3), Axis.TWO), [1, 3, 2]),
        ((np.int64(5),), [5]),
        ((np.array(5),), [5]),
        ((np.array([5]),), [5]),
        ((np.array([2, 3]),), [2, 3]),
        (([-1, 10**30, np.uint64(2**64 - 1)],), [-1, 10**30, 2**64 - 1]),
        ((Sub(2, 3),), [2, 3]),
    ],
)
def test_items_become_plain_ints(args, items):
    assert_size(Size(*args), items)
    assert_size(Size(Sub(*args)), items)


def test_the_source_is_left_alone():
    source = [True, 2]
    Size(source).append(3)
    assert source[0] is True and source == [1, 2]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (([2, 1.5],), "position 1 .* 'float'"),
        ((2, 3, None), "position 2 .* 'NoneType'"),
        ((2.0,), "position 0 .* 'float'"),
        (("23",), "position 0 .* 'str'"),
        (([2], [3]), "position 0 .* 'list'"),
        ((np.array([1.0]),), "position 0 .* 'numpy.float64'"),
        ((np.array(1.0),), "position 0 .* 'numpy.ndarray'"),
        ((np.ones((2, 2), int),), "position 0 .* 'numpy.ndarray'"),
    ],
)
def test_a_bad_item_is_named_and_changes_nothing(args, message):
    with pytest.raises(TypeError, match=message):
        Size(*args)
    size = Size(7, 8)
    with pytest.raises(TypeError, match=message):
        size.__init__(*args)
    assert size == [7, 8]


@pytest.mark.parametrize("cls", [Size, Sub])
def test_keywords_are_refused(cls):
    with pytest.raises(TypeError, match="keyword"):
        cls([1], items=[2])


def test_init_replaces_the_items():
    size = Size(1, 2)
    size.__init__(size)
    assert size == [1, 2]
    size.__init__(3)
    assert size == [3]


@pytest.mark.parametrize("cls", [Size, Sub])
def test_derived_values_are_sizes(cls):
    size = cls(2, 3)
    assert_size(size[1:], [3])
    assert_size(size[::-1], [3, 2])
    assert_size(size * 2, [2, 3, 2, 3])
    assert_size(2 * size, [2, 3, 2, 3])
    assert_size(np.int64(2) * size, [2, 3, 2, 3])
    assert_size(size * -1, [])
    assert_size(size.copy(), [2, 3])
    assert_size(size + size, [2, 3, 2, 3])
    assert_size(operator.concat(size, (4,)), [2, 3, 4])


@pytest.mark.parametrize("cls", [Size, Sub])
@pytest.mark.parametrize("kind", [list, tuple])
def test_adding_integers_gives_a_size(cls, kind):
    other = kind([np.int32(4), True])
    assert_size(cls(2) + other, [2, 4, 1])
    assert_size(other + cls(2), [4, 1, 2])
    assert_size(kind() + cls(), [])


@pytest.mark.parametrize("kind", [list, tuple])
@pytest.mark.parametrize("item", [None, 1.0, "n", np.array(3), np.timedelta64(1, "s")])
def test_adding_anything_else_gives_a_list_of_the_same_objects(kind, item):
    other = kind([np.int8(1), item])
    before, after = other + Size(2), Size(2) + other
    assert type(before) is type(after) is list
    assert all(map(operator.is_, before, [*other, 2]))
    assert all(map(operator.is_, after, [2, *other]))


@pytest.mark.parametrize("other", [1, "a", range(2), None])
def test_only_lists_and_tuples_can_be_added(other):
    with pytest.raises(TypeError):
        Size(1) + other
    with pytest.raises(TypeError):
        other + Size(1)


def test_an_array_adds_by_element_as_it_does_with_a_list():
    assert (Size(1, 2) + np.array([10, 20])).tolist() == [11, 22]


@pytest.mark.parametrize("cls", [Size, Sub])
def test_changes_are_in_place_and_unchecked(cls):
    size = alias = cls(1)
    size += iter([None])
    size += np.array([2])
    size *= 2
    size.append(1.5)
    size[0] = "n"
    assert size is alias
    assert size == ["n", None, 2, 1, None, 2, 1.5]


def test_adding_a_size_to_a_list_in_place_rebinds_the_name():
    items = alias = [1]
    items += Size(2)
    assert_size(items, [1, 2])
    assert alias == [1]


def test_other_types_are_unequal_and_unordered():
    assert Size(0, 1) != range(2)
    with pytest.raises(TypeError):
        operator.lt(Size(1), 2)


def test_it_is_unhashable():
    with pytest.raises(TypeError, match="unhashable"):
        hash(Size(1))


def test_numel_reads_unchecked_items():
    size = Size(0)
    size.append(np.int64(2**62))
    assert size.numel() == 0
    size[0] = np.int64(8)
    assert size.numel() == 2**65
    size += [1.0]
    with pytest.raises(TypeError, match=r"position 2 .* 'float'"):
        size.numel()


def test_repr():
    assert repr(Size(2, 3)) == str(Size(2, 3)) == "tensorcompat.Size([2, 3])"
    assert repr(Sub()) == "Sub([])"


def test_it_matches_sequence_patterns():
    match Size(2, 3):
        case [rows, columns]:
            pass
    assert (rows, columns) == (2, 3)


def test_copy_is_shallow_and_deepcopy_is_deep():
    size = Sub(1)
    size.append([])
    size.note = []
    shallow, deep = copy.copy(size), copy.deepcopy(size)
    assert type(shallow) is type(deep) is Sub
    assert shallow == deep == size
    assert shallow[1] is size[1] and shallow.note is size.note
    assert deep[1] is not size[1] and deep.note is not size.note


def random_items(rng):
    pool = [0, 1, 2, -1, 300, 2**30 - 1, 1 - 2**30, 2**30, 2**63, -(2**70)]
    return [int(str(rng.choice(pool[: rng.choice([3, 10])]))) for _ in range(rng.randrange(6))]


def outcome(function, *args):
    try:
        return function(*args)
    except (IndexError, ValueError, TypeError) as error:
        return type(error)


def test_comparisons_agree_with_list():
    rng = random.Random(1)
    for _ in range(1000):
        a = random_items(rng)
        b = a[: rng.randrange(7)] + random_items(rng)[: rng.randrange(2)]
        for compare in COMPARISONS:
            for kind in (list, tuple, Size, Sub):
                assert compare(Size(a), kind(b)) is compare(a, b)
                assert compare(kind(b), Size(a)) is compare(b, a)


def test_numel_is_the_exact_product():
    rng = random.Random(2)
    for _ in range(2000):
        items, product = random_items(rng), 1
        for item in items:
            product *= item
        assert Size(items).numel() == product


def test_any_sequence_of_operations_agrees_with_list():
    rng = random.Random(3)

    def index():
        return rng.randrange(-7, 7)

    def span():
        return slice(*(rng.choice([None, index()]) for _ in range(3)))

    def step():
        return rng.choice(
            [
                (operator.getitem, rng.choice([index(), span(), "0"])),
                (operator.setitem, index(), 9),
                (operator.setitem, span(), random_items(rng)),
                (operator.delitem, rng.choice([index(), span()])),
                (rng.choice([operator.add, operator.iadd]), random_items(rng)),
                (rng.choice([operator.mul, operator.imul]), rng.choice([-1, 0, 1, 2, 1.0])),
                (operator.contains, index()),
                (operator.methodcaller(rng.choice(["sort", "reverse", "pop", "copy"])),),
                (operator.methodcaller(rng.choice(["append", "remove", "index"]), index()),),
            ]
        )

    for _ in range(300):
        model = random_items(rng)
        size = rng.choice([Size, Sub])(model)
        for function, *args in (step() for _ in range(12)):
            expected, actual = outcome(function, model, *args), outcome(function, size, *args)
            assert actual == expected and list(size) == model
            assert isinstance(actual, Size) == isinstance(expected, list)
            assert (actual is size) == (expected is model)

"""Decorating what is no function: classes, and callables with attributes of their own."""

import dataclasses
import fractions
import functools
import inspect
import pickle
import typing

import numpy as np
import pytest
from tensorcompat import DeclarationError, accepts, decorators, signatures, translate

features = accepts("in_features, bias: bool = True", width="in_features")


@features.documented()
@dataclasses.dataclass
class Linear:
    """A layer."""

    width: int
    scale: float = 1.0
    bias: bool = False


def test_a_decorated_class_is_a_class():
    layer = Linear(3, True)
    assert type(Linear) is type and type(layer) is Linear
    assert layer == Linear(in_features=3) == Linear(3, 1.0, True) != Linear(3)
    assert pickle.loads(pickle.dumps(layer)) == layer
    assert list(inspect.signature(Linear).parameters) == ["width", "scale", "bias"]
    assert str(signatures(Linear)[1]) == "(in_features, bias: bool = True)"
    assert translate(Linear, 3, False).arguments == {"width": 3, "bias": False}
    assert "Linear(in_features, bias: bool = True)" in Linear.__doc__


def test_an_inherited_constructor_is_adapted_for_the_subclass_alone():
    class Base:
        def __init__(self, x):
            self.x = x

    @accepts(x="input")
    class Left(Base):
        pass

    class Right(Base):
        def __init__(self, x):
            super().__init__(x + 1)

    class Both(Left, Right):
        pass

    assert (Left(input=1).x, Both(input=1).x) == (1, 2)
    with pytest.raises(TypeError):
        Base(input=1)


def test_new_is_adapted_where_it_takes_the_arguments():
    @accepts(x="input")
    class Point(typing.NamedTuple):
        x: int

    @accepts(x="input").deprecated(since="1")
    class Twice:
        def __new__(cls, x):
            return super().__new__(cls)

        def __init__(self, x):
            self.x = x

    assert Point(input=1) == Point(1) == (1,)
    with pytest.warns(FutureWarning) as caught:
        assert Twice(input=1).x == 1
    assert [each.filename for each in caught] == [__file__]


def test_a_ready_made_decorator_takes_a_class():
    @decorators.size_args_decorator
    class Buffer:
        def __init__(self, shape, dtype=None):
            self.shape = shape

    assert Buffer(2, 3).shape == Buffer(size=[2, 3]).shape == [2, 3]


def test_a_class_of_another_module_is_left_as_it_was():
    before = fractions.Fraction.__new__
    ratio = accepts(numerator="top")(accepts(denominator="bottom")(fractions.Fraction))

    class Derived(ratio):
        pass

    assert fractions.Fraction.__new__ is before
    half = ratio(top=1, bottom=2)
    assert type(half) is fractions.Fraction and half == ratio.from_float(0.5)
    assert inspect.isclass(ratio) and isinstance(half, ratio) and not isinstance(1, ratio)
    assert type(Derived(top=1)) is Derived and issubclass(Derived, ratio)
    assert translate(ratio, top=1).arguments == {"numerator": 1}
    assert inspect.signature(ratio) == inspect.signature(fractions.Fraction)


def test_a_builtin_class_may_be_decorated():
    steps = accepts(stop="end").native("stop, /")(range)
    assert steps(end=2) == range(2) and isinstance(range(2), steps)


def test_a_constructor_cannot_give_something_else():
    with pytest.raises(DeclarationError, match="a constructor gives an instance"):
        accepts("width").returns(str)(Linear)


def test_other_callables_keep_their_attributes():
    add = accepts(x2="other").native("x1, x2, /")(np.add)
    assert (add(1, other=2), add.reduce([1, 2, 3]), add.nin) == (3, 6, 2)
    assert "reduce" in dir(add) and not hasattr(add, "absent")
    cached = accepts(x="a")(accepts(x="input")(functools.cache(lambda x: x)))
    assert (cached(input=1), cached(a=1), cached.cache_info().hits) == (1, 1, 1)


def test_an_attribute_of_a_callable_is_never_stale():
    class Counter:
        def __init__(self):
            self.calls = 0

        def __call__(self, x):
            self.calls += 1

    counter = accepts(x="input")(Counter())
    counter(input=1)
    assert counter.calls == 1

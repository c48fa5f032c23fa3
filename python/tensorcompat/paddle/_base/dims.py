"""Dimensions and sizes as PyTorch reads them."""

import contextlib
import math
import operator
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeAlias

from paddle import Tensor

from tensorcompat import _core

from .registry import TENSOR

Dims: TypeAlias = int | Sequence[int]


class Size(_core.ShapeTuple):
    """`torch.Size`: a tuple, unlike `tensorcompat.Size`, so it hashes and is no list."""

    __slots__ = ()

    def __new__(cls, sizes: Any = (), /) -> "Size":
        return tuple.__new__(cls, integers(sizes if isinstance(sizes, Tensor) else list(sizes)))

    def __add__(self, other: Any) -> Any:
        return _size_if_integers(tuple.__add__(self, other))

    def __radd__(self, other: Any) -> Any:
        return _size_if_integers((*other, *self)) if isinstance(other, tuple) else NotImplemented

    def __mul__(self, times: Any) -> "Size":
        return Size(tuple.__mul__(self, times))

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"

    def numel(self) -> int:
        return math.prod(self)


# Makes a Size from what are known to be ints, such as a shape, with no check.
size_of = partial(tuple.__new__, Size)


def _size_if_integers(items: tuple[Any, ...]) -> tuple[Any, ...]:
    return size_of(items) if all(type(item) in (int, _core.Dim) for item in items) else items


def numel(tensor: Tensor) -> int:
    """Paddle's `size`, at a thirtieth of its cost."""
    return math.prod(tensor.shape)


def extent(shape: Sequence[int], strides: Sequence[int]) -> int:
    """How many elements of memory reach from the first of a tensor to its last."""
    return 1 + sum((size - 1) * step for size, step in zip(shape, strides, strict=True))


def integer(value: Any) -> int:
    """An int from an int, a NumPy integer or an integer tensor of one element. A Dim stays."""
    if type(value) is int or type(value) is _core.Dim:
        return value  # type: ignore[return-value]
    return operator.index(TENSOR["item"](value) if isinstance(value, Tensor) else value)


def exceeds(size: int, limit: int) -> bool:
    """`size > limit`, for a check that named sizes pass unless they are sure to fail it."""
    try:
        return size > limit
    except ValueError:
        return False


def is_one(size: int) -> bool:
    """`size == 1`, asked so that `export` knows when a result rests on the answer."""
    try:
        return size == 1 or 0 < size < 2
    except ValueError:
        return False


def fills(size: int, wanted: int) -> bool:
    """Whether a size broadcasts to another, as the `min(L, 8)` of a slice does to `L`."""
    if size in (wanted, 1):
        return True
    with contextlib.suppress(ValueError):
        return _core.broadcast_shapes([size], [wanted]) == [wanted]
    return False


def any_negative(sizes: Sequence[int]) -> bool:
    return True in [type(size) is int and size < 0 for size in sizes]


def resolved(shape: list[int], count: int) -> list[int]:
    """A shape for this many elements, with its -1 worked out."""
    known, unknown = 1, None
    for dim, size in enumerate(shape):
        if type(size) is not int or size >= 0:
            known *= size
        elif size == -1 and unknown is None:
            unknown = dim
        else:
            break
    else:
        if unknown is None:
            if known == count:
                return shape
        elif known != 0 and count % known == 0:
            return [*shape[:unknown], count // known, *shape[unknown + 1 :]]
    raise RuntimeError(f"shape '{shape}' is invalid for input of size {count}")


def integers(values: Any) -> list[int]:
    """A list of ints from one integer or a sequence of them."""
    if isinstance(values, (list, tuple, range)) or getattr(values, "ndim", None):
        return [value if type(value) is int else integer(value) for value in values]
    return [integer(values)]


def packed(values: tuple[Any, ...], keyword: Any = None) -> list[int]:
    """The integers of `f(2, 3)`, `f([2, 3])` or `f(size=[2, 3])`, given `*values` and `size`."""
    if keyword is not None:
        if values:
            raise TypeError("the sizes or dimensions were given both by position and by keyword")
        return integers(keyword)
    if len(values) == 1 and type(values[0]) is not int:
        return integers(values[0])
    return [value if type(value) is int else integer(value) for value in values]


def axis(dim: Any, rank: int) -> int:
    """A dimension counted from the front. A 0-d tensor has the dimensions 0 and -1."""
    if type(dim) is int and -rank <= dim < rank:
        return dim % rank
    dim, rank = integer(dim), rank or 1
    if not -rank <= dim < rank:
        raise IndexError(f"dimension {dim} is out of range: expected {-rank} to {rank - 1}")
    return dim % rank


def axes(dims: Any, rank: int) -> list[int]:
    """One dimension or several, counted from the front, none of them twice."""
    found = [
        dim if type(dim) is int and 0 <= dim < rank else axis(dim, rank) for dim in integers(dims)
    ]
    if len(set(found)) < len(found):
        raise RuntimeError(f"a dimension appears more than once in {dims}")
    return found


def broadcast_shape(*shapes: Sequence[int]) -> list[int]:
    try:
        return list(_core.broadcast_shapes(*shapes))
    except ValueError as error:
        raise RuntimeError(*error.args) from None

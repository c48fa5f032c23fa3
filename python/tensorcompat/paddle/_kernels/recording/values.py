"""Moving the elements of a program's values about, by shapes that may have free sizes."""

import math
from collections.abc import Sequence
from typing import Any

from paddle import _pir_ops as ops
from paddle.base.libpaddle import pir

from tensorcompat._core import Dim
from tensorcompat.paddle._base.classes import DType
from tensorcompat.paddle._base.dtypes import int64

from .program import ANYWHERE, PROGRAM, Value, declared

Shape = Sequence[Any]
Cuts = Sequence[tuple[int, Any, Any, int]]

_END = 2**31 - 1  # of a slice that goes as far as it can


def shaped(value: Value, shape: Shape) -> Value:
    """The value, with all that is known of its shape, which Paddle's passes match on."""
    have, known = list(value.shape), declared(shape)
    if have != known:
        pairs = zip(have, known, strict=False)
        if len(have) != len(known) or any(-1 != a != b != -1 for a, b in pairs):
            raise NotImplementedError(f"Paddle's kernel gives the shape {have}, not {list(shape)}")
        value.set_type(pir.create_shaped_type(value.type(), known))
    return value


def full(shape: Shape, number: float, dtype: DType) -> Value:
    return shaped(ops.full(PROGRAM.get().sizes(shape), number, dtype, ANYWHERE), shape)


def arange(start: Any, stop: Any, step: Any, count: Any) -> Value:
    bounds = (ops.reshape(PROGRAM.get().size(bound), [1]) for bound in (start, stop, step))
    return shaped(ops.arange(*bounds, int64, ANYWHERE), [count])


def reshape(value: Value, have: Shape, shape: Shape) -> Value:
    # On oneDNN each reshape is a copy, so several in a row become one.
    origins = PROGRAM.get().before_reshape
    if list(have) != list(shape):
        value, have = origins.get(value.get_defining_op().id(), (value, have))
    if list(have) == list(shape):
        return value
    # A 0 keeps a size and a -1 takes what is left, so that few shapes need to be computed.
    short = [
        0 if isinstance(size, Dim) and at < len(have) and size == have[at] else size
        for at, size in enumerate(shape)
    ]
    free = sum(isinstance(size, Dim) for size in short)
    target = declared(short) if free <= 1 else PROGRAM.get().sizes(shape)
    made = shaped(ops.reshape(value, target), shape)
    origins[made.get_defining_op().id()] = value, have
    return made


def flatten(value: Value, have: Shape) -> Value:
    return reshape(value, have, [math.prod(have)])


def permute(value: Value, order: Sequence[int]) -> Value:
    return value if list(order) == sorted(order) else ops.transpose(value, list(order))


def expand(value: Value, have: Shape, shape: Shape) -> Value:
    padded = [*[1] * (len(shape) - len(have)), *have]
    value = reshape(value, have, padded)
    if padded == list(shape):
        return value
    return shaped(ops.expand(value, PROGRAM.get().sizes(shape)), shape)


def cut_shape(have: Shape, cuts: Cuts) -> list[Any]:
    shape = list(have)
    for dim, start, stop, step in cuts:
        shape[dim] = (stop - start + step - 1) // step
    return shape


def _bounds(have: Shape, cuts: Cuts) -> tuple[list[int], Any, Any, list[int]]:
    """The axes, starts, stops and steps. A bound that is a constant from the end is given so."""

    def bound(position: Any, size: Any) -> Any:
        if isinstance(position, Dim) and not isinstance(back := position - size, Dim):
            return back if back < 0 else _END
        return position

    sizes = PROGRAM.get().sizes
    starts, stops = (sizes([bound(cut[at], have[cut[0]]) for cut in cuts]) for at in (1, 2))
    return [cut[0] for cut in cuts], starts, stops, [cut[3] for cut in cuts]


def cut(value: Value, have: Shape, cuts: Cuts) -> Value:
    if (shape := cut_shape(have, cuts)) == list(have):
        return value
    axes, starts, stops, steps = _bounds(have, cuts)
    if max(steps) > 1:
        return shaped(ops.strided_slice(value, axes, starts, stops, steps), shape)
    flags = [1 if isinstance(starts, list) and isinstance(stops, list) else -1] * len(axes)
    return shaped(ops.slice(value, axes, starts, stops, flags, []), shape)


def paste(value: Value, have: Shape, cuts: Cuts, part: Value) -> Value:
    """`value`, with `part` in place of what `cut` gives."""
    if cut_shape(have, cuts) == list(have):
        return part
    axes, starts, stops, steps = _bounds(have, cuts)
    return shaped(ops.set_value_with_tensor(value, part, starts, stops, steps, axes, [], []), have)


def positions(shape: Shape, strides: Shape, offset: Any) -> Value:
    """Where in memory each element of a strided tensor lies, as a vector."""
    size = PROGRAM.get().size
    found = size(offset)
    for dim, (count, stride) in enumerate(zip(shape, strides, strict=True)):
        steps = ops.multiply(arange(0, count, 1, count), size(stride))
        found = ops.add(found, reshape(steps, [count], [count, *[1] * (len(shape) - dim - 1)]))
    return flatten(shaped(found, shape), shape)


def take(flat: Value, at: Value, shape: Shape) -> Value:
    count = [math.prod(shape)]
    return reshape(shaped(ops.gather(flat, at, 0), count), count, shape)


def put(value: Value, have: Shape, at: Value, part: Value, shape: Shape) -> Value:
    """`value`, with the elements of `part` at these flat positions. It takes every dtype."""
    old, new = math.prod(have), math.prod(shape)
    sources = ops.scatter(arange(0, old, 1, old), at, arange(old, old + new, 1, new), True)
    return take(ops.concat([flatten(value, have), flatten(part, shape)], 0), sources, have)

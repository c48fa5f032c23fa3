"""The rules of kernels that make new tensors, where the body needs a size as a number, or where
Paddle Inference has a faster way."""

import math
from collections.abc import Sequence
from typing import Any, NoReturn

from paddle import _pir_ops as ops

from tensorcompat._core import Dim
from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE
from tensorcompat.paddle._base.dtypes import float32, float64, int32, int64

from .. import (
    arithmetic,
    comparisons,
    creation,
    elementwise,
    indexing,
    pooling,
    products,
    reductions,
    views,
)
from ..attention import attention_weights
from ..binary_functions import floor_divide, remainder
from ..casts import cast, widen
from ..meta_device.tensors import describe, described_by
from ..normalization import LARGEST_EPS
from . import values
from .program import PROGRAM
from .recorder import Unrecordable, by_body, on_meta, rule
from .tensors import holding, value_of, view_of


def _is_free(*sizes: Any) -> bool:
    return Dim in map(type, sizes)


def _steps(count: Any) -> Tensor:
    return creation.arange(0, count, 1, CPU_DEVICE)


def _along(x: Tensor, axis: int, rank: int) -> Tensor:
    """A vector, to be broadcast along one axis."""
    return views.reshape(x, [x.shape[0], *[1] * (rank - axis - 1)])


@rule("sorting.rank_rows sorting.bincount")
def _depends_on_values(*call: Any, **options: Any) -> NoReturn:
    raise Unrecordable(
        "the shape of this result depends on the values of a tensor: keep the shape, as "
        "torch.where and masked_fill do"
    )


@rule("indexing.nonzero")
def _nonzero(called: Any, mask: Tensor, count: int | None = None) -> Tensor:
    return _depends_on_values() if count is None else by_body(called, mask, count)


@rule("creation.empty")
def _empty(called: Any, shape: Sequence[int], dtype: DType, where: Any) -> Tensor:
    return _full(called, shape, 0, dtype, where)


@rule("creation.full")
def _full(called: Any, shape: Sequence[int], value: Any, dtype: DType, where: Any) -> Tensor:
    if isinstance(value, Dim):
        one = cast(holding(described_by([], int64), PROGRAM.get().size(value)), dtype)
    else:  # a program would hold the number as a float
        one = creation.full([], value, dtype, CPU_DEVICE)
    return views.expand(one, shape) if shape else one


@rule("creation.arange")
def _arange(called: Any, start: int, stop: int, step: int, where: Any) -> Tensor:
    model = on_meta(called, start, stop, step, where)
    return holding(describe(model), values.arange(start, stop, step, model.shape[0]))


@rule("casts.convert")
def _convert(called: Any, x: Tensor, dtype: DType) -> Tensor:
    return views.clone(x) if x.dtype is dtype else by_body(called, x, dtype)


@rule("reductions.mean")
def _mean(called: Any, x: Tensor, axes: Sequence[int], keepdim: bool) -> Tensor:
    """Paddle prints a line for each mean that it gives to oneDNN."""
    if x.dtype is float32 and len(x.shape) == 4 and sorted(axes) == [2, 3] and 0 not in x.shape:
        pooled = by_body(pooling.adaptive_avg_pool, x, [1, 1])  # which oneDNN does in any layout
        return pooled if keepdim else views.clone(views.reshape(pooled, x.shape[:2]))
    total = reductions.sum(widen(x), axes, keepdim)
    return cast(arithmetic.divide(total, reductions.count(x.shape, axes)), x.dtype)


@rule("normalization.batch_norm")
def _batch_norm(called: Any, x: Tensor, *args: Any) -> Tensor:
    """Paddle fuses only the form that could update its statistics into a convolution."""
    *vectors, eps = args
    if x.dtype is not float32 or len(x.shape) != 4 or not 0 <= eps <= LARGEST_EPS:
        return by_body(called, x, *args)
    for at, number in ((2, 1), (3, 0)):
        if vectors[at] is None:
            vectors[at] = creation.full([x.shape[1]], number, x.dtype, CPU_DEVICE)
    found = ops.batch_norm_(x, *vectors, True, 1.0, eps, "NCHW", True, False)
    return holding(describe(x), found[0])


@rule("activations.hardtanh")
def _hardtanh(called: Any, x: Tensor, low: float, high: float) -> Tensor:
    """oneDNN fuses these two into a convolution."""
    if (low, high) == (0, 6):
        return holding(describe(x), ops.relu6(x))
    return arithmetic.clip(x, low, high) if low <= high else by_body(called, x, low, high)


@rule("convolution.convolution")
def _convolution(called: Any, x: Tensor, weight: Tensor, bias: Any, geometry: Any) -> Tensor:
    """Paddle fuses a bias that has the rank of the result."""
    if geometry.output_padding is not None and max(geometry.dilation) > 1:
        # oneDNN leaves part of this result unwritten, and is not given float64.
        wide = cast(x, float64), cast(weight, float64)
        result = cast(by_body(called, *wide, None, geometry), x.dtype)
    else:
        result = by_body(called, x, weight, None, geometry)
    if bias is None:
        return result
    return arithmetic.add(result, views.reshape(bias, [1, *bias.shape, *[1] * len(x.shape[2:])]))


@rule("products.linear")
def _linear(called: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """As a fully connected layer, for which oneDNN packs the weights once."""
    if x.dtype is not float32 or not 2 <= len(x.shape) <= 3 or 0 in (*x.shape, *weight.shape):
        return by_body(called, x, weight, bias)
    if not all(view_of(each).memory.is_constant for each in (weight, bias) if each is not None):
        return by_body(called, x, weight, bias)
    found = ops.fc(x, views.permute(weight, [1, 0]), bias, len(x.shape) - 1, "", False)
    return holding(describe(on_meta(called, x, weight, bias)), found)


@rule("padding.pad_with_edges")
def _pad_with_edges(called: Any, x: Tensor, sides: Sequence[Any], mode: str) -> Tensor:
    """Paddle's is slow, and takes no free amounts."""
    for axis, (before, after) in reversed(list(enumerate(sides, 2))):
        last = x.shape[axis] - 1
        at = creation.arange(-before, last + 1 + after, 1, CPU_DEVICE)
        if mode == "reflect":
            at = elementwise.abs(arithmetic.subtract(last, elementwise.abs(at)))
            at = arithmetic.subtract(last, at)
        elif mode == "circular":
            at = remainder(at, last + 1)
        else:
            at = arithmetic.minimum(arithmetic.maximum(at, 0), last)
        x = indexing.take(x, axis, [at], False)
    return x


@rule("indexing.triangle")
def _triangle(called: Any, x: Tensor, diagonal: int, upper: bool) -> Tensor:
    if not _is_free(diagonal):
        return by_body(called, x, diagonal, upper)
    rows, columns = map(_steps, x.shape[-2:])
    compare = comparisons.greater_equal if upper else comparisons.less_equal
    return arithmetic.where(
        compare(arithmetic.subtract(columns, _along(rows, 0, 2)), diagonal), x, 0
    )


@rule("padding.pad_with_zeros")
def _pad_with_zeros(called: Any, x: Tensor, sides: Sequence[tuple[int, int]]) -> Tensor:
    """Paddle's takes no free amounts, and on oneDNN it writes outside its memory."""
    model = on_meta(called, x, sides)
    cuts = [
        (axis, before, before + x.shape[axis], 1)
        for axis, (before, _) in enumerate(sides, len(x.shape) - len(sides))
    ]
    zeros = values.full(model.shape, 0, x.dtype)
    return holding(describe(model), values.paste(zeros, model.shape, cuts, value_of(x)))


@rule("attention.attention")
def _attention(
    called: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, causal: bool, scale: float
) -> Tensor:
    """A query that sees no key gets zeros. The mask tells which, and is smaller than the scores."""
    if mask is None or causal or not mask.shape:
        return by_body(called, query, key, value, mask, causal, scale)
    blind = comparisons.less_equal(reductions.amax(mask, [len(mask.shape) - 1], True), -math.inf)
    weights = attention_weights(query, key, arithmetic.where(blind, 0, mask), False, scale, False)
    seeing = cast(comparisons.bitwise_not(blind), value.dtype)
    return arithmetic.multiply(products.matmul(weights, value), seeing)


@rule("pooling.adaptive_avg_pool")
def _adaptive_avg_pool(called: Any, x: Tensor, counts: list[int]) -> Tensor:
    """oneDNN's is right only at sizes that the counts divide."""
    if not _is_free(*x.shape[2:], *counts):
        return by_body(called, x, counts)
    for count in reversed(counts):  # the last axis is pooled, and becomes the first spatial one
        size, rank = x.shape[-1], len(x.shape)
        start, at = arithmetic.multiply(_steps(count), size), _along(_steps(size), 0, 2)
        first, last = (floor_divide(arithmetic.add(start, more), count) for more in (0, size - 1))
        inside = comparisons.greater_equal(at, first), comparisons.less_equal(at, last)
        weights = cast(comparisons.bitwise_and(*inside), x.dtype)
        x = products.matmul(x, arithmetic.divide(weights, reductions.sum(weights, [0], True)))
        x = views.permute(x, [0, 1, rank - 1, *range(2, rank - 1)])
    return views.clone(x)


@rule("interpolation.interpolate")
def _interpolate(
    called: Any, x: Tensor, counts: Any, factors: Any, mode: str, corners: bool, antialias: bool
) -> Tensor:
    """Paddle's nearest and linear kernels keep a whole program from running on oneDNN."""
    is_cubic = mode == "bicubic" and not (antialias or factors) and x.dtype is float32
    if is_cubic and _is_free(*counts) and all(count > 1 for count in counts):
        size = ops.cast(PROGRAM.get().sizes(counts), int32)
        options: Any = size, None, None, "NCHW", -1, -1, -1, [], mode, corners, 0
        found = ops.bicubic_interp(value_of(x), *options)
        return holding(described_by([*x.shape[:2], *counts], x.dtype), found)
    has_tables = factors and mode == "nearest" and not _is_free(*x.shape[2:])
    if antialias or mode == "bicubic" or has_tables:
        return by_body(called, x, counts, factors, mode, corners, antialias)
    for axis in reversed(range(2, len(x.shape))):
        x = _resized(x, axis, counts[axis - 2], factors and factors[axis - 2], mode, corners)
    return x


def _resized(
    x: Tensor, axis: int, count: int, factor: float | None, mode: str, corners: bool
) -> Tensor:
    """Along one axis, in a nearest or a linear mode, at positions that the program computes."""
    size, at = x.shape[axis], cast(_steps(count), float64)

    def number(value: Any) -> Tensor:
        return creation.full([], value, float64, CPU_DEVICE)

    def taken(place: Tensor) -> Tensor:
        return indexing.take(x, axis, [arithmetic.minimum(cast(place, int64), size - 1)])

    if corners:
        step = arithmetic.divide(number(size - 1), arithmetic.maximum(number(count - 1), 1))
    else:
        step = number(1 / factor) if factor else arithmetic.divide(number(size), number(count))
    if mode.startswith("nearest"):  # PyTorch finds these in float32, which decides the ties
        at = arithmetic.add(at, 0.5 * (mode != "nearest"))
        return taken(cast(arithmetic.multiply(at, cast(cast(step, float32), float64)), float32))
    shift = 0.0 if corners else 0.5
    place = arithmetic.subtract(arithmetic.multiply(arithmetic.add(at, shift), step), shift)
    if factor:  # which PyTorch ignores where the size stays
        place = arithmetic.where(comparisons.equal(number(size), number(count)), at, place)
    low = elementwise.floor(place := arithmetic.maximum(place, 0))
    share = _along(cast(arithmetic.subtract(place, low), x.dtype), axis, len(x.shape))
    return arithmetic.add(
        arithmetic.multiply(taken(low), arithmetic.scale(share, -1, 1)),
        arithmetic.multiply(taken(arithmetic.add(low, 1)), share),
    )

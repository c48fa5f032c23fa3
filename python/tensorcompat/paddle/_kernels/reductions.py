"""Reductions over distinct axes that are counted from the front. No axes reduce nothing."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from paddle import _C_ops

from tensorcompat._core import find_extremes, reduce_middle
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import bool_, float32, float64, int32, int64

from . import arithmetic, arrays, buffers, casts, comparisons, gradients, grads, views
from .kernel import Kernel, kernel, on_cpu
from .pointwise import LONG_SUM, MAX_RANK, WIDE, broadcast, untracked

Axes = Sequence[int]
Reduction = Kernel[[Tensor, Axes, bool], Tensor]


def reduced_shape(shape: Sequence[int], axes: Axes, keepdim: bool) -> list[int]:
    if keepdim:
        return [1 if axis in axes else size for axis, size in enumerate(shape)]
    return [size for axis, size in enumerate(shape) if axis not in axes]


def count(shape: Sequence[int], axes: Axes) -> int:
    """How many elements go into each result."""
    return math.prod([shape[axis] for axis in axes])


def _is_small(x: Tensor) -> bool:
    """Whether Paddle's CPU kernels reduce this tensor quickly and precisely."""
    shape = x.shape
    return 0 < math.prod(shape) <= LONG_SUM and len(shape) <= MAX_RANK


def _widened(native: Callable[..., Tensor], x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
    if not axes:
        return views.clone(x)
    if id(dtype := x.dtype) in WIDE:
        return native(x, axes, keepdim)
    return casts.cast(native(casts.widen(x), axes, keepdim), dtype)


def _sum(x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
    return _C_ops.sum(x, axes, x.dtype, keepdim)


@kernel
def sum(x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
    """In the dtype of `x`."""
    return _widened(_sum, x, axes, keepdim)


@on_cpu(sum)
def _sum_on_cpu(x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
    return _widened(_sum if _is_small(x) else _long_sum, x, axes, keepdim)


def _long_sum(x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
    shape = x.shape
    kept = reduced_shape(shape, axes, True)
    if _suits_loop(x):
        result = _by_runs("sum", untracked(x), axes, keepdim)
    else:
        values = arrays.read(x)
        with np.errstate(all="ignore"):
            exact = np.result_type(values, np.int64)  # double precision, for all but integers
            total = values.sum(tuple(axes), exact, keepdims=keepdim).astype(values.dtype)
        result = arrays.tensor_of(total)
    return gradients.with_gradient(
        result, [x], lambda grad, _: [_spread(views.reshape(grad, kept), shape)]
    )


def _suits_loop(x: Tensor) -> bool:
    is_float = (dtype := x.dtype) is float32 or dtype is float64
    return is_float and 0 not in x.shape and len(x.shape) <= MAX_RANK


def _by_runs(name: str, x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
    """One pass for each run of neighbouring axes, the innermost first."""
    x, axes = views.contiguous(x), sorted(axes)
    while axes:
        first = stop = axes[-1] + 1
        while axes and axes[-1] == first - 1:
            first = axes.pop()
        total = buffers.blank(reduced_shape(x.shape, range(first, stop), keepdim), x.dtype)
        reduce_middle(name, buffers.buffer_of(total), buffers.buffer_of(x), first, stop)
        x = total
    return x


def _spread(grad: Tensor, shape: list[int]) -> Tensor:
    spread = broadcast(grad, shape)
    return spread if spread.is_contiguous() else views.clone(spread)


def sum_to(x: Tensor, shape: Sequence[int]) -> Tensor:
    """The sum over the axes along which `shape` was broadcast: `x` itself if there are none."""
    own = x.shape
    if own == list(shape):
        return x
    padded = [1] * (len(own) - len(shape)) + list(shape)
    axes = [axis for axis, size in enumerate(padded) if size != own[axis]]
    return views.reshape(sum(x, axes, True), shape)


_mean = _C_ops.mean


@kernel
def mean(x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
    """Of floats or complex numbers."""
    return _widened(_mean, x, axes, keepdim)


@on_cpu(mean)
def _mean_on_cpu(x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
    return _widened(_mean if _is_small(x) else _long_mean, x, axes, keepdim)


def _long_mean(x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
    return arithmetic.divide(_long_sum(x, axes, keepdim), count(x.shape, axes))


def _extreme(name: str, native: Callable[..., Tensor], ufunc: np.ufunc) -> Reduction:
    """The largest or smallest of at least one element. Equal ones share the gradient."""

    def of_many(x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
        if _suits_loop(x):
            return _by_runs(name, x, axes, keepdim)
        return arrays.tensor_of(ufunc.reduce(arrays.read(x), tuple(axes), keepdims=keepdim))

    def run(reduce: Callable[..., Tensor], x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
        if not grads.tracked(x):
            return _widened(reduce, x, axes, keepdim)
        result = _widened(reduce, grads.detach(x), axes, keepdim)

        def extreme(grad: Tensor, needed: list[bool], x: Tensor, result: Tensor) -> list[Tensor]:
            kept = reduced_shape(x.shape, axes, True)
            ties = casts.cast(comparisons.equal(x, views.reshape(result, kept)), x.dtype)
            share = arithmetic.divide(views.reshape(grad, kept), sum(ties, axes, True))
            return [arithmetic.multiply(ties, share)]

        return gradients.with_gradient(result, [x], extreme, x, result)

    def portable(x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
        return run(native, x, axes, keepdim)

    portable.__name__ = portable.__qualname__ = name
    made = kernel(portable)
    on_cpu(made)(
        lambda x, axes, keepdim: run(native if _is_small(x) else of_many, x, axes, keepdim)
    )
    return made


amax = _extreme("amax", _C_ops.max, np.maximum)
amin = _extreme("amin", _C_ops.min, np.minimum)


@kernel
def any(x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
    """Of bools."""
    return _C_ops.any(x, axes, keepdim) if axes else views.clone(x)


@on_cpu(any)
def _any_on_cpu(x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
    if _is_small(x):
        return any.portable(x, axes, keepdim)
    return arrays.tensor_of(arrays.read(x).any(tuple(axes), keepdims=keepdim))


def all(x: Tensor, axes: Axes, keepdim: bool) -> Tensor:
    return comparisons.bitwise_not(any(comparisons.bitwise_not(x), axes, keepdim))


@kernel
def arg_extreme(x: Tensor, axis: int, keepdim: bool, largest: bool) -> Tensor:
    """Where the first NaN is, or else the first of the largest or of the smallest elements."""
    find = _C_ops.argmax if largest else _C_ops.argmin
    x = casts.widen(grads.detach(x))
    nan = comparisons.isnan(x)
    first_nan = _C_ops.argmax(casts.cast(nan, int32), axis, keepdim, int64)
    return arithmetic.where(any(nan, [axis], keepdim), first_nan, find(x, axis, keepdim, int64))


@on_cpu(arg_extreme)
def _arg_extreme_on_cpu(x: Tensor, axis: int, keepdim: bool, largest: bool) -> Tensor:
    if _is_few_floats(x):
        return _find(x, axis, keepdim, largest, with_values=False)[1]
    values = arrays.read(x if (dtype := x.dtype) is float32 or dtype is bool_ else casts.widen(x))
    return arrays.tensor_of((values.argmax if largest else values.argmin)(axis, keepdims=keepdim))


@kernel
def extreme_with_index(x: Tensor, axis: int, keepdim: bool, largest: bool) -> tuple[Tensor, Tensor]:
    """For a tensor that does not require grad."""
    return (amax if largest else amin)(x, [axis], keepdim), arg_extreme(x, axis, keepdim, largest)


@on_cpu(extreme_with_index)
def _extreme_with_index_on_cpu(x: Tensor, axis: int, keepdim: bool, largest: bool) -> Any:
    if _is_few_floats(x):
        return _find(x, axis, keepdim, largest, with_values=True)
    return extreme_with_index.portable(x, axis, keepdim, largest)


def _is_few_floats(x: Tensor) -> bool:
    return x.dtype is float32 and x._holder_size() <= 4 * LONG_SUM and x.is_contiguous()


def _find(x: Tensor, axis: int, keepdim: bool, largest: bool, *, with_values: bool) -> Any:
    shape = [*x.shape]
    before, after = shape[:axis], shape[axis + 1 :]
    reduced = before + [1] * keepdim + after
    values = buffers.blank(reduced, float32) if with_values else None
    index = buffers.blank(reduced, int64)
    addresses = 0 if values is None else values.data_ptr(), index.data_ptr(), x.data_ptr()
    find_extremes(*addresses, math.prod(before), shape[axis], math.prod(after), largest)
    return values, index

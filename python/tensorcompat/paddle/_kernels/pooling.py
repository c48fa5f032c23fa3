"""Pooling, in float32 or float64. No operand is empty."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from paddle import _C_ops

from tensorcompat import _core
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE
from tensorcompat.paddle._base.dtypes import int64

from . import arithmetic, creation, indexing, reductions, views
from .buffers import Array, array_of, blank
from .convolution import RESULT, Geometry, refuse_integers, solve
from .grads import tracked
from .kernel import kernel, on_cpu
from .padding import pad_with_zeros
from .places import device_of
from .planes import dense_array, resample, with_unit_axes, without_unit_axes


class Sliding(NamedTuple):
    """Windows of one size at equal steps. Each list has a value for each spatial axis."""

    kernel: list[int]
    stride: list[int]
    before: list[int]  # the padding
    after: list[int]

    def counts(self, size: Sequence[int]) -> list[int]:
        return [
            (length + before + after - width) // step + 1
            for length, width, step, before, after in zip(size, *self, strict=True)
        ]


def _pool(x: Tensor, windows: Sliding, kind: str, exclusive: bool, adaptive: bool) -> Tensor:
    refuse_integers(x)
    rank = len(windows.kernel)
    size, stride, before, after = windows
    if rank == 1:
        size, stride, before, after = [1, *size], [1, *stride], [0, *before], [0, *after]
    if before != after:
        before = [amount for both in zip(before, after, strict=True) for amount in both]
    pool, layout = (_C_ops.pool3d, "NCDHW") if rank == 3 else (_C_ops.pool2d, "NCHW")
    options = False, exclusive, layout, kind, False, adaptive, "EXPLICIT"
    result = without_unit_axes(pool(with_unit_axes(x, 2), size, stride, before, *options), rank)
    return views.clone(result) if tracked(result) else result  # Paddle saves its result


def _bounds(size: Sequence[int], windows: Sliding) -> list[Array]:
    """For each axis, the first and last position of each window within the input."""
    found = []
    for length, count, width, step, pad in zip(
        size, windows.counts(size), *windows[:3], strict=True
    ):
        bounds = np.arange(count, dtype=np.int64)[:, None] * step + [-pad, width - 1 - pad]
        found.append(np.minimum(np.maximum(bounds, 0), length - 1))
    return found


def _divided(sums: Tensor, lengths: list[Array]) -> Tensor:
    """Sums over the number of elements in each window, given their lengths along each axis."""
    areas = np.asarray(math.prod(np.ix_(*lengths)))
    divisors = blank(areas.shape, sums.dtype)
    array_of(divisors)[...] = areas
    return arithmetic.divide(sums, divisors)


@kernel
def avg_pool(x: Tensor, windows: Sliding, divisor: int | None) -> Tensor:
    """Sums over `divisor`, or else over the number of elements that are not padding.

    On the CPU it also takes int64, with a divisor of 1.
    """
    if divisor is None:
        return _pool(x, windows, "avg", True, False)
    if windows.before != windows.after:
        none = [0] * len(windows.kernel)
        x = pad_with_zeros(x, list(zip(windows.before, windows.after, strict=True)))
        windows = windows._replace(before=none, after=none)
    result, area = _pool(x, windows, "avg", False, False), math.prod(windows.kernel)
    return result if divisor == area else arithmetic.scale(result, area / divisor)


@on_cpu(avg_pool)
def _avg_pool_on_cpu(x: Tensor, windows: Sliding, divisor: int | None) -> Tensor:
    """Paddle's gradient has float32's precision in float64 too."""
    batch, channels, *size = x.shape
    ones = creation.full([channels, 1, *windows.kernel], 1, x.dtype, CPU_DEVICE)
    geometry = Geometry(windows.stride, windows.before, [1] * len(size), channels)
    sums = solve(RESULT, [x, ones, [batch, channels, *windows.counts(size)]], geometry)
    if divisor is None:
        return _divided(sums, [ends[:, 1] - ends[:, 0] + 1 for ends in _bounds(size, windows)])
    return sums if divisor == 1 else arithmetic.divide(sums, creation.scalar(divisor, sums))


@kernel
def adaptive_avg_pool(x: Tensor, counts: list[int]) -> Tensor:
    ones, zeros = [1] * len(counts), [0] * len(counts)
    return _pool(x, Sliding(counts, ones, zeros, zeros), "avg", True, True)


@on_cpu(adaptive_avg_pool)
def _adaptive_avg_pool_on_cpu(x: Tensor, counts: list[int]) -> Tensor:
    terms, lengths = {}, []
    for axis, count in enumerate(counts, 2):
        size = x.shape[axis]
        start = np.arange(count, dtype=np.int64) * size
        first, last = start // count, (start + size - 1) // count
        lengths.append(last - first + 1)
        at = first + np.arange(lengths[-1].max())[:, None]
        terms[axis] = np.where(at <= last, at, -1), np.ones_like(at)
    return _divided(resample(x, terms), lengths)


@kernel
def max_pool(x: Tensor, windows: Sliding) -> Tensor:
    """Only the CPU's form is sure to pass on a NaN, and a maximum of minus infinity."""
    return _pool(x, windows, "max", True, False)


@on_cpu(max_pool)
def _max_pool_on_cpu(x: Tensor, windows: Sliding) -> Tensor:
    batch, channels, *size = x.shape
    bounds = [ends[None] for ends in _bounds(size, windows)]
    positions = _find_largest(dense_array(x).reshape(-1, *size), bounds, [1] * len(size))
    shape = [batch, channels, *positions.shape[1:]]
    rows = [batch * channels, -1]
    largest = indexing.gather(views.reshape(x, rows), 1, views.reshape(positions, rows))
    return views.reshape(largest, shape)


@kernel
def window_argmax(
    x: Tensor, bounds: list[Tensor], widths: list[int], dilation: list[int]
) -> Tensor:
    """Where the first of the largest elements of each window is, as a flat position in its plane.

    `x` is (planes, *sizes), and may be int64. For each axis, `bounds` has the first and last
    position of each window, as (planes or 1, windows, 2), and `widths` its most elements.
    """
    (planes, *size), rank, where = x.shape, len(bounds), device_of(x)
    flat = creation.full([planes, *[1] * 2 * rank], 0, int64, where)
    for axis, (ends, width, gap) in enumerate(zip(bounds, widths, dilation, strict=True)):
        at = arithmetic.add(
            views.narrow(ends, 2, 0, 1), creation.arange(0, width * gap, gap, where)
        )
        at = arithmetic.minimum(at, views.narrow(ends, 2, 1, 2))  # a short window repeats its last
        shape = [ends.shape[0], *[1] * 2 * rank]
        shape[1 + axis], shape[1 + rank + axis] = ends.shape[1], width
        flat = arithmetic.add(arithmetic.multiply(flat, size[axis]), views.reshape(at, shape))
    values = indexing.gather(views.reshape(x, [planes, -1]), 1, views.reshape(flat, [planes, -1]))
    rows = [-1, math.prod(widths)]
    best = reductions.arg_extreme(views.reshape(values, rows), 1, True, True)
    found = indexing.gather(views.reshape(flat, rows), 1, best)
    return views.reshape(found, list(flat.shape)[: rank + 1])


@on_cpu(window_argmax)
def _window_argmax_on_cpu(
    x: Tensor, bounds: list[Tensor], widths: list[int], dilation: list[int]
) -> Tensor:
    values, *tables = (np.ascontiguousarray(array_of(tensor)) for tensor in (x, *bounds))
    return _find_largest(values, tables, dilation)


def _find_largest(planes: Array, bounds: list[Array], dilation: list[int]) -> Tensor:
    counts, ones = [ends.shape[1] for ends in bounds], [1] * (3 - len(bounds))
    positions = blank([len(planes), *counts], int64)
    _core.window_argmax(
        planes.reshape(-1, *ones, *planes.shape[1:]),
        array_of(positions).reshape(-1, *ones, *counts),
        [np.zeros((1, 1, 2), np.int64) for _ in ones] + bounds,
        ones + dilation,
    )
    return positions

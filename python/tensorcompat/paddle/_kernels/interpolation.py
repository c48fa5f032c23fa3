"""Resizing images, and reading them between their pixels. No operand is empty."""

from collections.abc import Callable
from typing import Any

import numpy as np
from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import float32, float64, info, uint8
from tensorcompat.paddle._base.errors import unsupported

from . import arithmetic, creation, indexing, reductions, views
from .buffers import Array
from .casts import cast
from .cubic import cubic_weights, far_weight, near_weight
from .gradients import constant
from .grads import tracked
from .kernel import kernel, on_cpu
from .places import device_of
from .planes import Terms, resample, with_unit_axes, without_unit_axes

# Up to this height plus width, PyTorch ignores the scale factor of a size that stays or doubles.
_SMALL_IMAGE = 128


# The radius of each antialiasing filter, and its value at a distance within that.
FILTERS: dict[str, tuple[int, Callable[[Array], Array]]] = {
    "bilinear": (1, lambda x: 1 - x),
    "bicubic": (2, lambda x: np.where(x < 1, near_weight(x, -0.5), far_weight(x, -0.5))),
    "lanczos": (3, lambda x: np.sinc(x) * np.sinc(x / 3)),
}


def _filtered(size: int, count: int, step: float, mode: str) -> Terms:
    """When shrinking, the filter widens so that every input position counts."""
    (radius, shape), stretch = FILTERS[mode], max(step, 1)
    centre, reach = (np.arange(count) + 0.5) * step, radius * stretch
    first = np.maximum(centre - reach + 0.5, 0).astype(np.int64)
    stop = np.minimum(centre + reach + 0.5, size).astype(np.int64)
    at = first + np.arange(max((stop - first).max(), 1))[:, None]
    distance = abs(at + 0.5 - centre) / stretch
    weights = np.where((at < stop) & (distance < radius), shape(distance), 0)
    total = weights.sum(0)
    return np.where(at < stop, at, -1), weights / np.where(total, total, 1)


def _axis_terms(size: int, count: int, step: float, mode: str, corners: bool) -> Terms:
    """A step is the distance between results, in positions of the input."""
    at = np.arange(count)
    positions: Any
    if mode.startswith("nearest"):  # PyTorch finds these in float32, which decides the ties
        place = (at + 0.5 * (mode != "nearest")) * float(np.float32(step))
        positions, weights = place.astype(np.float32)[None], np.ones((1, count))
    elif mode == "bicubic":
        low, offset = divmod(at * step if corners else (at + 0.5) * step - 0.5, 1)
        positions, weights = low + np.arange(-1, 3)[:, None], np.stack(cubic_weights(offset))
    else:
        low, offset = divmod(np.maximum(at * step if corners else (at + 0.5) * step - 0.5, 0), 1)
        positions, weights = np.stack([low, low + 1]), np.stack([1 - offset, offset])
    return np.minimum(np.maximum(positions.astype(np.int64), 0), size - 1), weights


def _terms(
    x: Tensor, counts: list[int], factors: Any, mode: str, corners: bool, antialias: bool
) -> dict[int, Terms]:
    terms = {}
    small = mode == "nearest" and len(counts) == 2 and sum(counts) <= _SMALL_IMAGE
    for axis, count in enumerate(counts, 2):
        size = x.shape[axis]
        if corners:
            step = (size - 1) / (count - 1) if count > 1 else 0
        elif factors is None or (small and count in (size, 2 * size)):
            step = size / count
        else:
            step = 1 / factors[axis - 2]
        if size == count and (antialias or mode.endswith("linear")):
            terms[axis] = _axis_terms(size, count, 1, "nearest-exact", False)
        elif antialias:
            terms[axis] = _filtered(size, count, step, mode)
        else:
            terms[axis] = _axis_terms(size, count, step, mode, corners)
    return terms


@kernel
def interpolate(
    x: Tensor, counts: list[int], factors: Any, mode: str, corners: bool, antialias: bool
) -> Tensor:
    """`factors` are the scale factors, or None where they are the ratios of the sizes."""
    rank = len(counts)
    if rank < 3 and x.dtype is float32 and factors is None and not antialias and 1 not in counts:
        options: Any = None, None, None, "NCHW", -1, *[1] * (2 - rank), *counts, []
        if mode == "nearest":
            result = _C_ops.nearest_interp(with_unit_axes(x, 2), *options, mode, False, 0)
            return without_unit_axes(result, rank)
        if mode in ("linear", "bilinear"):
            result = _C_ops.bilinear_interp(with_unit_axes(x, 2), *options, "bilinear", corners, 0)
            return without_unit_axes(result, rank)
        if mode == "bicubic":
            return _C_ops.bicubic_interp(x, *options, mode, corners, 0)
    # The others are constant tables, and so need sizes that are numbers.
    where = device_of(x)
    for axis, (at, weights) in _terms(x, counts, factors, mode, corners, antialias).items():
        before, after = list(x.shape)[:axis], list(x.shape)[axis + 1 :]
        positions = creation.from_host(np.where(at < 0, at[:1].clip(0), at).ravel(), where)
        x = views.reshape(indexing.take(x, axis, [positions]), [*before, *at.shape, *after])
        weights = weights.reshape(*at.shape, *[1] * len(after)).astype(info(x.dtype).name)
        x = reductions.sum(
            arithmetic.multiply(x, creation.from_host(weights, where)), [axis], False
        )
    return x


@on_cpu(interpolate)
def _interpolate_on_cpu(
    x: Tensor, counts: list[int], factors: Any, mode: str, corners: bool, antialias: bool
) -> Tensor:
    """Paddle's gradients take up to 14 times PyTorch's time, and have none of their own."""
    return resample(x, _terms(x, counts, factors, mode, corners, antialias))


@kernel
def interpolate_bytes(
    x: Tensor, counts: list[int], factors: Any, mode: str, corners: bool, antialias: bool
) -> Tensor:
    """For an image in uint8. As in PyTorch, only the CPU has this."""
    raise unsupported("F.interpolate", "uint8 on an accelerator, in this mode", "use .float()")


@on_cpu(interpolate_bytes)
def _interpolate_bytes_on_cpu(
    x: Tensor, counts: list[int], factors: Any, mode: str, corners: bool, antialias: bool
) -> Tensor:
    """PyTorch holds the weights in 16 bits, and rounds to bytes after the width and the height."""
    terms = _terms(x, counts, factors, mode, corners, antialias)
    x = views.clone(x)
    for axis in (axis for axis in (3, 2) if x.shape[axis] != counts[axis - 2]):
        at, weights = terms[axis]
        for term in range(len(at) - 1, 0, -1):  # Terms beyond an edge are rounded as one.
            moved = np.where(at[term] == at[term - 1], weights[term], 0)
            weights[term - 1] += moved
            weights[term] -= moved
        bits = next((n for n in range(22) if weights.max() * 2 ** (n + 1) + 0.5 >= 2**15), 22)
        weights = np.trunc(weights * 2**bits + np.copysign(0.5, weights)) / 2**bits
        sums = resample(cast(x, float64), {axis: (at, weights)})
        x = cast(arithmetic.clip(arithmetic.scale(sums, 1, 0.5), 0, 255), uint8)
    return x


@kernel
def sample_bilinear(x: Tensor, grid: Tensor, padding_mode: str, align_corners: bool) -> Tensor:
    """`grid_sample` for two-dimensional images in float32."""
    if tracked(grid):  # Paddle crashes unless it is asked for the image's gradient as well
        x = arithmetic.add(x, constant([], 0, x.dtype, grid))
    return _C_ops.grid_sample(x, grid, "bilinear", padding_mode, align_corners)

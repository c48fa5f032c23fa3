"""Reading an image or a volume at the points of a grid."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import integers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._kernels.casts import cast

from ..rules.operation import operation
from ..rules.pointwise import select
from ._floats import check_same_dtype, constant, empty_result, float32, in_floats, ordinary, tied
from ._resampling import cubic_weights

# In the order of PyTorch's codes for them.
_MODES = ("bilinear", "nearest", "bicubic")
_PADDING_MODES = ("zeros", "border", "reflection")


def _floor(x: Tensor) -> Tensor:
    return _C_ops.floor(x.detach())


def _inside(place: Tensor, size: int, padding_mode: str, align_corners: bool) -> Tensor:
    """Coordinates moved into the image, unless it is padded with zeros."""
    if padding_mode == "zeros":
        return place
    low, span = (0, size - 1) if align_corners else (-0.5, size)
    if padding_mode == "reflection" and span:
        distance = select(place < low, low - place, place - low)
        rest = distance - _floor(_C_ops.divide(distance, constant(2 * span, place))) * (2 * span)
        place = select(rest < span, rest, 2 * span - rest) + low
    return select(place >= size - 1, size - 1, select(place > 0, place, 0))


def _taps(
    unit: Tensor, size: int, mode: str, padding_mode: str, align_corners: bool
) -> list[tuple[Tensor, Tensor]]:
    """Along one dimension, the (whole coordinates, weights) to read for points in [-1, 1]."""
    place = (unit + 1) * 0.5 * (size - 1) if align_corners else ((unit + 1) * size - 1) * 0.5
    if mode == "bicubic":
        low = _floor(place)
        weights = enumerate(cubic_weights(place - low), -1)
        return [(_inside(low + at, size, padding_mode, align_corners), w) for at, w in weights]
    place = _inside(place, size, padding_mode, align_corners)
    if mode == "nearest":
        return [(torch.round(place.detach()), select(_C_ops.isfinite(place), place, 0) * 0 + 1)]
    low = _floor(place)
    return [(low, low + 1 - place), (low + 1, place - low)]


def _composed(input: Tensor, grid: Tensor, *options: Any) -> Tensor:
    (batch, channels, *sizes), rank = input.shape, input.ndim - 2
    planes = _C_ops.reshape(input, [batch, channels, -1])
    units = _C_ops.split_with_num(_C_ops.reshape(grid, [batch, 1, -1, rank]), rank, 3)
    # A point lists its coordinates last dimension first.
    taps = [
        _taps(_C_ops.squeeze(unit, [3]), size, *options)
        for unit, size in zip(reversed(units), sizes, strict=True)
    ]
    result = 0
    for corner in itertools.product(*taps):
        flat, within = paddle.zeros([], paddle.int64), paddle.ones([], paddle.bool)
        for (whole, _), size in zip(corner, sizes, strict=True):
            fits = (whole >= 0) & (whole < size)
            flat, within = flat * size + cast(select(fits, whole, 0), paddle.int64), within & fits
        values = _C_ops.take_along_axis(planes, _C_ops.expand(flat, [-1, channels, -1]), 2)
        result = result + select(within, values, 0) * math.prod(weight for _, weight in corner)
    return _C_ops.reshape(result, [batch, channels, *grid.shape[1:-1]])


@operation("F.grid_sample")
@in_floats
def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
) -> Tensor:
    if mode not in _MODES or padding_mode not in _PADDING_MODES:
        raise ValueError(
            f"mode must be one of {_MODES} and padding_mode one of {_PADDING_MODES}, "
            f"not {mode!r} and {padding_mode!r}"
        )
    shape, points, rank = list(input.shape), list(grid.shape), input.ndim - 2
    matched = rank in (2, 3) and len(points) == len(shape) and points[-1] == rank
    if not matched or points[0] != shape[0] or 0 in shape[2:] or (mode, rank) == ("bicubic", 3):
        raise RuntimeError(f"a grid of shape {points} cannot sample {mode} from the shape {shape}")
    check_same_dtype(input, grid)
    if 0 in shape or 0 in points:
        return empty_result([*shape[:2], *points[1:-1]], input, grid)
    options = mode, padding_mode, bool(align_corners)
    # The kernel lets a gradient through for a point that lies exactly on the border.
    plain = padding_mode == "zeros" or (padding_mode == "border" and grid.stop_gradient)
    fused = rank == 2 and mode == "bilinear" and plain
    if fused and input.dtype is float32 and ordinary(grid):
        return _C_ops.grid_sample(tied(input, grid), grid, *options)
    return _composed(input, grid, *options)


@operation("torch.grid_sampler torch.grid_sampler_2d torch.grid_sampler_3d")
def grid_sampler(
    input: Tensor, grid: Tensor, interpolation_mode: int, padding_mode: int, align_corners: bool
) -> Tensor:
    modes = _MODES[interpolation_mode], _PADDING_MODES[padding_mode]
    return grid_sample(input, grid, *modes, align_corners)


@operation("F.affine_grid torch.affine_grid_generator")
def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    return _affine_grid(theta, integers(size), bool(align_corners))


@in_floats
def _affine_grid(theta: Tensor, size: list[int], align_corners: bool) -> Tensor:
    rank = len(size) - 2
    if rank not in (2, 3) or min(size) < 1 or theta.shape != [size[0], rank, rank + 1]:
        raise ValueError(
            f"affine_grid needs N matrices of 2x3 for 4 positive sizes (N, C, H, W), or of 3x4 "
            f"for 5: got the shape {list(theta.shape)} for {size}"
        )
    lines = [
        constant([(2 * at + 1 - n) / max(n - align_corners, 1) for at in range(n)], theta)
        for n in size[2:]
    ]
    coordinates = paddle.meshgrid(lines)[::-1]
    points = paddle.stack([*coordinates, paddle.ones_like(coordinates[0])], -1)
    moved = _C_ops.matmul(_C_ops.reshape(points, [1, -1, rank + 1]), theta, False, True)
    return _C_ops.reshape(moved, [size[0], *size[2:], rank])

"""Reading an image or a volume at the points of a grid."""

from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integers
from tensorcompat.paddle._base.dtypes import float32
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.cubic import cubic_weights
from tensorcompat.paddle._kernels.embedding import embedding
from tensorcompat.paddle._kernels.gradients import constant
from tensorcompat.paddle._kernels.interpolation import sample_bilinear

from ..rules.operation import operation
from ._arguments import check_same_dtype, in_floats
from .spatial import any_below

__builtins__ = PORTED

# In the order of PyTorch's codes for them.
_MODES = ("bilinear", "nearest", "bicubic")
_PADDING_MODES = ("zeros", "border", "reflection")


def _inside(place: Tensor, size: int, padding_mode: str, align_corners: bool) -> Tensor:
    """Coordinates moved into the image, unless it is padded with zeros."""
    if padding_mode == "zeros":
        return place
    low, span = (0, size - 1) if align_corners else (-0.5, size)
    if padding_mode == "reflection" and span:
        distance = (place - low).abs()
        rest = distance - (distance.detach() / (2 * span)).floor() * (2 * span)
        place = torch.where(rest < span, rest, 2 * span - rest) + low
    return torch.where(place >= size - 1, size - 1, torch.where(place > 0, place, 0))


def _taps(
    unit: Tensor, size: int, mode: str, padding_mode: str, align_corners: bool
) -> list[tuple[Tensor, Tensor]]:
    """Along one dimension, the (whole coordinates, weights) to read for points in [-1, 1]."""
    place = (unit + 1) * 0.5 * (size - 1) if align_corners else ((unit + 1) * size - 1) * 0.5
    if mode == "bicubic":
        low = place.detach().floor()
        weights = enumerate(cubic_weights(place - low), -1)
        return [(_inside(low + at, size, padding_mode, align_corners), w) for at, w in weights]
    place = _inside(place, size, padding_mode, align_corners)
    if mode == "nearest":
        return [(torch.round(place.detach()), place.nan_to_num(0, 0, 0) * 0 + 1)]
    low = place.detach().floor()
    return [(low, low + 1 - place), (low + 1, place - low)]


def _composed(input: Tensor, grid: Tensor, *options: Any) -> Tensor:
    """With the channels of each pixel as a row of a table, a point is a weighted sum of rows."""
    (batch, channels, *sizes), rank = input.shape, input.ndim - 2
    table = torch.cat([input.movedim(1, -1).reshape(-1, channels), input.new_zeros(1, channels)])
    rows = torch.arange(batch, device=input.device).view(batch, 1)
    weights, within = input.new_ones(()), rows >= 0
    # A point lists its coordinates last dimension first. Each dimension adds an axis of taps.
    units = grid.reshape(batch, -1, rank).unbind(2)[::-1]
    for dim, (unit, size) in enumerate(zip(units, sizes, strict=True)):
        whole, weight = (
            torch.stack(parts).view(-1, *[1] * dim, *unit.shape)
            for parts in zip(*_taps(unit, size, *options), strict=True)
        )
        fits = (whole >= 0) & (whole < size)
        rows, within = rows * size + torch.where(fits, whole, 0).long(), within & fits
        weights = weights * weight
    rows = torch.where(within, rows, table.shape[0] - 1)
    rows, weights = (x.flatten(0, -3).movedim(0, -1).contiguous() for x in (rows, weights))
    result = weights.unsqueeze(2) @ embedding(rows, table)
    return result.view(batch, *grid.shape[1:-1], channels).movedim(-1, 1).contiguous()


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
        return constant([*shape[:2], *points[1:-1]], 0, input.dtype, input, grid)
    options = mode, padding_mode, bool(align_corners)
    # The kernel lets a gradient through for a point that lies exactly on the border.
    plain = padding_mode == "zeros" or (padding_mode == "border" and not grid.requires_grad)
    if rank != 2 or mode != "bilinear" or not plain or input.dtype is not float32:
        return _composed(input, grid, *options)
    if padding_mode == "border":
        grid = grid.nan_to_num(-1)
    return sample_bilinear(input, grid, padding_mode, bool(align_corners))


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
    if rank not in (2, 3) or any_below(size, 1) or theta.shape != (size[0], rank, rank + 1):
        raise ValueError(
            f"affine_grid needs N matrices of 2x3 for 4 positive sizes (N, C, H, W), or of 3x4 "
            f"for 5: got the shape {list(theta.shape)} for {size}"
        )
    lines = [
        torch.arange(1 - n, n, 2, dtype=theta.dtype, device=theta.device) / (n - align_corners or 1)
        for n in size[2:]
    ]
    coordinates = torch.meshgrid(lines, indexing="ij")[::-1]
    points = torch.stack([*coordinates, torch.ones_like(coordinates[0])], -1)
    return (points.view(1, -1, rank + 1) @ theta.mT).view(size[0], *size[2:], rank)

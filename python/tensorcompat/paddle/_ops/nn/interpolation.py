"""Resizing images, sequences and volumes."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import uint8
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import interpolation
from tensorcompat.paddle._kernels.gradients import constant
from tensorcompat.paddle._kernels.interpolation import FILTERS

from ..rules.operation import operation
from ._arguments import check_floating, scalar
from .spatial import any_below, run_batched

__builtins__ = PORTED

_ANY_RANK = ("nearest", "nearest-exact", "area")
_RANKS = {"linear": 1, "bilinear": 2, "bicubic": 2, "lanczos": 2, "trilinear": 3}


def _each(value: Any, rank: int, name: str) -> list[Any]:
    if not isinstance(value, list | tuple):
        return [value] * rank
    if len(value) != rank:
        raise ValueError(f"{name} needs a value for each of {rank} spatial dimensions, not {value}")
    return list(value)


def _check_mode(mode: str, rank: int, align_corners: bool | None, antialias: bool) -> None:
    if mode not in (*_ANY_RANK, *_RANKS) or rank not in (1, 2, 3) or _RANKS.get(mode, rank) != rank:
        raise NotImplementedError(f"mode {mode!r} cannot resize an input of {rank + 2} dimensions")
    if align_corners is not None and mode in _ANY_RANK:
        raise ValueError(f"align_corners is for the modes {', '.join(_RANKS)}, not for {mode!r}")
    if antialias and mode not in FILTERS:
        raise ValueError(f"antialias is for the modes {', '.join(FILTERS)}")
    if mode == "lanczos" and (align_corners or not antialias):
        raise ValueError("mode 'lanczos' needs antialias=True, and cannot align corners")


def _scaled(size: int, factor: float) -> int:
    if type(size) is int:
        return math.floor(size * factor)
    numerator, denominator = float(factor).as_integer_ratio()  # a symbolic size takes no floats
    return size * numerator // denominator


@operation("F.interpolate")
def interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    shape = list(input.shape)
    sizes, rank, corners = shape[2:], len(shape) - 2, bool(align_corners)
    _check_mode(mode, rank, align_corners, antialias)
    if (size is None) == (scale_factor is None):
        raise ValueError("give either size or scale_factor")
    if size is None:
        factors = [scalar(factor) for factor in _each(scale_factor, rank, "scale_factor")]
        counts = list(map(_scaled, sizes, factors))
    elif recompute_scale_factor:
        raise ValueError("recompute_scale_factor has no meaning with a size")
    else:
        counts = [integer(count) for count in _each(size, rank, "size")]
    if mode == "area":
        return getattr(torch.nn.functional, f"adaptive_avg_pool{rank}d")(input, counts)
    if any_below([*shape[1:], *counts], 1):
        raise RuntimeError(f"cannot resize the shape {shape} to {counts}: sizes must be positive")
    if input.dtype is not uint8 or mode in ("linear", "trilinear"):
        check_floating(input, "interpolate")
    if not shape[0]:
        return constant([*shape[:2], *counts], 0, input.dtype, input)
    given = None
    if size is None and not recompute_scale_factor and not corners:
        whole = all(factor == int(factor) for factor in factors)
        given = None if whole else factors  # Whole factors are the ratios of the sizes.
    options = counts, given, mode, corners, antialias
    if input.dtype is uint8 and mode in FILTERS:
        return interpolation.interpolate_bytes(input, *options)
    return run_batched(interpolation.interpolate, input, rank, *options)


@operation("F.upsample")
def upsample(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
) -> Tensor:
    return interpolate(input, size, scale_factor, mode, align_corners)


@operation("F.upsample_nearest")
def upsample_nearest(input: Tensor, size: Any = None, scale_factor: Any = None) -> Tensor:
    return interpolate(input, size, scale_factor)


@operation("F.upsample_bilinear")
def upsample_bilinear(input: Tensor, size: Any = None, scale_factor: Any = None) -> Tensor:
    return interpolate(input, size, scale_factor, "bilinear", True)

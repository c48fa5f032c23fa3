"""Resizing images, sequences and volumes."""

import math
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._torch.nn.modules._layers import Settings, layer

from ..rules.operation import operation
from . import _resampling
from ._floats import check_floating, constant, empty_result, float32, scalar
from ._spatial import taken
from .pooling_average import ADAPTIVE_AVG_POOL

_ANY_RANK = ("nearest", "nearest-exact", "area")
_RANKS = {"linear": 1, "bilinear": 2, "bicubic": 2, "lanczos": 2, "trilinear": 3}
# Up to this height plus width, PyTorch ignores the scale factor of a size that stays or doubles.
_SMALL_IMAGE = 128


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
    if antialias and mode not in _resampling.FILTERS:
        raise ValueError(f"antialias is for the modes {', '.join(_resampling.FILTERS)}")
    if mode == "lanczos" and (align_corners or not antialias):
        raise ValueError("mode 'lanczos' needs antialias=True, and cannot align corners")


def _weighted(x: Tensor, taps: _resampling.Taps, dim: int) -> Tensor:
    result, trailing = None, [1] * (x.ndim - dim - 1)
    for column in range(max(map(len, taps))):
        pairs = (row[column] if column < len(row) else (row[-1][0], 0) for row in taps)
        sources, weights = zip(*pairs, strict=True)
        term = taken(x, sources, dim) * _C_ops.reshape(constant(weights, x), [-1, *trailing])
        result = term if result is None else result + term
    return result


def _resize(
    x: Tensor, counts: list[int], steps: list[float], mode: str, corners: bool, antialias: bool
) -> Tensor:
    """One dimension after another. A step is the distance between outputs, in input positions."""
    result = x
    for dim, count, step in zip(range(2, x.ndim), counts, steps, strict=True):
        size = x.shape[dim]
        if corners:
            step = (size - 1) / (count - 1) if count > 1 else 0
        if mode.startswith("nearest"):
            result = taken(result, _resampling.nearest(size, count, step, mode != "nearest"), dim)
        elif mode == "bicubic" and not antialias:
            result = _weighted(result, _resampling.cubic(size, count, step, corners), dim)
        elif size != count and antialias:
            result = _weighted(result, _resampling.filtered(size, count, step, mode), dim)
        elif size != count:
            result = _weighted(result, _resampling.linear(size, count, step, corners), dim)
    return _C_ops.assign(x) if result is x else result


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
        counts = [math.floor(old * factor) for old, factor in zip(sizes, factors, strict=True)]
    elif recompute_scale_factor:
        raise ValueError("recompute_scale_factor has no meaning with a size")
    else:
        counts = [integer(count) for count in _each(size, rank, "size")]
    if mode == "area":
        return ADAPTIVE_AVG_POOL[rank](input, counts)
    if min(*shape[1:], *counts) < 1:
        raise RuntimeError(f"cannot resize the shape {shape} to {counts}: sizes must be positive")
    if input.dtype is not paddle.uint8:
        check_floating(input, "interpolate")
    elif mode not in _ANY_RANK:
        raise unsupported(
            "F.interpolate",
            "a uint8 input outside the nearest modes",
            "PyTorch rounds in fixed point, differently on each processor: use .float()",
        )
    if not shape[0]:
        return empty_result([*shape[:2], *counts], input)
    steps = fitted = [old / new for old, new in zip(sizes, counts, strict=True)]
    if size is None and not recompute_scale_factor:
        steps = [1 / factor for factor in factors]
    if mode == "nearest" and rank == 2 and sum(counts) <= _SMALL_IMAGE:
        steps = [fit if fit in (1, 0.5) else step for fit, step in zip(fitted, steps, strict=True)]
    fused = rank == 2 and mode in ("nearest", "bilinear") and not antialias and min(counts) > 1
    if fused and input.dtype is float32 and (corners or steps == fitted):
        kernel = _C_ops.nearest_interp if mode == "nearest" else _C_ops.bilinear_interp
        return kernel(input, None, None, None, "NCHW", -1, *counts, [], mode, corners, 0)
    return cast(_resize(widen(input), counts, steps, mode, corners, antialias), input.dtype)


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


def _float_factors(settings: Settings) -> None:
    factor = settings["scale_factor"]
    if isinstance(factor, tuple):
        settings["scale_factor"] = tuple(map(float, factor))
    else:
        settings["scale_factor"] = float(factor) if factor else None


def _describe(self: Any) -> str:
    name = "size" if self.scale_factor is None else "scale_factor"
    return f"{name}={getattr(self, name)!r}, mode={self.mode!r}"


def _fixed(mode: str, align_corners: bool | None) -> Any:
    def prepare(settings: Settings) -> None:
        _float_factors(settings)
        settings.update(mode=mode, align_corners=align_corners, recompute_scale_factor=None)

    return prepare


Upsample = layer(
    "Upsample",
    interpolate,
    "size=None, scale_factor=None, mode='nearest', align_corners=None, recompute_scale_factor=None",
    shows=_describe,
    prepare=_float_factors,
)
for _name, _prepare in [
    ("UpsamplingBilinear2d", _fixed("bilinear", True)),
    ("UpsamplingNearest2d", _fixed("nearest", None)),
]:
    layer(
        _name,
        None,
        "size=None, scale_factor=None",
        base=Upsample,
        shows=_describe,
        prepare=_prepare,
    )

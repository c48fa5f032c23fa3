"""Layers that resize their input."""

from functools import partial
from typing import Any

from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ._layers import Settings, layer

__builtins__ = PORTED

F = torch.nn.functional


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
    F.interpolate,
    "size=None, scale_factor=None, mode='nearest', align_corners=None, recompute_scale_factor=None",
    shows=_describe,
    prepare=_float_factors,
)
_fixed_mode = partial(layer, base=Upsample, shows=_describe)
_SIZE = "size=None, scale_factor=None"
_fixed_mode("UpsamplingBilinear2d", None, _SIZE, prepare=_fixed("bilinear", True))
_fixed_mode("UpsamplingNearest2d", None, _SIZE, prepare=_fixed("nearest", None))

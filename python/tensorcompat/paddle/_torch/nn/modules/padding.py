"""Padding layers."""

from collections.abc import Callable, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.nn.spatial import repeater

from ._layers import Settings, layer

__builtins__ = PORTED

F = torch.nn.functional


def _in_mode(mode: str) -> Callable[..., Tensor]:
    return lambda input, padding: F.pad(input, padding, mode)


def _with_value(input: Tensor, padding: Sequence[int], value: float) -> Tensor:
    return F.pad(input, padding, "constant", value)


def _sides(rank: int, **fixed: Any) -> Callable[[Settings], None]:
    return lambda found: found.update(fixed, padding=repeater(2 * rank)(found["padding"]))


_ConstantPadNd = layer("_ConstantPadNd", _with_value, "padding, value")
_CircularPadNd = layer("_CircularPadNd", _in_mode("circular"), "padding")
_ReflectionPadNd = layer("_ReflectionPadNd", _in_mode("reflect"), "padding")
_ReplicationPadNd = layer("_ReplicationPadNd", _in_mode("replicate"), "padding")

_NAMES = {
    1: "ConstantPad1d ZeroPad1d CircularPad1d ReflectionPad1d ReplicationPad1d",
    2: "ConstantPad2d ZeroPad2d CircularPad2d ReflectionPad2d ReplicationPad2d",
    3: "ConstantPad3d ZeroPad3d CircularPad3d ReflectionPad3d ReplicationPad3d",
}
for _rank, _names in _NAMES.items():
    _name, *_others = _names.split()
    _constant = layer(_name, None, "padding, value", base=_ConstantPadNd, prepare=_sides(_rank))
    _bases = _constant, _CircularPadNd, _ReflectionPadNd, _ReplicationPadNd
    for _name, _base in zip(_others, _bases, strict=True):
        _prepare = _sides(_rank, value=0.0) if _base is _constant else _sides(_rank)
        layer(_name, None, "padding", base=_base, shows="{padding}", prepare=_prepare)

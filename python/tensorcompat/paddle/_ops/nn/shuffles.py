"""Moving elements between channels and pixels."""

import math

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.gradients import constant

from ..rules.operation import operation

__builtins__ = PORTED


def _rearranged(input: Tensor, split: list[int], order: list[int], shape: list[int]) -> Tensor:
    if 0 in shape:
        return constant(shape, 0, input.dtype, input)
    moved = input.reshape(split).permute(order)
    return moved.clone(memory_format=torch.contiguous_format).view(shape)


def _factor(input: Tensor, value: int, api: str) -> int:
    if input.ndim < 3 or integer(value) < 1:
        raise RuntimeError(
            f"{api} needs at least 3 dimensions and a positive factor, not {input.ndim} and {value}"
        )
    return integer(value)


@operation("F.pixel_shuffle torch.pixel_shuffle")
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    k = _factor(input, upscale_factor, "pixel_shuffle")
    *batch, channels, height, width = input.shape
    if channels % k**2:
        raise RuntimeError(f"{channels} channels are not a multiple of {k} squared")
    shape = [*batch, channels // k**2, height * k, width * k]
    return _rearranged(input, [-1, k, k, height, width], [0, 3, 1, 4, 2], shape)


@operation("F.pixel_unshuffle torch.pixel_unshuffle")
def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    k = _factor(input, downscale_factor, "pixel_unshuffle")
    *batch, channels, height, width = input.shape
    if height % k or width % k:
        raise RuntimeError(f"the height {height} and width {width} must be multiples of {k}")
    shape = [*batch, channels * k**2, height // k, width // k]
    return _rearranged(input, [-1, height // k, k, width // k, k], [0, 2, 4, 1, 3], shape)


@operation(
    "F.channel_shuffle torch.channel_shuffle F.native_channel_shuffle torch.native_channel_shuffle"
)
def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    groups = _factor(input, groups, "channel_shuffle")
    batch, channels, *rest = shape = list(input.shape)
    if channels % groups:
        raise RuntimeError(f"{channels} channels cannot be split into {groups} groups")
    return _rearranged(input, [batch, groups, -1, math.prod(rest)], [0, 2, 1, 3], shape)

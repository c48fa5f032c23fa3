"""Moving elements between channels and pixels."""

import math

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._torch.nn.modules._layers import layer

from ..rules.operation import operation
from ._floats import empty_result


def _rearranged(input: Tensor, split: list[int], order: list[int], shape: list[int]) -> Tensor:
    if 0 in input.shape:
        return empty_result(shape, input)
    moved = _C_ops.transpose(_C_ops.reshape(widen(input), split), order)
    return cast(_C_ops.assign(_C_ops.reshape(moved, shape)), input.dtype)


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


layer("ChannelShuffle", channel_shuffle, "groups")
layer("PixelShuffle", pixel_shuffle, "upscale_factor")
layer("PixelUnshuffle", pixel_unshuffle, "downscale_factor")

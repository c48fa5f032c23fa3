"""Convolutions and transposed convolutions, in one to three dimensions."""

from collections.abc import Callable, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import bool_, float32
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import convolution as kernels
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.convolution import Geometry
from tensorcompat.paddle._kernels.gradients import constant

from ..rules.operation import operation
from ._arguments import check_same_dtype
from .padding import constant_pad_nd
from .spatial import Sizes, any_below, per_axis, spatial_shape

__builtins__ = PORTED


def _result_shape(shape: Sequence[int], filters: Sequence[int], geometry: Geometry) -> list[int]:
    stride, padding, dilation, groups, extra = geometry
    takes, gives = filters[1] * groups, filters[0]
    if extra is not None:
        takes, gives = gives, takes
        if any(
            more >= max(step, gap) for more, step, gap in zip(extra, stride, dilation, strict=True)
        ):
            raise RuntimeError(f"output_padding {extra} must be less than the stride or dilation")
    size, kernel = list(shape)[2:], list(filters)[2:]
    if groups < 1 or filters[0] % groups or shape[1] != takes or 0 in kernel:
        raise RuntimeError(
            f"a weight of shape {list(filters)} in {groups} groups does not fit an input with "
            f"{shape[1]} channels"
        )
    counts = geometry.result_size(size, kernel)
    if any_below(counts, 1) or (0 in size and shape[0] and shape[1]):
        raise RuntimeError(
            f"a kernel of size {kernel} leaves nothing of an input of size {size} with padding "
            f"{padding}"
        )
    return [shape[0], gives if shape[1] else 0, *counts]


def _convolve(input: Tensor, weight: Tensor, bias: Tensor | None, geometry: Geometry) -> Tensor:
    shape, filters, dtype, rank = input.shape, weight.shape, input.dtype, len(geometry.stride)
    if len(shape) != rank + 2:
        spatial_shape(input, rank)
        return _convolve(input.unsqueeze(0), weight, bias, geometry).squeeze(0)
    if len(filters) != rank + 2:
        raise RuntimeError(f"the weight needs {rank + 2} dimensions, not the shape {list(filters)}")
    check_same_dtype(input, weight, bias)
    expected = _result_shape(shape, filters, geometry)
    if bias is not None and shape[1] and bias.shape != (expected[1],):
        raise RuntimeError(f"the bias needs the shape [{expected[1]}], not {list(bias.shape)}")
    if 0 in shape or 0 in filters:
        return constant(expected, 0, dtype, input, weight, bias)
    if dtype is float32:
        return kernels.convolution(input, weight, bias, geometry)
    if dtype is bool_:
        raise RuntimeError("a convolution cannot take bool tensors")
    if input.is_complex():
        real, imaginary = (None, None) if bias is None else (bias.real, bias.imag)
        a, b, c, d = input.real, input.imag, weight.real, weight.imag
        return torch.complex(
            _convolve(a, c, real, geometry) - _convolve(b, d, None, geometry),
            _convolve(a, d, imaginary, geometry) + _convolve(b, c, None, geometry),
        )
    wide: Any = widen if input.is_floating_point() else torch.Tensor.long
    bias = None if bias is None else wide(bias)
    return cast(kernels.convolution(wide(input), wide(weight), bias, geometry), dtype)


def same_padding(kernel: Sequence[int], dilation: Sequence[int]) -> list[int]:
    """The amounts for `pad`, last dimension first, that keep the size. An odd one goes after."""
    totals = [gap * (size - 1) for size, gap in zip(kernel, dilation, strict=False)]
    return [half for total in reversed(totals) for half in (total // 2, total - total // 2)]


def check_named_padding(padding: str, stride: list[int], error: type[Exception]) -> None:
    if padding not in ("same", "valid"):
        raise error(f"padding must be 'same', 'valid' or integers, not {padding!r}")
    if padding == "same" and set(stride) != {1}:
        raise error(f"padding='same' needs a stride of 1, not {stride}")


def _conv(rank: int) -> Callable[..., Tensor]:
    def conv(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Tensor:
        steps, gaps = per_axis(stride, rank, "stride"), per_axis(dilation, rank, "dilation")
        if isinstance(padding, str):
            check_named_padding(padding, steps, RuntimeError)
            sides = same_padding(weight.shape[2:], gaps) if padding == "same" else [0, 0]
            padding = sides[-2::-2]
            if sides[::2] != sides[1::2]:
                input, padding = constant_pad_nd(input, sides), 0
        amounts = per_axis(padding, rank, "padding", 0)
        return _convolve(input, weight, bias, Geometry(steps, amounts, gaps, integer(groups), None))

    return conv


def _conv_transpose(rank: int) -> Callable[..., Tensor]:
    def conv_transpose(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
    ) -> Tensor:
        geometry = Geometry(
            per_axis(stride, rank, "stride"),
            per_axis(padding, rank, "padding", 0),
            per_axis(dilation, rank, "dilation"),
            integer(groups),
            per_axis(output_padding, rank, "output_padding", 0),
        )
        return _convolve(input, weight, bias, geometry)

    return conv_transpose


conv1d = operation("F.conv1d torch.conv1d")(_conv(1))
conv2d = operation("F.conv2d torch.conv2d")(_conv(2))
conv3d = operation("F.conv3d torch.conv3d")(_conv(3))
conv_transpose1d = operation("F.conv_transpose1d torch.conv_transpose1d")(_conv_transpose(1))
conv_transpose2d = operation("F.conv_transpose2d torch.conv_transpose2d")(_conv_transpose(2))
conv_transpose3d = operation("F.conv_transpose3d torch.conv_transpose3d")(_conv_transpose(3))


@operation("torch.convolution")
def convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: int,
) -> Tensor:
    rank = weight.ndim - 2
    if rank not in (1, 2, 3) or input.ndim != weight.ndim:
        raise RuntimeError("the input and the weight must both have 3, 4 or 5 dimensions")
    if transposed:
        transpose = _conv_transpose(rank)
        return transpose(input, weight, bias, stride, padding, output_padding, groups, dilation)
    return _conv(rank)(input, weight, bias, stride, padding, dilation, groups)


@operation("F.conv_tbc torch.conv_tbc")
def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: int = 0) -> Tensor:
    """The input is (time, batch, channels) and the weight (width, in, out)."""
    result = conv1d(input.permute(1, 2, 0), weight.permute(2, 1, 0), bias, 1, pad)
    return result.permute(2, 0, 1).contiguous()

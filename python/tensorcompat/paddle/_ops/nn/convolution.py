"""Convolutions and transposed convolutions, in one to three dimensions."""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Kind, info
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._kernels.casts import cast, widen

from ..rules.operation import operation
from ._floats import check_same_dtype, empty_result, float32, float64
from ._spatial import Sizes, per_axis, spatial_shape
from .padding import constant_pad_nd


class _Geometry(NamedTuple):
    stride: list[int]
    padding: list[int]
    dilation: list[int]
    groups: int
    output_padding: list[int] | None  # None unless transposed


def _kernel(x: Tensor, weight: Tensor, geometry: _Geometry) -> Tensor:
    stride, padding, dilation, groups, extra = geometry
    if len(stride) == 1:
        flat = _Geometry([1, *stride], [0, *padding], [1, *dilation], groups, extra and [0, *extra])
        image = _kernel(_C_ops.unsqueeze(x, [2]), _C_ops.unsqueeze(weight, [2]), flat)
        return _C_ops.squeeze(image, [2])
    if extra is None:
        if len(stride) == 2:
            return _C_ops.conv2d(x, weight, stride, padding, "EXPLICIT", dilation, groups, "NCHW")
        return _C_ops.conv3d(x, weight, stride, padding, "EXPLICIT", groups, dilation, "NCDHW")
    if any(map(operator.ge, extra, stride)):  # which a dilation allows, but the kernel does not
        none = [0] * len(stride)
        whole = _kernel(x, weight, geometry._replace(padding=none, output_padding=none))
        after = constant_pad_nd(whole, [side for more in extra[::-1] for side in (0, more)])
        return constant_pad_nd(after, [-pad for pad in padding[::-1] for _ in range(2)])
    transposed = _C_ops.conv2d_transpose if len(stride) == 2 else _C_ops.conv3d_transpose
    return transposed(x, weight, stride, padding, extra, [], "EXPLICIT", groups, dilation, "NCHW")


def _in_any_dtype(x: Tensor, weight: Tensor, geometry: _Geometry) -> Tensor:
    """The result in a wide dtype."""
    kind = info(x.dtype).kind
    if kind is Kind.FLOAT:
        return _kernel(widen(x), widen(weight), geometry)
    if kind is Kind.COMPLEX:
        (a, b), (c, d) = ((_C_ops.real(z), _C_ops.imag(z)) for z in (x, weight))
        real = _kernel(a, c, geometry) - _kernel(b, d, geometry)
        return _C_ops.complex(real, _kernel(a, d, geometry) + _kernel(b, c, geometry))
    if kind is Kind.BOOL:
        raise RuntimeError("a convolution cannot take bool tensors")
    x, weight = cast(x, float64), cast(weight, float64)
    if (x.abs().max() * weight.abs().sum()).item() >= 2**53:
        raise unsupported(
            "convolution", "integers this large", "they are computed in float64, exact up to 2**53"
        )
    return cast(_kernel(x, weight, geometry), paddle.int64)


def _output_shape(shape: list[int], weight: list[int], geometry: _Geometry) -> list[int]:
    """Checks what Paddle's kernels would answer with an empty tensor, or a crash."""
    stride, padding, dilation, groups, extra = geometry
    takes, gives = weight[1] * groups, weight[0]
    if extra is not None:
        takes, gives = gives, takes
    if groups < 1 or weight[0] % groups or shape[1] != takes or 0 in weight[2:]:
        raise RuntimeError(
            f"a weight of shape {list(weight)} in {groups} groups does not fit an input with "
            f"{shape[1]} channels"
        )
    result = [shape[0], gives]
    for at, step in enumerate(stride):
        size, reach = shape[at + 2], dilation[at] * (weight[at + 2] - 1) + 1
        if extra is None:
            result.append((size + 2 * padding[at] - reach) // step + 1)
        elif extra[at] >= max(step, dilation[at]):
            raise RuntimeError(f"output_padding {extra} must be less than the stride or dilation")
        else:
            result.append((size - 1) * step - 2 * padding[at] + reach + extra[at])
        if result[-1] < 1 or (not size and shape[0] and shape[1]):
            raise RuntimeError(
                f"a kernel of size {list(weight[2:])} leaves nothing of an input of size "
                f"{list(shape[2:])} with padding {padding}"
            )
    return result


def _convolve(input: Tensor, weight: Tensor, bias: Tensor | None, geometry: _Geometry) -> Tensor:
    shape, filters, rank = input.shape, weight.shape, len(geometry.stride)
    if len(shape) != rank + 2:
        spatial_shape(input, rank)
        return _C_ops.squeeze(_convolve(_C_ops.unsqueeze(input, [0]), weight, bias, geometry), [0])
    if len(filters) != rank + 2:
        raise RuntimeError(f"the weight needs {rank + 2} dimensions, not the shape {list(filters)}")
    check_same_dtype(input, weight, bias)
    expected, dtype = _output_shape(shape, filters, geometry), input.dtype
    if bias is not None and bias.shape != [expected[1]]:
        raise RuntimeError(f"the bias needs the shape [{expected[1]}], not {list(bias.shape)}")
    if 0 in shape or 0 in filters:
        expected[1] *= shape[1] > 0
        return empty_result(expected, input, weight, bias)
    if dtype is float32:
        result = _kernel(input, weight, geometry)
    else:
        result = _in_any_dtype(input, weight, geometry)
        bias = bias if bias is None else cast(bias, result.dtype)
    if bias is not None:
        result = _C_ops.add(result, _C_ops.reshape(bias, [-1, *[1] * rank]))
    return cast(result, dtype)


def same_padding(kernel: list[int], dilation: list[int]) -> list[int]:
    """The amounts for `pad`, last dimension first, that keep the size. An odd one goes after."""
    totals = [gap * (size - 1) for size, gap in zip(kernel, dilation, strict=False)]
    return [half for total in reversed(totals) for half in (total // 2, math.ceil(total / 2))]


def check_named_padding(padding: str, stride: list[int], error: type[Exception]) -> None:
    if padding not in ("same", "valid"):
        raise error(f"padding must be 'same', 'valid' or integers, not {padding!r}")
    if padding == "same" and set(stride) != {1}:
        raise error(f"padding='same' needs a stride of 1, not {stride}")


def _conv(rank: int) -> Callable[..., Tensor]:
    @operation(f"F.conv{rank}d torch.conv{rank}d")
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
        return _convolve(
            input, weight, bias, _Geometry(steps, amounts, gaps, integer(groups), None)
        )

    return conv


def _conv_transpose(rank: int) -> Callable[..., Tensor]:
    @operation(f"F.conv_transpose{rank}d torch.conv_transpose{rank}d")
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
        geometry = _Geometry(
            per_axis(stride, rank, "stride"),
            per_axis(padding, rank, "padding", 0),
            per_axis(dilation, rank, "dilation"),
            integer(groups),
            per_axis(output_padding, rank, "output_padding", 0),
        )
        return _convolve(input, weight, bias, geometry)

    return conv_transpose


CONV = {rank: _conv(rank) for rank in (1, 2, 3)}
CONV_TRANSPOSE = {rank: _conv_transpose(rank) for rank in (1, 2, 3)}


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
    if rank not in CONV or input.ndim != weight.ndim:
        raise RuntimeError("the input and the weight must both have 3, 4 or 5 dimensions")
    if transposed:
        transpose = CONV_TRANSPOSE[rank]
        return transpose(input, weight, bias, stride, padding, output_padding, groups, dilation)
    return CONV[rank](input, weight, bias, stride, padding, dilation, groups)


@operation("F.conv_tbc torch.conv_tbc")
def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: int = 0) -> Tensor:
    """The input is (time, batch, channels) and the weight (width, in, out)."""
    result = CONV[1](input.transpose([1, 2, 0]), weight.transpose([2, 1, 0]), bias, 1, pad)
    return _C_ops.assign(result.transpose([2, 0, 1]))

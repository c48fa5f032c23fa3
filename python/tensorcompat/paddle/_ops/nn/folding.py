"""Cutting an image into sliding blocks, and summing such blocks back into an image."""

import math
from collections.abc import Callable

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._torch.nn.modules._layers import layer

from ..rules.operation import operation
from ._floats import empty_result, float32, linear_map
from ._spatial import Sizes, per_axis, spatial_shape


def _blocks(
    size: list[int], kernel_size: Sizes, dilation: Sizes, padding: Sizes, stride: Sizes
) -> tuple[int, int, list[list[int]]]:
    """The elements in a block, the number of blocks, and the arguments for Paddle's kernels."""
    kernel, steps = per_axis(kernel_size, 2, "kernel_size"), per_axis(stride, 2, "stride")
    pads, gaps = per_axis(padding, 2, "padding", 0), per_axis(dilation, 2, "dilation")
    counts = [
        (length + 2 * pad - gap * (width - 1) - 1) // step + 1
        for length, width, step, pad, gap in zip(size, kernel, steps, pads, gaps, strict=True)
    ]
    if min(*counts, *size) < 1:
        raise RuntimeError(f"no block of size {kernel} fits an image of size {size}")
    return math.prod(kernel), math.prod(counts), [kernel, steps, pads * 2, gaps]


def _run(kernel: Callable[[Tensor], Tensor], input: Tensor, rank: int, tail: list[int]) -> Tensor:
    """Run a kernel that needs a batch, and gives `tail` for each input of `rank` dimensions."""
    if input.dtype is paddle.bool:
        return cast(_run(kernel, cast(input, float32), rank, tail), paddle.bool)
    if input.ndim == rank:
        return _C_ops.squeeze(_run(kernel, _C_ops.unsqueeze(input, [0]), rank, tail), [0])
    return (
        linear_map(kernel, input)
        if 0 not in input.shape
        else empty_result([input.shape[0], *tail], input)
    )


@operation("F.unfold")
def unfold(
    input: Tensor, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Tensor:
    area, count, options = _blocks(spatial_shape(input, 2), kernel_size, dilation, padding, stride)
    return _run(lambda x: _C_ops.unfold(x, *options), input, 3, [input.shape[-3] * area, count])


@operation("F.fold")
def fold(
    input: Tensor,
    output_size: Sizes,
    kernel_size: Sizes,
    dilation: Sizes = 1,
    padding: Sizes = 0,
    stride: Sizes = 1,
) -> Tensor:
    size = per_axis(output_size, 2, "output_size")
    area, count, options = _blocks(size, kernel_size, dilation, padding, stride)
    if spatial_shape(input, 1) != [count] or input.shape[-2] % area:
        raise RuntimeError(
            f"fold needs {count} blocks, each a multiple of {area} long, not the shape "
            f"{list(input.shape)}"
        )
    return _run(
        lambda x: _C_ops.fold(x, size, *options), input, 2, [input.shape[-2] // area, *size]
    )


layer("Fold", fold, "output_size, kernel_size, dilation=1, padding=0, stride=1")
layer("Unfold", unfold, "kernel_size, dilation=1, padding=0, stride=1")

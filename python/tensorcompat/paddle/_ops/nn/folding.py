"""Cutting an image into sliding blocks, and summing such blocks back into an image."""

import math

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, kind
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import convolution as kernels
from tensorcompat.paddle._kernels.gradients import constant

from ..rules.operation import operation
from ._arguments import check_floating
from .spatial import Sizes, any_below, per_axis, run_batched, spatial_shape

__builtins__ = PORTED


def _blocks(
    input: Tensor,
    size: list[int],
    kernel_size: Sizes,
    dilation: Sizes,
    padding: Sizes,
    stride: Sizes,
) -> tuple[list[int], kernels.Geometry, int]:
    """The size of a block, how the blocks lie, and how many there are."""
    if kind(input) is Kind.INTEGER:
        check_floating(input, "folding")
    kernel, steps = per_axis(kernel_size, 2, "kernel_size"), per_axis(stride, 2, "stride")
    pads, gaps = per_axis(padding, 2, "padding", 0), per_axis(dilation, 2, "dilation")
    geometry = kernels.Geometry(steps, pads, gaps)
    counts = geometry.result_size(size, kernel)
    if any_below([*counts, *size], 1):
        raise RuntimeError(f"no block of size {kernel} fits an image of size {size}")
    return kernel, geometry, math.prod(counts)


@operation("F.unfold")
def unfold(
    input: Tensor, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Tensor:
    size = spatial_shape(input, 2)
    kernel, geometry, count = _blocks(input, size, kernel_size, dilation, padding, stride)
    if 0 in input.shape:
        shape = [*input.shape[:-3], input.shape[-3] * math.prod(kernel), count]
        return constant(shape, 0, input.dtype, input)
    return run_batched(kernels.unfold, input, 2, kernel, geometry)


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
    kernel, geometry, count = _blocks(input, size, kernel_size, dilation, padding, stride)
    area = math.prod(kernel)
    if spatial_shape(input, 1) != [count] or input.shape[-2] % area:
        raise RuntimeError(
            f"fold needs {count} blocks, each a multiple of {area} long, not the shape "
            f"{list(input.shape)}"
        )
    if 0 in input.shape:
        return constant([*input.shape[:-2], input.shape[-2] // area, *size], 0, input.dtype, input)
    return run_batched(kernels.fold, input, 1, size, kernel, geometry)

"""Max pooling, with sliding or adaptive windows, and putting the maxima back."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integers
from tensorcompat.paddle._base.dtypes import int64
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import pooling
from tensorcompat.paddle._kernels.gradients import constant

from ..rules.operation import operation
from ._arguments import check_floating
from ._windows import adaptive_counts, always_with_indices, largest, pooled_shape, sliding
from .spatial import Sizes, any_below, per_axis, run_batched

__builtins__ = PORTED


def _max_pool(rank: int) -> Callable[..., Any]:
    def max_pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any:
        gaps, shape = per_axis(dilation, rank, "dilation"), input.shape
        windows, counts = sliding(input, rank, kernel_size, stride, padding, ceil_mode, gaps)
        if shape[-rank - 1] == 0:
            raise RuntimeError(f"max pooling needs a channel, not the shape {list(shape)}")
        if not return_indices and max(gaps) == 1 and input.is_floating_point() and 0 not in shape:
            return run_batched(pooling.max_pool, input, rank, windows)
        bounds = []
        for size, count, gap, reach, step, pad in zip(
            shape[-rank:], counts, gaps, *windows[:3], strict=True
        ):
            if any_below([size], gap) and any(
                (at * step - pad) % gap >= size for at in range(count)
            ):
                raise unsupported(
                    "max_pool",
                    "this padding and dilation",
                    "a window misses every element of the input",
                )
            start = torch.arange(count, device=input.device) * step - pad
            first, end = start.maximum(start % gap), (start + reach - 1).clamp(max=size - 1)
            bounds.append((first, end - (end - first) % gap))
        result = largest(input, bounds, per_axis(kernel_size, rank, "kernel_size"), gaps)
        return result if return_indices else result[0]

    return max_pool


def _adaptive_max_pool(rank: int) -> Callable[..., Any]:
    def adaptive_max_pool(input: Tensor, output_size: Any, return_indices: bool = False) -> Any:
        check_floating(input, "adaptive_max_pool")
        counts, bounds, widths = adaptive_counts(input, rank, output_size), [], []
        for size, count in zip(input.shape[-rank:], counts, strict=True):
            start, parts = torch.arange(count, device=input.device) * size, count or 1
            bounds.append((start // parts, (start + size - 1) // parts))
            widths.append(size // parts + 2)
        result = largest(input, bounds, widths, [1] * rank)
        return result if return_indices else result[0]

    return adaptive_max_pool


def _max_unpool(rank: int) -> Callable[..., Tensor]:
    def max_unpool(
        input: Tensor,
        indices: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        output_size: Sequence[int] | None = None,
    ) -> Tensor:
        kernel = per_axis(kernel_size, rank, "kernel_size")
        pads = per_axis(padding, rank, "padding", 0)
        steps = kernel if stride is None else per_axis(stride, rank, "stride")
        size = usual = [
            (count - 1) * step + width - 2 * pad
            for count, step, width, pad in zip(
                pooled_shape(input, rank), steps, kernel, pads, strict=True
            )
        ]
        if output_size is not None:
            size = integers(output_size)[-rank:]
            if len(output_size) not in (rank, rank + 2) or any(
                abs(got - want) >= step for got, want, step in zip(size, usual, steps, strict=True)
            ):
                raise ValueError(f"output_size {output_size} must be within a stride of {usual}")
        check_floating(input, "max_unpool")
        if indices.dtype is not int64 or indices.shape != input.shape:
            raise RuntimeError(f"indices must be int64, of the input's shape {list(input.shape)}")
        leading = input.shape[:-rank]
        if 0 in leading:
            return constant([*leading, *size], 0, input.dtype, input)
        planes = input.new_zeros([*leading, math.prod(size)])
        return planes.scatter(-1, indices.flatten(-rank), input.flatten(-rank)).view(
            *leading, *size
        )

    return max_unpool


max_pool1d = operation("F.max_pool1d torch.max_pool1d")(_max_pool(1))
max_pool2d = operation("F.max_pool2d torch.max_pool2d")(_max_pool(2))
max_pool3d = operation("F.max_pool3d torch.max_pool3d")(_max_pool(3))
always_with_indices("F.max_pool1d_with_indices torch.max_pool1d_with_indices", max_pool1d)
always_with_indices("F.max_pool2d_with_indices", max_pool2d)
always_with_indices("F.max_pool3d_with_indices", max_pool3d)
adaptive_max_pool1d = operation("F.adaptive_max_pool1d")(_adaptive_max_pool(1))
adaptive_max_pool2d = operation("F.adaptive_max_pool2d")(_adaptive_max_pool(2))
adaptive_max_pool3d = operation("F.adaptive_max_pool3d")(_adaptive_max_pool(3))
always_with_indices(
    "F.adaptive_max_pool1d_with_indices torch.adaptive_max_pool1d", adaptive_max_pool1d
)
always_with_indices("F.adaptive_max_pool2d_with_indices", adaptive_max_pool2d)
always_with_indices("F.adaptive_max_pool3d_with_indices", adaptive_max_pool3d)
operation("F.max_unpool1d")(_max_unpool(1))
operation("F.max_unpool2d")(_max_unpool(2))
operation("F.max_unpool3d")(_max_unpool(3))

"""Max pooling over windows at random, uneven steps."""

import math
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ..rules.operation import operation
from ._arguments import check_floating, check_same_dtype
from ._windows import always_with_indices, largest, pooled_shape
from .spatial import Sizes, per_axis, repeater

__builtins__ = PORTED


def _bounds(samples: Tensor, size: int, width: int, count: int) -> tuple[Tensor, Tensor]:
    """The windows of one dimension, for each plane. The samples' precision decides the rounding."""
    step = samples.new_full([], size - width) / samples.new_full([], max(count - 1, 1))
    at, shift = torch.arange(count, device=samples.device), samples[:, None]
    first = ((at + shift) * step).long() - (shift * step).long()
    first = torch.where(at == count - 1, size - width, first)
    return first, first + (width - 1)


def _fractional_max_pool(rank: int) -> Callable[..., Any]:
    def pool(
        input: Tensor,
        kernel_size: Sizes,
        output_size: Sizes | None = None,
        output_ratio: Any = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> Any:
        check_floating(input, "fractional_max_pool")
        size, kernel = pooled_shape(input, rank), per_axis(kernel_size, rank, "kernel_size")
        if output_size is None:
            if output_ratio is None:
                raise ValueError("fractional_max_pool needs an output_size or an output_ratio")
            ratios = zip(size, repeater(rank)(output_ratio), strict=True)
            output_size = [int(length * ratio) for length, ratio in ratios]
        counts = per_axis(output_size, rank, "output_size", 0)
        if any(n + width - 1 > old for n, width, old in zip(counts, kernel, size, strict=True)):
            raise RuntimeError(f"{counts} windows of size {kernel} do not fit a size of {size}")
        wanted = (math.prod(input.shape[: -rank - 1]), input.shape[-rank - 1], rank)
        samples = _random_samples
        if samples is None:
            samples = torch.rand(wanted, dtype=input.dtype, device=input.device)
        check_same_dtype(input, samples)
        if samples.shape[1:] != wanted[1:] or samples.shape[0] < wanted[0]:
            raise RuntimeError(f"_random_samples needs the shape {wanted}, not {samples.shape}")
        draws = samples.detach()[: wanted[0]].flatten(0, 1).unbind(1)
        draws = draws[::-1] if rank == 2 else draws  # 2d has the width first
        result = largest(input, list(map(_bounds, draws, size, kernel, counts)), kernel, [1] * rank)
        return result if return_indices else result[0]

    return pool


fractional_max_pool2d = operation("F.fractional_max_pool2d")(_fractional_max_pool(2))
fractional_max_pool3d = operation("F.fractional_max_pool3d")(_fractional_max_pool(3))
always_with_indices("F.fractional_max_pool2d_with_indices", fractional_max_pool2d)
always_with_indices("F.fractional_max_pool3d_with_indices", fractional_max_pool3d)

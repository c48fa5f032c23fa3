"""Average and power-average pooling."""

import math
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import int64
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import pooling
from tensorcompat.paddle._kernels.gradients import constant

from ..rules.operation import operation
from ._arguments import check_floating, scalar
from ._windows import adaptive_counts, sliding
from .padding import constant_pad_nd
from .spatial import Sizes, any_below, per_axis, run_batched

__builtins__ = PORTED


def _avg_pool(rank: int) -> Callable[..., Tensor]:
    def avg_pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Tensor:
        windows, counts = sliding(input, rank, kernel_size, stride, padding, ceil_mode)
        kernel, steps, before, after = windows
        shape, divisor = list(input.shape), divisor_override
        if rank == 3 and any_below([a - b for a, b in zip(shape[-3:], kernel, strict=True)], 0):
            raise RuntimeError(f"the input's size {shape[-3:]} is less than {kernel}")
        if divisor is not None and not (divisor := integer(divisor)):
            raise RuntimeError("divisor_override cannot be 0")
        if input.dtype is not int64:
            check_floating(input, "avg_pool")
        if 0 in shape:
            return constant([*shape[:-rank], *counts], 0, input.dtype, input)
        if divisor is None and count_include_pad and before == after:
            divisor = math.prod(kernel)
        elif divisor is None and count_include_pad and any(before):
            # The padding counts, but what overhangs it does not.
            input = constant_pad_nd(input, [pad for pad in before[::-1] for _ in range(2)])
            overhang = [more - pad for more, pad in zip(after, before, strict=True)]
            windows = pooling.Sliding(kernel, steps, [0] * rank, overhang)
        if input.dtype is not int64:
            return run_batched(pooling.avg_pool, input, rank, windows, divisor)

        def sums(x: Tensor) -> Tensor:
            return run_batched(pooling.avg_pool, x, rank, windows, 1)

        return sums(input).div(divisor or sums(torch.ones_like(input)), rounding_mode="trunc")

    return avg_pool


def _adaptive_avg_pool(rank: int) -> Callable[..., Tensor]:
    def adaptive_avg_pool(input: Tensor, output_size: Any) -> Tensor:
        counts = adaptive_counts(input, rank, output_size)
        if 0 in input.shape or 0 in counts:
            return constant([*input.shape[:-rank], *counts], 0, input.dtype, input)
        if counts == [1] * rank:
            return input.mean(list(range(-rank, 0)), keepdim=True)
        if not input.is_complex():
            check_floating(input, "adaptive_avg_pool")
        return run_batched(pooling.adaptive_avg_pool, input, rank, counts)

    return adaptive_avg_pool


def _lp_pool(rank: int) -> Callable[..., Tensor]:
    def lp_pool(
        input: Tensor,
        norm_type: float,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        ceil_mode: bool = False,
    ) -> Tensor:
        power = scalar(norm_type)
        if power == 0:
            raise ValueError("norm_type cannot be 0")
        if math.isinf(power):
            max_pool = getattr(torch.nn.functional, f"max_pool{rank}d")
            magnitudes = input.abs() if power > 0 else -input.abs()
            return max_pool(magnitudes, kernel_size, stride, ceil_mode=ceil_mode).abs()
        average = _avg_pool(rank)(input**power, kernel_size, stride, 0, ceil_mode)
        area = math.prod(per_axis(kernel_size, rank, "kernel_size"))
        # At 0 the root has no derivative, and PyTorch passes no gradient back.
        return (torch.where(average == 0, 0, average) * area) ** (1 / power)

    return lp_pool


operation("F.avg_pool1d torch.avg_pool1d")(_avg_pool(1))
avg_pool2d = operation("F.avg_pool2d", out=True)(_avg_pool(2))
operation("F.avg_pool3d", out=True)(_avg_pool(3))
operation("F.adaptive_avg_pool1d torch.adaptive_avg_pool1d")(_adaptive_avg_pool(1))
operation("F.adaptive_avg_pool2d")(_adaptive_avg_pool(2))
operation("F.adaptive_avg_pool3d")(_adaptive_avg_pool(3))
operation("F.lp_pool1d")(_lp_pool(1))
operation("F.lp_pool2d")(_lp_pool(2))
operation("F.lp_pool3d")(_lp_pool(3))

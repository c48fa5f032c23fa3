"""Max pooling over windows at random, uneven steps."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from paddle import Tensor

from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._kernels.casts import widen
from tensorcompat.paddle._torch.nn.modules._layers import Settings, layer

from ..rules.operation import operation
from ._floats import check_floating, check_same_dtype
from ._spatial import Sizes, per_axis, repeater
from ._windows import always_with_indices, flat_windows, largest, no_maxima, pooled_shape


def _positions(sample: Any, size: int, width: int, count: int) -> list[range]:
    """The windows of one dimension. The sample's own precision decides the rounding."""
    real = type(sample)
    step = real(size - width) / real(max(count - 1, 1))
    starts = [int((real(at) + sample) * step) - int(sample * step) for at in range(count - 1)]
    return [range(start, start + width) for start in (*starts, size - width)]


def _fractional_max_pool(rank: int) -> Callable[..., Any]:
    @operation(f"F.fractional_max_pool{rank}d")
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
        wanted = [math.prod(input.shape[: -rank - 1]), input.shape[-rank - 1], rank]
        samples = (
            torch.rand(wanted, dtype=input.dtype) if _random_samples is None else _random_samples
        )
        check_same_dtype(input, samples)
        if samples.shape[1:] != wanted[1:] or samples.shape[0] < wanted[0]:
            raise RuntimeError(f"_random_samples needs the shape {wanted}, not {samples.shape}")
        if 0 in input.shape or 0 in counts:
            result = no_maxima(input, counts)
        else:
            draws = widen(samples.detach()).numpy()[: wanted[0]].reshape(-1, rank)
            windows = [
                flat_windows(size, list(map(_positions, plane, size, kernel, counts)))[0]
                for plane in (draws[:, ::-1] if rank == 2 else draws)  # 2d has the width first
            ]
            result = largest(input, np.stack(windows), counts)
        return result if return_indices else result[0]

    return pool


def _checked(rank: int) -> Callable[[Settings], None]:
    def prepare(settings: Settings) -> None:
        if (settings["output_size"] is None) == (settings["output_ratio"] is None):
            raise ValueError("give either output_size or output_ratio")
        for name in ("kernel_size", "output_size", "output_ratio"):
            if settings[name] is not None:
                settings[name] = repeater(rank)(settings[name])
        if not all(0 < ratio < 1 for ratio in settings["output_ratio"] or ()):
            raise ValueError(f"output_ratio must be between 0 and 1: {settings['output_ratio']}")

    return prepare


for _rank in (2, 3):
    _pool = _fractional_max_pool(_rank)
    always_with_indices(f"F.fractional_max_pool{_rank}d_with_indices", _pool)
    layer(
        f"FractionalMaxPool{_rank}d",
        _pool,
        "kernel_size, output_size=None, output_ratio=None, return_indices=False, "
        "_random_samples=None",
        shows="",
        prepare=_checked(_rank),
        buffers=("_random_samples",),
    )

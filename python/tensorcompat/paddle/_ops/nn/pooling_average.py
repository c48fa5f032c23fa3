"""Average and power-average pooling."""

import math
import operator
from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._torch.nn.modules._layers import Settings, layer

from ..rules.operation import operation
from ._floats import constant, empty_result, float64, in_floats, linear_map, scalar, unsaved
from ._spatial import Sizes, on_images, repeater
from ._windows import Sliding, adaptive_counts, sliding
from .padding import constant_pad_nd
from .pooling_max import default_stride


def _kernel(
    input: Tensor, rank: int, sizes: tuple[list[int], ...], exclusive: bool, adaptive: bool
) -> Tensor:
    pool, layout = (_C_ops.pool3d, "NCDHW") if rank == 3 else (_C_ops.pool2d, "NCHW")
    options = False, exclusive, layout, "avg", False, adaptive, "EXPLICIT"
    return on_images(lambda x: unsaved(pool(x, *sizes, *options)), input, rank)


def _sums(input: Tensor, windows: Sliding) -> Tensor:
    sides: list[int] = []
    for size, width, step, pad, _, count in zip(*windows[:6], strict=True):
        sides[:0] = [pad, max((count - 1) * step + width - size - pad, 0)]
    rank = len(windows.size)
    sizes = windows._replace(padding=[0] * rank).for_kernel()
    averages = _kernel(constant_pad_nd(input, sides), rank, sizes, True, False)
    return averages * math.prod(windows.kernel)


def _divisors(like: Tensor, windows: Sliding, count_include_pad: bool) -> Tensor:
    """How many elements each window averages."""
    result = constant(1, like)
    for size, pad, ranges in zip(windows.size, windows.padding, windows.positions(), strict=True):
        low, high = (-pad, size + pad) if count_include_pad else (0, size)
        lengths = [min(found.stop, high) - max(found.start, low) for found in ranges]
        result = result.unsqueeze(-1) * constant(lengths, like)
    return result


@in_floats
def _average(input: Tensor, windows: Sliding, include_pad: bool, divisor: int | None) -> Tensor:
    rank = len(windows.size)
    if 0 in input.shape:
        return empty_result([*input.shape[:-rank], *windows.counts], input)
    if divisor is not None:
        return _sums(input, windows) / divisor
    if windows.overhangs:
        return _sums(input, windows) / _divisors(input, windows, include_pad)
    return _kernel(input, rank, windows.for_kernel(), not include_pad, False)


def _average_of_integers(
    input: Tensor, windows: Sliding, include_pad: bool, divisor: int | None
) -> Tensor:
    x = cast(input, float64)
    if 0 in x.shape:
        return cast(_average(x, windows, include_pad, divisor), paddle.int64)
    if x.abs().max().item() * math.prod(windows.kernel) >= 2**50:
        raise unsupported("avg_pool", "integers this large", "they are summed in float64")
    divisors = _divisors(x, windows, include_pad) if divisor is None else constant(divisor, x)
    return cast(_C_ops.divide(paddle.round(_sums(x, windows)), divisors), paddle.int64)


def _avg_pool(rank: int) -> Callable[..., Tensor]:
    @operation(f"F.avg_pool{rank}d" + " torch.avg_pool1d" * (rank == 1), out=rank > 1)
    def avg_pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Tensor:
        windows = sliding(input, rank, kernel_size, stride, padding, 1, ceil_mode)
        if rank == 3 and any(map(operator.lt, windows.size, windows.kernel)):
            raise RuntimeError(f"the input's size {windows.size} is less than {windows.kernel}")
        if divisor_override is not None and not (divisor_override := integer(divisor_override)):
            raise RuntimeError("divisor_override cannot be 0")
        average = _average_of_integers if input.dtype is paddle.int64 else _average
        return average(input, windows, count_include_pad, divisor_override)

    return avg_pool


AVG_POOL = {rank: _avg_pool(rank) for rank in (1, 2, 3)}


def _adaptive_avg_pool(rank: int) -> Callable[..., Tensor]:
    @operation(f"F.adaptive_avg_pool{rank}d" + " torch.adaptive_avg_pool1d" * (rank == 1))
    def adaptive_avg_pool(input: Tensor, output_size: Any) -> Tensor:
        counts = adaptive_counts(input, rank, output_size)
        if 0 in input.shape or 0 in counts:
            return empty_result([*input.shape[:-rank], *counts], input)
        counts = [1, *counts] if rank == 1 else counts
        sizes = counts, [1] * len(counts), [0] * len(counts)
        return linear_map(lambda x: _kernel(x, rank, sizes, True, True), input)

    return adaptive_avg_pool


ADAPTIVE_AVG_POOL = {rank: _adaptive_avg_pool(rank) for rank in (1, 2, 3)}


def _lp_pool(rank: int) -> Callable[..., Tensor]:
    @operation(f"F.lp_pool{rank}d")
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
            sign = math.copysign(1, power)
            max_pool = getattr(torch.nn.functional, f"max_pool{rank}d")
            magnitudes = torch.mul(torch.abs(input), int(sign))
            return torch.abs(max_pool(magnitudes, kernel_size, stride, ceil_mode=ceil_mode))
        average = AVG_POOL[rank](torch.pow(input, power), kernel_size, stride, 0, ceil_mode)
        area = math.prod(sliding(input, rank, kernel_size, stride, 0, 1, ceil_mode).kernel)
        # At 0 the root has no slope, and PyTorch passes no gradient back.
        total = torch.mul(torch.where(torch.eq(average, 0), 0, average), area)
        return torch.pow(total, 1 / power)

    return lp_pool


def _as_tuples(settings: Settings) -> None:
    default_stride(settings)
    for name in ("kernel_size", "stride", "padding"):
        settings[name] = repeater(1)(settings[name])


_SLIDING = "kernel_size, stride=None, padding=0, ceil_mode=False, count_include_pad=True"
_AvgPoolNd = layer("_AvgPoolNd", None)
_AdaptiveAvgPoolNd = layer("_AdaptiveAvgPoolNd", None, "output_size")
_LPPoolNd = layer("_LPPoolNd", None, "norm_type, kernel_size, stride=None, ceil_mode=False")
for _base in (_AvgPoolNd, _AdaptiveAvgPoolNd, _LPPoolNd):
    define(f"torch.nn.modules.pooling.{_base.__name__}", _base)

for _rank in (1, 2, 3):
    layer(
        f"AvgPool{_rank}d",
        AVG_POOL[_rank],
        _SLIDING + ", divisor_override=None" * (_rank > 1),
        base=_AvgPoolNd,
        shows="kernel_size={kernel_size}, stride={stride}, padding={padding}",
        prepare=default_stride if _rank > 1 else _as_tuples,
    )
    layer(f"AdaptiveAvgPool{_rank}d", ADAPTIVE_AVG_POOL[_rank], base=_AdaptiveAvgPoolNd)
    layer(f"LPPool{_rank}d", _lp_pool(_rank), base=_LPPoolNd)

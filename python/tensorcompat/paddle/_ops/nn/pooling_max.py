"""Max pooling, with sliding or adaptive windows."""

from collections.abc import Callable
from typing import Any

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._torch.nn.modules._layers import Settings, layer

from ..rules.operation import operation
from ._floats import check_floating, float32, ordinary, unsaved
from ._spatial import Sizes, on_images, spatial_shape
from ._windows import (
    Sliding,
    adaptive_counts,
    adaptive_positions,
    always_with_indices,
    flat_windows,
    largest,
    no_maxima,
    sliding,
)


def _fused(input: Tensor, windows: Sliding) -> Tensor:
    kernel, stride, padding = windows.for_kernel()
    pool, layout = (_C_ops.pool2d, "NCHW") if len(kernel) == 2 else (_C_ops.pool3d, "NCDHW")
    if windows.overhangs:  # Paddle's ceil_mode keeps windows that lie wholly in the padding
        after = [
            max((count - 1) * step + width - size - pad, 0)
            for size, width, step, pad, _, count in zip(*windows[:6], strict=True)
        ]
        after[:0] = [0] * (len(kernel) - len(after))
        padding = [side for both in zip(padding, after, strict=True) for side in both]
    options = False, True, layout, "max", False, False, "EXPLICIT"
    return on_images(
        lambda x: unsaved(pool(x, kernel, stride, padding, *options)), input, len(windows.size)
    )


def _with_indices(input: Tensor, windows: Sliding) -> tuple[Tensor, Tensor]:
    if 0 in input.shape:
        return no_maxima(input, windows.counts)
    flat, hollow = flat_windows(windows.size, windows.positions())
    if hollow.any():
        raise unsupported(
            "max_pool", "this padding and dilation", "a window misses every element of the input"
        )
    return largest(input, flat[None], windows.counts)


def _max_pool(rank: int) -> Callable[..., Any]:
    @operation(f"F.max_pool{rank}d torch.max_pool{rank}d")
    def max_pool(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any:
        windows = sliding(input, rank, kernel_size, stride, padding, dilation, ceil_mode)
        # Paddle's kernel has no dilation, skips NaN, and gives a finite number for -inf.
        plain = input.dtype is float32 and not return_indices and max(windows.dilation) == 1
        if plain and 0 not in input.shape and ordinary(input):
            return _fused(input, windows)
        result = _with_indices(input, windows)
        return result if return_indices else result[0]

    builtin = " torch.max_pool1d_with_indices" * (rank == 1)
    always_with_indices(f"F.max_pool{rank}d_with_indices{builtin}", max_pool)
    return max_pool


def _adaptive_max_pool(rank: int) -> Callable[..., Any]:
    @operation(f"F.adaptive_max_pool{rank}d")
    def adaptive_max_pool(input: Tensor, output_size: Any, return_indices: bool = False) -> Any:
        check_floating(input, "adaptive_max_pool")
        counts, size = adaptive_counts(input, rank, output_size), spatial_shape(input, rank)
        if 0 in input.shape or 0 in counts:
            result = no_maxima(input, counts)
        else:
            flat, _ = flat_windows(size, list(map(adaptive_positions, size, counts)))
            result = largest(input, flat[None], counts)
        return result if return_indices else result[0]

    builtin = " torch.adaptive_max_pool1d" * (rank == 1)
    always_with_indices(f"F.adaptive_max_pool{rank}d_with_indices{builtin}", adaptive_max_pool)
    return adaptive_max_pool


def default_stride(settings: Settings) -> None:
    if settings["stride"] is None:
        settings["stride"] = settings["kernel_size"]


_MaxPoolNd = layer(
    "_MaxPoolNd",
    None,
    "kernel_size, stride=None, padding=0, dilation=1, return_indices=False, ceil_mode=False",
    shows="kernel_size={kernel_size}, stride={stride}, padding={padding}, dilation={dilation}, "
    "ceil_mode={ceil_mode}",
    prepare=default_stride,
)
_AdaptiveMaxPoolNd = layer(
    "_AdaptiveMaxPoolNd",
    None,
    "output_size, return_indices=False",
    shows="output_size={output_size}",
)
define("torch.nn.modules.pooling._MaxPoolNd", _MaxPoolNd)
define("torch.nn.modules.pooling._AdaptiveMaxPoolNd", _AdaptiveMaxPoolNd)

for _rank in (1, 2, 3):
    layer(f"MaxPool{_rank}d", _max_pool(_rank), base=_MaxPoolNd)
    layer(f"AdaptiveMaxPool{_rank}d", _adaptive_max_pool(_rank), base=_AdaptiveMaxPoolNd)

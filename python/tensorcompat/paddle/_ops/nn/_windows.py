"""Where the windows of a pooling lie, and the largest element of each."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integers
from tensorcompat.paddle._base.dtypes import Kind, int64, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.casts import widen
from tensorcompat.paddle._kernels.gradients import constant
from tensorcompat.paddle._kernels.pooling import Sliding, window_argmax

from ..rules.operation import operation
from .spatial import Sizes, any_below, per_axis, spatial_shape

__builtins__ = PORTED


def pooled_shape(input: Tensor, rank: int) -> list[int]:
    size = spatial_shape(input, rank)
    if 0 in size:
        raise RuntimeError(f"pooling needs elements to pool, not the shape {list(input.shape)}")
    return size


def sliding(
    input: Tensor,
    rank: int,
    kernel_size: Sizes,
    stride: Sizes | None,
    padding: Sizes,
    ceil_mode: bool,
    dilation: Sequence[int] = (1, 1, 1),
) -> tuple[Sliding, list[int]]:
    """The windows, and how many of them there are along each dimension."""
    size, kernel = pooled_shape(input, rank), per_axis(kernel_size, rank, "kernel_size")
    unset = stride is None or (isinstance(stride, list | tuple) and not stride)
    steps = kernel if unset else per_axis(stride, rank, "stride")
    before, after, reach = per_axis(padding, rank, "padding", 0), [], []
    for width, step, pad, gap in zip(kernel, steps, before, dilation, strict=False):
        if any_below([width // 2], pad):
            raise RuntimeError(f"padding {before} must be at most half of kernel_size {kernel}")
        reach.append(gap * (width - 1) + 1)
        # ceil_mode adds a window that overhangs, if it starts before the padding at the end.
        after.append(min(pad + step - 1, reach[-1] - 1) if ceil_mode else pad)
    windows = Sliding(reach, steps, before, after)
    counts = windows.counts(size)
    if any_below(counts, 1):
        raise RuntimeError(f"kernel_size {kernel} leaves nothing of an input of size {size}")
    return windows, counts


def adaptive_counts(input: Tensor, rank: int, output_size: Any) -> list[int]:
    """The output size, in which None keeps the input's."""
    size = pooled_shape(input, rank)
    if isinstance(output_size, list | tuple):
        if len(output_size) != rank:
            raise RuntimeError(f"output_size must be an integer or {rank}, not {output_size}")
        pairs = zip(output_size, size, strict=True)
        output_size = integers([old if new is None else new for new, old in pairs])
    return per_axis(output_size, rank, "output_size", 0)


def largest(
    input: Tensor, bounds: list[tuple[Tensor, Tensor]], widths: list[int], dilation: list[int]
) -> tuple[Tensor, Tensor]:
    """The maximum of each window, and its flat position.

    For each dimension, `bounds` has the first and last positions of the windows, which may be given
    for each plane, and `widths` the most elements that one has.
    """
    if kind(input) in (Kind.BOOL, Kind.COMPLEX):
        raise RuntimeError("max pooling takes real numbers, not bool or complex tensors")
    rank = len(bounds)
    shape = [*input.shape[:-rank], *(first.shape[-1] for first, _ in bounds)]
    if 0 in shape:
        return constant(shape, 0, input.dtype, input), input.new_zeros(shape, dtype=int64)
    planes = input.detach().reshape(-1, *input.shape[-rank:])
    planes = widen(planes) if input.is_floating_point() else planes.long()
    tables = [torch.stack(both, -1).view(-1, both[0].shape[-1], 2) for both in bounds]
    positions = window_argmax(planes, tables, widths, dilation).view(shape)
    return input.flatten(-rank).gather(-1, positions.flatten(-rank)).view(shape), positions


def always_with_indices(names: str, pool: Callable[..., Any]) -> None:
    """Cover the names with a pooling function, as if its `return_indices` were true."""
    signature = inspect.signature(pool)

    def with_indices(*args: Any, **kwargs: Any) -> Any:
        return pool(**{**signature.bind(*args, **kwargs).arguments, "return_indices": True})

    vars(with_indices)["__signature__"] = signature
    operation(names)(with_indices)

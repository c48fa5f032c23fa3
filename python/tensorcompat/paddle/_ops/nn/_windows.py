"""Where the windows of a pooling lie, and the largest element of each."""

import inspect
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import integers
from tensorcompat.paddle._base.dtypes import Kind, kind
from tensorcompat.paddle._kernels.casts import cast, widen

from ..rules.operation import operation
from ._floats import empty_result
from ._spatial import Sizes, indices, per_axis, spatial_shape


class Sliding(NamedTuple):
    """Windows of one size at equal steps. Each field has a value for each spatial dimension."""

    size: list[int]
    kernel: list[int]
    stride: list[int]
    padding: list[int]
    dilation: list[int]
    counts: list[int]
    overhangs: bool  # whether ceil_mode added a window that reaches past the padding

    def positions(self) -> list[list[range]]:
        """For each dimension, the positions in each window, those in the padding included."""
        return [
            [
                range(at * step - pad, at * step - pad + gap * (width - 1) + 1, gap)
                for at in range(count)
            ]
            for _, width, step, pad, gap, count in zip(*self[:6], strict=True)
        ]

    def for_kernel(self) -> tuple[list[int], list[int], list[int]]:
        """The kernel size, stride and padding for Paddle, which has no 1d pooling."""
        if len(self.size) > 1:
            return self.kernel, self.stride, self.padding
        return [1, *self.kernel], [1, *self.stride], [0, *self.padding]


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
    dilation: Sizes,
    ceil_mode: bool,
) -> Sliding:
    size, kernel = pooled_shape(input, rank), per_axis(kernel_size, rank, "kernel_size")
    unset = stride is None or (isinstance(stride, list | tuple) and not stride)
    steps = kernel if unset else per_axis(stride, rank, "stride")
    pads, gaps = per_axis(padding, rank, "padding", 0), per_axis(dilation, rank, "dilation")
    counts, overhangs = [], False
    for length, width, step, pad, gap in zip(size, kernel, steps, pads, gaps, strict=True):
        if pad > width // 2:
            raise RuntimeError(f"padding {pads} must be at most half of kernel_size {kernel}")
        whole, rest = divmod(length + 2 * pad - gap * (width - 1) - 1, step)
        # The added window must start before the padding at the end.
        added = bool(ceil_mode and rest and (whole + 1) * step < length + pad)
        counts.append(whole + 1 + added)
        overhangs |= added
    if min(counts) < 1:
        raise RuntimeError(f"kernel_size {kernel} leaves nothing of an input of size {size}")
    return Sliding(size, kernel, steps, pads, gaps, counts, overhangs)


def adaptive_counts(input: Tensor, rank: int, output_size: Any) -> list[int]:
    """The output size, in which None keeps the input's."""
    size = pooled_shape(input, rank)
    if isinstance(output_size, list | tuple):
        if len(output_size) != rank:
            raise RuntimeError(f"output_size must be an integer or {rank}, not {output_size}")
        pairs = zip(output_size, size, strict=True)
        output_size = integers([old if new is None else new for new, old in pairs])
    return per_axis(output_size, rank, "output_size", 0)


def adaptive_positions(size: int, count: int) -> list[range]:
    return [range(at * size // count, -(-(at + 1) * size // count)) for at in range(count)]


def flat_windows(size: list[int], windows: list[list[range]]) -> tuple[Any, Any]:
    """A row for each window with its flat positions in the input, and which rows have none.

    A short row repeats its last position, which cannot change its maximum or where that is.
    """
    flat, hollow = np.zeros((1, 1), np.int64), np.zeros(1, bool)
    for length, ranges in zip(size, windows, strict=True):
        inside = [[at for at in found if 0 <= at < length] for found in ranges]
        width = max(1, *map(len, inside))
        rows = np.array([row + (row[-1:] or [0]) * (width - len(row)) for row in inside])
        flat = flat[:, None, :, None] * length + rows[None, :, None, :]
        flat = flat.reshape(flat.shape[0] * len(rows), -1)
        hollow = (hollow[:, None] | np.array([not row for row in inside])).ravel()
    return flat, hollow


def largest(input: Tensor, windows: Any, counts: list[int]) -> tuple[Tensor, Tensor]:
    """Maxima and their flat positions, given these as (planes or 1, windows, positions).

    As in PyTorch, the first of equal elements wins, and the last NaN wins over all.
    """
    if kind(input) in (Kind.BOOL, Kind.COMPLEX):
        raise RuntimeError("max pooling takes real numbers, not bool or complex tensors")
    leading = list(input.shape)[: -len(counts)]
    planes = _C_ops.reshape(widen(input), [math.prod(leading), -1])
    positions = _C_ops.expand(indices(windows), [planes.shape[0], -1, -1])
    flat = _C_ops.reshape(positions, [planes.shape[0], -1])
    values = _C_ops.reshape(_C_ops.take_along_axis(planes.detach(), flat, 1), positions.shape)
    best = _C_ops.take_along_axis(positions, paddle.argmax(values, 2, keepdim=True), 2)
    last_nan = _C_ops.max((positions + 1) * cast(values != values, paddle.int64), [2], True) - 1
    best = _C_ops.squeeze(_C_ops.where(last_nan < 0, best, last_nan), [2])
    shape = [*leading, *counts]
    result = _C_ops.reshape(_C_ops.take_along_axis(planes, best, 1), shape)
    return cast(result, input.dtype), _C_ops.reshape(best, shape)


def always_with_indices(names: str, pool: Callable[..., Any]) -> None:
    """Cover the names with a pooling function, as if its `return_indices` were true."""
    signature = inspect.signature(pool)

    def with_indices(*args: Any, **kwargs: Any) -> Any:
        return pool(**{**signature.bind(*args, **kwargs).arguments, "return_indices": True})

    vars(with_indices)["__signature__"] = signature
    operation(names)(with_indices)


def no_maxima(input: Tensor, counts: list[int]) -> tuple[Tensor, Tensor]:
    shape = [*input.shape[: -len(counts)], *counts]
    return empty_result(shape, input), paddle.zeros(shape, paddle.int64)

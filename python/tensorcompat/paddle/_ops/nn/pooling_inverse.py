"""Putting maxima back where max pooling found them."""

import math
from collections.abc import Callable, Sequence

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import integers
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._torch.nn.modules._layers import Settings, layer

from ..rules.operation import operation
from ._floats import empty_result, in_floats, unsaved
from ._spatial import Sizes, per_axis, repeater
from ._windows import pooled_shape
from .pooling_max import default_stride


@in_floats
def _max_unpool(input: Tensor, indices: Tensor, size: list[int]) -> Tensor:
    if indices.dtype is not paddle.int64 or indices.shape != input.shape:
        raise RuntimeError(f"indices must be int64, of the input's shape {list(input.shape)}")
    leading, area = list(input.shape)[: -len(size)], math.prod(size)
    if 0 in input.shape:
        return empty_result([*leading, *size], input)
    if indices.min().item() < 0 or indices.max().item() >= area:
        raise RuntimeError(f"an index lies outside an output of size {size}")
    rows = [1, math.prod(leading), 1, -1]
    values, places = _C_ops.reshape(input, rows), _C_ops.reshape(cast(indices, paddle.int32), rows)
    result = _C_ops.unpool(values, places, [1, 1], [1, 1], [0, 0], [1, area], "NCHW")
    return _C_ops.reshape(unsaved(result), [*leading, *size])


def _unpool(rank: int) -> Callable[..., Tensor]:
    @operation(f"F.max_unpool{rank}d")
    def max_unpool(
        input: Tensor,
        indices: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        output_size: Sequence[int] | None = None,
    ) -> Tensor:
        kernel, pads = (
            per_axis(kernel_size, rank, "kernel_size"),
            per_axis(padding, rank, "padding", 0),
        )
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
        return _max_unpool(input, indices, size)

    return max_unpool


def _as_tuples(rank: int) -> Callable[[Settings], None]:
    def prepare(settings: Settings) -> None:
        default_stride(settings)
        settings.update({name: repeater(rank)(value) for name, value in settings.items()})

    return prepare


def _indices_then_size(unpool: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The order in which the layer is called."""
    return lambda input, indices, output_size=None, *, kernel_size, stride, padding: unpool(
        input, indices, kernel_size, stride, padding, output_size
    )


for _rank in (1, 2, 3):
    layer(
        f"MaxUnpool{_rank}d",
        _indices_then_size(_unpool(_rank)),
        "kernel_size, stride=None, padding=0",
        prepare=_as_tuples(_rank),
    )

"""The rules of kernels that view a tensor, change it, or ask where it lies."""

import dataclasses
import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from tensorcompat import _shapes
from tensorcompat.paddle._base.classes import DType, ParameterBase, Tensor
from tensorcompat.paddle._base.devices import META_DEVICE, device
from tensorcompat.paddle._base.dispatch import tensors_in
from tensorcompat.paddle._base.dtypes import complex_of, info, real_of

from .dispatch import check_on_meta, rule
from .tensors import (
    Layout,
    MetaTensor,
    dense,
    describe,
    described_by,
    no_data,
    parameter_like,
    set_layout,
    with_history,
    with_layout,
)

rule("host.values host.item memory.to_dlpack")(no_data)
rule("parameters.parameter")(parameter_like)
rule("grads.detach grads.data_of memory.alias")(lambda x: x.detach())
rule("pointwise.unwatched")(lambda x: x)
rule("strides.capacity memory.storage_length")(lambda x: x._layout.storage.capacity)
rule("memory.storage_address")(lambda x: id(x._layout.storage))
# No value is known to be out of range, and any may be rare.
rule("comparisons.refuse embedding.check_indices")(lambda *args, **kwargs: None)
rule("comparisons.may_hold")(lambda mask: True)


@rule("memory.to_array")
def _to_array(x: Tensor) -> None:
    raise TypeError("a tensor on the meta device has no values to give to NumPy")


@rule("casts.move")
def _move(x: Tensor, where: device) -> Tensor:
    if where is not META_DEVICE:
        no_data()
    return with_history(with_layout(dense(describe(x))), [x])


@rule("strides.restride")
def _restride(
    x: Tensor, shape: Sequence[int], strides: Sequence[int], start: int, dtype: DType = None
) -> Tensor:
    dtype, layout = dtype or x.dtype, x._layout
    offset = (layout.offset + start) * x.element_size() // info(dtype).itemsize
    return with_layout(Layout(described_by(shape, dtype), list(strides), offset, layout.storage))


@rule("strided_views.as_strided")
def _view(
    x: Tensor, shape: Sequence[int], strides: Sequence[int], start: int = 0, dtype: DType = None
) -> Tensor:
    return with_history(_restride(x, shape, strides, start, dtype), [x])


@rule("views.reshape")
def _reshape(x: Tensor, shape: Sequence[int]) -> Tensor:
    layout = dense(_shapes.reshape(describe(x), shape))
    shape = layout.described.shape
    strides = layout.strides if x.is_contiguous() else _strides_of_view(x, shape)
    return with_history(with_layout(layout), [x]) if strides is None else _view(x, shape, strides)


def _strides_of_view(x: Tensor, shape: Sequence[int]) -> list[int] | None:
    """None unless each break in the steps through memory falls between two of the new axes."""
    breaks, count, next_step = {}, 1, None
    for size, step in zip(reversed(x.shape), reversed(x.strides), strict=True):
        if size != 1:
            if step != next_step:
                breaks[count] = step
            count, next_step = count * size, step * size
    strides, count, step = [], 1, 1
    for size in reversed(shape):
        strides.append(breaks.pop(count, step))
        count, step = count * size, strides[-1] * size
    return None if breaks else strides[::-1]


@rule("views.permute")
def _permute(x: Tensor, order: Sequence[int]) -> Tensor:
    return _view(x, _shapes.permute(describe(x), order).shape, [x.strides[dim] for dim in order])


@rule("views.broadcast pointwise.broadcast")
def _broadcast(x: Tensor, shape: Sequence[int]) -> Tensor:
    if not isinstance(x, MetaTensor):
        x = _move(x, META_DEVICE)
    added = len(shape) - len(x.shape)
    kept = zip(x.shape, shape[added:], x.strides, strict=True)
    strides = [0] * added + [0 if old == 1 != new else step for old, new, step in kept]
    return _view(x, _shapes.expand(describe(x), shape).shape, strides)


@rule("views.cut")
def _cut(x: Tensor, cuts: Sequence[tuple[int, int, int, int]], drop: Sequence[int] = ()) -> Tensor:
    shape, strides, first = list(x.shape), x.strides, 0
    for dim, start, stop, step in cuts:
        first += start * strides[dim]
        shape[dim] = (stop - start + step - 1) // step
        strides[dim] *= step
    for dim in reversed(drop):
        del shape[dim], strides[dim]
    return _view(x, shape, strides, first)


@rule("views.split")
def _split(x: Tensor, sizes: Sequence[int], dim: int) -> tuple[Tensor, ...]:
    starts = zip(accumulate(sizes, initial=0), sizes, strict=False)
    return tuple(_cut(x, [(dim, start, start + size, 1)]) for start, size in starts)


@rule("views.unbind")
def _unbind(x: Tensor, dim: int) -> tuple[Tensor, ...]:
    return tuple(_cut(x, [(dim, at, at + 1, 1)], [dim]) for at in range(x.shape[dim]))


@rule("strided_views.as_real")
def _as_real(x: Tensor) -> Tensor:
    return _view(x, [*x.shape, 2], [*(2 * step for step in x.strides), 1], 0, real_of(x.dtype))


@rule("strided_views.as_complex")
def _as_complex(x: Tensor) -> Tensor:
    return _view(x, x.shape[:-1], [step // 2 for step in x.strides[:-1]], 0, complex_of(x.dtype))


@rule("strided_views.reinterpret")
def _reinterpret(x: Tensor, dtype: DType, shape: Sequence[int], strides: Sequence[int]) -> Tensor:
    return _restride(x, shape, strides, 0, dtype)


@rule("writing.overwrite")
def _overwrite(target: Tensor, value: Tensor | None = None) -> Tensor:
    if not isinstance(target, MetaTensor):
        no_data()
    target._layout.storage.version += 1
    return target


@rule("*_")
def _in_place(target: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return with_history(_overwrite(target), tensors_in(args, kwargs))


@rule("writing.record aliasing.take_history")
def _record(target: Tensor, value: Tensor) -> Tensor:
    with_history(vars(target).get("_base", target), [value])
    return with_history(target, [value])


@rule("storage.become grads.set_data")
def _become(x: Tensor, view: Tensor) -> None:
    check_on_meta(x, view)
    set_layout(x, view._layout)


@rule("storage.reserve")
def _reserve(x: Tensor, count: int) -> None:
    storage = x._layout.storage
    storage.capacity = count if storage.capacity == 0 else max(storage.capacity, count)


@rule("storage.straighten")
def _straighten(x: Tensor) -> bool:
    """Whether PyTorch may have laid it out otherwise: it covers all of a computed tensor."""
    layout, base = x._layout, vars(x).get("_base", x)
    is_whole = math.prod(x.shape) == layout.storage.capacity and 0 not in layout.strides
    if base is x or isinstance(base, ParameterBase) or not is_whole:
        return False
    set_layout(x, dataclasses.replace(layout, strides=dense(layout.described).strides))
    return True

"""The rules of kernels that view a tensor, change it, or read it."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NoReturn

from paddle import _pir_ops as ops

from tensorcompat._core import Dim
from tensorcompat.paddle._base.classes import Tensor

from .. import comparisons, views
from ..meta_device.tensors import describe, described_by
from . import values
from .program import PROGRAM, Value, require
from .recorder import Unrecordable, on_meta, recorder, refuse_write, rule
from .tensors import View, holding, reshaped, strided, value_of, view_of, viewing

rule("""strides.capacity memory.storage_length memory.storage_address pointwise.unwatched
    grads.detach grads.data_of memory.alias grads.grad_of grads.current_grad comparisons.may_hold
    storage.straighten storage.become grads.set_data""")(on_meta)
rule("writing.direct")(lambda *call: False)  # so every change in place comes to `overwrite`


@rule("host.* memory.to_array memory.to_dlpack memory.address")
def _read(*call: Any, **options: Any) -> NoReturn:
    raise Unrecordable(
        "this needs the values of a tensor, as a branch on one, item() and numpy() do, and they "
        "are not known until the program runs: compute with tensors, as with torch.where"
    )


@rule("engine.* graph.* hooks.*")
def _differentiate(*call: Any, **options: Any) -> NoReturn:
    raise Unrecordable("this needs gradients, and a program only makes predictions")


@rule("""strided_views.reinterpret strided_views.as_real strided_views.as_complex storage.reserve
    parameters.parameter casts.move sparse.*""")
def _change_memory(*call: Any, **options: Any) -> NoReturn:
    raise Unrecordable("a program cannot give a tensor's memory another type, size or device")


@rule("comparisons.refuse")
def _refuse(called: Any, mask: Tensor, *args: Any, **kwargs: Any) -> None:
    if 0 not in mask.shape:
        require(ops.logical_not(ops.any(value_of(mask), [], False)))


@rule("embedding.check_indices")
def _check_indices(called: Any, indices: Tensor, count: int, what: str) -> None:
    outside = comparisons.less(indices, 0), comparisons.greater_equal(indices, count)
    _refuse(called, comparisons.bitwise_or(*outside))


@rule("views.clone")
def _clone(called: Any, x: Tensor) -> Tensor:
    return holding(describe(x), value_of(x))


@rule("writing.overwrite")
def _overwrite(called: Any, target: Tensor, value: Tensor) -> Tensor:
    if 0 not in target.shape:
        view = view_of(target)
        if view.memory.owner:
            refuse_write(view.memory.owner)
        view.write(values.expand(value_of(value), value.shape, target.shape))
    return target


@rule("views.reshape")
def _reshape(called: Any, x: Tensor, shape: Sequence[int]) -> Tensor:
    if PROGRAM.get().has_measured(x.shape) and -1 not in shape:  # only the body knows that they fit
        return holding(described_by(shape, x.dtype), values.reshape(value_of(x), x.shape, shape))
    model = on_meta(called, x, shape)
    if model._layout.storage is not x._layout.storage:
        return holding(describe(model), values.reshape(value_of(x), x.shape, model.shape))
    return viewing(model._layout, reshaped(view_of(x), model.shape))


@rule("views.permute")
def _permute(called: Any, x: Tensor, order: Sequence[int]) -> Tensor:
    model, order = on_meta(called, x, order), [dim % len(order) for dim in order]
    back = [order.index(dim) for dim in range(len(order))]
    view = View(
        view_of(x),
        model.shape,
        lambda value: values.permute(value, order),
        lambda value: values.permute(value, back),
    )
    return viewing(model._layout, view)


@rule("views.broadcast pointwise.broadcast")
def _broadcast(called: Any, x: Tensor, shape: Sequence[int]) -> Tensor:
    model, have = on_meta(called, x, shape), x.shape
    view = View(view_of(x), model.shape, lambda value: values.expand(value, have, model.shape))
    return viewing(model._layout, view)


@rule("views.expand")
def _expand(called: Any, x: Tensor, shape: Sequence[int]) -> Tensor:
    return views.clone(views.broadcast(x, shape))


@rule("views.cut")
def _cut(called: Any, x: Tensor, cuts: values.Cuts, drop: Sequence[int] = ()) -> Tensor:
    source, have = view_of(x), x.shape
    # A table that is cut to a free length is taken to be long enough, which the program checks.
    settled = recorder().sizes.settled
    cuts = [cut if isinstance(have[cut[0]], Dim) else tuple(map(settled, cut)) for cut in cuts]
    model = on_meta(called, x, cuts, drop)

    def paste(part: Value) -> Value:
        return values.paste(source.read(), have, cuts, part)

    view = View(source, values.cut_shape(have, cuts), lambda v: values.cut(v, have, cuts), paste)
    return viewing(model._layout, reshaped(view, model.shape))


@rule("views.split")
def _split(called: Any, x: Tensor, sizes: Sequence[int], dim: int) -> tuple[Tensor, ...]:
    starts = zip(accumulate(sizes, initial=0), sizes, strict=False)
    return tuple(views.narrow(x, dim, start, start + size) for start, size in starts)


@rule("views.unbind")
def _unbind(called: Any, x: Tensor, dim: int) -> tuple[Tensor, ...]:
    if isinstance(count := x.shape[dim], Dim):
        raise Unrecordable(f"this makes a tensor for each step along the free size {count}")
    return tuple(views.select(x, dim, at) for at in range(count))


@rule("strides.restride strided_views.as_strided")
def _restride(called: Any, x: Tensor, *args: Any) -> Tensor:
    model = on_meta(called, x, *args)
    layout = model._layout
    return viewing(layout, strided(layout.storage, model.shape, layout.strides, layout.offset))

"""Views and their bases.

Paddle's views share memory but not history: after a write, other tensors on that memory would send
gradients to the values that were there before. So a view remembers its base, a base knows its live
views, and a recorded write gives all of them a new history.
"""

from typing import Any
from weakref import ref

import numpy as np
import paddle
from paddle import Tensor, _C_ops

from .dtypes import cast, widen

# The keys in a tensor's `__dict__`. Copies and pickles must leave them out.
BASE, VIEWS = "_base", "_views"

_CPU = paddle.CPUPlace()


def link(view: Tensor, source: Tensor) -> Tensor:
    """Record that `view`, a new tensor, shares the memory of `source`, and return it."""
    base = view.__dict__[BASE] = base_of(source)
    # Addresses are used again, so dead entries are overwritten and do not pile up.
    base.__dict__.setdefault(VIEWS, {})[id(view)] = ref(view)
    return view


def base_of(tensor: Tensor) -> Tensor:
    """The tensor that this is a view of, or else itself."""
    base = tensor.__dict__.get(BASE)
    return base if base is not None and base._is_shared_buffer_with(tensor) else tensor


def views_of(base: Tensor) -> list[Tensor]:
    entries = list(base.__dict__.get(VIEWS, {}).values())
    return [view for entry in entries if (view := entry()) is not None and base_of(view) is base]


def on_memory_of(memory: Tensor, history: Tensor) -> Tensor:
    """Move `history`, a new tensor with the same values, to the place of `memory`."""
    history._set_impl(memory)
    return history


def take_history(tensor: Tensor, history: Tensor) -> None:
    """Make gradients of `tensor` flow as those of `history`, a new tensor, would."""
    tensor.reconstruct_from_(on_memory_of(tensor, history), False)
    if tensor.__dict__.get("retains_grad"):
        tensor.retain_grads()


def spliced(base: Tensor, part: Tensor, value: Tensor) -> Tensor:
    """A copy of `base` with `value` where its view `part` lies, with gradients to both."""
    flat = _C_ops.index_put(_flat(base), [_positions(base, part)], _flat(value), False)
    return _shaped_like(flat, base)


def picked(base: Tensor, part: Tensor) -> Tensor:
    """A copy of the view `part`, with gradients to `base`. Its elements may overlap."""
    return _shaped_like(_C_ops.gather(_flat(base), _positions(base, part), 0), part)


def refresh_views(base: Tensor, written: Tensor) -> None:
    """After a recorded write to a part of `base`, bring the history of its views up to date."""
    for view in views_of(base):
        own_gradient = view.is_leaf and not view.stop_gradient
        if view.size and not own_gradient and (view.stop_gradient or _overlap(view, written)):
            take_history(view, picked(base, view))


def extent(tensor: Tensor) -> int:
    """How many elements of memory lie between the first of a tensor and its last."""
    return 1 + sum((n - 1) * step for n, step in zip(tensor.shape, tensor.strides, strict=True))


def _is_complex(tensor: Tensor) -> bool:
    return tensor.dtype is paddle.complex64 or tensor.dtype is paddle.complex128


def _reals(tensor: Tensor) -> Tensor:
    """Complex numbers as pairs, since a real view and a complex one can share a base."""
    return _C_ops.as_real(tensor) if _is_complex(tensor) else tensor


def _flat(tensor: Tensor) -> Tensor:
    return widen(_C_ops.reshape(_reals(tensor), [-1]))


def _shaped_like(flat: Tensor, model: Tensor) -> Tensor:
    if _is_complex(model):
        return _C_ops.as_complex(_C_ops.reshape(flat, [*model.shape, 2]))
    return cast(_C_ops.reshape(flat, model.shape), model.dtype)


def _layout(tensor: Tensor, memory: Any, itemsize: int, start: int = 0) -> Any:
    """An array that lies in `memory` as the tensor does in its own, from byte `start` on."""
    strides = [step * itemsize for step in tensor.strides]
    offset = (tensor.offset - start) // tensor.element_size() * itemsize
    return np.ndarray(tensor.shape, f"i{itemsize}", memory, offset, strides)


def _positions(base: Tensor, part: Tensor) -> Tensor:
    """Where each element of `part` stands in the flattened `base`."""
    base, part = _reals(base.detach()), _reals(part.detach())
    start = min(base.offset, part.offset)
    end = max(found.offset + extent(found) * found.element_size() for found in (base, part))
    slots = np.full((end - start) // base.element_size(), -1, np.int64)
    _layout(base, slots, 8, start)[...] = np.arange(base.size).reshape(base.shape)
    positions = _layout(part, slots, 8, start).flatten()
    if positions.min() < 0:
        raise RuntimeError("gradients cannot flow through a view that reaches outside its base")
    return Tensor(positions, _CPU)


def _overlap(a: Tensor, b: Tensor) -> bool:
    a, b = _reals(a.detach()), _reals(b.detach())
    memory = np.empty(a._holder_size() // a.element_size(), np.int8)  # never touched
    return bool(np.shares_memory(_layout(a, memory, 1), _layout(b, memory, 1)))

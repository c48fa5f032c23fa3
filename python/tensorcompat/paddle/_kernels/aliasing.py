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

from tensorcompat.paddle._base.dims import numel

from .casts import cast, widen
from .places import CPU

# The keys in a tensor's `__dict__`. Copies and pickles must leave them out.
BASE, VIEWS = "_base", "_views"


def link(view: Tensor, source: Tensor) -> Tensor:
    """Record that `view`, a new tensor, shares the memory of `source`, and return it."""
    base = view.__dict__[BASE] = base_of(source) if BASE in source.__dict__ else source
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
        if numel(view) and not own_gradient and (view.stop_gradient or _overlap(view, written)):
            take_history(view, picked(base, view))


def extent(tensor: Tensor) -> int:
    """How many elements of memory lie between the first of a tensor and its last."""
    return 1 + sum((n - 1) * step for n, step in zip(tensor.shape, tensor.strides, strict=True))


def index_tensor(indices: Any) -> Tensor:
    """A copy of an array of indices, at a fraction of the cost of `paddle.to_tensor`."""
    tensor = _C_ops.empty([0], paddle.int64, CPU)
    tensor.get_tensor().set(np.asarray(indices, np.int64, order="C"), CPU)
    return tensor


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


def _positions(base: Tensor, part: Tensor) -> Tensor:
    """Where each element of `part` stands in the flattened `base`."""
    base, part = _reals(base.detach()), _reals(part.detach())
    positions = _addresses(part)
    if base.is_contiguous():
        positions -= base.offset // base.element_size()
        inside = positions[0] >= 0 and positions[-1] < numel(base)
    else:
        own = _addresses(base)
        slots = np.full(max(own[-1], positions[-1]) + 1, -1)
        slots[own] = np.arange(own.size)
        positions = slots[positions]
        inside = positions.min() >= 0
    if not inside:
        raise RuntimeError("gradients cannot flow through a view that reaches outside its base")
    return index_tensor(positions)


def _addresses(tensor: Tensor) -> Any:
    """Where in memory each element lies. The first is the lowest and the last the highest."""
    found = np.array([tensor.offset // tensor.element_size()], np.int64)
    for size, step in zip(tensor.shape, tensor.strides, strict=True):
        found = (found[:, None] + np.arange(size) * step).ravel()
    return found


def _overlap(a: Tensor, b: Tensor) -> bool:
    memory = np.empty(a._holder_size(), np.int8)  # never touched

    def array(tensor: Tensor) -> Any:
        itemsize = tensor.element_size()
        strides = [step * itemsize for step in tensor.strides]
        return np.ndarray(tensor.shape, f"V{itemsize}", memory, tensor.offset, strides)

    return a is b or np.shares_memory(array(a), array(b))

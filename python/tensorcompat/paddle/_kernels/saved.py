"""Tensors that are saved for the backward pass, and the hooks that may pack them away."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.devices import CPU_DEVICE
from tensorcompat.paddle._base.dtypes import float32

from . import creation, writing
from .grads import grad_enabled, grad_mode
from .passes import callback
from .places import device_of
from .strides import restride

CHANGED_IN_PLACE = (
    "a tensor that the backward pass needs has been modified by an inplace operation: "
    "clone() it first, or use the form that returns a new tensor"
)
_MAX_RANK = 8  # of Paddle's unsqueeze

Unpack = Callable[[], Tensor]
paddle_unsqueeze = _C_ops.unsqueeze
_eager = paddle.base.core.eager


class _Packing(threading.local):
    def __init__(self) -> None:
        self.hooks: list[Callable[[Tensor], Unpack]] = []


PACKING = _Packing()
_in_any_thread: list[None] = []
_lock = threading.Lock()


def push_hook(pack: Callable[[Tensor], Unpack]) -> None:
    """Until `pop_hook`, save what `pack` returns in the place of each tensor."""
    with _lock, grad_mode(True):  # otherwise Paddle ignores the hooks
        if not _in_any_thread:
            _eager.register_saved_tensors_hooks(_pack_for_paddle, _unpack_for_paddle)
        _in_any_thread.append(None)
    PACKING.hooks.append(pack)


def pop_hook() -> None:
    PACKING.hooks.pop()
    with _lock:
        _in_any_thread.pop()
        if not _in_any_thread:
            _eager.reset_saved_tensors_hooks()


def _pack(x: Tensor) -> Unpack:
    with grad_mode(False):
        return PACKING.hooks[-1](x)


def _pack_for_paddle(x: Tensor | None) -> Callable[[], Any]:
    """Paddle has one pair of hooks for all threads. It takes only memory from what is unpacked."""
    x = x if x is None else x.detach()  # a result would keep its own step alive
    if x is None or not PACKING.hooks or not can_pass(x):
        return lambda: x
    unpack, shape, strides, offset, dtype = _pack(x), x.shape, x.strides, x.offset, x.dtype

    def in_first_layout() -> Tensor:
        found = unpack().detach()
        if found.shape != shape or found.dtype is not dtype:
            raise RuntimeError("an unpack hook must give the shape and dtype that were packed")
        if found.strides == strides and found.offset == offset:
            return found
        last = sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
        start = offset // found.element_size()
        memory = creation.empty([start + last + 1], dtype, device_of(found))
        writing.overwrite(restride(memory, shape, strides, start), found)
        return memory

    return in_first_layout


@callback
def _unpack_for_paddle(unpack: Unpack) -> Tensor:
    return unpack()


def can_pass(x: Tensor) -> bool:
    """Whether a gradient like `x` can pass through `same`. Paddle takes an empty one for none."""
    shape = x.shape
    return 0 not in shape and len(shape) <= _MAX_RANK and x.is_dense()


def same(x: Tensor) -> Tensor:
    """A new tensor on the same memory, after the cheapest step that Paddle can record."""
    return paddle_unsqueeze(x, ())


_NOTHING = creation.empty([], float32, CPU_DEVICE)


class History:
    """Where the gradient of a tensor goes, without its memory."""

    def __init__(self, x: Tensor) -> None:
        self.shape, self.dtype, self.device = x.shape, x.dtype, device_of(x)
        self.is_whole = not can_pass(x)
        self.tensor = x if self.is_whole else same(x)
        if not self.is_whole:
            self.tensor._set_impl(_NOTHING)

    def on(self, memory: Tensor | None = None) -> Tensor:
        """A tensor with this history. Without `memory`, its values mean nothing."""
        if self.is_whole:
            return self.tensor
        if memory is None:
            one = creation.empty([1], self.dtype, self.device)
            memory = restride(one, self.shape, [0] * len(self.shape), 0)
        self.tensor._set_impl(memory)
        found = same(self.tensor)
        self.tensor._set_impl(_NOTHING)
        return found


def _packed(x: Any) -> Callable[[], Any]:
    if not isinstance(x, Tensor):
        return lambda: x
    unpack = _pack(x)
    if x.stop_gradient:
        return lambda: unpack().detach()
    with grad_mode(True):
        history = History(x)
    return lambda: history.on(unpack()) if grad_enabled() else unpack()


def save(values: Sequence[Any]) -> Callable[[], Sequence[Any]]:
    """Keep values for the backward pass. The function returned gives them back."""
    if PACKING.hooks:
        packed = list(map(_packed, values))
        return lambda: [unpack() for unpack in packed]
    return watch(values)


def watch(values: Sequence[Any]) -> Callable[[], Sequence[Any]]:
    """`save` without hooks. Giving the values back fails if a tensor has changed."""
    versions = [(x, x.inplace_version) for x in values if isinstance(x, Tensor)]

    def restore() -> Sequence[Any]:
        for x, version in versions:
            if x.inplace_version != version:
                raise RuntimeError(CHANGED_IN_PLACE)
        return values

    return restore

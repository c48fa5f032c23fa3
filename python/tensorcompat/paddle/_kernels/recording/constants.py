"""Tensors with data that a recording meets: weights, and what is computed from them alone."""

import math
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any

from tensorcompat.paddle._base.classes import Tensor

from .. import host, strides, views
from ..grads import has_no_data
from ..memory import storage_address
from ..meta_device.tensors import Layout, describe
from . import values
from .program import PROGRAM, Value
from .tensors import Memory, RecordedTensor, strided, viewing

_FEW = 16  # elements, up to which equal constants are stored once


class Constants:
    """`eagerly` makes a block in which kernels run, and are not recorded."""

    def __init__(self, eagerly: Callable[[], AbstractContextManager[None]]) -> None:
        self._eagerly = eagerly
        # All by address. Each entry keeps its tensor, so that the address is not used again.
        self._memories: dict[int, tuple[Memory, Tensor]] = {}
        self._stored: dict[Any, tuple[Value, list[int]]] = {}
        self._temporary: set[int] = set()

    def note_results(self, results: Iterable[Tensor], given: Iterable[Tensor]) -> None:
        """Memory that a kernel has just made does not outlive the call of the model."""
        self._temporary |= set(map(_address, results)) - set(map(_address, given))

    def is_temporary(self, x: Tensor) -> bool:
        return 0 in x.shape or _address(x) in self._temporary

    def is_used(self, x: Tensor) -> bool:
        """Whether the program may read its memory, which must therefore stay as it is."""
        return _address(x) in self._memories

    def is_overwritten(self, x: Tensor) -> bool:
        """Whether it is to hold what the program computes."""
        return self.is_used(x) and self._memories[_address(x)][0].version > 0

    def recorded(self, x: Tensor) -> RecordedTensor:
        if has_no_data(x) or not x.is_dense() or not x.place.is_cpu_place():
            raise NotImplementedError("only dense tensors on the CPU can be stored in a program")
        with self._eagerly():
            x, shape = x.detach(), list(x.shape)
            steps, offset = strides.strides_of(x), strides.offset_of(x) if 0 not in shape else 0
            memory = self._memory_of(x)
        view = strided(memory, shape, steps, offset)
        view.load = lambda: self._stored_view(x)
        return viewing(Layout(describe(x), steps, offset, memory), view)

    def _memory_of(self, x: Tensor) -> Memory:
        if 0 in x.shape:
            return Memory(0)
        if (address := _address(x)) not in self._memories:
            count = strides.capacity(x)
            whole = strides.restride(x, [count], [1], -strides.offset_of(x))
            owner = None if self.is_temporary(x) else "a tensor that was there before the call"
            memory = Memory(count, 0, [count], lambda: self._stored_view(whole), None, owner, True)
            self._memories[address] = memory, x
        memory, first = self._memories[address]
        if first.dtype is not x.dtype:
            raise NotImplementedError("a constant is viewed in two dtypes: clone() one of them")
        return memory

    def _stored_view(self, x: Tensor) -> Value:
        """A weight is stored in the order of its memory, so that its transpose is the same one."""
        shape, steps = list(x.shape), x.strides
        order = sorted(range(len(shape)), key=lambda dim: -steps[dim] if shape[dim] > 1 else 0)
        if x.is_contiguous() or strides.is_dense(shape, steps):
            order = sorted(order)
        sizes = [shape[dim] if steps[dim] else 1 for dim in order]
        with self._eagerly():
            data = strides.restride(x, sizes, [steps[dim] or 1 for dim in order], 0) if shape else x
            key: Any = data.data_ptr(), math.prod(sizes)
            if math.prod(sizes) <= _FEW:
                key = host.values(data).tobytes(), tuple(sizes), str(x.dtype)
            elif not strides.is_contiguous(data):
                key = data.data_ptr(), tuple(sizes), tuple(data.strides)
            if key not in self._stored and (data.offset or not data.is_contiguous()):
                data = views.clone(data)
        if key not in self._stored:
            self._stored[key] = PROGRAM.get().add_weight(data), sizes
        value = values.reshape(*self._stored[key], sizes)
        back = [order.index(dim) for dim in range(len(shape))]
        return values.expand(values.permute(value, back), [sizes[at] for at in back], shape)


def _address(x: Tensor) -> int:
    return storage_address.function(x) if x.is_dense() and not has_no_data(x) else 0

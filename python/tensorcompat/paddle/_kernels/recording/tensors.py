"""Recorded tensors, whose views and writes become plain values of the program.

The tensors on one memory form a tree of views. A write makes a new value for the root, from which
each view is made again when it is next read.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from tensorcompat._core import NativeMetaTensor
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE
from tensorcompat.paddle._base.dispatch import Arguments, Keywords

from ..meta_device.tensors import Layout, MetaTensor, Storage, dense_strides, set_layout
from . import values
from .program import BUILDING, Value


@dataclass(eq=False)
class Memory(Storage):
    shape: Sequence[Any] = ()  # of its value, whose elements lie in order
    load: Callable[[], Value] | None = None  # makes the first value, if it is ever needed
    value: Value | None = None
    owner: str | None = None  # what outlives a call of the program, if this memory does
    is_stored: bool = False  # whether its first value is a weight

    @property
    def is_constant(self) -> bool:
        return self.is_stored and not self.version

    def read(self) -> Value:
        if self.value is None:
            assert self.load
            self.value = self.load()
        return self.value

    def write(self, value: Value) -> None:
        self.value = value
        self.version += 1

    @property
    def memory(self) -> "Memory":
        return self


@dataclass(eq=False)
class View:
    source: "View | Memory"
    shape: Sequence[Any]
    make: Callable[[Value], Value]  # from the source's value
    # The source's value after a write, from the value written. Without it, positions are traced.
    undo: Callable[[Value], Value] | None = None
    load: Callable[[], Value] | None = None  # a better way than `make`, until the first write
    memory: Memory = field(init=False)
    _read: tuple[int, Value] | None = None

    def __post_init__(self) -> None:
        self.memory = self.source.memory

    def read(self) -> Value:
        version = self.memory.version
        if self._read is None or self._read[0] != version:
            is_intact = self.load and not version
            self._read = version, self.load() if is_intact else self.make(self.source.read())  # type: ignore[misc]
        return self._read[1]

    def write(self, value: Value) -> None:
        self.source.write(self.undo(value) if self.undo else self._traced(value))
        self._read = self.memory.version, value

    def _traced(self, value: Value) -> Value:
        have = self.source.shape
        count = math.prod(have)
        numbered = values.reshape(values.arange(0, count, 1, count), [count], have)
        at = values.flatten(self.make(numbered), self.shape)
        return values.put(self.source.read(), have, at, value, self.shape)


@dataclass(frozen=True)
class RecordedLayout(Layout):
    view: View | Memory


def _left_over(called: Any, args: Arguments, kwargs: Keywords) -> Any:
    raise RuntimeError(
        "this tensor was made while export recorded a model, and has no values: the model has "
        "kept it, as in a cache, which must be cleared"
    )


class RecordedTensor(MetaTensor):
    _layout: RecordedLayout

    _device = CPU_DEVICE
    _run_kernel = staticmethod(_left_over)  # while it is recorded, the recorder comes first
    _run_operation = None  # type: ignore[assignment]

    @property
    def shape(self) -> Any:
        """The body of a kernel expects a list, as Paddle gives."""
        return list(self._layout.described.shape) if BUILDING.get() else super().shape

    def detach(self) -> "RecordedTensor":
        return _with_layout(self._layout)


RecordedTensor.__name__ = "Tensor"


def _with_layout(layout: RecordedLayout) -> RecordedTensor:
    made: RecordedTensor = Tensor.__new__(RecordedTensor)
    set_layout(made, layout)
    return made


def viewing(layout: Layout, view: View | Memory) -> RecordedTensor:
    described, strides, offset = layout.described, layout.strides, layout.offset
    return _with_layout(RecordedLayout(described, strides, offset, view.memory, view))


def new(
    described: NativeMetaTensor, load: Callable[[], Value], owner: str | None = None
) -> RecordedTensor:
    """A contiguous tensor on memory of its own."""
    shape = list(described.shape)
    memory = Memory(math.prod(shape), 0, shape, load, None, owner)
    return viewing(Layout(described, dense_strides(shape), 0, memory), memory)


def holding(described: NativeMetaTensor, value: Value, owner: str | None = None) -> RecordedTensor:
    values.shaped(value, described.shape)
    return new(described, lambda: value, owner)


def view_of(x: Tensor) -> View | Memory:
    return x._layout.view


def value_of(x: Tensor) -> Value:
    """What a recorded tensor holds now."""
    return values.full(x.shape, 0, x.dtype) if 0 in x.shape else view_of(x).read()


def reshaped(source: View | Memory, shape: Sequence[Any]) -> View:
    have = source.shape
    return View(
        source,
        shape,
        lambda value: values.reshape(value, have, shape),
        lambda value: values.reshape(value, shape, have),
    )


def strided(memory: Memory, shape: Sequence[Any], strides: Sequence[Any], offset: Any) -> View:
    """Any view of a memory."""
    pairs = zip(shape, strides, dense_strides(shape), strict=True)
    is_dense = all(size == 1 or have == need for size, have, need in pairs)
    if is_dense and offset == 0 and math.prod(shape) == memory.capacity:
        return reshaped(memory, shape)

    def make(value: Value) -> Value:
        at = values.positions(shape, strides, offset)
        return values.take(values.flatten(value, memory.shape), at, shape)

    return View(memory, shape, make)

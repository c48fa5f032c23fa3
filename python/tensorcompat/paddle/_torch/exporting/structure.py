"""The tensors inside arguments and results."""

import copy
import dataclasses
import enum
from collections.abc import Callable, MutableMapping
from typing import Any

import numpy as np

from tensorcompat._core import Dim
from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.devices import device
from tensorcompat.paddle._base.dims import Size
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

CONSTANTS = (type(None), int, float, complex, str, bytes, np.generic, enum.Enum, DType, device, Dim)


@dataclasses.dataclass(frozen=True, slots=True)
class Slot:
    """Stands for the tensor with this number."""

    at: int


def mapped(change: Callable[[Any], Any], value: Any) -> Any:
    """A copy of tuples, lists, dicts and dataclasses, with all else that is in them changed."""
    if isinstance(value, list | tuple):
        items = [mapped(change, item) for item in value]
        return getattr(type(value), "_make", Size if isinstance(value, Size) else type(value))(
            items
        )
    if isinstance(value, MutableMapping):
        made: Any = copy.copy(value)
        for key, item in value.items():
            made[key] = mapped(change, item)
        return made
    if dataclasses.is_dataclass(value) and not isinstance(value, type | Slot):
        made = copy.copy(value)
        for field in dataclasses.fields(value):
            object.__setattr__(made, field.name, mapped(change, getattr(value, field.name)))
        return made
    return change(value)


def leaves(value: Any) -> list[Any]:
    found: list[Any] = []

    def note(leaf: Any) -> Any:
        found.append(leaf)
        return leaf

    mapped(note, value)
    return found


def split(value: Any) -> tuple[list[Tensor], Any]:
    """The tensors in order, and the value with a Slot in place of each."""
    tensors: list[Tensor] = []

    def taken(leaf: Any) -> Any:
        if not isinstance(leaf, Tensor):
            return leaf
        tensors.append(leaf)
        return Slot(len(tensors) - 1)

    return tensors, mapped(taken, value)


def joined(tensors: list[Tensor], outline: Any) -> Any:
    return mapped(lambda leaf: tensors[leaf.at] if isinstance(leaf, Slot) else leaf, outline)


def children(value: Any) -> dict[Any, Any] | None:
    """What a container holds, by position or name. None for all else."""
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if isinstance(value, MutableMapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type | Slot):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None

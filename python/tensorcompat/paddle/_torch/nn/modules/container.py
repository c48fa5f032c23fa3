"""Modules that hold other modules."""

import itertools
import operator
from collections import OrderedDict
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import Any

from tensorcompat.paddle._base.classes import Layer
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED

from ._module_members import outline
from .module import Module

__builtins__ = PORTED


def position(index: Any, length: int) -> int:
    if not -length <= operator.index(index) < length:
        raise IndexError(f"index {index} is out of range for {length} items")
    return operator.index(index) % length


def pairs(entries: Any) -> list[tuple[str, Any]]:
    """The items of a mapping, a dict-like module or an iterable of pairs."""
    return [
        (key, value) for key, value in (entries.items() if hasattr(entries, "items") else entries)
    ]


class _Series(Module):
    """Children in a row, which are named by their positions once the row is edited."""

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[Layer]:
        return iter(self._modules.values())

    def __getitem__(self, idx: Any) -> Any:
        if isinstance(idx, slice):
            return self._part(list(self._modules.items())[idx])
        return self._modules[self._name(idx)]

    def __setitem__(self, idx: int, module: Layer) -> None:
        setattr(self, self._name(idx), module)

    def __delitem__(self, idx: int | slice) -> None:
        modules = list(self._modules.values())
        del modules[idx]
        self._renumber(modules)

    def __iadd__(self, modules: Iterable[Layer]) -> Any:
        return self.extend(modules)

    def _name(self, idx: Any) -> str:
        return list(self._modules)[position(idx, len(self._modules))]

    def _renumber(self, modules: list[Layer]) -> None:
        self._modules = {str(index): module for index, module in enumerate(modules)}

    def append(self, module: Layer) -> Any:
        self.add_module(str(len(self)), module)
        return self

    def extend(self, modules: Iterable[Layer]) -> Any:
        for module in list(modules):
            self.append(module)
        return self

    def insert(self, index: int, module: Layer) -> Any:
        if not isinstance(module, Layer):
            raise TypeError(f"only a module can be inserted, not {type(module).__name__}")
        modules = list(self._modules.values())
        modules.insert(index if index == len(modules) else position(index, len(modules)), module)
        self._renumber(modules)

    def pop(self, key: int | slice) -> Any:
        popped = self[key]
        del self[key]
        return popped


@covers("nn.Sequential")
class Sequential(_Series):
    def __init__(self, *args: Any) -> None:
        super().__init__()
        named = len(args) == 1 and isinstance(args[0], OrderedDict)
        for name, module in args[0].items() if named else enumerate(args):
            self.add_module(name if named else str(name), module)

    def forward(self, input: Any) -> Any:
        for module in self:
            input = module(input)
        return input

    def _part(self, children: list[tuple[str, Layer]]) -> "Sequential":
        return type(self)(OrderedDict(children))

    def __add__(self, other: "Sequential") -> "Sequential":
        if not isinstance(other, Sequential):
            raise ValueError(f"only a Sequential can be added to one, not {type(other).__name__}")
        return Sequential(*self, *other)

    def __mul__(self, other: int) -> "Sequential":
        if operator.index(other) <= 0:
            raise ValueError(f"a Sequential is repeated a positive number of times, not {other}")
        return Sequential(*list(self) * other)

    __rmul__ = __mul__

    def __imul__(self, other: int) -> "Sequential":
        return self.extend(list(self * other)[len(self) :])

    def extend(self, sequential: Iterable[Layer]) -> Any:
        return super().extend(sequential)

    def insert(self, index: int, module: Layer) -> "Sequential":
        super().insert(index, module)
        return self


@covers("nn.ModuleList")
class ModuleList(_Series):
    def __init__(self, modules: Iterable[Layer] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.extend(modules)

    def _part(self, children: list[tuple[str, Layer]]) -> "ModuleList":
        return type(self)([module for _, module in children])

    def __add__(self, other: Iterable[Layer]) -> "ModuleList":
        return ModuleList([*self, *other])

    def __repr__(self) -> str:
        lines, start = [], 0
        for text, run in itertools.groupby(map(repr, self)):
            count = len(list(run))
            label = f"({start}-{start + count - 1}): {count} x" if count > 1 else f"({start}):"
            lines.append(f"{label} {text}")
            start += count
        return outline(self._get_name(), lines)


@covers("nn.ModuleDict")
class ModuleDict(Module):
    def __init__(self, modules: Mapping[str, Layer] | None = None) -> None:
        super().__init__()
        if modules is not None:
            self.update(modules)

    def __getitem__(self, key: str) -> Layer:
        return self._modules[key]

    def __setitem__(self, key: str, module: Layer) -> None:
        self.add_module(key, module)

    def __delitem__(self, key: str) -> None:
        del self._modules[key]

    def __len__(self) -> int:
        return len(self._modules)

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __contains__(self, key: str) -> bool:
        return key in self._modules

    def clear(self) -> None:
        self._modules.clear()

    def pop(self, key: str) -> Layer:
        return self._modules.pop(key)

    def keys(self) -> KeysView[str]:
        return self._modules.keys()

    def items(self) -> ItemsView[str, Layer]:
        return self._modules.items()

    def values(self) -> ValuesView[Layer]:
        return self._modules.values()

    def update(self, modules: Mapping[str, Layer]) -> None:
        for key, module in pairs(modules):
            self[key] = module


@covers("nn.DataParallel")
class DataParallel(Module):
    """As on any machine without an accelerator, where PyTorch only calls `module`."""

    def __init__(
        self, module: Layer, device_ids: Any = None, output_device: Any = None, dim: int = 0
    ) -> None:
        super().__init__()
        self.module = module
        self.device_ids: list[int] = []

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        return self.module(*inputs, **kwargs)

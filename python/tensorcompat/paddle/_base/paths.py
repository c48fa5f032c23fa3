"""The modules in which pickle finds our classes and functions.

A pickle must outlive the layout of our files, so it names a class by its PyTorch path under one
prefix: `tensorcompat.paddle._api.torch.nn.modules.linear.Linear`. No file has such a name. These
modules, and those that version 1 of the format named, only look names up in the registry.

Each line of the two tables has a module, the PyTorch module that covers some of its names, and
those names. `a=b` is stored as `a` and covered as `b`. `homes.txt` says where PyTorch defines what
it offers under another path, and `version_1.txt` where our files used to.
"""

import inspect
import sys
from collections.abc import Iterator
from importlib.resources import files
from types import ModuleType
from typing import Any

from tensorcompat._core import Dispatcher

from .index import INDEX
from .namespace import torch
from .registry import PORT, UNLISTED, find

PREFIX = f"{PORT}._api."


def _table(file: str) -> Iterator[tuple[str, str]]:
    for line in files(__package__).joinpath(file).read_text("utf-8").splitlines():
        module, owner, *names = line.split()
        for name in names:
            yield f"{module}.{name.partition('=')[0]}", f"{owner}.{name.rpartition('=')[2]}"


_COVERED_AS = dict(_table("homes.txt"))
HOMES = {path: home for home, path in _COVERED_AS.items()}
_VERSION_1 = dict(_table("version_1.txt"))
_named: dict[int, object] = {}


def stored_value(path: str) -> Any:
    """What a path such as "torch.nn.modules.linear.Linear" names. AttributeError if nothing."""
    path = _COVERED_AS.get(path, path)
    if definition := find(path):
        return definition.value()
    if path not in UNLISTED:
        raise AttributeError(f"tensorcompat.paddle has nothing that pickles name {path}")
    return UNLISTED[path]


def give_path(value: Any, path: str) -> Any:
    """Make pickles name one of our classes or functions by `path`, unless it has a path already."""
    if id(value) in _named or inspect.ismethod(value) or not hasattr(value, "__qualname__"):
        return value
    if type(value) is Dispatcher or str(getattr(value, "__module__", "")).startswith(f"{PORT}."):
        _named[id(value)] = value
        module, _, name = HOMES.get(path, path).rpartition(".")
        for key, member in vars(value).items() if isinstance(value, type) else ():
            if inspect.isfunction(member) and member.__qualname__ == f"{value.__qualname__}.{key}":
                member.__module__, member.__qualname__ = PREFIX + module, f"{name}.{key}"
        value.__module__, value.__qualname__ = PREFIX + module, name
        if not value.__doc__:  # Libraries build their own docstrings on PyTorch's.
            value.__doc__ = f"PyTorch's {path}, on Paddle."
    return value


def add_modules() -> None:
    """Importing one of them imports this package first, and then finds it in `sys.modules`."""
    for module in {path.rpartition(".")[0] for path in (*INDEX, *_COVERED_AS)}:
        _add(PREFIX + module)
    for module in {path.rpartition(".")[0] for path in _VERSION_1}:
        _add(f"{PORT}.{module}")
    vars(_add(f"{PORT}._namespace"))["torch"] = torch


def _add(name: str) -> ModuleType:
    if name not in sys.modules:
        _add(name.rpartition(".")[0])
        sys.modules[name] = _Names(name)
    return sys.modules[name]


class _Names(ModuleType):
    def __getattribute__(self, name: str) -> Any:
        """Not `__getattr__`, which would miss a method such as `Tensor.__le__`."""
        module = object.__getattribute__(self, "__name__").removeprefix(PREFIX)
        path = f"{module}.{name}"
        path = _VERSION_1.get(path.removeprefix(f"{PORT}."), path)
        if path in INDEX or path in _COVERED_AS:
            return stored_value(path)
        return super().__getattribute__(name)

"""The builtins of ported code, in which every way to import `torch` finds our namespace.

A function is ported when its module had `__builtins__ = PORTED` as it was defined. Families that
are best written in PyTorch's terms, such as layers, start with that line themselves.
"""

import builtins
import importlib
import importlib.util
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from tensorcompat._core import ported_builtins

from .namespace import NAMESPACES, namespace

PORTED: Any = ported_builtins  # a type checker expects `__builtins__` to be a module


class _View(ModuleType):
    """A standard module as ported code sees it: the same, but for a few names."""

    def __init__(self, module: ModuleType, **changed: object) -> None:
        vars(self).update(changed, __wrapped__=module, __name__=module.__name__)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.__wrapped__, name, value)
        # Ported code has a copy of the builtins, which must follow `builtins.print = ...`.
        if self.__wrapped__ is builtins and name != "__import__":
            PORTED[name] = value

    def __delattr__(self, name: str) -> None:
        delattr(self.__wrapped__, name)

    def __dir__(self) -> list[str]:
        return dir(self.__wrapped__)


def _is_torch(name: str) -> bool:
    return name.partition(".")[0] == "torch"


def _import(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    if level or not _is_torch(name):
        module = builtins.__import__(name, globals, locals, fromlist or (), level)
        # C code imports with an empty list here, and reads its module from sys.modules.
        return _VIEWS.get(id(module), module)
    module = namespace(name)
    # Left to itself, `from torch import x` would go on to a real torch's sys.modules["torch.x"].
    for item in fromlist or ():
        try:
            getattr(module, "__all__" if item == "*" else item)
        except AttributeError as error:
            raise ImportError(str(error), name=name) from None
    return module if fromlist else namespace("torch")


def _import_module(name: str, package: str | None = None) -> ModuleType:
    name = importlib.util.resolve_name(name, package)
    return namespace(name) if _is_torch(name) else importlib.import_module(name)


def _find_spec(name: str, package: str | None = None) -> ModuleSpec | None:
    if _is_torch(name):
        return namespace(name).__spec__ if name in NAMESPACES else None
    return importlib.util.find_spec(name, package)


_util = _View(importlib.util, find_spec=_find_spec)
_VIEWS = {
    id(view.__wrapped__): view
    for view in (
        _View(builtins, __import__=_import),
        _View(importlib, import_module=_import_module, __import__=_import, util=_util),
        _util,
    )
}
PORTED.update(vars(builtins), __import__=_import)

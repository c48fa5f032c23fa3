"""The module objects that ported code gets from `import torch`."""

import contextlib
import importlib
from functools import cache, partial
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from . import fates, registry
from .modules import NAMESPACES
from .placeholders import stand_in

__all__ = ["NAMESPACES", "namespace", "torch"]


class _Namespace(ModuleType):
    """Names are fetched on first use, but `nn.__dict__[name]` must find them too."""

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        for name in _covered_names(self.__name__):
            with contextlib.suppress(ImportError):  # it needs a package that is not installed
                getattr(self, name)
        return fetched(self)


def fetched(module: ModuleType) -> dict[str, Any]:
    """The names that a module holds so far."""
    return vars(ModuleType)["__dict__"].__get__(module)


@cache
def namespace(name: str) -> ModuleType:
    if not fates.is_module(name):
        raise ModuleNotFoundError(str(registry.not_covered(name)), name=name)
    # Python finds attributes faster on a plain module, which counts for these two.
    kind = ModuleType if name in ("torch", "torch.nn.functional") else _Namespace
    module = kind(name, f"PyTorch's {name}, on Paddle.")
    fetched(module).update(
        __spec__=ModuleSpec(name, None, is_package=True),
        __path__=[],
        __getattr__=partial(_fetch, name),
        __dir__=partial(_names, name),
    )
    return module


def _fetch(owner: str, name: str) -> Any:
    if name == "__all__":
        return [found for found in _names(owner) if not found.startswith("_")]
    return fetched(namespace(owner)).setdefault(name, _value(f"{owner}.{name}"))


def _value(path: str) -> Any:
    # Where a function and its module share a name (nn.utils.weight_norm), the function wins.
    if definition := registry.find(path):
        return definition.value()
    if path in NAMESPACES:
        return namespace(path)
    if covered := fates.covered_as(path):
        module, _, name = covered.rpartition(".")
        if not covered.startswith("torch."):
            return getattr(importlib.import_module(module), name)
        definition = registry.find(covered)
        return definition.value() if definition else registry.UNLISTED[covered]
    fate = fates.fate_of_listed(path)
    if fate and fate.kind == "import-only":
        return stand_in(path, fate)
    if fates.is_module(path):
        return namespace(path)
    raise registry.not_covered(path)


@cache
def _covered_names(owner: str) -> list[str]:
    sources = NAMESPACES.get(owner, ())
    return [name for source in sources for name in registry.names_in(source)]


def _names(owner: str) -> list[str]:
    listed = fates.listing().modules.get(owner, ())
    names = [name for name in listed if fates.fate(f"{owner}.{name}").kind != "gap"]
    parts = (path.rpartition(".") for path in NAMESPACES)
    children = [name for parent, _, name in parts if parent == owner]
    return sorted({*_covered_names(owner), *names, *children})


torch: Any = namespace("torch")
torch.__file__ = str(Path(__file__).parents[1] / "_torch" / "__init__.py")

"""The module objects that ported code gets from `import torch`."""

from functools import cache, partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import registry
from .modules import IMPORT_PATHS, SUBMODULES

__all__ = ["NAMESPACES", "namespace", "torch"]

# Each importable module, and the modules whose names it has, in order.
NAMESPACES: dict[str, tuple[str, ...]] = {
    "torch": ("torch",),
    **{
        f"{parent}.{child}": (f"{parent}.{child}", parent)[: 1 + (table is IMPORT_PATHS)]
        for table in (SUBMODULES, IMPORT_PATHS)
        for parent, children in table.items()
        for child in children.split()
    },
}


@cache
def namespace(name: str) -> ModuleType:
    if name not in NAMESPACES:
        raise ModuleNotFoundError(str(registry.not_covered(name)), name=name)
    module = ModuleType(name, f"PyTorch's {name}, on Paddle.")
    vars(module).update(
        __spec__=ModuleSpec(name, None, is_package=True),
        __path__=[],
        __getattr__=partial(_fetch, name),
        __dir__=partial(_names, name),
    )
    return module


def _fetch(owner: str, name: str) -> Any:
    path = f"{owner}.{name}"
    if name == "__all__":
        return [found for found in _names(owner) if not found.startswith("_")]
    # Where a function and its module share a name (nn.utils.weight_norm), the function wins.
    if path in NAMESPACES and owner != "torch.nn.utils":
        return vars(namespace(owner)).setdefault(name, namespace(path))
    for source in NAMESPACES[owner]:
        if definition := registry.find(f"{source}.{name}"):
            return vars(namespace(owner)).setdefault(name, definition.value())
        if placeholder := registry.PLACEHOLDERS.get(f"{source}.{name}"):
            return placeholder
    if path in NAMESPACES:
        return namespace(path)
    raise registry.not_covered(path)


def _names(owner: str) -> list[str]:
    names = {name for source in NAMESPACES[owner] for name in registry.names_in(source)}
    parts = (path.rpartition(".") for path in NAMESPACES)
    return sorted(names.union(name for parent, _, name in parts if parent == owner))


torch: Any = namespace("torch")

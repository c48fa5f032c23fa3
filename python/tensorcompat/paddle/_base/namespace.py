"""The module objects that ported code gets from `import torch`."""

from collections.abc import Iterator
from functools import cache, partial
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from . import registry
from .index import INDEX
from .modules import IMPORT_PATHS

__all__ = ["COVERED_MODULES", "NAMESPACES", "namespace", "torch"]


def _modules_of(path: str) -> Iterator[str]:
    """The modules that lead to a name. Classes are spelled with a capital, but for `dtype`."""
    parts = path.split(".")[:-1]
    for count, part in enumerate(parts, 1):
        if parts[0] != "torch" or part == "dtype" or part[0].isupper():
            return
        yield ".".join(parts[:count])


# Each importable module, and the modules whose names it has, in order.
NAMESPACES: dict[str, tuple[str, ...]] = {
    **{module: (module,) for module in {m for path in INDEX for m in _modules_of(path)}},
    **{
        f"{parent}.{child}": (f"{parent}.{child}", parent)
        for parent, children in IMPORT_PATHS.items()
        for child in children.split()
    },
}
COVERED_MODULES = tuple(NAMESPACES)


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
    if path in NAMESPACES and path not in INDEX:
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
torch.__file__ = str(Path(__file__).parents[1] / "_torch" / "__init__.py")

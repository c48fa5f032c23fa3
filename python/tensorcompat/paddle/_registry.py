"""What is covered: PyTorch's names and their values, filled in as families are first needed."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from ._index import PACKAGES


class Definition(NamedTuple):
    family: str  # the module that defines it, such as "_math.unary"
    value: Callable[[], Any]  # made on first use, as most of a family's names never are


DEFINITIONS: dict[str, Definition] = {}
# Names that are left out on purpose, with the reason.
GAPS: dict[str, str] = {}
# Those of them that scripts import without always using: a class that refuses to be called.
PLACEHOLDERS: dict[str, type] = {}


def find(path: str) -> Definition | None:
    """The definition of a name such as "torch.nn.Linear", loading families until one has it."""
    if path not in DEFINITIONS and path not in GAPS:
        for _ in _load(path.rpartition(".")[0]):
            if path in DEFINITIONS or path in GAPS:
                break
    return DEFINITIONS.get(path)


def names_in(owner: str) -> list[str]:
    """Every covered name of one module or class."""
    for _ in _load(owner):
        pass
    parts = (path.rpartition(".") for path in list(DEFINITIONS))
    return sorted(name for parent, _, name in parts if parent == owner)


def everything() -> dict[str, Definition]:
    for owner in PACKAGES:
        names_in(owner)
    return dict(sorted(DEFINITIONS.items()))


def not_covered(path: str) -> AttributeError:
    reason = GAPS.get(path, "check its spelling, or see the coverage page of the docs")
    return AttributeError(f"{path} is not covered by tensorcompat.paddle: {reason}")


class Attributes(dict[str, Any]):
    """The attributes that ported code sees on a class, fetched as they are asked for."""

    def __init__(self, owner: str) -> None:
        self.owner = owner

    def __missing__(self, name: str) -> Any:
        path = f"{self.owner}.{name}"
        definition = find(path)
        if definition is None:
            raise not_covered(path)
        return self.setdefault(name, definition.value())


TENSOR = Attributes("torch.Tensor")
DTYPE = Attributes("torch.dtype")
MODULE = Attributes("torch.nn.Module")

_loaded: set[str] = set()


def _load(owner: str) -> Iterator[None]:
    """Import the families that may define names of `owner`, pausing after each."""
    for package in PACKAGES.get(".".join(owner.split(".")[:2]), ()):
        for family in _families(package):
            if family not in _loaded:
                importlib.import_module(family)
                _loaded.add(family)
                yield


@cache
def _families(package: str) -> list[str]:
    module = importlib.import_module(f".{package}", __package__)
    return [found.name for found in pkgutil.iter_modules(module.__path__, f"{module.__name__}.")]

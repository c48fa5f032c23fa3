"""What is covered: PyTorch's names and their values, filled in as their modules are needed."""

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

from .fates import fate
from .index import INDEX

PORT = "tensorcompat.paddle"
TORCH_VERSION = "2.13.0+cpu"


class Definition(NamedTuple):
    family: str  # the module that defines it, such as "_ops.math.unary"
    value: Callable[[], Any]  # made on first use, as most of a family's names never are


DEFINITIONS: dict[str, Definition] = {}
# Names that are left out on purpose, with the reason.
GAPS: dict[str, str] = {}
# Classes and functions that are not covered, but that pickles name.
UNLISTED: dict[str, Any] = {}


def find(path: str) -> Definition | None:
    """The definition of a name such as "torch.nn.Linear", once its module has been imported."""
    if path not in DEFINITIONS and path in INDEX:
        importlib.import_module("paddle")  # first, as patching it needs our modules whole
        importlib.import_module(f"{PORT}.{INDEX[path]}")
    return DEFINITIONS.get(path)


def names_in(owner: str) -> list[str]:
    """Every covered name of one module or class."""
    parts = (path.rpartition(".") for path in INDEX)
    return sorted(name for parent, _, name in parts if parent == owner and find(f"{owner}.{name}"))


def everything() -> dict[str, Definition]:
    return {path: found for path in sorted(INDEX) if (found := find(path))}


def not_covered(path: str) -> AttributeError:
    return AttributeError(f"{path} is not covered by tensorcompat.paddle: {fate(path).reason}")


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

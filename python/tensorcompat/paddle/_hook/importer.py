"""The hooks on `import`: they give our `torch`, and patch Paddle as soon as it is loaded."""

import builtins
import functools
import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from tensorcompat._core import Switch
from tensorcompat.paddle._base import registry
from tensorcompat.paddle._base.fates import is_module, modules_named_as_functions
from tensorcompat.paddle._base.namespace import NAMESPACES, namespace
from tensorcompat.paddle._base.ported import is_torch, ported_import

from .paddle_import import PATCHES, PaddleLoader


def switched_import() -> Any:
    """A `builtins.__import__` that is another function to ported code, and adds no frame."""
    call = Switch(
        "__call__", {"__call__": staticmethod(ported_import)}, staticmethod(builtins.__import__)
    )
    return functools.update_wrapper(type("Import", (), {"__call__": call})(), builtins.__import__)


class Finder:
    """An entry of `sys.meta_path`, and the loader of our `torch`."""

    whole_process = False

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in PATCHES:
            others = (other for other in sys.meta_path if other is not self)
            spec = next(filter(None, (other.find_spec(name, path) for other in others)), None)
            if spec and spec.loader:
                spec.loader = PaddleLoader(spec.loader, hide_torch=self.whole_process)
            return spec
        if not (self.whole_process and is_torch(name)):
            return None
        if is_module(name):
            origin = getattr(namespace(name), "__file__", None)
            return ModuleSpec(name, self, origin=origin, is_package=True)  # type: ignore[arg-type]
        # An import is told why, and `importlib.util.find_spec` only that there is no such module.
        # The error has no `name`, or `from torch import x` would put a vaguer one in its place.
        if sys._getframe(2).f_code.co_name == "_find_and_load_unlocked":
            raise ModuleNotFoundError(str(registry.not_covered(name)))
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return namespace(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "torch":
            importlib.import_module("paddle")
            # A first import of one of the latter would put it in the place of its function.
            for name in (*NAMESPACES, *modules_named_as_functions()):
                sys.modules[name] = namespace(name)

    def find_distributions(self, context: Any = None) -> list[Any]:
        """Asked by `importlib.metadata`."""
        name = getattr(context, "name", None) or "torch"
        return [_distribution()] if self.whole_process and name.lower() == "torch" else []


@functools.cache
def _distribution() -> Any:
    from importlib.metadata import Distribution  # slow to import, and here the caller has done so

    class Torch(Distribution):
        def read_text(self, filename: str) -> str | None:
            metadata = f"Metadata-Version: 2.1\nName: torch\nVersion: {registry.TORCH_VERSION}\n"
            return {"METADATA": metadata, "top_level.txt": "torch\n"}.get(filename)

        def locate_file(self, path: Any) -> Any:
            return Path(namespace("torch").__file__ or "").parent / path

    return Torch()


FINDER = Finder()

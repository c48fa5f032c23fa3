"""Which modules are ported: they are run with the builtins of ported code."""

import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from tensorcompat.paddle._base.ported import PORTED


class _Finder(MetaPathFinder):
    packages: frozenset[str] = frozenset()
    folder: Path | None = None

    def names(self, module: str) -> bool:
        return any(module == name or module.startswith(name + ".") for name in self.packages)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        named = self.names(name)
        if not named and self.folder is None:
            return None
        specs = (
            other.find_spec(name, path, target) for other in sys.meta_path if other is not self
        )
        spec = next(filter(None, specs), None)
        if spec and spec.loader and (named or self._in_folder(spec)):
            spec.loader = _PortingLoader(spec.loader)
        return spec

    def _in_folder(self, spec: ModuleSpec) -> bool:
        if not (self.folder and spec.origin and spec.has_location):
            return False
        file = Path(spec.origin).absolute()
        if not file.is_relative_to(self.folder) or spec.name.partition(".")[0] in _NEVER:
            return False
        # A virtual environment is often kept beside the script, and is not the user's code.
        return _INSTALLED.isdisjoint(file.relative_to(self.folder).parts) and not any(
            file.is_relative_to(prefix) and not self.folder.is_relative_to(prefix)
            for prefix in (sys.prefix, sys.base_prefix)
        )


class _PortingLoader(Loader):
    """Another loader, with one step before it runs the module."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._loader.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = PORTED
        self._loader.exec_module(module)


_NEVER = frozenset({"paddle", "tensorcompat"})
_INSTALLED = frozenset({"site-packages", "dist-packages"})
FINDER = _Finder()

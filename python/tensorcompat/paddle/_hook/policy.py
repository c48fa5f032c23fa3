"""The rule that says which code is ported."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from tensorcompat.paddle._base.ported import NEVER_PORTED, Globals

from . import sources

_MAIN = ("__main__", "__mp_main__")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


class Reach(str, Enum):
    NAMED = "named"  # only the packages that were named
    UNINSTALLED = "uninstalled"  # also all code that is not installed
    PROCESS = "process"  # all code but Paddle's and what is built on it; no real torch


@dataclass(frozen=True)
class Policy:
    reach: Reach = Reach.NAMED
    packages: frozenset[str] = frozenset()
    native: frozenset[str] = frozenset()
    # The globals of modules that an earlier `install` ported, which cannot become Paddle code.
    earlier: tuple[Globals, ...] = ()

    def __call__(self, scope: Globals) -> bool | None:
        """Whether the code with these globals is ported. None leaves it to that code's caller."""
        is_main = scope.get("__name__") in _MAIN
        name = str(getattr(scope.get("__spec__"), "name", scope.get("__name__")))
        file = scope["__file__"] if isinstance(scope.get("__file__"), str) else ""
        if is_within(name, (*NEVER_PORTED, *self.native)):
            return False
        if is_within(name, self.packages) or any(scope is found for found in self.earlier):
            return True
        if is_main and (self.reach is not Reach.PROCESS or name in _MAIN):
            return self.reach is not Reach.NAMED
        if _is_standard(name, file):
            return is_main or (None if self.reach is Reach.PROCESS else False)
        if not file:
            return None  # text that was given to `exec`
        if self.reach is not Reach.PROCESS:
            return self.reach is Reach.UNINSTALLED and not _is_installed(file)
        if sources.is_built_on_paddle(file, name):
            return False
        # A library that knows neither, such as NumPy, serves both.
        return is_main or not _is_installed(file) or sources.imports_torch(file) or None


def is_within(module: str, packages: Iterable[str]) -> bool:
    return any(module == name or module.startswith(name + ".") for name in packages)


def _is_installed(file: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def _is_standard(name: str, file: str) -> bool:
    if not file:
        return name.partition(".")[0] in sys.stdlib_module_names
    return file.startswith(_STANDARD_LIBRARY) and not _is_installed(file)

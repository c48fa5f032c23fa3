"""Turning the port on and off."""

import sys
import threading
from collections.abc import Iterable

from . import patches as _patches
from .importer import FINDER

_lock = threading.Lock()


def install(torch_for: str | Iterable[str] = ()) -> None:
    """Make `import torch` mean PyTorch-on-Paddle in these packages, and in all below them.

    Call it before they are imported. It may be called again, and adds packages.
    """
    packages = [torch_for] if isinstance(torch_for, str) else list(torch_for)
    with _lock:
        for package in packages:
            _check(package)
        FINDER.packages = FINDER.packages.union(packages)
        if FINDER not in sys.meta_path:
            _patches.apply()
            sys.meta_path.insert(0, FINDER)


def uninstall() -> None:
    """Put Paddle back as it was. Ported code must not run until the next `install`."""
    with _lock:
        if FINDER in sys.meta_path:
            sys.meta_path.remove(FINDER)
        FINDER.packages, FINDER.folder = frozenset(), None
        _patches.undo()


def _check(package: object) -> None:
    if not isinstance(package, str):
        raise TypeError(f"torch_for takes names of packages, not {type(package).__name__} objects")
    if not all(part.isidentifier() for part in package.split(".")):
        raise ValueError(f"torch_for takes names as `import` spells them, not {package!r}")
    if package.partition(".")[0] in ("torch", "paddle", "tensorcompat"):
        raise ValueError(f"{package!r} cannot be ported: name the code that imports torch")
    if package in sys.modules and not FINDER.names(package):
        raise RuntimeError(
            f"{package!r} is already imported: call install(torch_for=[{package!r}]) before that"
        )

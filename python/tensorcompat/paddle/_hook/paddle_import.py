"""Importing Paddle without its side effects on the user's program."""

import contextlib
import gc
import logging
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy

from . import libraries, static_graphs

# The first release that works, and the first that is not known to. pyproject.toml has the same.
RELEASES = {"paddle": ("3.3.1", "3.4"), "numpy": ("1.25", "3")}


def check_release(module: ModuleType) -> None:
    first, end = RELEASES[module.__name__]
    if not _numbers(first) <= _numbers(module.__version__) < _numbers(end):
        raise RuntimeError(
            f"tensorcompat.paddle needs {module.__name__}>={first},<{end}, and this is "
            f"{module.__version__}: pip install 'tensorcompat[paddle]' brings one that works"
        )


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]


def _patch_classes(paddle: ModuleType) -> None:
    check_release(paddle)
    from . import patches  # it imports Paddle

    patches.apply()


# The modules that are patched, each as soon as it is imported.
PATCHES: dict[str, Callable[[ModuleType], None]] = {
    "paddle": _patch_classes,
    "paddle.jit.dy2static.program_translator": static_graphs.guard_rewriter,
    "paddle.jit.sot.opcode_translator.executor.virtual_frame": static_graphs.guard_simulator,
    "einops._backends": libraries.choose_einops_backend,
}


class PaddleLoader(Loader):
    """Paddle's own loader, with steps before and after it runs a module."""

    def __init__(self, loader: Loader, *, hide_torch: bool) -> None:
        self._loader = loader
        # setuptools tries Python 2's `dl`, which today can only be a file of the user's. And a
        # library that Paddle imports must not probe for a torch that waits for Paddle.
        self._hidden = ["dl", "torch"] if hide_torch else ["dl"]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._loader.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "paddle":
            check_release(numpy)
            with _without_modules(self._hidden), _without_users_folders(module), _quietly():
                self._loader.exec_module(module)
        else:
            self._loader.exec_module(module)
        PATCHES[module.__name__](module)


@contextlib.contextmanager
def _without_modules(names: list[str]) -> Iterator[None]:
    before = {name: sys.modules[name] for name in names if name in sys.modules}
    sys.modules.update(dict.fromkeys(names))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in names:
            sys.modules.pop(name, None)
        sys.modules.update(before)


@contextlib.contextmanager
def _without_users_folders(paddle: ModuleType) -> Iterator[None]:
    """Paddle tries optional packages, such as `cv2` and `six`, whose names a script may have."""
    script = os.path.realpath(sys.argv[0]) if sys.argv else ""
    folders = {os.getcwd(), os.path.dirname(script)}
    folders.discard(os.path.realpath(os.path.dirname(paddle.__path__[0])))
    before = list(sys.path)
    sys.path[:] = [entry for entry in before if os.path.realpath(entry) not in folders]
    try:
        yield
    finally:
        sys.path[:] = before + [entry for entry in sys.path if entry not in before]


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Paddle warns of a compiler's cache, and sets up the root logger before `basicConfig` can."""
    root = logging.getLogger()
    handlers, level, collecting = list(root.handlers), root.level, gc.isenabled()
    warnings.filterwarnings("ignore", "No ccache found", module="paddle")
    gc.disable()  # an import makes many objects and little garbage
    try:
        yield
    finally:
        root.handlers[:] = handlers
        root.setLevel(level)
        # Paddle's handler prints a crash report whenever a pool ends a worker.
        with contextlib.suppress(ValueError, TypeError):  # another thread, or a handler in C
            signal.signal(signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        if collecting:
            gc.enable()

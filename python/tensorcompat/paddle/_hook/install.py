"""Turning the port on and off."""

import builtins
import importlib
import sys
import threading
from collections.abc import Iterable
from dataclasses import replace
from importlib.machinery import ExtensionFileLoader

import numpy

from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import is_torch, set_rule

from . import changes, children, extensions
from .importer import FINDER, switched_import
from .paddle_import import PATCHES, check_release
from .policy import Policy, Reach, is_within

_lock = threading.RLock()
_policy = Policy()


def install(
    torch_for: str | Iterable[str] = (),
    *,
    whole_process: bool = False,
    native: str | Iterable[str] = (),
) -> None:
    """Make `import torch` mean PyTorch-on-Paddle in these packages, and in all below them.

    Call it before they are imported. It may be called again, and adds packages.

    With `whole_process`, `torch` is ours for all code, in child processes too. Paddle, the packages
    that are built on it and those in `native` keep Paddle's meaning.
    """
    packages, native = _names("torch_for", torch_for), _names("native", native)
    with _lock:
        for package in packages:
            _check_portable(package)
        if whole_process and sys.modules.get("torch") not in (None, torch):
            raise RuntimeError(
                "a real torch is already imported: call install(whole_process=True) before "
                "anything imports it (in a notebook, restart first), or use `tensorcompat run`"
            )
        check_release(numpy)
        if "paddle" in sys.modules:
            check_release(sys.modules["paddle"])
        was_installed = FINDER in sys.meta_path
        try:
            widen(Reach.PROCESS if whole_process else Reach.NAMED, packages, native)
            importlib.import_module("torch" if whole_process else "paddle")
        except BaseException:
            if not was_installed:
                uninstall()
            raise


def widen(reach: Reach, packages: Iterable[str] = (), native: Iterable[str] = ()) -> None:
    """Port this code too. Paddle is patched now if it is imported, and else when it is."""
    with _lock:
        reach = max(reach, _policy.reach, key=list(Reach).index)
        packages, native = _policy.packages.union(packages), _policy.native.union(native)
        _adopt(replace(_policy, reach=reach, packages=packages, native=native))
        if FINDER not in sys.meta_path:
            sys.meta_path.insert(0, FINDER)
            for name in filter(sys.modules.get, PATCHES):
                PATCHES[name](sys.modules[name])
        if reach is not Reach.NAMED:
            children.hand_down(_policy)
        if reach is Reach.PROCESS:
            if sys.modules.get("torch", torch) is None:
                del sys.modules["torch"]
            if not changes.is_replaced(ExtensionFileLoader, "create_module"):
                extensions.refuse_torch_extensions()
        elif (packages or reach is Reach.UNINSTALLED) and not changes.is_replaced(
            builtins, "__import__"
        ):
            changes.replace(builtins, "__import__", switched_import())


def uninstall() -> None:
    """Put Paddle back as it was. Ported code must not run until the next `install`."""
    with _lock:
        if FINDER in sys.meta_path:
            sys.meta_path.remove(FINDER)
        changes.undo()
        modules = sys.modules.copy()
        if _policy.reach is Reach.PROCESS:
            for name in filter(is_torch, modules):
                del sys.modules[name]
        if _policy.reach is not Reach.NAMED:
            children.stop_handing_down()
        ported = [modules[name] for name in modules if is_within(name, _policy.packages)]
        _adopt(Policy(earlier=(*_policy.earlier, *map(vars, filter(None, ported)))))


def _adopt(policy: Policy) -> None:
    global _policy
    _policy, FINDER.whole_process = policy, policy.reach is Reach.PROCESS
    set_rule(policy)


def _names(parameter: str, given: str | Iterable[str]) -> list[str]:
    names = [given] if isinstance(given, str) else list(given)
    for name in names:
        if not isinstance(name, str):
            raise TypeError(
                f"{parameter} takes names of packages, not {type(name).__name__} objects"
            )
        if not all(part.isidentifier() for part in name.split(".")):
            raise ValueError(f"{parameter} takes names as `import` spells them, not {name!r}")
    return names


def _check_portable(package: str) -> None:
    if package.partition(".")[0] in ("torch", "paddle", "tensorcompat"):
        raise ValueError(f"{package!r} cannot be ported: name the code that imports torch")
    is_ported = _policy.reach is Reach.PROCESS or is_within(package, _policy.packages)
    if package in sys.modules and not is_ported:
        raise RuntimeError(
            f"{package!r} is already imported: call install(torch_for=[{package!r}]) before that"
        )

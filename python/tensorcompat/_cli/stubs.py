"""Write .pyi files that show type checkers and editors each form of a package's functions.

A module that defines an adapter gets a stub beside its source, with an overload for the native
signature and for each form. A stub that this command did not write is never changed.
"""

from __future__ import annotations

import argparse
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from . import CommandError
from ._modules import load
from ._stubs.module import MARK, stub_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("package", metavar="PACKAGE", help="a package or module, as it is imported")
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and fail if a stub is out of date"
    )


def main(arguments: argparse.Namespace) -> int:
    if not importlib.util.find_spec("mypy"):
        raise CommandError("it needs mypy's stubgen: pip install 'tensorcompat[tools]'")
    status = 0
    for name, path in _stub_paths(load(arguments.package)):
        try:
            text = stub_for(load(name)) if path.with_suffix(".py").exists() else None
            status = max(status, _update(path, text, arguments.check))
        except (CommandError, OSError) as error:
            print(f"tensorcompat stubs: {error}", file=sys.stderr)
            status = 2
    return status


def _stub_paths(root: ModuleType) -> Iterator[tuple[str, Path]]:
    """The name of each module, and the place of its stub. One whose source is gone counts too."""
    if not hasattr(root, "__path__"):
        file = Path(getattr(root, "__file__", None) or "")
        if file.suffix != ".py":
            raise CommandError(f"{root.__name__} has no Python source to write a stub beside")
        yield root.__name__, file.with_suffix(".pyi")
    for folder in map(Path, getattr(root, "__path__", ())):
        files = [*folder.rglob("*.py"), *folder.rglob("*.pyi")]
        for path in sorted({file.with_suffix(".pyi") for file in files}):
            parts = path.relative_to(folder).with_suffix("").parts
            # Importing __main__ would run the program.
            if all(map(str.isidentifier, parts)) and "__main__" not in parts:
                yield ".".join([root.__name__, *parts]).removesuffix(".__init__"), path


def _update(path: Path, text: str | None, check: bool) -> int:
    """Make the file hold `text`, or not be there if that is None. Returns an exit status."""
    old = path.read_text("utf-8", "replace") if path.exists() else None
    if old is not None and not old.startswith(MARK):
        if text is None:
            return 0
        raise CommandError(f"{path} was not written by this command, and is left as it is")
    if old == text:
        return 0
    if check:
        print(f"{path} is {'missing' if old is None else 'out of date'}")
        return 1
    if text is None:
        path.unlink()
    else:
        path.write_text(text, "utf-8")
    print("removed" if text is None else "wrote", path)
    return 0

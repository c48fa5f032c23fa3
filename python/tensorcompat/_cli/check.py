"""List each use of a PyTorch name that the port does not cover, without running anything.

A folder is searched for .py files, apart from hidden folders and virtual environments. The exit
status is 1 if something is found.
"""

from __future__ import annotations

import argparse
import ast
import os
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from . import CommandError
from ._uses import uses_of_torch

_VERDICTS = {"import-only": "can be imported, but not used", "gap": "is not covered"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")


def main(arguments: argparse.Namespace) -> int:
    for path in arguments.paths:
        if not path.exists():
            raise CommandError(f"cannot open {str(path)!r}: no such file or folder")
    files = list(dict.fromkeys(file for path in arguments.paths for file in _sources(path)))
    if not files:
        raise CommandError("there is no .py file to read there")
    found: Counter[str] = Counter()
    unread = 0
    for file in files:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about the escapes in the user's strings
                uses = sorted(set(uses_of_torch(ast.parse(file.read_bytes()))))
        except (SyntaxError, ValueError, OSError, RecursionError, MemoryError) as error:
            unread += 1
            line, cause = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
            print(f"{file}:{line}: cannot be read: {cause}")
            continue
        for line, name, fate in uses:
            found[name] += 1
            verdict = _VERDICTS.get(fate.kind, "is unknown")
            print(f"{file}:{line}: {name} {verdict}: {fate.reason}")
    print(
        f"Read {len(files) - unread} of {len(files)} files: "
        f"{found.total()} uses of {len(found)} names that are not covered."
    )
    return 1 if found or unread else 0


def _sources(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for parent, folders, names in os.walk(path):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and not Path(parent, name, "pyvenv.cfg").exists()
        )
        yield from (Path(parent, name) for name in sorted(names) if name.endswith(".py"))

"""Write the index of the port's names. With --check, only fail if it is out of date."""

import importlib
import itertools
import pkgutil
import sys
import textwrap
from pathlib import Path

from tensorcompat.paddle import _base, _ops, _torch
from tensorcompat.paddle._base.declare import DECLARED_IN
from tensorcompat.paddle._base.registry import DEFINITIONS, GAPS


def heading(path: str) -> str:
    is_gap = path in GAPS and path not in DEFINITIONS
    return f"{DECLARED_IN[path]}: {GAPS[path]}" if is_gap else DECLARED_IN[path]


def index() -> str:
    for package in (_ops, _torch):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(found.name)
    lines = []
    ordered = sorted(DECLARED_IN, key=lambda path: (heading(path), path))
    for module, paths in itertools.groupby(ordered, heading):
        lines += [module, textwrap.indent(textwrap.fill(" ".join(paths), 98), "  ")]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    file = Path(_base.__file__).with_name("index.txt")
    if "--check" not in sys.argv:
        file.write_text(index(), "utf-8")
    elif file.read_text("utf-8") != index():
        sys.exit("the index of names is out of date: run python tools/name_index.py")

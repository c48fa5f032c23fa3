"""Which framework a module was written for, read from the imports in its source."""

import io
import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

_IMPORT = re.compile(
    rb"""\n([ \t]*)(?:from\ +|import\ +(?:[\w. ]+,\ *)*|[^\n\#]{0,80}import_module\(["'])
    (paddle|torch)\b""",
    re.VERBOSE,
)
# An import inside `try`, `if` or a function is often of something that the module can do without.
_NEEDED, _OPTIONAL = 10, 1
# The files nearest the top speak for a large package.
_FILES_READ = 60


def imports_torch(file: str) -> bool:
    return "torch" in _imports(file)


def is_built_on_paddle(file: str, name: str) -> bool:
    """A module that needs just one of the two is written for it. Any other follows its package."""
    weights = _imports(file)
    needed = [framework for framework, weight in weights.items() if weight == _NEEDED]
    depth = name.count(".") + (Path(file).stem == "__init__")
    if len(needed) != 1 and 0 < depth < len(Path(file).parents):
        weights = _package_imports(Path(file).parents[depth - 1])
    return weights["paddle"] > weights["torch"]


@cache
def _imports(file: str) -> Counter[str]:
    try:
        with io.open_code(os.path.abspath(file)) as stream:  # not `open`, which tests mock
            source = b"\n" + stream.read()
    except OSError:
        return Counter()
    weights: Counter[str] = Counter()
    if b"paddle" in source or b"torch" in source:
        for indent, framework in _IMPORT.findall(source):
            weights |= Counter({framework.decode(): _OPTIONAL if indent else _NEEDED})
    return weights


@cache
def _package_imports(folder: Path) -> Counter[str]:
    return sum(map(_imports, islice(_files(folder), _FILES_READ)), Counter())


def _files(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders.sort()
        yield from (os.path.join(parent, name) for name in sorted(names) if name.endswith(".py"))

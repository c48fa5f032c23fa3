"""The fate of each of PyTorch's names: covered, import-only, or a gap. Paddle is not imported.

A name that the index has is covered, under all its paths. `torch_names.txt`, which
`tools/name_walk.py` writes, lists PyTorch's names, and the rules of `fates.txt` sort the rest.
"""

import fnmatch
import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from .index import INDEX, LEFT_OUT, data_lines
from .modules import NAMESPACES


class Fate(NamedTuple):
    kind: str  # "covered", "import-only", "gap", or "unknown" if PyTorch offers no such name
    reason: str = ""
    behaviour: str = ""  # of an import-only name, as `fates.txt` spells it


COVERED = Fate("covered")
UNKNOWN = Fate("unknown", "check its spelling, or see the coverage page of the docs")


class Listing(NamedTuple):
    modules: dict[str, list[str]]  # with their names
    homes: dict[str, str]  # for each path, the first of those that name the same object
    paths: dict[str, list[str]]  # by home
    values: set[str]  # the paths of what cannot be called


@cache
def listing() -> Listing:
    """A line has a module and names. After `module=home`, they are the same as those of `home`."""
    found = Listing({}, {}, defaultdict(list), set())
    for line in data_lines("torch_names.txt"):
        words = line.split()
        if not line.startswith(" "):
            module, _, home = words.pop(0).partition("=")
        names = found.modules.setdefault(module, [])
        for word in words:
            names.append(name := word.rstrip("="))
            path = f"{module}.{name}"
            found.homes[path] = f"{home}.{name}" if home else path
            found.paths[found.homes[path]].append(path)
            if name != word:
                found.values.add(path)
    del found.modules["torch.Tensor"]
    return found


@cache
def rules() -> list[tuple[Fate, list[str]]]:
    found: list[tuple[Fate, list[str]]] = []
    for line in data_lines("fates.txt"):
        if line.startswith(" "):
            found[-1][1].extend(f"torch.{pattern}" for pattern in line.split())
        elif line and not line.startswith("#"):
            behaviour, _, reason = line.partition(": ")
            is_gap = behaviour == "gap"
            found.append(
                (Fate("gap", reason) if is_gap else Fate("import-only", reason, behaviour), [])
            )
    return found


def is_module(path: str) -> bool:
    return path in NAMESPACES or path in listing().modules


def modules_named_as_functions() -> set[str]:
    return listing().modules.keys() & listing().homes.keys()


def covered_as(path: str) -> str | None:
    """The path in the index of what `path` names, or its path in the standard library."""
    owner, _, name = path.rpartition(".")
    for source in NAMESPACES.get(owner, [owner]):
        if _is_covered(found := f"{source}.{name}"):
            return found
    home = listing().homes.get(path, path)
    if home != path and not home.startswith("torch."):
        return home
    return next(filter(_is_covered, listing().paths.get(home, ())), None)


def fate_of_listed(path: str) -> Fate | None:
    """The fate of a name that PyTorch has and we do not cover."""
    if path not in listing().homes:
        return Fate("gap", LEFT_OUT[path]) if path in LEFT_OUT else None
    paths = listing().paths[listing().homes[path]]
    # A family's own word on a name counts for more than a pattern, and less than a whole name.
    reason = next(filter(None, map(LEFT_OUT.get, paths)), None)
    if reason:
        named = (found for found, patterns in rules() if not set(paths).isdisjoint(patterns))
        return next(named, Fate("gap", reason))
    return _by_rule(paths)


def fate(path: str) -> Fate:
    """The fate of any dotted path, such as "torch.nn.Linear" or "torch.Tensor.sum"."""
    if path in NAMESPACES or covered_as(path):
        return COVERED
    if found := fate_of_listed(path):
        return found
    if is_module(path):
        return _by_rule([f"{path}."]) or UNKNOWN
    owner = path.rpartition(".")[0]
    # An attribute shares the fate of its owner, unless the index lists that owner's names.
    if not owner or owner in NAMESPACES or owner in ("torch.Tensor", "torch.dtype"):
        return UNKNOWN
    return fate(owner)


def _is_covered(path: str) -> bool:
    return path in INDEX and path not in LEFT_OUT


def _by_rule(paths: list[str]) -> Fate | None:
    return next((found for found, pattern in _patterns() if any(map(pattern.match, paths))), None)


@cache
def _patterns() -> list[tuple[Fate, re.Pattern[str]]]:
    return [
        (found, re.compile("|".join(map(fnmatch.translate, words)))) for found, words in rules()
    ]

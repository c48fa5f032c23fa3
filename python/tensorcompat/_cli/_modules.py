"""The user's modules: importing them, and reading their source."""

from __future__ import annotations

import ast
import functools
import importlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

from .._engine import Parameters
from . import CommandError

Definition = ast.FunctionDef | ast.AsyncFunctionDef


def load(name: str) -> ModuleType:
    """Import a module, looking in the current folder too, as `python -m` does."""
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        cause = str(error).strip().partition("\n")[0]
        raise CommandError(f"cannot import {name}: {type(error).__name__}: {cause}") from None


def home_of(function: object) -> str:
    """The module that defines a function. A builtin may name another, which publishes it."""
    owner = getattr(function, "__self__", None)
    if isinstance(owner, ModuleType):
        return owner.__name__
    return getattr(function, "__module__", None) or ""


def stub_path(module_name: str) -> Path | None:
    """The .pyi file of a module, which need not have a file of its own."""
    package, *parts = module_name.split(".")
    module = sys.modules.get(package)
    bases = [Path(folder, *parts) for folder in getattr(module, "__path__", ())]
    paths = [path for base in bases for path in (base / "__init__.pyi", base.with_suffix(".pyi"))]
    if not bases and (file := getattr(module, "__file__", None)):
        paths = [Path(file).with_name(f"{package}.pyi")]
    return next(filter(Path.is_file, paths), None)


class Source:
    """A parsed .py or .pyi file."""

    def __init__(self, text: str | bytes) -> None:
        self.statements = list(flattened(ast.parse(text).body))
        self.by_name: dict[str, list[Definition]] = {}
        for node in self.statements:
            if isinstance(node, Definition):
                self.by_name.setdefault(node.name, []).append(node)

    @functools.cached_property
    def by_line(self) -> dict[int, list[Definition]]:
        """For the first line of a function at any depth, its `@overload`s or else itself."""
        return dict(_definitions(self.statements))


@functools.cache
def _read(path: Path, modified: int, size: int) -> Source:
    return Source(path.read_bytes())


def source(path: Path) -> Source:
    """Parse a file, once for as long as it stays the same."""
    status = path.stat()
    return _read(path, status.st_mtime_ns, status.st_size)


def flattened(body: Iterable[ast.AST]) -> Iterator[ast.stmt]:
    """The statements of one scope, with those under `if`, `try` and the like."""
    for node in body:
        if isinstance(node, ast.stmt):
            yield node
        if not isinstance(node, Definition | ast.ClassDef | ast.expr):
            yield from flattened(ast.iter_child_nodes(node))


def bound_names(node: ast.stmt) -> list[str]:
    """The names that a definition or an assignment gives a value."""
    if isinstance(node, Definition | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        items = [item for target in targets for item in getattr(target, "elts", [target])]
        return [item.id for item in items if isinstance(item, ast.Name)]
    return [node.name.id] if type(node).__name__ == "TypeAlias" else []  # type: ignore[attr-defined]


def first_line(node: ast.stmt) -> int:
    """Where a statement starts, with its decorators."""
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def _definitions(statements: Iterable[ast.stmt]) -> Iterator[tuple[int, list[Definition]]]:
    overloads: dict[str, list[Definition]] = {}
    for node in statements:
        if isinstance(node, Definition):
            if any(ast.unparse(each).endswith("overload") for each in node.decorator_list):
                overloads.setdefault(node.name, []).append(node)
            else:
                yield first_line(node), overloads.pop(node.name, [node])
        if isinstance(node, Definition | ast.ClassDef):
            yield from _definitions(flattened(node.body))


def parameters_in(arguments: ast.arguments) -> Parameters:
    """The parameters of a `def`. A default that is no literal becomes `...`."""
    positional = [each.arg for each in (*arguments.posonlyargs, *arguments.args)]
    keyword_only = [each.arg for each in arguments.kwonlyargs]
    defaults = [
        *zip(reversed(positional), reversed(arguments.defaults), strict=False),
        *zip(keyword_only, arguments.kw_defaults, strict=True),
    ]
    return Parameters(
        tuple(positional),
        len(arguments.posonlyargs),
        arguments.vararg.arg if arguments.vararg else None,
        tuple(keyword_only),
        arguments.kwarg.arg if arguments.kwarg else None,
        {name: _literal(default) for name, default in defaults if default},
    )


def annotations_in(arguments: ast.arguments) -> dict[str, ast.expr]:
    """The annotation of each parameter that has one."""
    found = [each for each in ast.iter_child_nodes(arguments) if isinstance(each, ast.arg)]
    return {each.arg: each.annotation for each in found if each.annotation}


def _literal(node: ast.expr) -> object:
    try:
        return ast.literal_eval(node)
    except ValueError:
        return ...

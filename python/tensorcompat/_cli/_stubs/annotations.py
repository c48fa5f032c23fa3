"""The annotations of functions and guards, spelt so that they hold in one module's stub.

They are read from source, where aliases, type variables and imports for type checkers have names.
"""

from __future__ import annotations

import ast
import builtins
import copy
import functools
import importlib.util
import inspect
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from ..._engine import Guard
from .._modules import Definition, Source, annotations_in, bound_names, home_of, source, stub_path

_TENSOR = """class _HasShapeAndDtype({typing}.Protocol):
    @property
    def shape(self) -> {typing}.Any: ...
    @property
    def dtype(self) -> {typing}.Any: ..."""


class Annotated(NamedTuple):
    """What one `def` says. `types` has the annotated parameters, and "return"."""

    node: Definition | None
    types: dict[str, str]


class Annotations:
    """Spells types for the stub of `module`, and notes what that stub must then declare."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module
        self._imports: dict[str, str] = {}
        self._classes: set[str] = set()
        self._scope = functools.cache(_scope)

    def preamble(self) -> list[str]:
        """The imports and classes that the types so far rely on."""
        imports = [f"import {name} as {alias}" for name, alias in sorted(self._imports.items())]
        return imports + sorted(self._classes)

    def name(self, module: str, name: str) -> str:
        """A member of any module."""
        if module == self._module.__name__:
            return name
        if module == "builtins" and name not in vars(self._module):
            return name
        return f"{self._imported(module)}.{name}"

    def of_class(self, cls: type) -> str:
        """A class, or Any if it cannot be imported."""
        if cls is type(None):
            return "None"
        if "<" in cls.__qualname__:
            return self.name("typing", "Any")
        return self.name(cls.__module__, cls.__qualname__)

    def of_guard(self, guard: Guard) -> str | None:
        """The values that pass it, unless only a predicate knows."""
        if guard.predicate:
            return None
        classes = {cls.__name__: cls for cls in guard.classes}
        parts = [
            self.of_class(classes[label]) if label in classes else self._of_kind(label)
            for label in guard.label.split(" | ")
        ]
        return " | ".join(parts)

    def of_function(self, function: Any) -> list[Annotated]:
        """Its definition, or each of its overloads. One with no source has no types."""
        if isinstance(function, type):
            return [Annotated(None, {"return": self.of_class(function)})]
        function = inspect.unwrap(function)
        module = home_of(function)
        path = Path(function.__code__.co_filename) if inspect.isfunction(function) else None
        if path and path.is_file():
            module = function.__globals__.get("__name__", module)
            file = source(path)
            nodes = file.by_line.get(function.__code__.co_firstlineno, [])
            nodes = [node for node in nodes if node.name == function.__code__.co_name]
        elif path := stub_path(module):
            file = source(path)
            nodes = file.by_name.get(getattr(function, "__name__", ""), [])
            nodes = nodes if len(nodes) == 1 else []  # Others may be for other versions.
        else:
            nodes = []
        found = [Annotated(node, self._types(node, file, module, path)) for node in nodes]
        return found or [Annotated(None, {})]

    def _types(
        self, node: Definition, file: Source, module: str, path: Path | None
    ) -> dict[str, str]:
        written = {**annotations_in(node.args), "return": node.returns}
        is_package = bool(path and path.stem == "__init__")
        scope = self._scope(file, module, module if is_package else module.rpartition(".")[0])
        spelling = _Spelling(self, scope)
        return {
            name: ast.unparse(spelling.visit(copy.deepcopy(annotation)))
            for name, annotation in written.items()
            if annotation
        }

    def _imported(self, module: str) -> str:
        # Under a private name, which none of the module's own can hide.
        return self._imports.setdefault(module, "_" + module.replace(".", "_") + "_")

    def _of_kind(self, label: str) -> str:
        if label in ("int", "Dim"):
            return f"{self.name('typing', 'SupportsIndex')} | {self.name('tensorcompat', 'Dim')}"
        if label == "Tensor":
            self._classes.add(_TENSOR.format(typing=self._imported("typing")))
            return "_HasShapeAndDtype"
        return "None" if label == "None" else self.name("builtins", label)


class _Spelling(ast.NodeTransformer):
    """Respells the names in an annotation, given the module and name that each stands for."""

    def __init__(self, annotations: Annotations, scope: dict[str, tuple[str, str]]) -> None:
        self._annotations, self._scope = annotations, scope

    def visit_Name(self, node: ast.Name) -> ast.AST:
        unknown = ("builtins", node.id) if hasattr(builtins, node.id) else ("typing", "Any")
        module, name = self._scope.get(node.id, unknown)
        return ast.Name(self._annotations.name(*((module, name) if name else unknown)))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        first, *middle = ast.unparse(node.value).split(".")
        module, name = self._scope.get(first, ("", ""))
        owner = ".".join(filter(None, [module, name, *middle]))
        if module and (not name or owner in sys.modules):
            return ast.Name(self._annotations.name(owner, node.attr))
        return self.generic_visit(node)

    def visit_Constant(self, node: ast.Constant) -> Any:
        if not isinstance(node.value, str):
            return node
        try:
            return self.visit(ast.parse(node.value.strip(), mode="eval").body)
        except SyntaxError:  # Prose, and no type.
            return ast.Name(self._annotations.name("typing", "Any"))

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        generic = ast.unparse(node.value).rpartition(".")[2]
        if generic == "Annotated" and isinstance(node.slice, ast.Tuple):
            return self.visit(node.slice.elts[0])
        if generic == "Literal" and not any(isinstance(n, ast.Name) for n in ast.walk(node.slice)):
            return ast.Subscript(self.visit(node.value), node.slice, ast.Load())
        return self.generic_visit(node)


def _scope(file: Source, module: str, package: str) -> dict[str, tuple[str, str]]:
    """For each global name, its module and its name there. A module itself has no such name."""
    scope: dict[str, tuple[str, str]] = {}
    for node in file.statements:
        if isinstance(node, ast.Import):
            for alias in node.names:
                whole = alias.name if alias.asname else alias.name.partition(".")[0]
                scope.setdefault(alias.asname or whole, (whole, ""))
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                scope.setdefault(alias.asname or alias.name, (origin, alias.name))
                if alias.name == "*":
                    names = getattr(sys.modules.get(origin), "__dict__", ())
                    scope = {name: (origin, name) for name in names} | scope
        for name in bound_names(node):
            scope.setdefault(name, (module, name))
    return scope

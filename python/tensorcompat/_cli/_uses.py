"""Which names of PyTorch a module uses, as far as its syntax tree shows."""

import ast
from collections import ChainMap
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ..paddle._base.fates import Fate, fate, is_module

# What a variable stands for: a dotted name in torch, or None if anything else.
Scope = ChainMap[str, str | None]

_TENSOR = "torch.Tensor"
_FACTORIES = """arange as_tensor cat empty empty_like eye from_numpy full full_like linspace ones
    ones_like rand rand_like randint randn randn_like stack tensor zeros zeros_like"""
_GIVE_TENSORS = {f"torch.{name}" for name in _FACTORIES.split()}
_IMPORTERS = ("import_module", "importlib.import_module")


class Use(NamedTuple):
    line: int
    name: str
    fate: Fate


def uses_of_torch(tree: ast.Module) -> Iterator[Use]:
    """The uses of names that are not covered."""
    reader = _Reader()
    reader.read_all(tree)
    for line, path in reader.mentions:
        if found := _first_uncovered(path):
            yield Use(line, *found)


@cache
def _first_uncovered(path: str) -> tuple[str, Fate] | None:
    """What follows a covered class or function, as in `nn.Linear.forward`, is its own affair."""
    parts = path.split(".")
    names = [".".join(parts[:count]) for count in range(len(parts), 0, -1)]
    for name, longer in zip(names, [None, *names], strict=False):
        if (found := fate(name)).kind == "unknown":
            continue
        if found.kind != "covered":
            return name, found
        is_missing = longer and is_module(name) and not longer.endswith("__")
        return (longer, fate(longer)) if longer and is_missing else None
    return None


class _Reader:
    def __init__(self) -> None:
        self.mentions: list[tuple[int, str]] = []
        self.starred: list[str] = []
        self.later: list[tuple[list[ast.AST], Scope]] = []

    def read_all(self, tree: ast.Module) -> None:
        """A function's body is read after the code around it, whose later imports it can see."""
        self.later.append((list(tree.body), ChainMap()))
        for body, scope in self.later:
            for node in body:
                self.read(node, scope)

    def read(self, node: ast.AST, scope: Scope) -> str | None:
        """Note the names that a node mentions. Returns what it stands for."""
        match node:
            case ast.Constant():
                return None
            case ast.Name(name, ast.Store()):
                scope[name] = None
            case ast.Name() | ast.Attribute():
                if path := self._resolve(node, scope):
                    self.mentions.append((node.end_lineno or node.lineno, path))
                return path
            case ast.Call():
                return self._call(node, scope)
            case ast.Import() | ast.ImportFrom():
                self._import(node, scope)
            case ast.Assign(targets, value):
                self._bind(targets, self.read(value, scope), scope)
            case ast.AnnAssign(target, annotation, value):
                declared = self._instance(annotation, scope)
                self._bind([target], (value and self.read(value, scope)) or declared, scope)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                self._function(node, scope)
            case ast.ClassDef(name, bases, keywords, body, decorators):
                inner = scope.new_child({"<class>": None})
                for part in (*decorators, *bases, *keywords, *body):
                    self.read(part, inner)
                scope[name] = None
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                inner = scope.new_child()
                parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
                for part in (*node.generators, *parts):
                    self.read(part, inner)
            case _:
                for child in ast.iter_child_nodes(node):
                    self.read(child, scope)
        return None

    def _resolve(self, node: ast.AST, scope: Scope) -> str | None:
        if isinstance(node, ast.Attribute):
            owner = self._resolve(node.value, scope)
            return owner and f"{owner}.{node.attr}"
        if not isinstance(node, ast.Name):
            return self.read(node, scope)
        if self.starred and node.id not in scope:
            paths = (f"{module}.{node.id}" for module in reversed(self.starred))
            return next((path for path in paths if fate(path).kind != "unknown"), None)
        return scope.get(node.id)

    def _call(self, node: ast.Call, scope: Scope) -> str | None:
        called = self.read(node.func, scope)
        given = [self.read(part, scope) for part in (*node.args, *node.keywords)]
        match node:
            case ast.Call(ast.Name("getattr"), [_, ast.Constant(str(name))]) if given[0]:
                path = f"{given[0]}.{name}"
            case ast.Call(function, [ast.Constant(str(path))]) if (
                _is_torch(path) and ast.unparse(function) in _IMPORTERS
            ):
                pass
            case _:
                return _TENSOR if called in _GIVE_TENSORS else None
        self.mentions.append((node.lineno, path))
        return path

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                path = alias.name
                name = alias.asname or path.partition(".")[0]
                meaning = path if alias.asname else name
            else:
                path = meaning = f"{'.' * node.level}{node.module}.{alias.name}".removesuffix(".*")
                name = alias.asname or alias.name
            scope[name] = meaning if _is_torch(path) else None
            if _is_torch(path):
                self.mentions.append((alias.lineno, path))
                self.starred += [path] * (name == "*")

    def _bind(self, targets: list[ast.expr], meaning: str | None, scope: Scope) -> None:
        for target in targets:
            if not isinstance(target, ast.Name):
                self.read(target, scope)
            elif meaning or scope.maps[0].get(target.id) in (None, _TENSOR):
                # An alias outlives `torch = None`, which is written for when the import fails.
                scope[target.id] = meaning

    def _instance(self, annotation: ast.expr | None, scope: Scope) -> str | None:
        return _TENSOR if annotation and self.read(annotation, scope) == _TENSOR else None

    def _function(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, scope: Scope
    ) -> None:
        inner = ChainMap({}, *(names for names in scope.maps if "<class>" not in names))
        for part in ast.iter_child_nodes(node.args):
            if isinstance(part, ast.arg):
                inner[part.arg] = self._instance(part.annotation, scope)
            else:
                self.read(part, scope)
        if isinstance(node, ast.Lambda):
            self.later.append(([node.body], inner))
            return
        for part in filter(None, (*node.decorator_list, node.returns)):
            self.read(part, scope)
        scope[node.name] = None
        self.later.append((list(node.body), inner))


def _is_torch(path: str) -> bool:
    return path.partition(".")[0] == "torch"

"""The overloads of the function that another is compared with, as its own library states them."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..._engine import Parameters, forms_of, native_parameters
from .._modules import annotations_in, parameters_in, source, stub_path
from .samples import UNKNOWN, kinds, kinds_named

# PyTorch's argument parser takes NumPy's names for these.
NUMPY_NAMES = {
    "dim": ("axis",),
    "keepdim": ("keepdims",),
    "input": ("x", "a", "x1"),
    "other": ("x2",),
}


class Overload(NamedTuple):
    """A parameter list, and the kinds of value that each parameter is known to take."""

    parameters: Parameters
    known: Mapping[str, list[str]]

    def kinds(self, name: str) -> list[str]:
        """The kinds of value to try for a parameter."""
        default = self.parameters.defaults.get(name)
        found = self.known.get(name) or kinds_named(type(default).__name__)
        usual = {"input": "Tensor", "tensor": "Tensor", "dim": "int"}.get(name, UNKNOWN)
        return [kind for kind in found if kind != "None"] or [usual]


def overloads_of(function: Any) -> list[Overload]:
    """From its signature, its stub or its docstring. Empty if none of them tells."""
    return [*_inspected(function)] or [*_stubbed(function)] or [*_documented(function)]


def annotated_kinds(function: Any) -> dict[str, list[str]]:
    """The kinds of value that a function's annotations allow."""
    function = inspect.unwrap(function.__init__ if inspect.isclass(function) else function)
    scope = getattr(function, "__globals__", {})
    annotations = getattr(function, "__annotations__", {})
    return {name: kinds(annotation, scope) for name, annotation in annotations.items()}


def _inspected(function: Any) -> Iterator[Overload]:
    try:
        native = native_parameters(function)
    except TypeError:
        return
    if native.names or not (native.star and native.stars):
        yield Overload(native, annotated_kinds(function))
    for form in forms_of(function):
        if form.parameters:
            guards = form.parameters.guards.items()
            yield Overload(form.parameters, {name: kinds(each.label, {}) for name, each in guards})


def _stubbed(function: Any) -> Iterator[Overload]:
    owner, _, name = getattr(function, "__qualname__", "").rpartition(".")
    is_torch = owner == "_VariableFunctionsClass"
    module = "torch._C._VariableFunctions" if is_torch else getattr(function, "__module__", None)
    path = stub_path(module or "")
    for node in source(path).by_name.get(name, []) if path else ():
        annotations = annotations_in(node.args)
        if not (is_torch and _is_retired(annotations)):
            known = {parameter: kinds(each, {}) for parameter, each in annotations.items()}
            yield Overload(parameters_in(node.args), known)


def _is_retired(annotations: dict[str, ast.expr]) -> bool:
    """PyTorch's stub still lists `add(self, alpha, other)`, named tensors and optional `steps`."""
    written = {f"{name}: {ast.unparse(each)}" for name, each in annotations.items()}
    return "names" in annotations or not written.isdisjoint(["self: Tensor", "steps: _int | None"])


def _documented(function: Any) -> Iterator[Overload]:
    """A docstring that starts as ``name(input, *, out=None) -> Tensor``."""
    if found := re.match(r"\s*[\w.]+(\(.*?\))\s*(->|\n)", function.__doc__ or "", re.DOTALL):
        try:
            (node,) = ast.parse(f"def f{found[1]}: ...").body
        except (SyntaxError, ValueError):
            return
        assert isinstance(node, ast.FunctionDef)
        yield Overload(parameters_in(node.args), {})

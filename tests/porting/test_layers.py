"""The rules of docs/architecture.md, checked on the port's source."""

import ast
import importlib.util
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
import tensorcompat.paddle
from tensorcompat.paddle._base.index import INDEX

PORT = Path(tensorcompat.paddle.__file__).parent
LAYERS = ["_base", "_kernels", "_ops", "_torch", "_hook"]
SOURCES = {
    ".".join(file.relative_to(PORT).with_suffix("").parts): file.read_text("utf-8")
    for layer in LAYERS
    for file in sorted((PORT / layer).rglob("*.py"))
}


def imports(module):
    """What a module imports, by full name, less the port's own prefix."""
    package = f"tensorcompat.paddle.{module}".rpartition(".")[0]
    for node in ast.walk(ast.parse(SOURCES[module])):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                yield f"{source}.{alias.name}".removeprefix("tensorcompat.paddle.")


def broken_rules(module):
    layer, source = module.partition(".")[0], SOURCES[module]
    for name in imports(module):
        parts = name.split(".")
        if parts[0] in LAYERS[LAYERS.index(layer) + 1 :]:
            yield f"imports {name}, from a layer above"
        if parts[0] == "torch" or (parts[0] == "paddle" and layer in ("_ops", "_torch")):
            yield f"imports {name}"
        for at, part in enumerate(parts[1:] if parts[0] in LAYERS else [], 1):
            if part.startswith("_") and not module.startswith(".".join(parts[:at]) + "."):
                yield f"imports {name}, which is private to another package"
    if layer != "_kernels" and (
        found := re.search(r"\b(_C_ops|\w+Place|CPU)\b(?=[.(),])", code(source))
    ):
        yield f"uses {found[0]} outside the kernels"
    # In ported code a tensor has only PyTorch's attributes, so none leads to a kernel of Paddle's.
    has_code = re.search(r"\b(def|lambda)\b", code(source))
    if layer in ("_ops", "_torch") and has_code and "__builtins__ = PORTED" not in source:
        yield "is not ported code"


def code(source):
    """The source without its comments and strings."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = ""
    return ast.unparse(tree)


@pytest.mark.parametrize("module", SOURCES)
def test_module_keeps_to_its_layer(module):
    assert list(broken_rules(module)) == []


def test_each_kernel_of_paddle_is_called_from_one_function():
    callers = defaultdict(list)
    for module in (module for module in SOURCES if module.startswith("_kernels")):
        for statement in ast.parse(SOURCES[module]).body:
            for name in set(re.findall(r"\b_C_ops\.(\w+)", ast.unparse(statement))):
                callers[name].append(f"{module}:{statement.lineno}")
    assert len(callers) > 50
    assert {name: found for name, found in callers.items() if len(found) > 1} == {}


@pytest.mark.parametrize("module", sorted(set(INDEX.values())))
def test_a_search_finds_each_name_in_the_module_that_defines_it(module):
    words = set(re.findall(r"\w+", SOURCES.get(module) or SOURCES[f"{module}.__init__"]))
    names = {path.rpartition(".")[2] for path, owner in INDEX.items() if owner == module}
    assert names - words == set()


def test_the_index_of_names_is_up_to_date():
    tool = Path(__file__).parents[2] / "tools/name_index.py"
    subprocess.run([sys.executable, tool, "--check"], check=True)

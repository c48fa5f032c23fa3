import ast
import importlib.util
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import tensorcompat

PACKAGE = Path(tensorcompat.__file__).parent
PARTS = sorted(
    {file.relative_to(PACKAGE).with_suffix("").parts[0] for file in PACKAGE.rglob("*.py")}
)
# A part may import only parts of a lower level.
LEVELS = {
    "_data_type": 0,
    "_core": 1,
    "_shapes": 1,
    "_engine": 2,
    "decorators": 3,
    "geometric": 4,
    "meta": 4,
    "paddle": 4,
    "__init__": 5,
    "_cli": 6,
    "__main__": 7,
}


def imports(file):
    package = ".".join(file.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", PARTS)
def test_imports_point_one_way(part):
    files = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    names = {tuple(name.split(".")[:2]) for file in files for name in imports(file)}
    used = {name[-1] for name in names if name[0] == "tensorcompat"} - {part}
    assert {name for name in used if LEVELS.get(name, 5) >= LEVELS[part]} == set()
    frameworks = {name[0] for name in names} & {"torch", "paddle"}
    if part != "_cli":  # A subcommand may need either, once it runs.
        assert frameworks == ({"paddle"} if part == "paddle" else set())


def test_the_core_loads_no_framework_and_changes_no_global_state():
    script = """
        import builtins, sys, warnings, numpy

        def state():
            gil = getattr(sys, "_is_gil_enabled", bool)()
            return dict(vars(builtins)), warnings.filters[:], sys.meta_path[:], gil

        before = state()
        from tensorcompat import decorators, geometric, meta
        decorators.param_one_alias(["x", "input"])(lambda x: x)(input=1)
        assert state() == before
        assert not {"torch", "paddle"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True)

"""`tensorcompat stubs`, and what mypy, pyright and jedi make of its files."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jedi
import pytest
import tensorcompat
from support.commands import run, write
from support.example_calls import AS_TORCH, EXAMPLE, NATIVE, WITH_OUT
from tensorcompat import meta, signatures
from tensorcompat._cli import main

LIBRARY = {
    "library__init": """
        from math import pi
        from ._ops import Tensor, amax, borrowed, ones, uniform_
        __all__ = ["Tensor", "amax", "borrowed", "ones", "pi", "uniform_"]
        biggest = accepts(axis="dims")(amax)
    """,
    "library__base": """
        from typing import Literal
        class Array: ...
        def scale(x: "Array", mode: Literal["up", "down"] = "up") -> Array: ...
    """,
    "library___ops": """
        from collections.abc import Sequence
        from typing import TypeVar, overload
        from . import base

        T = TypeVar("T")
        LIMIT: int = 3

        def plain(x: int) -> str: ...
        def maximum(x: base.Array, y: base.Array) -> bytes: ...
        def pair(result: float, keepdim: bool) -> tuple[float, int]: ...
        def into(result: T, out: list[float] | None = None) -> T: ...

        @accepts("input, other: Tensor", x="input", y="other").calls(maximum)
        @accepts("input, dim, keepdim=False", x="input", axis="dim").returns(pair)
        def amax(x: base.Array, axis: int | None = None) -> float: ...

        @accepts("*size: int", shape="size")
        @accepts().returns(into)
        def ones(shape: Sequence[int], dtype: str = "f") -> float: ...

        @accepts("from=0, to=1", low="from", high="to")
        def uniform_(low: float, high: float) -> None: ...

        @overload
        def same(x: int) -> int: ...
        @overload
        def same(x: str) -> str: ...
        @accepts(x="input")
        def same(x): ...

        borrowed = accepts(x=("input", "tensor"))(base.scale)
        Text = accepts(initial_value="text").native("initial_value=''")(__import__("io").StringIO)

        @accepts(data="input")
        class Tensor:
            def __init__(self, data: list[float]) -> None: ...
            @accepts(axis="dim")
            def size(self, axis: int) -> int: ...
            @classmethod
            @accepts(count="n")
            async def make(cls, count: int) -> "Tensor": ...
            @property
            def ndim(self) -> int: ...
    """,
}
PREAMBLE = """
from typing import Any
import numpy as np
from typing_extensions import assert_type
import numpy_as_torch as example
from library import Tensor, _ops, amax, borrowed, ones, pi, uniform_
from library.base import Array
from tensorcompat import NativeMetaTensor, meta

def calls(x: Any, y: Any, i: Any, out: Any, anything: Any, a: Array, t: NativeMetaTensor) -> None:
"""
RIGHT = """
assert_type(amax(a, 1), float)
assert_type(amax(a, a), bytes)
assert_type(amax(input=a, dim=1, keepdim=True), tuple[float, int])
assert_type(ones(2, 3, dtype="f", out=[1.0]), float)
ones(size=[2, 3])
uniform_(0.5, to=pi)
assert_type(borrowed(tensor=a, mode="down"), Array)
assert_type(Tensor(input=[1.0]).size(dim=0), int)
assert_type(Tensor([1.0]).ndim, int)
Tensor.make(n=1).close()
assert_type(_ops.plain(_ops.LIMIT), str)
assert_type(_ops.same("text"), str)
_ops.same(input=1)
_ops.Text(text="a").read()
assert_type(meta.reshape(t, 2, 3), NativeMetaTensor)
assert_type(meta.sum(input=t, dim=[0], keepdim=True), NativeMetaTensor)
meta.transpose(t, 0, 1)
meta.empty(2, 3, dtype="float32")
assert_type(example.max([1], dim=0), example.Indexed)
"""
WRONG = """
amax(a, dim="1")
amax(a, dim=1, keepdm=True)
ones(2, 3.5)
borrowed(input=a, mode="sideways")
Tensor(input="text")
Tensor([1.0]).size(dim=None)
_ops.same(input=1.5)
meta.sum(t, dimm=1)
meta.softmax(t, dim="1")
meta.reshape(t, 2, 3.5)
meta.matmul(input=t, other=[1])
meta.transpose(t, dim0=0.5, dim1=1)
meta.broadcast_shapes(1.5)
example.sum(x, dim=1, keepdm=True)
example.sum(x, dim=1.5)
example.max(x, dim="1")
example.var(x, dim=1, unbiased="no")
example.exp(inputs=x)
"""


def every_form_of_meta():
    for name in meta.__all__:
        for signature in signatures(getattr(meta, name)):
            found = signature.parameters.values()
            variadic = any(each.kind is each.VAR_POSITIONAL for each in found)
            by_keyword = [not variadic and p.kind == p.POSITIONAL_OR_KEYWORD for p in found]
            arguments = [
                f"{each.name}=anything" if named or each.kind is each.KEYWORD_ONLY else "anything"
                for each, named in zip(found, by_keyword, strict=True)
            ]
            yield f"meta.{name}({', '.join(arguments)})"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    write(folder, **LIBRARY)
    shutil.copy(EXAMPLE, folder)
    for name in ("library", EXAMPLE.stem):
        subprocess.run(
            [sys.executable, "-m", "tensorcompat", "stubs", name], cwd=folder, check=True
        )
    lines = [
        *RIGHT.strip().splitlines(),
        *every_form_of_meta(),
        *(f"example.{call}" for call in AS_TORCH + WITH_OUT + NATIVE),
        *(f"{line}  # wrong" for line in WRONG.strip().splitlines()),
    ]
    (folder / "use.py").write_text(PREAMBLE + "".join(f"    {line}\n" for line in lines))
    return folder


def checked(project, *command):
    # The pyright package would otherwise ask the internet for a newer version.
    environment = os.environ | {"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}
    files = ["use.py", "library/__init__.pyi", "library/_ops.pyi", f"{EXAMPLE.stem}.pyi"]
    command = [sys.executable, "-m", *command, *files]
    return subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)


def assert_only_wrong_lines(project, places, printed):
    lines = (project / "use.py").read_text().splitlines()
    wrong = {("use.py", n) for n, line in enumerate(lines, 1) if line.endswith("# wrong")}
    places = {(Path(file).name, n) for file, n in places if not file.endswith("base.py")}
    assert places == wrong, printed


def test_mypy_takes_every_form_and_no_wrong_call(project):
    done = checked(project, "mypy")
    places = [(file, int(n)) for file, n in re.findall(r"^(\S+):(\d+): error", done.stdout, re.M)]
    assert_only_wrong_lines(project, places, done.stdout + done.stderr)


def test_pyright_takes_every_form_and_no_wrong_call(project):
    done = checked(project, "pyright", "--outputjson", "--pythonpath", sys.executable)
    errors = [d for d in json.loads(done.stdout)["generalDiagnostics"] if d["severity"] == "error"]
    places = [(each["file"], each["range"]["start"]["line"] + 1) for each in errors]
    assert_only_wrong_lines(
        project, places, [(*p, e["message"]) for p, e in zip(places, errors, strict=True)]
    )


@pytest.mark.parametrize("module", [EXAMPLE.stem, "tensorcompat.meta"])
def test_jedi_completes_a_foreign_keyword(project, module, tmp_path, monkeypatch):
    monkeypatch.setattr(jedi.settings, "cache_directory", str(tmp_path))
    where = jedi.Project(project, added_sys_path=[str(Path(tensorcompat.__file__).parents[1])])
    script = jedi.Script(
        f"from {module} import cumsum\ncumsum(x, di",
        project=where,
        environment=jedi.InterpreterEnvironment(),
    )
    assert "dim=" in [each.name for each in script.complete()]


def test_the_shipped_stub_is_up_to_date(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    assert main(["stubs", "tensorcompat.meta", "--check"]) == 0


def test_check_writes_nothing_and_follows_the_source(tmp_path, capsys):
    def status(*options):
        return run(tmp_path, capsys, "stubs", "library", *options)[0]

    stub = tmp_path / "library" / "ops.pyi"
    write(tmp_path, library__init="", library__ops='f = accepts(x="input")(lambda x: x)')
    assert (status("--check"), stub.exists()) == (1, False)
    assert (status(), status("--check"), list(tmp_path.rglob("*.pyi"))) == (0, 0, [stub])
    write(tmp_path, library__ops='f = accepts(x="tensor")(lambda x: x)')
    assert (status("--check"), "tensor:" in stub.read_text()) == (1, False)
    assert (status(), "tensor:" in stub.read_text()) == (0, True)
    stub.with_suffix(".py").unlink()
    assert (status("--check"), status(), stub.exists()) == (1, 0, False)


def test_a_broken_module_and_a_handwritten_stub_are_named_and_left(tmp_path, capsys):
    adapted = 'f = accepts(x="input")(lambda x: x)'
    write(tmp_path, library__init="", library__a="exit(3)", library__b=adapted, library__c=adapted)
    (tmp_path / "library/b.pyi").write_text("# mine")
    status, lines = run(tmp_path, capsys, "stubs", "library")
    assert status == 2 and len(lines) == 3
    assert "cannot import library.a" in lines[1] and "b.pyi was not written by" in lines[2]
    assert (tmp_path / "library/b.pyi").read_text() == "# mine"
    assert (tmp_path / "library/c.pyi").exists()

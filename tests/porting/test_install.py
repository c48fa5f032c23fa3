import builtins
import importlib
import inspect
import re
import subprocess
import sys
import textwrap
import threading
from collections.abc import Iterable
from pathlib import Path
from unittest import mock

import numpy as np
import paddle
import pytest
import tensorcompat.paddle
import torch
from oracle.snippets import run_ported
from tensorcompat.paddle import install, uninstall
from tensorcompat.paddle._base.namespace import torch as port


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes an importable module, and forgets all such modules afterwards."""

    def write_module(path, source):
        file = tmp_path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(source))
        importlib.invalidate_caches()

    monkeypatch.syspath_prepend(tmp_path)
    yield write_module
    uninstall()
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.mark.parametrize(
    "source",
    [
        "import torch; F = torch.nn.functional",
        "import torch.nn.functional; F = torch.nn.functional",
        "import torch.nn.functional as F",
        "from torch.nn import functional as F",
        "from torch import nn; F = nn.functional",
        "from torch.nn import *; F = functional",
        "F = __import__('torch').nn.functional",
        "import importlib; F = importlib.import_module('torch.nn.functional')",
        "from importlib import import_module; F = import_module('.functional', 'torch.nn')",
        "def later():\n    import torch\n    return torch\nF = later().nn.functional",
        "exec('import torch.nn.functional as F')",
    ],
)
def test_every_spelling_of_import_gives_the_port(write, source):
    write("spelling.py", source)
    install(torch_for=["spelling"])
    assert importlib.import_module("spelling").F is port.nn.functional


def test_only_the_named_packages_are_ported(write):
    for path in ("model/__init__.py", "model/deep/part.py", "model_tools.py", "later.py"):
        write(path, "import torch")
    install(torch_for=["model"])
    install(torch_for="later")
    found = [importlib.import_module(name).torch for name in ("model.deep.part", "later")]
    assert found == [port, port]
    assert importlib.import_module("model_tools").torch is torch is sys.modules["torch"]


def test_a_package_that_is_already_imported_is_refused_and_nothing_is_added(write):
    write("early.py", "")
    write("other.py", "import torch")
    importlib.import_module("early")
    with pytest.raises(RuntimeError, match="'early' is already imported"):
        install(torch_for=["other", "early"])
    assert importlib.import_module("other").torch is torch


@pytest.mark.parametrize(
    ("name", "error"), [(sys, TypeError), ("model.py/", ValueError), ("paddle.nn", ValueError)]
)
def test_what_is_no_package_name_is_refused(name, error):
    with pytest.raises(error):
        install(torch_for=[name])


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("torch.no_such_name", AttributeError),
        ("torch.optim.Absent", AttributeError),
        ("torch.to_tensor", AttributeError),
        ("x.astype", AttributeError),
        ("from torch import absent; 0", ImportError),
        ("import torch.absent; 0", ModuleNotFoundError),
    ],
)
def test_a_name_that_is_not_covered_says_so(source, error):
    with pytest.raises(error, match="not covered"):
        run_ported(source)


def test_ported_code_sees_changes_to_the_builtins(write, monkeypatch):
    write("reader.py", "import torch\ndef read(): return open('absent').read(), _('text')")
    install(torch_for="reader")
    read = importlib.import_module("reader").read
    monkeypatch.setitem(vars(builtins), "_", str.upper)
    with mock.patch("builtins.open", mock.mock_open(read_data="mocked")):
        assert read() == ("mocked", "TEXT")


def test_a_module_stays_ported_after_the_next_install(write):
    write("stays.py", "def best(x): return x.max(1).indices.tolist()")
    install(torch_for="stays")
    best = importlib.import_module("stays").best
    uninstall()
    install()
    assert best(paddle.to_tensor([[1.0, 2.0]])) == [1]


def test_a_whole_process_is_refused_once_a_real_torch_is_imported():
    with pytest.raises(RuntimeError, match="real torch is already imported"):
        install(whole_process=True)
    assert sys.modules["torch"] is torch


@pytest.mark.parametrize(
    ("module", "release"), [(paddle, "3.3.0"), (paddle, "3.4.0"), (np, "1.24.4"), (np, "3.0.0")]
)
def test_a_release_outside_the_declared_range_is_refused(monkeypatch, module, release):
    monkeypatch.setattr(module, "__version__", release)
    with pytest.raises(RuntimeError, match=f"and this is {release}") as refusal:
        install()
    needed = re.search(r"needs (\S+),", str(refusal.value))[1]
    assert f'{needed}"' in (Path(__file__).parents[2] / "pyproject.toml").read_text()


COMPILED = """
    import torch
    def best(x): return x.max(1)[0]
    class Best(torch.nn.Module):
        def forward(self, x): return best(x)
"""


@pytest.mark.parametrize("full_graph", [True, False])
def test_paddles_compilers_refuse_ported_code_and_take_native_code(write, tmp_path, full_graph):
    write("compiled.py", COMPILED)
    install(torch_for="compiled")
    ported, x = importlib.import_module("compiled"), paddle.to_tensor([[1.0, 2.0], [4.0, 3.0]])

    def calls_ported(x):
        return ported.best(x) + 1

    def native(x):
        x.numpy() if not full_graph else None  # the rest is compiled apart
        return x.max(1) + 1

    for code in (ported.best, ported.Best(), calls_ported, paddle.nn.Sequential(ported.Best())):
        with pytest.raises(Exception, match=r"tensorcompat\.paddle\.export"):
            paddle.jit.to_static(code, full_graph=full_graph)(x)
    with pytest.raises(NotImplementedError, match=r"tensorcompat\.paddle\.export"):
        paddle.jit.save(ported.Best(), str(tmp_path / "saved"), [x])
    assert paddle.jit.to_static(native, full_graph=full_graph)(x).tolist() == [3, 5]
    assert ported.best(x).tolist() == [2, 4]


def test_a_method_keeps_the_meaning_of_the_code_that_looked_it_up():
    x = paddle.to_tensor([[3.0, 1.0]])
    sort, bound = run_ported("t = torch.tensor([[3., 1.]]); torch.Tensor.sort, t.max")["value"]
    assert [pair.indices.tolist() for pair in map(sort, [x])] == [[[1, 0]]]
    assert bound(1).indices.tolist() == [0]
    assert x.max(1).tolist() == [3]


NATIVE_CALLS = """
    x.max(1); x.sort(); x.median(1); x.split(2); x.equal(x); x.numel(); x.size; x.shape; x.type
    x + x; 2 - x; x // 2; x % 2; -x; x @ x.T; x > 0; x == x; x[1]; x[[0, 1], 1:]; len(x); list(x)
    repr(x); f"{x[0, 0]:.2f}"; float(x[0, 0]); np.asarray(x); str(x.dtype); repr(x.dtype)
    x + x.astype("int64"); x.chunk(4, 1); x.addcmul; x.dtype.is_floating_point
    isinstance(x, Iterable); paddle.Tensor.max(x, 1); paddle.get_default_dtype(); paddle.ones([2])
    added_in_place(x); layer(x); layer.parameters(); list(layer.state_dict()); layer.sublayers()
    repr(layer); repr(layer.weight); layer.train(); layer.named_sublayers().__class__
"""


def native_results():
    def added_in_place(x):
        y = x
        y += 1
        return y is x

    layer = paddle.nn.Linear(6, 2, paddle.nn.initializer.Constant(0.5))
    x = paddle.arange(24, dtype="float32").reshape([4, 6])
    scope = {"paddle": paddle, "np": np, "Iterable": Iterable, **locals()}
    results = {}
    for call in NATIVE_CALLS.strip().replace("\n", ";").split(";"):
        try:
            results[call] = repr(eval(call.strip(), scope))
        except (AttributeError, TypeError, ValueError) as error:
            results[call] = type(error)
    return results


def test_native_calls_give_the_same_results_after_install():
    uninstall()
    before = native_results()
    install()
    run_ported("torch.set_default_dtype(torch.float64); nn.Linear(2, 2), x.addcmul(x, x)")
    try:
        assert native_results() == before
    finally:
        port.set_default_dtype(port.float32)


def test_uninstall_restores_every_attribute():
    script = """
        import builtins, sys, paddle, tensorcompat.paddle
        from tensorcompat.paddle._base import registry

        def attributes():
            modules = [m for name, m in sys.modules.items() if name.split(".")[0] == "paddle"]
            classes = {id(c): c for m in modules for c in vars(m).values() if isinstance(c, type)}
            owners = [builtins, *modules, *classes.values()]
            return {(id(o), name): value for o in owners for name, value in vars(o).items()}

        def changed():
            now = attributes()
            return [key for key in now.keys() | before.keys() if now.get(key) is not before.get(key)]

        before, finders = attributes(), list(sys.meta_path)
        tensorcompat.paddle.install()
        tensorcompat.paddle.install()
        registry.everything()
        assert changed() and "torch" not in sys.modules
        tensorcompat.paddle.uninstall()
        assert not changed(), changed()
        assert sys.meta_path == finders
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True)


def test_ported_and_native_code_run_in_two_threads_at_once():
    ported = run_ported("lambda x: (type(x.max(1)).__name__, x.numel(), len(x.split(1)))")["value"]

    def native(x):
        return type(x.max(1)).__name__, x.size, len(x.split(1))

    x, seen, start = paddle.ones([4, 6]), {ported: set(), native: set()}, threading.Barrier(2)

    def repeat(function):
        start.wait()
        seen[function].update(function(x) for _ in range(2000))

    threads = [threading.Thread(target=repeat, args=[function]) for function in seen]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == {ported: {("max", 24, 4)}, native: {("Tensor", 24, 1)}}


def test_the_public_names_and_signatures():
    assert tensorcompat.paddle.__all__ == ["export", "install", "uninstall"]
    assert [list(inspect.signature(f).parameters) for f in (install, uninstall)] == [
        ["torch_for", "whole_process", "native"],
        [],
    ]
    parameters = inspect.signature(tensorcompat.paddle.export).parameters
    assert list(parameters) == ["model", "args", "path", "kwargs", "dynamic_shapes"]


@pytest.mark.parametrize(
    "call",
    """x + real; real * x; x == real; torch.cat([x, real]); F.relu(real); torch.nn.Linear(2, 2)(real)
    torch.as_tensor(real); torch.tensor([real]); x.copy_(real); x[real]; torch.zeros_like(input=real)
    torch.nn.Parameter(real); torch.utils.data.default_collate([real, real])""".replace(
        "\n", ";"
    ).split(";"),
)
def test_a_real_tensor_in_ported_code_points_to_the_command(call):
    function = run_ported(f"lambda real, x=torch.ones(2): {call}")["value"]
    with pytest.raises(TypeError, match="tensorcompat run"):
        function(torch.ones(2))

import textwrap
from pathlib import Path

import pytest
from tensorcompat._cli import main

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def check(tmp_path, capsys):
    def run(**files):
        for name, source in files.items():
            file = tmp_path / f"{name.replace('__', '/')}.py"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(textwrap.dedent(source).lstrip())
        status = main(["check", str(tmp_path)])
        return status, capsys.readouterr().out.replace(f"{tmp_path}/", "").splitlines()

    return run


@pytest.mark.parametrize(
    "source, line, name",
    [
        ("import torch\ntorch.quantize_per_tensor(x)", 2, "torch.quantize_per_tensor"),
        ("import torch as th\nth.nn.Lineer(1, 2)", 2, "torch.nn.Lineer"),
        ("import torch.nn.functional as F\ndef f(x):\n  return F.rellu(x)", 3, "functional.rellu"),
        ("def f(x):\n  return nn.Lineer(x)\nfrom torch import nn", 2, "torch.nn.Lineer"),
        ("from torch import (\n  cat,\n  quantize_per_tensor as q)", 3, "quantize_per_tensor"),
        ("from torch import *\nquantize_per_tensor(x)", 2, "torch.quantize_per_tensor"),
        ("import torch\nN = torch.nn\nclass A(N.Lineer): pass", 3, "torch.nn.Lineer"),
        ("try: import torch\nexcept ImportError: torch = None\ntorch.zeroes", 3, "torch.zeroes"),
        ("import torch\ngetattr(torch.nn, 'Lineer')", 2, "torch.nn.Lineer"),
        ("import torch\nx = torch.ones(2)\nx.int_repr()", 3, "torch.Tensor.int_repr"),
        ("from torch import Tensor\ndef f(x: Tensor): x.int_repr()", 2, "torch.Tensor.int_repr"),
        (
            "import torch.distributed.fsdp as s\ns.FullyShardedDataParallel(m)",
            2,
            "distributed.fsdp",
        ),
    ],
)
def test_a_planted_name_is_found_on_its_line(check, source, line, name):
    status, lines = check(model=source)
    assert status == 1
    assert any(found.startswith(f"model.py:{line}: ") and name in found for found in lines), lines


def test_what_only_looks_like_a_name_of_pytorch_is_not_listed(check):
    status, lines = check(
        model="""
        import torch, torchvision
        from torch import nn
        from .torch import nothing
        raise SystemExit("this must not run: torch.zeroes")
        def f(nn):
            return nn.Lineer, torchvision.zeroes, [torch.zeroes for torch in nn]
        x = torch.zeros(2)
        x.mine = nn.Linear.forward, torch.__version__, torch.float32.itemsize, x.grad.data.shape
        torch.nn.modules.linear.Linear, torch.backends.cudnn.benchmark, torch.cuda.is_available()
        """
    )
    assert (status, lines) == (0, ["Read 1 of 1 files: 0 uses of 0 names that are not covered."])


def test_a_file_that_does_not_parse_gets_a_line_and_the_rest_are_read(check):
    status, lines = check(a="x = 1\ndef (", b__c="import torch\ntorch.zeroes", d="\0")
    assert status == 1
    assert sorted(line.split(" ")[0] for line in lines) == [
        "Read",
        "a.py:2:",
        "b/c.py:2:",
        "d.py:1:",
    ]


def test_the_examples_use_only_what_is_covered():
    assert main(["check", str(EXAMPLES)]) == 0


def test_a_missing_path_is_an_error(tmp_path, capsys):
    assert main(["check", str(tmp_path / "absent")]) == 2
    assert "no such file" in capsys.readouterr().err

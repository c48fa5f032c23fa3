import importlib.util

import numpy as np
import pytest
from tensorcompat._cli import main
from tensorcompat._cli._compare.summary import difference, summarize

SCRIPT = """\
import sys, torch
from torch import nn
fault = sys.argv[1] if "paddle" in sys.modules else None

class Steeper(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x.clone())
    backward = staticmethod(lambda ctx, grad: grad * (1.02 if fault == "gradient" else 1))

class Planted(nn.Module):
    def forward(self, x):
        return Steeper.apply(x) * (1.01 if fault == "forward" and step == 2 else 1)

model = nn.Sequential(
    nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.Flatten(),
    nn.Sequential(nn.Linear(144, 8), Planted(), nn.Identity()), nn.Dropout(), nn.Linear(8, 3),
)
optimizer = torch.optim.Adam(model.parameters(), 0.01)
for step in range(10**6):
    scores = model(torch.randn(16, 1, 8, 8))
    optimizer.zero_grad()
    nn.functional.cross_entropy(scores, torch.randint(3, (16,))).backward()
    optimizer.step()
"""


@pytest.fixture
def compare(tmp_path, capsys):
    def run(fault):
        (tmp_path / "train.py").write_text(SCRIPT)
        status = main(["compare", "--calls", "200", str(tmp_path / "train.py"), fault])
        return status, capsys.readouterr()

    return run


def test_an_endless_script_that_agrees_is_stopped_after_the_stated_calls(compare):
    status, printed = compare("none")
    assert status == 0, printed
    assert "Compared 200 calls" in printed.out
    assert "on Paddle" in printed.err


@pytest.mark.parametrize(
    "fault, what, size",
    [("forward", "output", "0.01"), ("gradient", "gradient of the input", "0.02")],
)
def test_a_planted_fault_is_traced_to_its_layer(compare, fault, what, size):
    status, printed = compare(fault)
    assert status == 1, printed
    assert f"First difference: the {what} of Sequential.4.1 (Planted)" in printed.out
    for part in ("train.py:19", "train.py:10", f"{size} relative", "its inputs agreed"):
        assert part in printed.out


def test_without_pytorch_it_says_how_to_get_one(compare, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    status, printed = compare("none")
    assert status == 2
    assert "pip install torch" in printed.err


def test_a_summary_is_small_and_misses_no_element():
    values = np.random.default_rng(0).standard_normal(10**6)
    want = summarize(values, "")
    assert want.sample.nbytes + want.sums.nbytes < 10_000
    values[123_457] += 5
    assert difference(summarize(values, ""), want).relative == pytest.approx(5e-3, rel=0.2)
    values[7] = np.nan
    assert "1 NaN" in difference(summarize(values, ""), want).text

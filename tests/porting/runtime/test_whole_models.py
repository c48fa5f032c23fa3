"""In a whole process, `weights_only=False` opens the objects that real torch saved."""

import argparse
import subprocess
import sys

import pytest
import torch
from oracle.sampling import database, seed_samples
from tensorcompat.paddle._base import registry
from torch import nn

SCRIPT = """
import pathlib, sys, torch
folder, failures = pathlib.Path(sys.argv[1]), []
for file in sorted(folder.glob("layer*")):
    try:
        layer, args, kwargs, want, text = torch.load(file, weights_only=False)
        torch.testing.assert_close(layer(*args, **kwargs), want, rtol=1e-3, atol=1e-4, equal_nan=True)
        assert text is None or repr(layer) == text, repr(layer)
    except Exception as error:
        failures.append(f"{file.name}: {error!r:.300}")
assert not failures, "\\n".join(failures)

run = torch.load(folder / "run", weights_only=False)
run.model(torch.ones(2)).sum().backward()
run.optimizer.step(), run.scheduler.step()
torch.save(run, folder / "resumed")
try:
    torch.load(folder / "run")
except RuntimeError as error:
    print(error)
"""


def layers():
    seed_samples()
    for info in database("common_modules", "module_db"):
        if registry.find(f"torch.nn.{info.module_cls.__name__}"):
            sample = info.module_inputs_func(info, "cpu", torch.float32, False, False)[0]
            made, call = sample.constructor_input, sample.forward_input
            yield info.module_cls(*made.args, **made.kwargs), call.args, call.kwargs
    image = (torch.randn(2, 3, 8, 8),)
    yield (
        nn.Sequential(nn.Upsample(scale_factor=2), nn.Flatten(), nn.Dropout(), nn.Identity()),
        image,
        {},
    )
    yield nn.TransformerEncoderLayer(8, 2, 8, activation="gelu"), (torch.randn(3, 2, 8),), {}
    yield nn.TransformerEncoderLayer(8, 2, 8, activation=torch.tanh), (torch.randn(3, 2, 8),), {}


@pytest.mark.filterwarnings("ignore")
def test_models_and_optimizers_that_torch_saved_go_on_here_and_back(tmp_path):
    for number, (layer, args, kwargs) in enumerate(layers()):
        if "Fractional" not in type(layer).__name__ and not any(map(callable, kwargs.values())):
            value = layer.eval(), args, kwargs, layer(*args, **kwargs), repr(layer)
            file = tmp_path / f"layer {number} {type(layer).__name__}"
            torch.save(value, file, _use_new_zipfile_serialization=number % 10 != 0)
    model = nn.Sequential(nn.Linear(2, 2), nn.Tanh())
    optimizer = torch.optim.Adam(model.parameters(), 0.1)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 1)
    torch.save(
        argparse.Namespace(model=model, optimizer=optimizer, scheduler=scheduler), tmp_path / "run"
    )
    (tmp_path / "open.py").write_text(SCRIPT)
    command = [sys.executable, "-m", "tensorcompat", "run", tmp_path / "open.py", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "'argparse.Namespace', which is not allowed" in done.stdout

    model(torch.ones(2)).sum().backward()
    optimizer.step()
    resumed = torch.load(tmp_path / "resumed", weights_only=False)
    torch.testing.assert_close(resumed.model.state_dict(), model.state_dict())
    assert resumed.optimizer.param_groups[0]["lr"] == pytest.approx(0.01)

"""The benchmark's models are exported, and give torch's results at other sizes on Paddle alone."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from oracle.snippets import PORTED, load
from oracle.values import difference, snapshot, to_port
from support import paddle_alone
from tensorcompat.paddle import export

__builtins__ = PORTED

ROOT = Path(__file__).parents[3]
WORKLOADS = ROOT / "benchmarks/porting_cases/workloads.py"
# The free axes, and then the example's shape and three others.
PICTURES = {0: "batch", 2: "height", 3: "width"}, [(2, 3, 32, 32), (1, 3, 40, 24), (3, 3, 17, 21), (4, 3, 16, 48)]  # fmt: skip
TEXTS = {0: "batch", 1: "length"}, [(2, 8), (1, 1), (3, 21), (1, 128)]
MODELS = {
    **dict.fromkeys(
        ["resnet18", "mobilenet_v2", "shufflenet_v2", "style_network", "ViT"], PICTURES
    ),
    **dict.fromkeys(["GPT", "Recurrent", "transformer"], TEXTS),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", MODELS)
def test_a_model_gives_torchs_results_at_other_sizes(name, tmp_path):
    free, shapes = MODELS[name]
    torch.manual_seed(0)
    example, *others = (torch.rand(s) if len(s) == 4 else torch.randint(1000, s) for s in shapes)
    real, ported = (getattr(load(WORKLOADS, side), name)() for side in (False, True))
    for layer in real.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1  # With the first statistics, a deep network forgets its input.
    with torch.no_grad():
        real(torch.cat([example, example.flip(-1) ** 2]) if example.ndim == 4 else example)
        wanted = [real.eval()(x) for x in others]
    ported.load_state_dict(to_port(dict(real.state_dict())))

    fast = export(ported.eval(), to_port(example), tmp_path / "model", dynamic_shapes=[free])
    problem = difference(snapshot([fast(x) for x in to_port(others)]), snapshot(wanted), 1e-3)
    assert not problem, problem
    calls = [([x.numpy()], [y.numpy()]) for x, y in zip(others, wanted, strict=True)]
    paddle_alone.check(tmp_path / "model", calls)


def test_the_example_goes_from_a_checkpoint_of_torch_to_paddle_inference(tmp_path):
    def run(*words):
        return subprocess.check_output([sys.executable, *words], text=True, cwd=tmp_path)

    run(ROOT / "examples/train_classifier.py", "--epochs", "2", "--save", "trained.pt")
    run(
        "-m",
        "tensorcompat",
        "run",
        ROOT / "examples/export_classifier.py",
        "trained.pt",
        "out/lines",
    )
    assert json.loads((tmp_path / "out/lines.json").read_text())["program"]
    assert run(ROOT / "examples/predict_with_paddle.py", "out/lines").split() == ["across", "down"]


def test_a_stored_program_still_runs(tmp_path):
    """`1.json` and `1.pdiparams` were written by `export` for `(x @ table).relu()`, and never change."""
    for end in ("json", "pdiparams"):
        (tmp_path / f"1.{end}").write_bytes((ROOT / f"tests/porting/stored/1.{end}").read_bytes())
    x, table = torch.linspace(-1, 1, 15).view(5, 3), torch.arange(6.0).view(3, 2)
    paddle_alone.check(tmp_path / "1", [([x.numpy()], [(x @ table).relu().numpy()])])

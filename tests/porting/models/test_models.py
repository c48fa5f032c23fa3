"""Whole models, written as for PyTorch, load its weights and then predict and train as on torch.

Each file of zoo/ is run twice, as ordinary and as ported code. Its `CASES` maps names to functions
that take `rand` and `randint` and return a model, its arguments, and a loss of its output.
"""

from pathlib import Path

import numpy as np
import pytest
import torch
from oracle import ledger
from oracle.snippets import PORTED, load
from oracle.values import difference, snapshot, to_port

__builtins__ = PORTED

ZOO = Path(__file__).with_name("zoo")
OPTIMIZERS = {
    "SGD": {"lr": 0.02, "momentum": 0.9, "weight_decay": 1e-3},
    # With the usual eps, Adam would blow rounding up wherever the true gradient is zero.
    "AdamW": {"lr": 1e-3, "eps": 1e-4},
}


def build(module, name):
    library, rng = module.torch, np.random.default_rng(0)
    library.manual_seed(0)
    return module.CASES[name](
        lambda *shape: library.from_numpy(rng.standard_normal(shape, "float32")),
        lambda high, *shape: library.from_numpy(rng.integers(0, high, shape)),
    )


def run(library, model, arguments, loss_of, optimizer):
    def predict():
        with library.no_grad():
            return snapshot(model.eval()(*arguments))

    seen = {"first prediction": predict(), "steps": []}
    optimizer = getattr(library.optim, optimizer)(model.parameters(), **OPTIMIZERS[optimizer])
    model.train()
    for _ in range(3):
        optimizer.zero_grad()
        loss = loss_of(model(*arguments))
        loss.backward()
        gradients = snapshot({name: weight.grad for name, weight in model.named_parameters()})
        norm = library.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        seen["steps"].append({"loss": loss.item(), "gradients": gradients, "norm": norm.item()})
    return {**seen, "state": snapshot(model.state_dict()), "last prediction": predict()}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize(
    ("file", "name"),
    [(path.stem, name) for path in sorted(ZOO.glob("*.py")) for name in load(path, False).CASES],
)
def test_model_predicts_and_trains_as_on_torch(file, name, optimizer):
    real = build(load(ZOO / f"{file}.py", ported=False), name)
    state = to_port(dict(real[0].state_dict()))
    want = run(torch, *real, optimizer)
    with ledger.recording():
        module = load(ZOO / f"{file}.py", ported=True)
        ported = build(module, name)
        assert repr(ported[0]) == repr(real[0])
        ported[0].load_state_dict(state)
        problem = difference(run(module.torch, *ported, optimizer), want, tolerance=5e-4)
        assert not problem, problem

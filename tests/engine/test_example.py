import runpy
from pathlib import Path

import numpy as np

EXAMPLE = Path(__file__).parents[2] / "examples" / "numpy_as_torch.py"


def test_the_example_runs(capsys):
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    printed = capsys.readouterr().out
    assert "Both spellings agree: True" in printed
    assert "tensorcompat.Size([4, 5, 3]), 60 elements" in printed
    assert "NativeMetaTensor(shape=[-1, 4, 5, 3], dtype=float64)" in printed
    assert "Cannot specify both 'axis' and its alias 'dim'" in printed


def test_the_example_computes_causal_attention():
    table, tokens = np.random.default_rng(1).normal(size=(6, 4)), np.array([5, 0, 2])
    result = runpy.run_path(str(EXAMPLE))["attention_as_torch"](table, tokens, heads=1)
    x = np.hstack([table[tokens], np.linspace(0, 1, 3)[:, None].repeat(4, 1)])
    for row in range(3):
        weights = np.exp(x[: row + 1] @ x[row] / np.sqrt(8))
        np.testing.assert_allclose(result[0, row], weights @ x[: row + 1] / weights.sum())

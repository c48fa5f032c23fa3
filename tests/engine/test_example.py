import runpy

import numpy as np
import pytest
from support.example_calls import AS_TORCH, EXAMPLE, NATIVE, inputs, parts

FUNCTIONS = {n: f for n, f in runpy.run_path(str(EXAMPLE)).items() if hasattr(f, "__wrapped__")}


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


@pytest.mark.parametrize("call", NATIVE)
def test_a_native_call_gives_what_numpy_gives(call):
    bare = {name: f.__wrapped__ for name, f in FUNCTIONS.items()}
    ours, numpys = (eval(call, {"np": np, **inputs(np), **each}) for each in (FUNCTIONS, bare))
    assert type(ours) is type(numpys)
    for got, expected in zip(parts(ours), parts(numpys), strict=True):
        np.testing.assert_array_equal(got, expected, strict=True)


def test_every_function_is_called_both_ways():
    assert len(FUNCTIONS) >= 40
    for calls in (AS_TORCH, NATIVE):
        assert {call.partition("(")[0] for call in calls} == set(FUNCTIONS)

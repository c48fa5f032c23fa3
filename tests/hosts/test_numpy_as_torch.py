"""The example's PyTorch calls, against torch and on jax."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from support.example_calls import AS_TORCH, EXAMPLE, WITH_OUT, inputs, parts
from tensorcompat._cli import main

FUNCTIONS = runpy.run_path(str(EXAMPLE))


def on_torch(call):
    return eval(
        "torch." + call, {"torch": torch} | {n: torch.tensor(v) for n, v in inputs(np).items()}
    )


def assert_same(ours, theirs):
    for got, expected in zip(parts(ours), parts(theirs), strict=True):
        assert got.shape == expected.shape
        assert got.dtype.kind == expected.numpy().dtype.kind
        np.testing.assert_allclose(got, expected.numpy(), rtol=1e-10)


@pytest.mark.parametrize("call", AS_TORCH)
def test_a_pytorch_call_gives_what_torch_gives(call):
    ours, theirs = eval(call, FUNCTIONS | inputs(np)), on_torch(call)
    assert_same(ours, theirs)
    assert isinstance(ours, tuple) == isinstance(theirs, tuple)
    assert getattr(ours, "_fields", ()) == getattr(theirs, "__match_args__", ())


@pytest.mark.parametrize("call", WITH_OUT)
def test_out_is_filled_and_returned(call):
    theirs = on_torch(call.replace(", out=out", ""))
    buffers = [np.zeros_like(part.numpy()) for part in parts(theirs)]
    out = tuple(buffers) if isinstance(theirs, tuple) else buffers[0]
    ours = eval(call, FUNCTIONS | inputs(np) | {"out": out})
    assert_same(out, theirs)
    assert list(map(id, parts(ours))) == list(map(id, buffers))


def test_audit_lists_only_the_calls_that_native_must_win(capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(EXAMPLE.parent), *sys.path])
    assert main(["audit", EXAMPLE.stem]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert [line for line in lines if " natively" not in line] == []
    assert {line.split(":")[0] for line in lines} == {"max", "min", "sort", "split", "std", "var"}


def test_the_same_forms_work_on_jax():
    # In a process of its own: jax starts threads, and other tests fork.
    command = [sys.executable, "-m", "hosts.jax_checks"]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

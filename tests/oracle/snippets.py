"""Running one piece of code on real torch and on the port.

A snippet is source text, whose last expression is its result, or a function of `torch` from a
module that begins with `__builtins__ = PORTED`. Text can use `torch`, `nn`, `F`, `np`, `rand`, and
the tensors in INPUTS, whose state afterwards is compared as well.
"""

import ast
import builtins
import functools
import sys
import textwrap
import warnings
from types import ModuleType

import numpy as np
import pytest
import torch
from tensorcompat.paddle._base.namespace import torch as port
from tensorcompat.paddle._base.ported import PORTED

from oracle import ledger
from oracle.comparison import Reruns
from oracle.values import difference, jittered, snapshot, to_port

__all__ = [
    "PORTED",
    "agree",
    "agree_seeded",
    "both_refuse",
    "load",
    "run_ported",
    "seeded_test",
    "snippet_test",
]

INPUTS = {
    "x": lambda rng: rng.standard_normal((4, 6), "float32"),
    "y": lambda rng: rng.standard_normal((4, 6), "float32"),
    "p": lambda rng: rng.uniform(0.1, 0.9, (4, 6)).astype("float32"),
    "v": lambda rng: rng.standard_normal(6, "float32"),
    "t": lambda rng: rng.standard_normal((2, 4, 6, 6), "float32"),
    "d": lambda rng: rng.standard_normal((4, 6)),
    "i": lambda rng: rng.integers(-5, 6, (4, 6)),
    "j": lambda rng: rng.integers(1, 4, (4, 6)),
    "b": lambda rng: rng.random((4, 6)) < 0.5,
}


@functools.cache
def load(path, ported):
    """A file of PyTorch code as a module, on either side."""
    module = ModuleType(f"{path.parent.name}_{path.stem}_{'ported' if ported else 'real'}")
    vars(module).update(__builtins__=PORTED if ported else builtins, __file__=str(path))
    sys.modules[module.__name__] = module
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(compile(path.read_text(), path, "exec"), vars(module))
    return module


def _run(snippet, ported, seed=0):
    library, carry = (port, to_port) if ported else (torch, lambda tensor: jittered(tensor, seed))
    if callable(snippet):
        assert snippet.__builtins__ is PORTED, "its module must set __builtins__ = PORTED"
        return snapshot(snippet(library))
    rng = np.random.default_rng(0)

    def rand(*shape, grad=False, dtype="float32"):
        """Normal noise that is the same on both sides."""
        array = np.asarray(rng.standard_normal(shape), dtype)
        return carry(torch.from_numpy(array).requires_grad_(grad))

    tree = ast.parse(textwrap.dedent(snippet))
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    inputs = {
        name: carry(torch.from_numpy(make(np.random.default_rng(ord(name)))))
        for name, make in INPUTS.items()
        if name in used
    }
    scope = {"__builtins__": PORTED if ported else builtins, "__name__": "snippet", **inputs}
    scope.update(torch=library, nn=library.nn, F=library.nn.functional, np=np, rand=rand)
    last = ast.Expression(tree.body.pop().value)
    exec(compile(tree, "<snippet>", "exec"), scope)
    return snapshot({"value": eval(compile(last, "<snippet>", "eval"), scope), **inputs})


def _run_real(snippet, seed=0):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _run(snippet, ported=False, seed=seed)


def run_ported(snippet):
    return _run(snippet, ported=True)


def agree(snippet, *, tolerance=None, values=True):
    """Without `values`, as for random results, all but the numbers must agree."""
    want = _run_real(snippet)
    reruns = None if callable(snippet) else Reruns(lambda seed: _run_real(snippet, seed))
    with ledger.recording():
        problem = difference(run_ported(snippet), want, tolerance, values, reruns)
        assert not problem, problem


def agree_seeded(snippet, **options):
    """After one seed, the results agree, and so does the generator's next value."""
    *statements, last = map(ast.unparse, ast.parse(textwrap.dedent(snippet)).body)
    lines = ["torch.manual_seed(0)", *statements, f"({last}), torch.randint(2**24, ())"]
    agree("\n".join(lines), **options)


def both_refuse(snippet):
    refusals = (RuntimeError, TypeError, ValueError, IndexError, KeyError, AssertionError)
    with pytest.raises(refusals):
        _run_real(snippet)
    with pytest.raises(refusals):
        run_ported(snippet)


def snippet_test(snippets, check=agree, **options):
    """A test with one case for each snippet; those in one string stand one to a line."""
    if isinstance(snippets, str):
        snippets = [line.strip() for line in snippets.strip().splitlines() if line.strip()]

    @pytest.mark.parametrize("snippet", snippets, ids=lambda text: " ".join(text.split())[:90])
    def test(snippet):
        check(snippet, **options)

    return test


def seeded_test(snippets, **options):
    return snippet_test(snippets, agree_seeded, **options)

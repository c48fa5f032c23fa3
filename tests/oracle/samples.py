"""Comparing a family's operations with torch on the samples that torch generates for itself.

Each sample is tried under every covered name of its operation (function, method, alias, in place),
with gradients, by keyword, with `out=`, and on tensors that are not contiguous. A seeded few are
run; ALL_SAMPLES=1 runs every one, and SAMPLE_DTYPES=float64,uint8 picks other dtypes.
"""

import contextlib
import functools
import inspect
import os
import random
import re
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import paddle
import pytest
import torch
from tensorcompat.paddle._base import registry
from tensorcompat.paddle._base.namespace import torch as port
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_map_only

from oracle import ledger
from oracle.values import difference, snapshot, tensors_in, to_port

DTYPES = os.environ.get("SAMPLE_DTYPES", "float32,int64,bool").split(",")
FEW = 4


class Special(NamedTuple):
    """How an operation departs from a plain comparison."""

    values: bool = True  # False for random or uninitialised results
    tolerance: float | None = None
    # (torch, result, *args, **kwargs) -> what is unique in a result, such as |U| of an SVD.
    canonical: Callable | None = None
    refusal: str | None = None  # a pattern for an error of Paddle's own that counts as a refusal


def pick(samples, key):
    """All of the samples, or a few that depend only on `key`."""
    if os.environ.get("ALL_SAMPLES") or len(samples) <= FEW:
        return samples
    return random.Random(key).sample(samples, FEW)


def gradients(result, inputs):
    """The gradients of a seeded mix of the outputs, in whichever library they belong to."""
    # Paddle's grad() passes over an output that is itself an input, hence the copies.
    outputs = [tensor.clone() for tensor in tensors_in(result) if tensor.requires_grad]
    inputs = [tensor for tensor in inputs if tensor.requires_grad]
    if not outputs or not inputs:
        return []
    rng = np.random.default_rng(0)

    def weights(out):
        real, imaginary = rng.uniform(-1, 1, (2, *out.shape))
        return torch.from_numpy(np.asarray(real + 1j * imaginary if out.is_complex() else real))

    mix = list(map(weights, outputs))
    if isinstance(outputs[0], torch.Tensor):
        library, grad = torch, torch.autograd.grad
        mix = [weight.to(out.dtype) for weight, out in zip(mix, outputs, strict=True)]
    else:
        library, grad = paddle, paddle.grad
        mix = [to_port(weight).astype(out.dtype) for weight, out in zip(mix, outputs, strict=True)]
    found = grad(outputs, inputs, mix, allow_unused=True)
    return [library.zeros_like(x) if g is None else g for x, g in zip(inputs, found, strict=True)]


def judge(attempts, special):
    """One sample's outcome, from (label, run the port, torch's snapshot) for each way to call it.

    Returns what the test must report: a wrong answer, or an error that is not the contract's.
    """
    outcome, problems = "agree", []
    for label, run, want in attempts:
        try:
            problem = difference(run(), want, special.tolerance, special.values)
        except Exception as error:
            outcome = "refused" if outcome == "agree" else outcome
            known = special.refusal and re.search(special.refusal, str(error))
            if not known and "is not supported on Paddle" not in str(error):
                problems.append(f"ERROR {label}: {type(error).__name__} {str(error)[:200]!r}")
        else:
            if problem:
                outcome = "wrong"
                problems.append(f"WRONG {label}: {problem}")
            else:
                ledger.NAMES.add(label.partition(" ")[0])
    ledger.SAMPLES[outcome] += 1
    return problems[:1]


def report(problems):
    if problems:
        problems.sort(key=lambda problem: not problem.startswith("WRONG"))
        pytest.fail("\n".join([f"{len(problems)} samples fail", *problems[:4]]), pytrace=False)


def describe(value):
    brief = tree_map_only(torch.Tensor, lambda t: f"{str(t.dtype)[6:]}{list(t.shape)}", value)
    return str(brief).replace("'", "")[:200]


def sample_test(*families, special=None):
    """A test of every operation in `op_db` that these families, such as "_math.unary", define."""
    special = special or {}

    def belongs(op):
        paths = _covered_paths(op)
        return paths and registry.find(paths[0]).family in families

    ops = list(filter(belongs, op_db))
    assert ops, f"op_db has nothing for {families}"

    @pytest.mark.parametrize("op", ops, ids=lambda op: op.full_name)
    def test(op):
        how = special.get(op.full_name) or special.get(op.name) or Special()
        problems = []
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for call in _calls(op):
                attempts = list(_attempts(op, call, how))
                found = judge(attempts, how) if attempts else []
                problems += [f"{problem} <- {describe(call)}" for problem in found]
        report(problems)

    return test


def _covered_paths(op):
    names = [op.name, *(alias.name for alias in op.aliases or ())]
    paths = [
        f"{owner}.{name}{suffix}"
        for name in names
        for suffix in ("", "_")
        for owner in (["torch"] if "." in name else ["torch", "torch.Tensor"])
    ]
    return [path for path in paths if registry.find(path)]


def _calls(op):
    for name in DTYPES:
        dtype = getattr(torch, name)
        if dtype in op.supported_dtypes("cpu"):
            grad = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
            torch.manual_seed(0)
            # Not op.sample_inputs, which spends most of its time in inspect.stack().
            samples = list(op.sample_inputs_func(op, "cpu", dtype, grad))
            for sample in pick(samples, op.full_name + name):
                yield (sample.input, *sample.args), sample.kwargs


def _attempts(op, call, how):
    """Each way to make the call that real torch accepts."""
    args, kwargs = call
    ways = [(path, "", call) for path in _covered_paths(op)]
    first = ways[0][0]
    ways += [(first, "strided", call), (first, "out", call)]
    if op.name == "where":  # its samples are ordered for the method
        ways = [(path, way, _where(path, *call)) for path, way, call in ways]
    by_keyword = [(first, "by keyword", spelt) for spelt in _keyword_calls(first, args, kwargs)]
    for group in [*([way] for way in ways), by_keyword]:
        for path, way, spelt in group:
            try:
                want = _observe(torch, path, way, _fresh(spelt, way == "strided"), how)
            except Exception:
                continue
            yield f"{path} {way}", functools.partial(_observe_port, path, way, spelt, how), want
            break


def _where(path, args, kwargs):
    return (args if "Tensor" in path else (args[1], args[0], *args[2:])), kwargs


def _fresh(call, strided):
    """A copy of the call whose tensors are laid out as `to_port` lays them out."""

    def copy(tensor):
        order = list(range(tensor.ndim))[:: -1 if strided and tensor.numel() else 1]
        turned = tensor.detach().permute(order).clone(memory_format=torch.contiguous_format)
        return turned.permute(order).detach().requires_grad_(tensor.requires_grad)

    return tree_map_only(torch.Tensor, copy, call)


def _observe_port(path, way, call, how):
    return _observe(port, path, way, to_port(call, strided=way == "strided"), how)


def _observe(library, path, way, call, how):
    """The result of a call, its gradients, and its arguments afterwards."""
    function = functools.reduce(getattr, path.split(".")[1:], library)
    function = getattr(function, "__get__", None) if not callable(function) else function
    (args, kwargs), inputs = call, tensors_in(call)
    if path.endswith("_") and args and getattr(args[0], "requires_grad", False):
        args = (args[0].clone(), *args[1:])  # a leaf cannot be changed in place
    if way == "out":
        for tensor in inputs:
            tensor.requires_grad = False
        first = function(*args, **kwargs)
        empty = [torch.empty(0).to(getattr(torch, snapshot(t).dtype)) for t in tensors_in(first)]
        empty = empty if library is torch else to_port(empty)
        kwargs = {**kwargs, "out": tuple(empty) if isinstance(first, tuple | list) else empty[0]}
    result = function(*args, **kwargs)
    if way == "out":
        assert all(a is b for a, b in zip(tensors_in(result), empty, strict=True))
    if how.canonical:
        result = how.canonical(library, result, *args, **kwargs)
    seen = snapshot({"value": result, "arguments": tensors_in(args)})
    return {**seen, "gradients": snapshot(gradients(result, inputs))}


def _keyword_calls(path, args, kwargs):
    """The call with its arguments named, last first, under each list of names that may be right."""
    function, name = functools.reduce(getattr, path.split(".")[1:], torch), path.split(".")[-1]
    lists = []
    with contextlib.suppress(ValueError, TypeError):
        lists.append(list(inspect.signature(function).parameters))
    for operator in (name, "_".join(path.split(".")[1:])):
        packet = getattr(torch.ops.aten, operator, None)
        for overload in packet.overloads() if packet else ():
            arguments = getattr(packet, overload)._schema.arguments
            lists.append(["input" if found.name == "self" else found.name for found in arguments])
    start = 1 if "Tensor" in path else 0
    for names in lists:
        if len(names) >= len(args):
            named = [*zip(names[start:], args[start:], strict=False), *kwargs.items()]
            yield args[:start], dict(reversed(named))

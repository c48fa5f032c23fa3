"""Comparing a family's layers with torch on the samples that torch generates for itself.

Each sample builds both layers, by position and by keyword, and compares their text, settings and
first weights. The port then loads torch's state, and both run in training and evaluation mode.
"""

import copy
import functools
import inspect
import warnings

import numpy as np
import pytest
import torch
from tensorcompat.paddle._base import registry
from tensorcompat.paddle._base.namespace import torch as port
from tensorcompat.paddle._base.ported import PORTED
from torch.testing._internal.common_modules import module_db
from torch.utils._pytree import tree_map_only

from oracle.samples import DTYPES, Special, describe, gradients, judge, pick, report
from oracle.values import snapshot, tensors_in, to_numpy, to_port

__builtins__ = PORTED  # after the imports above, so that `torch` is still the real one

_PLAIN = (bool, int, float, str, tuple, type(None))


def carry(value):
    """`to_port`, for layers and functions too."""
    if isinstance(value, torch.nn.Module):
        cls = getattr(
            port.nn.modules.linear, type(value).__name__
        )  # all of nn, and a private Linear
        twin = cls.__new__(cls)
        port.nn.Module.__init__(twin)
        vars(twin).update({k: carry(v) for k, v in vars(value).items() if "hook" not in k})
        return twin
    if isinstance(value, torch.nn.Parameter):
        return port.nn.Parameter(to_port(value), value.requires_grad)
    if inspect.isroutine(value) and getattr(torch.nn.functional, value.__name__, None) is value:
        return getattr(port.nn.functional, value.__name__)
    if type(value) in (list, tuple):
        return type(value)(map(carry, value))
    if isinstance(value, dict):
        return {key: carry(item) for key, item in value.items()}
    return to_port(value)


def module_test(*families, special=None):
    """A test of every layer in `module_db` that these families, such as "_nn.linear", define.

    `special` is keyed by class name.
    """

    def belongs(entry):
        definition = registry.find(f"torch.nn.{entry.module_cls.__name__}")
        return definition and definition.family in families

    entries = list(filter(belongs, module_db))
    assert entries, f"module_db has nothing for {families}"

    @pytest.mark.parametrize("entry", entries, ids=lambda entry: entry.module_cls.__name__)
    def test(entry):
        name = entry.module_cls.__name__
        how = (special or {}).get(name) or Special()
        got, want = _parameters(getattr(port.nn, name)), _parameters(entry.module_cls)
        assert list(got) == list(want)
        plain = {key: default for key, default in want.items() if isinstance(default, _PLAIN)}
        assert {key: got[key] for key in plain} == plain
        problems = []
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for build, call, training in _samples(entry):
                attempts = list(_attempts(name, build, call, training))
                found = judge(attempts, how) if attempts else []
                problems += [f"{problem} <- {describe((build, call))}" for problem in found]
        report(problems)

    return test


def _parameters(cls):
    """The constructor's names and defaults, from the first class that spells them out."""
    for base in cls.__mro__:
        found = list(inspect.signature(base.__init__).parameters.values())[1:]
        if not found or found[0].kind is not inspect.Parameter.VAR_POSITIONAL:
            return {parameter.name: parameter.default for parameter in found}
    return {}


def _samples(entry):
    for name in DTYPES:
        dtype = getattr(torch, name)
        if dtype in entry.supported_dtypes("cpu"):
            for training in (True, False):
                torch.manual_seed(0)
                samples = entry.module_inputs_func(entry, "cpu", dtype, True, training)
                for sample in pick(samples, f"{entry.name}{name}{training}"):
                    build, call = sample.constructor_input, sample.forward_input
                    yield (build.args, build.kwargs), (call.args, call.kwargs), (training, dtype)


def _attempts(name, build, call, mode):
    real = getattr(torch.nn, name)
    names = list(_parameters(real))[issubclass(real, torch.nn.RNNBase) :]  # less its `mode`
    named = [*zip(names, build[0], strict=False), *build[1].items()]
    ways = {"": build, "by keyword": ((), dict(reversed(named)))}
    for way, spelt in ways.items() if build[0] or len(named) > 1 else [("", build)]:
        try:
            layer = _build(torch, name, copy.deepcopy(spelt))
            made = _as_made(layer)
            first = {key: to_numpy(tensor) for key, tensor in _known_state(layer).items()}
            state = _shaken(layer)
            want = {**made, **_run(layer, _fresh(call), mode)}
        except Exception:
            continue
        run = functools.partial(_run_port, name, spelt, made, first, state, call, mode, bool(way))
        yield f"torch.nn.{name} {way}", run, want


def _build(library, name, build):
    return getattr(library.nn, name)(*build[0], **build[1])


def _fresh(call):
    return tree_map_only(
        torch.Tensor, lambda t: t.detach().clone().requires_grad_(t.requires_grad), call
    )


def _known_state(layer):
    state = layer.state_dict(keep_vars=True)
    return {key: t for key, t in state.items() if "Uninitialized" not in type(t).__name__}


def _as_made(layer, like=None):
    """The text of a layer, and the plain settings that torch's layer has as attributes."""
    names = like["settings"] if like else [n for n in vars(layer) if not n.startswith("_")]
    settings = {name: getattr(layer, name, "no such attribute") for name in names}
    plain = {name: value for name, value in settings.items() if isinstance(value, _PLAIN)}
    return {"repr": repr(layer), "settings": snapshot(plain)}


def _shaken(layer):
    """Move the parameters off their first values, which hide faults when they are 0 or 1."""
    state = _known_state(layer)
    with torch.no_grad():
        for tensor in state.values():
            if tensor.requires_grad:
                tensor += torch.randn_like(tensor) / 10
    return {key: tensor.detach().clone() for key, tensor in state.items()}


def _check_distribution(key, got, want):
    """Constants must be equal, and random values alike in mean and spread."""
    assert (got.shape, got.dtype) == (want.shape, want.dtype), f"shape or dtype of {key}"
    if want.size > 1 and want.std() == 0:
        assert np.array_equal(got, want), f"first values of {key}"
    elif want.size >= 32:
        slack = 5 / np.sqrt(want.size)
        assert abs(got.mean() - want.mean()) < 1.5 * slack * want.std(), f"first mean of {key}"
        assert abs(np.log(got.std() / want.std())) < slack, f"first deviation of {key}"


def _run_port(name, build, made, first, state, call, mode, strided):
    port.manual_seed(0)
    layer = _build(port, name, carry(build))
    seen = _as_made(layer, like=made)
    own = _known_state(layer)
    assert list(own) == list(first), f"state_dict has {list(own)} for {list(first)}"
    for key, tensor in own.items():
        _check_distribution(key, to_numpy(tensor), first[key])
    layer.load_state_dict(to_port(state), strict=False)
    return {**seen, **_run(layer, to_port(call, strided), (mode[0], to_port(mode[1])))}


def _run(layer, call, mode):
    training, dtype = mode
    result = layer.to(dtype).train(training)(*call[0], **call[1])
    parameters = dict(layer.named_parameters())
    seen = snapshot({"value": result, "state": layer.state_dict(), "parameters": parameters})
    return {**seen, "gradients": snapshot(gradients(result, tensors_in([call, parameters])))}

"""Comparing a layer with torch on the samples that torch generates for itself.

Each sample builds both layers, and compares their text, settings and first weights. The port then
loads torch's state, and both run in training or evaluation mode. Some samples are also built by
keyword, run on strided tensors, and have their result changed in place before the backward pass.
"""

import copy
import functools
import inspect
import warnings

import torch
from tensorcompat.paddle._base.ported import PORTED

from oracle import sampling
from oracle.comparison import Reruns
from oracle.sampling import IS_FULL, LAYOUTS, SECOND, describe, fresh, some
from oracle.specials import SPECIALS, Special
from oracle.values import DEVICE, jittered, port, snapshot, to_port
from oracle.verdicts import Attempt, judge_all, outcome_of, report

__builtins__ = PORTED  # after the imports above, so that `torch` is still the real one

_PLAIN = (bool, int, float, str, tuple, type(None))
# For each mode, how many samples are tried, and how many in every way: in float32, and otherwise.
_COUNTS = ((10**6, 4), (6, 1)) if IS_FULL else ((3, 1), (1, 0))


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


def check_layer(entry):
    name = entry.module_cls.__name__
    got, want = _parameters(getattr(port.nn, name)), _parameters(entry.module_cls)
    assert list(got) == list(want)
    plain = {key: default for key, default in want.items() if isinstance(default, _PLAIN)}
    assert {key: got[key] for key in plain} == plain
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        samples = [
            (functools.partial(describe, sample[:2]), functools.partial(_attempts, name, *sample))
            for sample in _samples(entry)
            if SECOND in sample[-1] or not sampling.SECOND_ONLY
        ]
    report(judge_all(samples, Special()))


def _parameters(cls):
    """The constructor's names and defaults, from the first class that spells them out."""
    for base in cls.__mro__:
        found = list(inspect.signature(base.__init__).parameters.values())[1:]
        if not found or found[0].kind is not inspect.Parameter.VAR_POSITIONAL:
            return {parameter.name: parameter.default for parameter in found}
    return {}


def _calls_of(sample):
    parts = sample.constructor_input, sample.forward_input
    return [(part.args, part.kwargs) if part else ((), {}) for part in parts]


def _samples(entry):
    """The arguments to build with and to call with, the mode, and the ways to try."""
    for dtype in sampling.dtypes_for(entry):
        for training in (True, False):
            sampling.seed_samples()
            samples = entry.module_inputs_func(entry, "cpu", dtype, True, training)
            count, in_every_way = _COUNTS[dtype is not torch.float32]
            samples = some(samples, count, key := f"{entry.name}{dtype}{training}")
            chosen = some(range(len(samples)), in_every_way, key)
            for index, sample in enumerate(samples):
                ways = ["", "by keyword", "changed", *LAYOUTS] if index in chosen else [""]
                yield *_calls_of(sample), (training, dtype), ways
                if entry.supports_gradgrad and sampling.twice(dtype, index in chosen):
                    yield *_calls_of(sample), (training, dtype), [SECOND]
    if entry.module_error_inputs_func:
        for error in entry.module_error_inputs_func(entry, "cpu", torch.float32, False, True):
            yield *_calls_of(error.module_error_input), (True, torch.float32), ["error sample"]


def _attempts(name, build, call, mode, ways):
    real = getattr(torch.nn, name)
    names = list(_parameters(real))[issubclass(real, torch.nn.RNNBase) :]  # less its `mode`
    named = [*zip(names, build[0], strict=False), *build[1].items()]
    for way in ways:
        if way and way == _special(name).skips:
            continue
        spelt = ((), dict(reversed(named))) if way == "by keyword" else build
        attempt = _attempt(name, way, spelt, call, mode)
        # Not every parameter has a name, and torch forbids changing the results that it saves.
        if way not in ("by keyword", "changed", SECOND) or not isinstance(attempt.want, Exception):
            yield attempt


def _attempt(name, way, build, call, mode):
    label = " ".join(filter(None, (f"torch.nn.{name}", way, str(mode[1])[6:])))
    layout = way if way in LAYOUTS else None
    ported_build, ported_call = carry(build), to_port(call, layout)
    sampling.reseed(torch)
    original = outcome_of(_build, torch, name, copy.deepcopy(build))
    if isinstance(original, Exception):
        return Attempt(label, functools.partial(_build, port, name, ported_build), original)
    made = _as_made(torch, original)
    first = list(_known_state(original))
    state = _shaken(original)

    def on_torch(seed=0, call=call, dtype=mode[1]):
        layer = copy.deepcopy(original).to(mode[1])
        for tensor in _known_state(layer).values():
            tensor.data = jittered(tensor.data, seed)
        seen = _run(torch, layer, fresh(call, layout, seed), (mode[0], dtype), way, seed)
        return {**made, **seen}

    def on_port():
        sampling.reseed(port)
        layer, seen = _build(port, name, ported_build), {}
        if not isinstance(want, Exception):  # or a failed check would pass for the port's error
            seen, own = _as_made(port, layer, like=made), _known_state(layer)
            assert list(own) == first, f"state_dict has {list(own)} for {first}"
            layer.load_state_dict(to_port(state), strict=False)
        return {**seen, **_run(port, layer, ported_call, (mode[0], to_port(mode[1])), way)}

    def in_float64():
        return on_torch(0, sampling.in_double(call), torch.float64)

    want = outcome_of(on_torch)
    return Attempt(label, on_port, want, Reruns(on_torch, in_float64, True, _special(name).terms))


def _special(name):
    return SPECIALS.get(f"nn.{name}", Special())


def _build(library, name, build):
    return getattr(library.nn, name)(*build[0], **build[1])


def _known_state(layer):
    state = layer.state_dict(keep_vars=True)
    return {key: t for key, t in state.items() if "Uninitialized" not in type(t).__name__}


def _as_made(library, layer, like=None):
    """A layer's text, first weights, and the plain settings that torch's has as attributes."""
    names = like["settings"] if like else [n for n in vars(layer) if not n.startswith("_")]
    settings = {name: getattr(layer, name, "no such attribute") for name in names}
    plain = {name: value for name, value in settings.items() if isinstance(value, _PLAIN)}
    first = snapshot({key: tensor.detach() for key, tensor in _known_state(layer).items()})
    drawn = {"first weights": first, "draw after building": sampling.next_draw(library)}
    return {"repr": repr(layer), "settings": snapshot(plain), **drawn}


def _shaken(layer):
    """Move the parameters off their first values, which hide faults when they are 0 or 1."""
    state = _known_state(layer)
    with torch.no_grad():
        for tensor in state.values():
            if tensor.requires_grad:
                tensor += torch.randn_like(tensor) / 10
    return {key: tensor.detach().clone() for key, tensor in state.items()}


def _run(library, layer, call, mode, way, seed=0):
    training, dtype = mode
    sampling.reseed(library)
    layer = layer.to(DEVICE if library is port else None, dtype)
    result = layer.train(training)(*call[0], **call[1])
    sampling.check_devices(library, result)
    if way == "changed":
        sampling.change_in_place(library, result)
    parameters = dict(layer.named_parameters())
    seen = snapshot({"value": result, "state": layer.state_dict(), "parameters": parameters})
    seen["next draw"] = sampling.next_draw(library)
    found = sampling.gradients(library, result, [call, parameters], seed, way)
    return {**seen, "gradients": snapshot(found)}


def load_weights(twin, layer):
    """Called from here, `load_state_dict` has PyTorch's meaning."""
    twin.load_state_dict(to_port(dict(layer.state_dict())))

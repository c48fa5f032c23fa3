"""Comparing an operation with torch on the samples that torch generates for itself.

Every sample is tried as it is, with gradients. Some are tried in every other way too: under each
covered name (method, alias, in place), by keyword, with `out=`, on strided tensors, on small and
on large numbers, and with the result changed in place before the backward pass. Some have their
second derivatives compared. Where torch raises, as on its error samples, the port must
raise too.
"""

import contextlib
import functools
import inspect
import warnings

import torch
from tensorcompat.paddle._base import registry

from oracle import sampling
from oracle.comparison import Reruns
from oracle.sampling import (
    IS_FULL,
    LAYOUTS,
    SECOND,
    describe,
    fresh,
    map_floats,
    requires_grad,
    some,
)
from oracle.specials import SPECIALS, Special
from oracle.values import DEVICE, dtype_of, port, snapshot, tensors_in, to_port
from oracle.verdicts import Attempt, judge_all, outcome_of, report

# How many samples are tried at all, and how many in every way: in the first dtype, and in others.
_COUNTS = ((10**6, 12), (40, 3)) if IS_FULL else ((4, 2), (2, 1))
_LARGE = 200_000  # A sample of so many elements is tried in one way only, in float32.
_SCALES = {"small": 2**-20, "large": 8}


def covered_paths(op):
    names = [op.name, *(alias.name for alias in op.aliases or ())]
    paths = [
        f"{owner}.{name}{suffix}"
        for name in names
        for suffix in ("", "_")
        for owner in (["torch"] if "." in name else ["torch", "torch.Tensor"])
    ]
    return [path for path in paths if registry.find(path)]


def check_operation(op):
    special = SPECIALS.get(op.full_name) or SPECIALS.get(op.name) or Special()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        calls = [*_calls(op), *_bad_calls(op)]
    samples = [
        (functools.partial(describe, call), functools.partial(_attempts, op, call, ways, special))
        for call, ways in calls
        if ways[0][1] == SECOND or not sampling.SECOND_ONLY
    ]
    report(judge_all(samples, special))


def _call_of(sample):
    return (sample.input, *sample.args), sample.kwargs


def _calls(op):
    """Each call, and its ways: the covered name, and what else is changed."""
    first, *others = covered_paths(op)
    for dtype in sampling.dtypes_for(op):
        has_gradient = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
        ways = ["by keyword", *LAYOUTS, *["out"] * op.supports_out, *["changed"] * has_gradient]
        ways += list(_SCALES) * (dtype is torch.float32)
        if DEVICE:  # How a call is spelt has no bearing on the device.
            ways.remove("by keyword")
            others = [path for path in others if path.endswith("_")][:1]
        every_way = [*((path, "") for path in (first, *others)), *((first, way) for way in ways)]
        sampling.seed_samples()
        # Not op.sample_inputs, which spends most of its time in inspect.stack().
        samples = list(op.sample_inputs_func(op, "cpu", dtype, has_gradient))
        count, in_every_way = _COUNTS[dtype is not torch.float32]
        samples = some(samples, count, f"{op.full_name}{dtype}")
        chosen = some(range(len(samples)), in_every_way, f"{op.full_name}{dtype}")
        for index, sample in enumerate(samples):
            call = _call_of(sample)
            is_small = sum(tensor.numel() for tensor in tensors_in(call)) < _LARGE
            if not is_small and dtype is not torch.float32:
                continue
            yield call, every_way if is_small and index in chosen else every_way[:1]
            twice = is_small and has_gradient and op.supports_gradgrad
            if twice and sampling.twice(dtype, index == chosen[0]):
                yield call, [(first, SECOND)]


def _can_be_carried(tensor):
    """Values reach the port through NumPy, which has at most 64 dimensions."""
    return tensor.is_cpu and tensor.ndim <= 64 and hasattr(port, str(tensor.dtype)[6:])


def _bad_calls(op):
    sampling.seed_samples()
    errors = list(op.error_inputs_func(op, "cpu")) if op.error_inputs_func else []
    for error in sampling.pick(errors, op.full_name):
        call = _call_of(error.sample_input)
        if all(_can_be_carried(tensor) for tensor in tensors_in(call)):
            yield call, [(covered_paths(op)[0], "error sample")]


def _attempts(op, call, ways, special):
    for path, way in ways:
        args, kwargs = call
        if (
            op.name in ("where", "polygamma", "special.polygamma")
            and "Tensor" not in path
            and way != "error sample"
        ):
            args = (args[1], args[0], *args[2:])  # Its samples are ordered for the method.
        if "Tensor" in path and not isinstance(args[0], torch.Tensor):
            continue  # No program can call a tensor's method on something else.
        spellings = [(args, kwargs)]
        if way and way == special.skips:
            continue
        if way in _SCALES:
            spellings = [map_floats(lambda tensor, way=way: tensor * _SCALES[way], spellings[0])]
        elif way == "by keyword":
            spellings = _keyword_calls(path, args, kwargs)
        for spelt in spellings:
            attempt = _attempt(path, way, spelt, special)
            # Names may be guessed wrong, and torch forbids changing the results that it saves.
            is_optional = way in ("by keyword", "changed", SECOND)
            if not (is_optional and isinstance(attempt.want, Exception)):
                yield attempt
                break


def _attempt(path, way, call, special):
    layout = way if way in LAYOUTS else None

    def on_torch(seed=0, call=call):
        return _observe(torch, path, way, fresh(call, layout, seed), special, backward, seed)

    backward = True
    want = outcome_of(on_torch)
    if isinstance(want, Exception) and way not in (
        "changed",
        SECOND,
    ):  # It may be only the gradient that fails.
        backward = False
        want = outcome_of(on_torch)
    reruns = Reruns(
        on_torch,
        lambda: on_torch(call=_in_float64(call)),
        is_complete=any(tensor.is_floating_point() for tensor in tensors_in(call)),
        terms=0 if way == "small" else special.terms,
    )

    def run():
        return _observe(port, path, way, to_port(call, layout), special, backward)

    dtype = next((str(tensor.dtype)[6:] for tensor in tensors_in(call)), "")
    return Attempt(" ".join(filter(None, (path, way, dtype))), run, want, reruns)


def _in_float64(call):
    args, kwargs = sampling.in_double(call)
    if getattr(kwargs.get("dtype"), "is_floating_point", False):
        kwargs = {**kwargs, "dtype": torch.float64}
    return args, kwargs


def _observe(library, path, way, call, special, backward, seed=0):
    """The result of a call, its gradients, and its arguments afterwards."""
    function = functools.reduce(getattr, path.split(".")[1:], library)
    function = getattr(function, "__get__", None) if not callable(function) else function
    (args, kwargs), inputs = call, tensors_in(call)
    is_written = way == "changed" or (path.endswith("_") and not path.endswith("__"))
    if DEVICE and library is port:
        args = tuple(DEVICE if _is_device(value) else value for value in args)
        if "device" in kwargs or not (inputs or path == "torch.broadcast_shapes"):
            kwargs = {**kwargs, "device": DEVICE}
    if is_written and inputs and args[0] is inputs[0] and requires_grad(args[0]):
        args = (library.clone(args[0]), *args[1:])  # A leaf cannot be changed in place.
    if way == "out":
        for tensor in inputs:
            library.Tensor.requires_grad_(tensor, False)
        first = function(*args, **kwargs)
        empty = [torch.empty(0, dtype=dtype_of(tensor)) for tensor in tensors_in(first)]
        empty = empty if library is torch else to_port(empty)
        kwargs = {**kwargs, "out": tuple(empty) if isinstance(first, tuple | list) else empty[0]}
    sampling.reseed(library)
    result = function(*args, **kwargs)
    sampling.check_devices(library, result)
    if way == "out" and result is not None:
        assert all(a is b for a, b in zip(tensors_in(result), empty, strict=True))
    if way == "changed":
        sampling.change_in_place(library, result)
    if special.canonical:
        result = special.canonical(library, result, *args, **kwargs)
    seen = snapshot({"value": result, "arguments": tensors_in(args)})
    seen["next draw"] = sampling.next_draw(library)
    if backward:
        seen["gradients"] = snapshot(sampling.gradients(library, result, inputs, seed, way))
    return seen


def _is_device(value):
    return isinstance(value, str | port.device) and str(value) == "cpu"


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

"""What the sweeps of operations and of layers share: which samples run, and how they are observed.

A seeded few run by default. ALL_SAMPLES=1 runs the full sweep, OPS=add,nn.Linear only the entries
that match one of these patterns in full, and SAMPLE_DTYPES=float64,uint8 only these dtypes.
SAMPLE_DEVICE=cuda:1 puts the port's tensors on that accelerator.
SECOND_ONLY=1 compares second derivatives alone, and NO_REFUSALS=1 fails where they are refused.
"""

import gc
import importlib
import os
import random
import re

import numpy as np
import torch
from tensorcompat.paddle._kernels.strides import may_overlap
from torch.utils._pytree import tree_map_only

from oracle.values import (
    DEVICE,
    dtype_of,
    jittered,
    laid_out,
    port,
    snapshot,
    tensors_in,
    to_numpy,
    to_port,
)

IS_FULL = bool(os.environ.get("ALL_SAMPLES"))
SECOND = "second derivatives"
LAYOUTS = ("transposed", "stepped")
SECOND_ONLY = bool(os.environ.get("SECOND_ONLY"))
_ASKED_DTYPES = os.environ.get("SAMPLE_DTYPES")
_DTYPES = _ASKED_DTYPES or "float32,int64,bool,float64,float16,bfloat16,int32,uint8,complex64"


def database(module, name):
    """One of torch's lists of samples. Collecting garbage would take much of its import."""
    gc.disable()
    try:
        return getattr(importlib.import_module(f"torch.testing._internal.{module}"), name)
    finally:
        gc.freeze()
        gc.enable()


def is_selected(*names):
    patterns = os.environ.get("OPS", ".*").split(",")
    return any(re.fullmatch(pattern, name) for pattern in patterns for name in names)


def some(samples, count, key):
    """At most `count` samples, which depend only on `key`."""
    return samples if len(samples) <= count else random.Random(key).sample(samples, count)


def pick(samples, key):
    return samples if IS_FULL else some(samples, 4, key)


def dtypes_for(entry):
    """Short of the full sweep: the first two that it supports, and a seeded one of the rest."""
    supported = entry.supported_dtypes("cpu")
    dtypes = [dtype for name in _DTYPES.split(",") if (dtype := getattr(torch, name)) in supported]
    return dtypes if IS_FULL or _ASKED_DTYPES else dtypes[:2] + some(dtypes[2:], 1, entry.name)


def twice(dtype, is_chosen):
    """Whether a sample's second derivatives are compared. It may be chosen for every other way."""
    if dtype is torch.float32 or dtype is torch.complex64:
        return IS_FULL or is_chosen
    return IS_FULL and is_chosen and dtype is torch.float64


def map_tensors(function, value):
    """Like `tree_map`, which would turn a `torch.Size` into a tuple."""
    if isinstance(value, torch.Tensor):
        return function(value)
    if type(value) in (list, tuple):
        return type(value)(map_tensors(function, item) for item in value)
    if type(value) is dict:
        return {key: map_tensors(function, item) for key, item in value.items()}
    return value


def fresh(call, layout=None, seed=0):
    """A copy for torch, laid out as `to_port` lays it out, and jittered if there is a seed."""

    def copy(tensor):
        if layout and tensor.layout is torch.strided:
            array = to_numpy(jittered(tensor, seed))
            made = laid_out(array, layout, lambda array: torch.from_numpy(array).to(tensor.dtype))
        elif tensor.layout is torch.strided:
            made = jittered(tensor, seed).detach().clone(memory_format=torch.contiguous_format)
        else:
            made = tensor.detach().clone()
        return made.detach().requires_grad_(tensor.requires_grad)

    return map_tensors(copy, call)


def map_floats(function, call):
    def apply(tensor):
        if not (tensor.is_floating_point() or tensor.is_complex()):
            return tensor
        return function(tensor.detach()).requires_grad_(tensor.requires_grad)

    return map_tensors(apply, call)


def in_double(call):
    return map_floats(
        lambda tensor: tensor.to(torch.promote_types(tensor.dtype, torch.double)), call
    )


def requires_grad(tensor):
    return tensor.requires_grad if isinstance(tensor, torch.Tensor) else not tensor.stop_gradient


def seed_samples():
    """Torch's samples draw from all three generators."""
    torch.manual_seed(0)
    random.seed(0)
    np.random.seed(0)


def reseed(library):
    """Not `manual_seed`, which in torch also queues a call for each kind of accelerator."""
    library.default_generator.manual_seed(0)


def next_draw(library):
    """It shows where a call has left the generator."""
    return snapshot(library.randint(2**24, ()))


def has_drawn(seen):
    """Whether torch drew random numbers for this snapshot."""
    reseed(torch)
    return seen["next draw"].array != next_draw(torch).array


def check_devices(library, results):
    for tensor in tensors_in(results) if DEVICE and library is port else ():
        assert str(where := port.Tensor.device.__get__(tensor)) == DEVICE, f"a result is on {where}"


def _overlaps(library, tensor):
    """PyTorch neither refuses nor defines a write to elements that share memory, as windows do."""
    try:
        strides = library.Tensor.stride(tensor)
    except RuntimeError:  # a sparse tensor
        return False
    return 0 not in strides and may_overlap(tuple(tensor.shape), strides)


def change_in_place(library, result):
    """What `loss /= 2` does to a result before the backward pass."""
    for tensor in filter(requires_grad, tensors_in(result)):
        if not _overlaps(library, tensor):
            library.Tensor.mul_(tensor, 2)


def gradients(library, result, inputs, seed=0, way=""):
    """The gradients of a fixed mix of the outputs, which `seed` jitters.

    In the way SECOND, those of a mix of these gradients follow, by the inputs and the first mix.
    """
    outputs, inputs = (list(filter(requires_grad, tensors_in(each))) for each in (result, inputs))
    if not outputs or not inputs:
        return []
    rng = np.random.default_rng(0)

    def weights(output):
        dtype = dtype_of(output)
        # Multiples of 1/256 are the same numbers in every dtype.
        real, imaginary = (rng.integers(-128, 128, (2, *output.shape)) * 2 + 1) / 256
        mix = torch.from_numpy(np.asarray(real + 1j * imaginary if dtype.is_complex else real))
        return jittered(mix.to(dtype), seed)

    mix = list(map(weights, outputs))
    mix = to_port(mix) if library is port else mix
    again = way == SECOND
    mix = [library.Tensor.requires_grad_(weight, again) for weight in mix]
    found = library.autograd.grad(outputs, inputs, mix, create_graph=again, allow_unused=True)
    found = [library.zeros_like(x) if g is None else g for x, g in zip(inputs, found, strict=True)]
    check_devices(library, found)
    if not again:
        return found
    # With a zero term, so that a gradient that is a constant gets the same mix as one that is not.
    varying = [
        library.add(g, library.where(library.tensor(False), x, library.zeros_like(x)))
        if library.Tensor.layout.__get__(g) is library.strided
        else g
        for x, g in zip(inputs, found, strict=True)
    ]
    second = gradients(library, varying, [inputs, mix], seed)
    return {"first": list(map(library.detach, found)), "second": second}


def describe(value):
    brief = tree_map_only(torch.Tensor, lambda t: f"{str(t.dtype)[6:]}{list(t.shape)}", value)
    return str(brief).replace("'", "")[:200]

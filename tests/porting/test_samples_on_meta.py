"""Every covered operation and layer on the meta device, on torch's samples.

See oracle/sampling.py for the options.
"""

import contextlib
import functools

import pytest
import torch
from oracle import sampling
from oracle.modules import carry
from oracle.samples import covered_paths
from oracle.sampling import (
    IS_FULL,
    database,
    describe,
    is_selected,
    map_tensors,
    requires_grad,
    some,
)
from oracle.values import dtype_of, port, tensors_in, to_port
from tensorcompat.paddle._base import registry

pytestmark = pytest.mark.filterwarnings("ignore")

DTYPES = {f"torch.{name}" for name, value in vars(torch).items() if isinstance(value, torch.dtype)}
OPERATIONS = [
    op
    for op in database("common_methods_invocations", "op_db")
    if is_selected(op.name, op.full_name, op.name.rpartition(".")[2])
    and covered_paths(op)
    and not op.name.startswith(("sparse", "to_sparse"))
]
LAYERS = {
    name: entry
    for entry in database("common_modules", "module_db")
    if is_selected(name := entry.module_cls.__name__, f"nn.{name}")
    and registry.find(f"torch.nn.{name}")
}


def calls(op):
    for dtype in sampling.dtypes_for(op)[: 2 if IS_FULL else 1]:
        sampling.seed_samples()
        has_gradient = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
        samples = list(op.sample_inputs_func(op, "cpu", dtype, has_gradient))
        for sample in some(samples, 12 if IS_FULL else 2, op.full_name):
            args = (sample.input, *sample.args)
            if op.name in ("where", "polygamma", "special.polygamma"):
                args = (args[1], args[0], *args[2:])  # Its samples are ordered for the method.
            if all(x.layout is torch.strided for x in tensors_in((args, sample.kwargs))):
                yield args, sample.kwargs


def on_meta(library, value):
    def moved(x):
        dtype = x.dtype if library is torch else to_port(x.dtype)
        options = {"dtype": dtype, "device": "meta", "requires_grad": x.requires_grad}
        return library.empty(tuple(x.shape), **options)

    return map_tensors(moved, value)


def run(library, path, call, device):
    """The shape, dtype, requires_grad and device of each result."""
    args, kwargs = sampling.fresh(call) if device == "cpu" else on_meta(library, call)
    args, kwargs = (args, kwargs) if library is torch else to_port((args, kwargs))
    kwargs = {**kwargs, "device": device} if "device" in kwargs else kwargs
    function = functools.reduce(getattr, path.split(".")[1:], library)
    with library.device(device):
        found = tensors_in((function if callable(function) else function.__get__)(*args, **kwargs))
    is_meta = library.Tensor.is_meta.__get__
    return [(list(x.shape), dtype_of(x), requires_grad(x)) for x in found], [*map(is_meta, found)]


def comparable_calls(op):
    """Each call that needs no values and is covered, with what torch makes of it."""
    path = next(path for path in covered_paths(op) if path not in DTYPES)
    for call in calls(op):
        try:
            want = run(torch, path, call, "cpu")[0], run(torch, path, call, "meta")[1]
        except (RuntimeError, TypeError, ValueError, IndexError, AssertionError):
            continue
        with contextlib.suppress(NotImplementedError):
            run(port, path, call, "cpu")
            yield path, call, want


def test_samples_are_compared():
    (add,) = (op for op in database("common_methods_invocations", "op_db") if op.name == "add")
    assert len(list(comparable_calls(add))) >= 2


@pytest.mark.parametrize("op", OPERATIONS, ids=lambda op: op.full_name)
def test_operation_agrees_with_torch(op):
    for path, call, want in comparable_calls(op):
        assert run(port, path, call, "meta") == want, describe(call)


def run_layer(library, name, build, call):
    (args, kwargs), call = on_meta(library, (build, call))
    kwargs = {**kwargs, "device": "meta"} if "device" in kwargs else kwargs
    if library is port:
        (args, kwargs), call = carry((args, kwargs)), to_port(call)
    with library.device("meta"):
        layer = getattr(library.nn, name)(*args, **kwargs)
    found = tensors_in([layer(*call[0], **call[1]), [*layer.parameters()]])
    assert all(map(library.Tensor.is_meta.__get__, found))
    return [(list(x.shape), dtype_of(x), requires_grad(x)) for x in found]


@pytest.mark.parametrize("name", LAYERS)
def test_layer_agrees_with_torch(name):
    entry = LAYERS[name]
    sampling.seed_samples()
    samples = entry.module_inputs_func(entry, "cpu", torch.float32, True, True)
    for sample in some(samples, 6 if IS_FULL else 1, name):
        parts = [
            (part.args, part.kwargs) for part in (sample.constructor_input, sample.forward_input)
        ]
        try:
            entry.module_cls(*parts[0][0], **parts[0][1])(*parts[1][0], **parts[1][1])
            want = run_layer(torch, name, *parts)
        except RuntimeError:  # It needs values, or is not taken on any device.
            continue
        assert run_layer(port, name, *parts) == want, describe(parts)

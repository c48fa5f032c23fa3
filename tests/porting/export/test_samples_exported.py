"""Torch's samples of covered operations and layers, exported with fixed sizes and with free ones.

A seeded few run by default. See oracle/sampling.py for the options.
"""

import functools
import os

import pytest
import torch
from oracle import ledger, sampling
from oracle.exporting import AGREES, WRONG, free_sizes, judge, with_tensors
from oracle.modules import carry, load_weights
from oracle.samples import covered_paths
from oracle.sampling import IS_FULL, database, describe, is_selected, some
from oracle.values import port, tensors_in, to_port
from tensorcompat.paddle._base import registry

pytestmark = pytest.mark.filterwarnings("ignore")

DTYPES = {f"torch.{name}" for name, value in vars(torch).items() if isinstance(value, torch.dtype)}
IS_WIDE = IS_FULL or "OPS" in os.environ
SAMPLES = int(os.environ.get("EXPORT_SAMPLES", 10**6 if IS_FULL else 1))
OPERATIONS = [
    op
    for op in database("common_methods_invocations", "op_db")
    if is_selected(op.name, op.full_name, op.name.rpartition(".")[2])
    and covered_paths(op)
    and not op.name.startswith(("sparse", "to_sparse"))
    and "empty" not in op.name  # whose values are not defined
]
LAYERS = [
    entry
    for entry in database("common_modules", "module_db")
    if is_selected(name := entry.module_cls.__name__, f"nn.{name}")
    and registry.find(f"torch.nn.{name}")
]


def of_tensors(library, function, call):
    """The call as a function of its tensors, which it leaves as they are."""

    def run(*tensors):
        given = with_tensors(call, [library.clone(x) for x in tensors])
        args, kwargs = given if library is torch else to_port(given)
        return function(*args, **kwargs)

    return run


def outcomes(functions, call, path):
    """What becomes of a call, with fixed sizes and then with free ones."""
    tensors = tensors_in(call)
    if not tensors or any(x.layout is not torch.strided for x in tensors):
        return
    real, ported = map(of_tensors, (torch, port), functions, (call, call))
    for table, free in (("exported", None), ("exported with free sizes", free_sizes(tensors))):
        if (free is None or any(free)) and (found := judge(real, ported, tensors, path, free)):
            ledger.SAMPLES[table, found[0]] += 1
            yield table, *found, describe(call)


def outcomes_of_operation(op, path):
    name = next(name for name in covered_paths(op) if name not in DTYPES)
    found = [functools.reduce(getattr, name.split(".")[1:], side) for side in (torch, port)]
    functions = [each if callable(each) else each.__get__ for each in found]
    for dtype in sampling.dtypes_for(op)[: None if "SAMPLE_DTYPES" in os.environ else 1]:
        sampling.seed_samples()
        for sample in some(list(op.sample_inputs_func(op, "cpu", dtype, False)), SAMPLES, name):
            args = (sample.input, *sample.args)
            if op.name in ("where", "polygamma", "special.polygamma"):
                args = (args[1], args[0], *args[2:])  # Its samples are ordered for the method.
            yield from outcomes(functions, (args, sample.kwargs), path)


def outcomes_of_layer(entry, path):
    sampling.seed_samples()
    samples = entry.module_inputs_func(entry, "cpu", torch.float32, False, False)
    for sample in some(samples, SAMPLES, entry.name):
        build, call = sample.constructor_input, sample.forward_input
        layer = entry.module_cls(*build.args, **build.kwargs).eval()
        twin = getattr(port.nn, entry.module_cls.__name__)(
            *carry(build.args), **carry(build.kwargs)
        )
        try:
            layer(*call.args, **call.kwargs)  # which gives a lazy one its weights
        except RuntimeError:
            continue
        load_weights(twin, layer)
        yield from outcomes((layer, twin.eval()), (call.args, call.kwargs), path)


def check(found):
    found = list(found)
    for table, outcome, cause, call in found:
        if cause:  # for `pytest -s`
            print(f"\n{os.environ['PYTEST_CURRENT_TEST']} {table} {outcome}: {cause!r:.200} {call}")
    assert [each for each in found if each[1] == WRONG] == []


def test_samples_are_compared(tmp_path):
    (op,) = (op for op in database("common_methods_invocations", "op_db") if op.full_name == "bmm")
    assert [found[1] for found in outcomes_of_operation(op, tmp_path / "p")] == [AGREES, AGREES]


@pytest.mark.parametrize(
    "op", OPERATIONS if IS_WIDE else some(OPERATIONS, 30, "export"), ids=lambda op: op.full_name
)
def test_operation_is_right_or_refused(op, tmp_path):
    check(outcomes_of_operation(op, tmp_path / "program"))


@pytest.mark.parametrize(
    "entry", LAYERS if IS_WIDE else some(LAYERS, 10, "export"), ids=lambda entry: entry.name
)
def test_layer_is_right_or_refused(entry, tmp_path):
    check(outcomes_of_layer(entry, tmp_path / "program"))

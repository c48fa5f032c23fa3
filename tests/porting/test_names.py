import contextlib
import csv
import functools
import importlib
import inspect
from pathlib import Path

import pytest
import torch
from oracle.snippets import PORTED, agree, both_refuse
from tensorcompat.paddle._base import registry
from tensorcompat.paddle._base.namespace import NAMESPACES, namespace

# Defined only to hide what Paddle has under the name.
HIDDEN = {"torch.Tensor.__array_ufunc__"}


def in_torch(path):
    """What real torch has under a name, whether or not its module is imported by default."""
    module, _, name = path.rpartition(".")
    if module == "torch.nn.Module":
        return getattr(
            torch.nn.Module if hasattr(torch.nn.Module, name) else torch.nn.Module(), name
        )
    try:
        return getattr(importlib.import_module(module), name)
    except ModuleNotFoundError:
        return functools.reduce(getattr, path.split(".")[1:], torch)


def exists(path):
    try:
        in_torch(path)
    except AttributeError:
        return False
    return True


def test_every_covered_name_is_one_of_pytorchs():
    assert {path for path in registry.everything() if not exists(path)} == HIDDEN


def test_no_name_is_both_covered_and_a_known_gap():
    assert registry.everything().keys() & registry.GAPS.keys() == set()


@pytest.mark.parametrize("module", sorted(name for name in NAMESPACES if NAMESPACES[name][1:]))
def test_other_import_paths_give_the_same_objects(module):
    parent = NAMESPACES[module][1]
    real = torch if module == "torch.torch" else importlib.import_module(module)
    for name in set(vars(real)) & set(registry.names_in(parent)):
        assert getattr(namespace(module), name) is getattr(namespace(parent), name)


def parameters(value):
    """A class that only passes its arguments on has the parameters of its base."""
    owners = [base.__init__ for base in value.__mro__[:-1]] if isinstance(value, type) else []
    found = []
    for skipped, function in [(0, value), *((1, owner) for owner in owners)]:
        with contextlib.suppress(TypeError, ValueError):
            found = list(inspect.signature(function).parameters.values())[skipped:]
        if not found or any(p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in found):
            break
    return found


def takes(ours, position, theirs):
    """Whether our parameters spell out one of torch's, in its place and under its name."""
    if theirs.kind in (theirs.VAR_POSITIONAL, theirs.VAR_KEYWORD):
        return True  # Torch does not say what these take.
    by_position = [found.name for found in ours if found.kind < found.VAR_POSITIONAL]
    by_name = [
        found.name
        for found in ours
        if found.kind in (found.POSITIONAL_OR_KEYWORD, found.KEYWORD_ONLY)
    ]
    if theirs.kind is theirs.POSITIONAL_ONLY or theirs.name == "self":
        return position < len(by_position)
    in_place = theirs.kind is theirs.KEYWORD_ONLY or by_position[position:][:1] == [theirs.name]
    return in_place and theirs.name in by_name


def test_covered_names_take_the_public_parameters_that_torch_shows():
    lacking = set()
    for path, definition in registry.everything().items():
        if not path.endswith("__") and callable(definition.value()):
            ours = parameters(definition.value())
            for position, theirs in enumerate(parameters(in_torch(path))):
                if theirs.name.startswith("_"):
                    break
                if not takes(ours, position, theirs):
                    lacking.add(path)
    # This class is there for isinstance tests on a module's hooks.
    assert lacking == {"torch.nn.utils.spectral_norm.SpectralNorm"}


def test_covered_names_account_for_nearly_all_calls_in_public_code():
    with Path(__file__).with_name("calls.tsv").open() as file:
        calls = {row["api"]: int(row["calls"]) for row in csv.DictReader(file, delimiter="\t")}

    def covered(name):
        scope = {"__builtins__": PORTED, "torch": namespace("torch"), "path": name.split(".")[1:]}
        try:
            exec("for name in path: torch = getattr(torch, name)", scope)
        except AttributeError:
            return False
        return True

    assert sum(calls[name] for name in calls if covered(name)) >= 0.98 * sum(calls.values())


def test_functions_and_the_layers_that_hold_them_can_be_pickled():
    agree("""
        import pickle
        functions = [F.relu, torch.add, torch.Tensor.add_, F.mse_loss, torch.sin, torch.zeros]
        layer = pickle.loads(pickle.dumps(nn.TransformerEncoderLayer(4, 2, 8)))
        [pickle.loads(pickle.dumps(f)) is f for f in functions], layer.activation is F.relu
    """)


def test_a_size_holds_plain_ints():
    agree("torch.Size(j[0]), torch.Size([2, j[0, 0]]), torch.Size(n for n in (1, 2))")
    both_refuse("torch.Size([1.5])")

import csv
import functools
import importlib
import inspect
from pathlib import Path

import pytest
import torch
from oracle.snippets import PORTED, agree, both_refuse
from tensorcompat.paddle import _registry
from tensorcompat.paddle._namespace import NAMESPACES, namespace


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
    assert [path for path in _registry.everything() if not exists(path)] == []


def test_no_name_is_both_covered_and_a_known_gap():
    assert _registry.everything().keys() & _registry.GAPS.keys() == set()


@pytest.mark.parametrize("module", [name for name, sources in NAMESPACES.items() if sources[1:]])
def test_other_import_paths_give_the_same_objects(module):
    parent = NAMESPACES[module][1]
    real = torch if module == "torch.torch" else importlib.import_module(module)
    for name in set(vars(real)) & set(_registry.names_in(parent)):
        assert getattr(namespace(module), name) is getattr(namespace(parent), name)


def named_parameters(value):
    try:
        found = list(inspect.signature(value).parameters.values())
    except (TypeError, ValueError):
        return None
    if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in found):
        return None
    return [parameter.name for parameter in found if parameter.kind is not parameter.VAR_KEYWORD]


def test_covered_names_take_the_parameters_that_torch_shows():
    lacking = {}
    for path, definition in _registry.everything().items():
        theirs, ours = named_parameters(in_torch(path)), named_parameters(definition.value())
        if theirs and ours is not None and not path.endswith("__"):
            skip = theirs[0] == "self"
            if theirs[skip:] != ours[skip : len(theirs)]:
                lacking[path] = (theirs, ours)
    assert lacking == {}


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

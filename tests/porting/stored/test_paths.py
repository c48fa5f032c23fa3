"""New pickles name things by their PyTorch paths, which no move of our files can break."""

import inspect
import pickle
import pkgutil
import typing

import pytest
from oracle.snippets import port
from tensorcompat.paddle._base import paths, registry


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_each_class_and_function_pickles_as_itself_under_a_lasting_path(protocol):
    wrong = []
    for path, definition in registry.everything().items():
        value = definition.value()
        is_alias = typing.get_origin(value) is not None  # such as dict[str, Any]
        is_member = inspect.ismethod(value) or inspect.isgetsetdescriptor(value)
        is_member = is_member or isinstance(value, classmethod | staticmethod)
        if hasattr(value, "__qualname__") and not is_member and not is_alias:
            try:
                stored = pickle.dumps(value, protocol)
            except (pickle.PicklingError, AttributeError, TypeError):
                wrong.append(path)
                continue
            moves = b"tensorcompat.paddle." in stored.replace(paths.PREFIX.encode(), b"")
            if moves or pickle.loads(stored) is not value:
                wrong.append(path)
    assert not wrong, wrong


def test_a_class_is_named_as_pytorch_names_it():
    assert port.nn.Linear.__module__ == f"{paths.PREFIX}torch.nn.modules.linear"
    assert paths.stored_value("torch.nn.modules.linear.Linear") is port.nn.Linear


def test_the_table_of_homes_agrees_with_pytorch():
    for path, home in paths.HOMES.items():
        owner, _, name = path.rpartition(".")
        found = getattr(pkgutil.resolve_name(owner), name)
        assert f"{found.__module__}.{found.__qualname__}" == home


def test_a_pickle_of_something_unknown_names_it():
    with pytest.raises(AttributeError, match="Missing"):
        pickle.loads(f"c{paths.PREFIX}torch.nn.modules.linear\nMissing\n.".encode())

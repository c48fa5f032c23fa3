"""Every public name and signature. Lines may be added to the list, and never changed or removed."""

import enum
import importlib
import inspect
import pkgutil
from pathlib import Path

import tensorcompat

MODULES = ["tensorcompat", "tensorcompat.decorators", "tensorcompat.geometric", "tensorcompat.meta"]


def shown(signature):
    parameters = [found.replace(annotation=found.empty) for found in signature.parameters.values()]
    return str(inspect.Signature(parameters))


def describe(name, value):
    if isinstance(value, type):
        inherited = {"name", "value"} if issubclass(value, enum.Enum) else set()
        members = set(vars(value)) | set(getattr(value, "__members__", ()))
        for member in sorted(members - inherited):
            if not member.startswith("_"):
                yield from describe(f"{name}.{member}", getattr(value, member))
        # What inspect makes of a compiled constructor depends on the version of Python.
        own = inspect.isfunction(value.__init__) and not inherited
        yield name + (shown(inspect.signature(value)) if own else "")
    elif inspect.isfunction(value) or inspect.ismethod(value):
        yield from (name + shown(signature) for signature in tensorcompat.signatures(value))
    else:
        yield name


def surface():
    for module in map(importlib.import_module, MODULES):
        for name in sorted(module.__all__):
            yield from describe(f"{module.__name__}.{name}", getattr(module, name))
    *methods, _ = describe("accepts(...)", type(tensorcompat.accepts()))
    yield from methods


def test_the_public_names_and_signatures():
    pinned = Path(__file__).with_name("samples").joinpath("public_surface.txt").read_text()
    assert list(surface()) == pinned.splitlines()


def test_no_other_module_is_public():
    root = Path(tensorcompat.__file__).parent
    folders = [root, root / "decorators", root / "paddle"]
    found = {module.name for module in pkgutil.iter_modules(map(str, folders))}
    assert {name for name in found if name[0] != "_"} == {
        "decorators",
        "geometric",
        "meta",
        "paddle",
    }

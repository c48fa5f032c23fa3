"""How ported code reads and sets the attributes of a tensor."""

import sys
from collections.abc import Mapping
from typing import Any

from .classes import ParameterBase, Tensor
from .ported import is_ported
from .registry import PORT, TENSOR, find

# A key in the `__dict__` of a parameter, which then copies and pickles as ours for any caller.
MADE_BY_PORT = "_is_ported"
# Ported code does not see the members of these.
PADDLE_CLASSES: set[type] = set(ParameterBase.__mro__)
# `isinstance`, `vars` and NumPy ask for these often, and no family needs to be loaded to answer.
PYTHONS_OWN = frozenset({"__class__", "__dict__", "__array_struct__", "__array_interface__"})


def _overridden(tensor: Tensor, name: str) -> bool:
    if type(tensor) in PADDLE_CLASSES:
        return False
    return any(name in vars(cls) for cls in type(tensor).__mro__ if cls not in PADDLE_CLASSES)


def get_attribute(tensor: Tensor, name: str) -> Any:
    """The slow path of the attribute hook: subclasses, first uses and users' own attributes."""
    if type(tensor) is not ParameterBase or name not in TENSOR:
        if name in PYTHONS_OWN or _overridden(tensor, name):
            return object.__getattribute__(tensor, name)
        if name not in TENSOR and name in vars(tensor):
            return vars(tensor)[name]
        # Python and Paddle's C++ ask for private names while a ported frame is on top.
        if name.startswith("_") and name not in TENSOR and not find(f"torch.Tensor.{name}"):
            return object.__getattribute__(tensor, name)
    attribute = TENSOR[name]
    bind = getattr(type(attribute), "__get__", None)
    return bind(attribute, tensor, type(tensor)) if bind else attribute


def set_attribute(tensor: Tensor, name: str, value: object) -> None:
    if type(tensor) not in PADDLE_CLASSES and _overridden(tensor, name):
        object.__setattr__(tensor, name, value)
    elif (name in TENSOR or find(f"torch.Tensor.{name}")) and hasattr(TENSOR[name], "__set__"):
        TENSOR[name].__set__(tensor, value)
    else:  # not setattr, which would reach Paddle's `name` or `stop_gradient`
        vars(tensor)[name] = value


def delete_attribute(tensor: Tensor, name: str) -> None:
    """Paddle's own attributes crash when they are deleted."""
    if name in vars(tensor):
        del vars(tensor)[name]
    elif hasattr(TENSOR[name], "__delete__"):
        TENSOR[name].__delete__(tensor)
    else:
        raise AttributeError(f"the attribute {name!r} of a tensor cannot be deleted")


class CopySwitch:
    """A `Switch` for the methods that `copy` and `pickle` look up: their own caller decides."""

    def __init__(self, name: str, table: Mapping[str, Any], native: Any) -> None:
        self.name, self.table, self.native = name, table, native

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        is_marked = isinstance(instance, ParameterBase) and MADE_BY_PORT in vars(instance)
        is_ours = is_marked or type(instance).__module__.startswith(PORT)  # as a sparse tensor is
        method = self.table[self.name] if is_ours or _outer_caller_is_ported() else self.native
        return method.__get__(instance, owner)


def _outer_caller_is_ported() -> bool:
    """Whether the nearest code outside the standard library is."""
    frame = sys._getframe(1).f_back
    while frame and not is_ported(frame):
        if frame.f_globals.get("__name__", "").partition(".")[0] not in sys.stdlib_module_names:
            return False
        frame = frame.f_back
    return is_ported(frame)

"""What a user's subclass of `torch.Tensor` inherits.

Its instances are Paddle's tensors. The user's code sees PyTorch's members and its own overrides.
Operations and kernels see no override, as PyTorch's compiled ones do not.
"""

import sys
from functools import cache
from types import FrameType
from typing import Any, NamedTuple

from .attributes import PADDLE_CLASSES, PYTHONS_OWN
from .classes import BASE, VIEWS, ParameterBase, Tensor
from .index import INDEX, LEFT_OUT
from .overrides import overridable
from .ported import is_ported
from .registry import PORT, TENSOR

_NAMES = {
    name
    for owner, _, name in (path.rpartition(".") for path in INDEX.keys() - LEFT_OUT)
    if owner == "torch.Tensor"
}
# `copy` and `pickle` look these up, for any caller.
_COPYING = {"__deepcopy__", "__reduce_ex__"}
# Python looks these up on the class, past `__getattribute__`.
_SPECIAL = {name for name in _NAMES if name.startswith("__")} - _COPYING - {"__torch_function__"}
_SPECIAL -= {"__setattr__", "__delattr__", "__init__", "__new__"}
_PADDLES_OWN = {name for name in dir(ParameterBase) if not name.startswith("_")} - _NAMES
_MISSING: Any = object()
_INHERITED: Any = object()
PROPERTY_NAMES: dict[property, str] = {}


def _is_operation(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(f"{PORT}._ops.")


def _bound(attribute: Any, instance: object, owner: type) -> Any:
    bind = getattr(type(attribute), "__get__", None)
    return bind(attribute, instance, owner) if bind else attribute


class _Lookup(NamedTuple):
    """The dictionaries of a class's bases, in the order that each kind of code searches them."""

    users: list[Any]  # all but Paddle's
    device: list[Any]  # those of a device that has members of its own for ported code
    native: list[Any]  # those that the user did not write


def prepare(cls: type) -> None:
    """Finish a new subclass of `Members`."""
    order = cls.__mro__
    at = next(at for at, base in enumerate(order) if base is Members)
    native = [base for base in order[at + 1 :] if issubclass(base, Tensor)]
    lookup = _Lookup(
        [
            dict.fromkeys(_NAMES, _INHERITED) if base is Members else vars(base)
            for base in order
            if base not in PADDLE_CLASSES
        ],
        [vars(base) for base in native if base not in PADDLE_CLASSES],
        [vars(base) for base in native],
    )
    type.__setattr__(cls, "_lookup", lookup)
    own = [vars(base) for base in order[:at]]
    for name in _SPECIAL:
        if callable(override := _first(own, name)):
            type.__setattr__(cls, name, _Operator(name, override))


def _first(tables: list[Any], name: str) -> Any:
    for table in tables:
        if name in table:
            return table[name]
    return _MISSING


def _native(cls: Any, name: str) -> Any:
    return _first(cls._lookup.native, name)


def _visible(cls: Any, name: str) -> Any:
    """The class attribute that the user's code has under this name."""
    found = _first(cls._lookup.users, name)
    if found is _MISSING:
        return TENSOR.get(name, _MISSING)
    return inherited(name) if found is _INHERITED else found


def _ported(cls: Any, name: str) -> Any:
    """What ported code has under this name on a plain tensor of the same device."""
    if issubclass(cls, Members):
        tables = cls._lookup.device
    else:
        tables = [vars(base) for base in cls.__mro__ if base not in PADDLE_CLASSES]
    found = _first(tables, name)
    return TENSOR[name] if found is _MISSING else found


@cache
def property_of(name: str) -> property:
    """A property of tensors, whose `__get__` and `__set__` an override is shown."""

    def get(tensor: Tensor) -> Any:
        return _ported(type(tensor), name).__get__(tensor)

    getter = overridable(get, "__get__")
    setter = overridable(lambda tensor, value: TENSOR[name].__set__(tensor, value), "__set__")
    made = property(getter, setter, lambda tensor: TENSOR[name].__delete__(tensor))
    getter.shown_as, setter.shown_as = made.__get__, made.__set__
    PROPERTY_NAMES[made] = name
    return made


def inherited(name: str) -> Any:
    """A member as the class `torch.Tensor` and its subclasses have it."""
    attribute = TENSOR[name]
    return property_of(name) if name in _NAMES and hasattr(attribute, "__set__") else attribute


class _Member:
    """Stands in a class, as `super()` looks nowhere else. It also hides a name of Paddle's."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> Any:
        is_native = self.name in _SPECIAL and not is_ported(sys._getframe(1))
        found = _native(owner, self.name) if is_native and instance is not None else _MISSING
        return _bound(inherited(self.name) if found is _MISSING else found, instance, owner)


class _Operator:
    """A special method that a subclass overrides."""

    def __init__(self, name: str, override: Any) -> None:
        self.name, self.override = name, override

    def __get__(self, instance: object, owner: type) -> Any:
        caller, attribute = sys._getframe(1), self.override
        if instance is not None and _is_operation(caller):
            attribute = TENSOR[self.name]
        elif instance is not None and not is_ported(caller):
            native = _native(owner, self.name)
            attribute = attribute if native is _MISSING else native
        return _bound(attribute, instance, owner)


class Members(Tensor):
    vars().update({name: _Member(name) for name in _NAMES | _PADDLES_OWN})
    __hash__ = Tensor.__hash__

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """The arguments are for `__new__`."""

    def __getattribute__(self, name: str) -> Any:
        caller, cls = sys._getframe(1), type(self)
        if name in PYTHONS_OWN or name in _COPYING:
            return object.__getattribute__(self, name)
        if not is_ported(caller):
            if hasattr(type(native := _native(cls, name)), "__get__"):
                return _bound(native, self, cls)
            return object.__getattribute__(self, name)
        if name in _NAMES and _is_operation(caller):
            return _bound(_ported(cls, name), self, cls)
        own, attribute = vars(self), _visible(cls, name)
        if name in own and not hasattr(type(attribute), "__set__"):
            return own[name]
        if attribute is not _MISSING:
            return _bound(attribute, self, cls)
        # Python and Paddle's C++ ask for private names while a ported frame is on top.
        return object.__getattribute__(self, name) if name.startswith("_") else TENSOR[name]

    def __setattr__(self, name: str, value: Any) -> None:
        cls = type(self)
        if name == "__dict__":
            return _replace_attributes(self.__dict__, dict(value))
        if name in PYTHONS_OWN:
            attribute = _first(list(map(vars, cls.__mro__)), name)
        else:
            attribute = (_visible if is_ported(sys._getframe(1)) else _native)(cls, name)
        if hasattr(type(attribute), "__set__"):
            attribute.__set__(self, value)
        else:
            self.__dict__[name] = value


def _replace_attributes(own: dict[str, Any], new: dict[str, Any]) -> None:
    """Paddle lets a tensor have no other dictionary. It stays the view or base that it was."""
    for key in (BASE, VIEWS):
        new.pop(key, None)
        if key in own:
            new[key] = own[key]
    own.clear()
    own.update(new)


def names_of(cls: Any) -> set[str]:
    """For `dir`."""
    return set(dir(object)).union(TENSOR, *cls._lookup.users)

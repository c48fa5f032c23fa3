"""How ported code reads and sets the attributes of a tensor."""

from typing import Any

import paddle

from .registry import TENSOR, find

_PARAMETER = paddle.base.framework.EagerParamBase
_PADDLE_CLASSES = frozenset(_PARAMETER.__mro__)
# `isinstance`, `vars` and NumPy ask for these often, and no family needs to be loaded to answer.
_PYTHONS_OWN = frozenset({"__class__", "__dict__", "__array_struct__", "__array_interface__"})


def _overridden(tensor: paddle.Tensor, name: str) -> bool:
    if type(tensor) in _PADDLE_CLASSES:
        return False
    return any(name in vars(cls) for cls in type(tensor).__mro__ if cls not in _PADDLE_CLASSES)


def get_attribute(tensor: paddle.Tensor, name: str) -> Any:
    """The slow path of the attribute hook: subclasses, first uses and users' own attributes."""
    if type(tensor) is not _PARAMETER or name not in TENSOR:
        if name in _PYTHONS_OWN or _overridden(tensor, name):
            return object.__getattribute__(tensor, name)
        if name not in TENSOR and name in vars(tensor):
            return vars(tensor)[name]
        # Python and Paddle's C++ ask for private names while a ported frame is on top.
        if name.startswith("_") and name not in TENSOR and not find(f"torch.Tensor.{name}"):
            return object.__getattribute__(tensor, name)
    attribute = TENSOR[name]
    bind = getattr(type(attribute), "__get__", None)
    return bind(attribute, tensor, type(tensor)) if bind else attribute


def set_attribute(tensor: paddle.Tensor, name: str, value: object) -> None:
    if _overridden(tensor, name):
        object.__setattr__(tensor, name, value)
    elif (name in TENSOR or find(f"torch.Tensor.{name}")) and isinstance(TENSOR[name], property):
        TENSOR[name].__set__(tensor, value)
    else:  # not setattr, which would reach Paddle's `name` or `stop_gradient`
        vars(tensor)[name] = value


def delete_attribute(tensor: paddle.Tensor, name: str) -> None:
    """Paddle's own attributes crash when they are deleted."""
    if name in vars(tensor):
        del vars(tensor)[name]
    elif isinstance(TENSOR[name], property):
        TENSOR[name].__delete__(tensor)
    else:
        raise AttributeError(f"the attribute {name!r} of a tensor cannot be deleted")

"""The changes that `install` makes to Paddle's classes. Only ported code can tell."""

from collections.abc import Iterable, Mapping
from typing import Any

import paddle

from tensorcompat._core import Switch, attribute_hook
from tensorcompat.paddle._base.attributes import CopySwitch, get_attribute
from tensorcompat.paddle._base.classes import LAYER_NAMES, ParameterBase
from tensorcompat.paddle._base.registry import DTYPE, MODULE, TENSOR
from tensorcompat.paddle._kernels import paddle_state

from .changes import replace

_BINARY = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
_OTHER = """eq ne lt le gt ge neg pos abs invert getitem setitem len bool int float complex index
    repr str format array array_ufunc setattr delattr"""


def _new_parameter(cls: type, /, *args: Any, **kwargs: Any) -> Any:
    from tensorcompat.paddle._torch.nn.parameter import made_by_class  # which loads many kernels

    return made_by_class(*args, **kwargs)


# To ported code, the class of a parameter is PyTorch's.
_CONSTRUCTOR = {"__new__": staticmethod(_new_parameter), "__init__": lambda *args, **kwargs: None}


def apply() -> None:
    replace(
        paddle.Tensor,
        "__getattribute__",
        attribute_hook(paddle.Tensor, TENSOR, get_attribute, ParameterBase),
    )
    # Python looks operators up on the class, past the hook.
    _switch(paddle.Tensor, TENSOR, _special(_OTHER) + _special(_BINARY) + _special(_BINARY, "r"))
    for name in _special(_BINARY.replace("matmul", ""), "i"):
        replace(paddle.Tensor, name, Switch(name, TENSOR, _not_in_place))
    _switch(ParameterBase, TENSOR, _special("repr str setattr delattr"))
    _switch(ParameterBase, _CONSTRUCTOR, _CONSTRUCTOR)
    _switch(paddle.nn.Layer, MODULE, LAYER_NAMES)
    _switch(paddle.dtype, DTYPE, _special("repr str"))
    _switch(paddle.dtype, DTYPE, ["is_floating_point", "is_complex", "is_signed", "itemsize"])
    _switch(paddle.Tensor, TENSOR, _special("deepcopy reduce_ex"), CopySwitch)
    _switch(ParameterBase, TENSOR, _special("deepcopy"), CopySwitch)
    _switch(paddle.dtype, DTYPE, _special("reduce_ex"), CopySwitch)
    for cls, name in paddle_state.SETTERS:
        replace(cls, name, paddle_state.watched(vars(cls)[name]))
    paddle_state.refresh()


def _special(names: str, prefix: str = "") -> list[str]:
    return [f"__{prefix}{name}__" for name in names.split()]


def _not_in_place(self: object, other: object, /) -> Any:
    """Paddle has no in-place operators: `x += y` stays `x = x + y`."""
    return NotImplemented


def _switch(
    cls: type, table: Mapping[str, Any], names: Iterable[str], switch: Any = Switch
) -> None:
    for name in names:
        native = [vars(base)[name] for base in cls.__mro__ if name in vars(base)]
        replace(cls, name, switch(name, table, *native[:1]))

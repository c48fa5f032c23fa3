"""The changes that `install` makes to Paddle's classes. Only ported code can tell."""

from collections.abc import Iterable, Mapping
from typing import Any

import paddle

from .._core import Switch, attribute_hook
from ._registry import DTYPE, MODULE, TENSOR
from ._tensor_lookup import get_attribute

_ABSENT = object()
_BINARY = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
_OTHER = """eq ne lt le gt ge neg pos abs invert getitem setitem len bool int float complex index
    repr str format array array_ufunc setattr delattr"""
# The attributes of torch.nn.Module that Paddle's layers lack, or have with another meaning.
_LAYER = """__repr__ __setattr__ _apply _forward_hooks _forward_hooks_always_called
    _forward_hooks_with_kwargs _forward_pre_hooks_with_kwargs _load_from_state_dict _named_members
    _register_load_state_dict_pre_hook _register_state_dict_hook _save_to_state_dict add_module
    apply bfloat16 buffers children compile cpu cuda double eval float get_buffer get_extra_state
    get_parameter get_submodule half load_state_dict modules named_buffers named_children
    named_modules named_parameters parameters register_buffer register_forward_hook
    register_forward_pre_hook register_full_backward_hook register_full_backward_pre_hook
    register_load_state_dict_post_hook register_load_state_dict_pre_hook register_module
    register_parameter register_state_dict_post_hook register_state_dict_pre_hook requires_grad_
    set_extra_state set_submodule share_memory state_dict to to_empty train type xpu zero_grad"""
LAYER_NAMES = _LAYER.split()

# Each change in order: the class, the name, and what the class itself held under it.
_changes: list[tuple[type, str, object]] = []


def apply() -> None:
    _replace(
        paddle.Tensor, "__getattribute__", attribute_hook(paddle.Tensor, TENSOR, get_attribute)
    )
    # Python looks operators up on the class, past the hook.
    _switch(paddle.Tensor, TENSOR, _special(_OTHER) + _special(_BINARY) + _special(_BINARY, "r"))
    for name in _special(_BINARY.replace("matmul", ""), "i"):
        _replace(paddle.Tensor, name, Switch(name, TENSOR, _not_in_place))
    _switch(paddle.base.framework.EagerParamBase, TENSOR, _special("repr str setattr delattr"))
    _switch(paddle.nn.Layer, MODULE, LAYER_NAMES)
    _switch(paddle.dtype, DTYPE, _special("repr str"))
    _switch(paddle.dtype, DTYPE, ["is_floating_point", "is_complex", "is_signed", "itemsize"])


def undo() -> None:
    while _changes:
        cls, name, original = _changes.pop()
        if original is _ABSENT:
            delattr(cls, name)
        else:
            setattr(cls, name, original)


def _special(names: str, prefix: str = "") -> list[str]:
    return [f"__{prefix}{name}__" for name in names.split()]


def _not_in_place(self: object, other: object, /) -> Any:
    """Paddle has no in-place operators: `x += y` stays `x = x + y`."""
    return NotImplemented


def _switch(cls: type, table: Mapping[str, Any], names: Iterable[str]) -> None:
    for name in names:
        native = [vars(base)[name] for base in cls.__mro__ if name in vars(base)]
        _replace(cls, name, Switch(name, table, *native[:1]))


def _replace(cls: type, name: str, value: object) -> None:
    _changes.append((cls, name, vars(cls).get(name, _ABSENT)))
    setattr(cls, name, value)

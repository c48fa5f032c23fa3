"""`torch.overrides`: modes, and the protocol for a user's own functions."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

from tensorcompat._core import Dispatcher
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dispatch import Arguments, Keywords
from tensorcompat.paddle._base.members import PROPERTY_NAMES
from tensorcompat.paddle._base.overrides import STATE, hand_over, mode_is_on, overriding
from tensorcompat.paddle._base.paths import PREFIX
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED


@covers("torch.overrides.TorchFunctionMode")
class TorchFunctionMode:
    """Takes every call in its block. It is itself off while it handles one."""

    def __torch_function__(
        self, func: Any, types: Any, args: Arguments = (), kwargs: Keywords | None = None
    ) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __torch_function__")

    def __enter__(self) -> Any:
        STATE.modes.append(self)
        STATE.changed()
        return self

    def __exit__(self, exc_type: Any, exc_val: Any, exc_tb: Any) -> None:
        STATE.modes.pop()
        STATE.changed()


@covers("torch.overrides.BaseTorchFunctionMode")
class BaseTorchFunctionMode(TorchFunctionMode):
    def __torch_function__(
        self, func: Any, types: Any, args: Arguments = (), kwargs: Keywords | None = None
    ) -> Any:
        return func(*args, **(kwargs or {}))


@covers("torch.overrides._get_current_function_mode_stack")
def _get_current_function_mode_stack() -> list[Any]:
    return list(STATE.modes)


@covers("torch.overrides.has_torch_function F.has_torch_function")
def has_torch_function(relevant_args: Iterable[Any], /) -> bool:
    values = list(relevant_args)
    return bool(values) and (mode_is_on() or bool(overriding(values)))


@covers("torch.overrides.has_torch_function_unary F.has_torch_function_unary")
def has_torch_function_unary(value: Any, /) -> bool:
    return has_torch_function([value])


@covers("torch.overrides.has_torch_function_variadic F.has_torch_function_variadic")
def has_torch_function_variadic(*values: Any) -> bool:
    return has_torch_function(values)


@covers("torch.overrides.handle_torch_function F.handle_torch_function")
def handle_torch_function(
    public_api: Any, relevant_args: Iterable[Any], *args: Any, **kwargs: Any
) -> Any:
    return hand_over(public_api, relevant_args, args, kwargs)


@covers("torch.overrides.wrap_torch_function")
def wrap_torch_function(dispatcher: Callable[..., Iterable[Any]]) -> Callable[..., Any]:
    """Lets a function be overridden by the values that `dispatcher` picks from its arguments."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def wrapped(*args: Any, **kwargs: Any) -> Any:
            values = list(dispatcher(*args, **kwargs))
            if has_torch_function(values):
                return hand_over(wrapped, values, args, kwargs)
            return function(*args, **kwargs)

        return wrapped

    return decorate


@covers("torch.overrides.is_tensor_like")
def is_tensor_like(inp: object) -> bool:
    return isinstance(inp, Tensor) or hasattr(inp, "__torch_function__")


@covers("torch.overrides.resolve_name")
def resolve_name(f: Any) -> str | None:
    owner = getattr(f, "__self__", None)
    if type(owner) is property and owner in PROPERTY_NAMES:
        return f"torch.Tensor.{PROPERTY_NAMES[owner]}.{f.__name__}"
    path = f"{f.__module__.removeprefix(PREFIX)}.{f.__name__}" if type(f) is Dispatcher else None
    return getattr(f, "path", path) if path else None


@covers("torch.overrides.is_tensor_method_or_property")
def is_tensor_method_or_property(func: Any) -> bool:
    return (resolve_name(func) or "").startswith("torch.Tensor.")

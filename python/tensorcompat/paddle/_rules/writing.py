"""Writing a result into an existing tensor: in-place operations and `out=`."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from .dtypes import cast, info
from .promotion import can_cast

grad_enabled: Callable[[], bool] = paddle.base.core._has_grad


def tracked(tensor: Tensor) -> bool:
    """Whether an operation on this tensor is recorded for the backward pass."""
    return not tensor.stop_gradient and grad_enabled()


def write(target: Tensor, value: Tensor) -> Tensor:
    """Put `value`, of the same shape, into the memory of `target`, and return `target`."""
    if tracked(target) and target.is_leaf:
        raise RuntimeError("a leaf tensor that requires grad cannot be changed in place")
    value = cast(value, target.dtype)
    if 0 not in target.shape:
        required = not target.stop_gradient
        _C_ops.assign_out_(value, target)
        target.stop_gradient = not (required or tracked(value))
    return target


def in_place(function: Callable[..., Tensor], api: str) -> Callable[..., Tensor]:
    """The form of `function` that stores its result in its first argument."""

    @functools.wraps(function)
    def update(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        # The backward pass may need the values that are about to be overwritten.
        source = _C_ops.assign(input) if _any_tracked(input, *args, *kwargs.values()) else input
        args = tuple(source if value is input else value for value in args)
        result = function(source, *args, **kwargs)
        _check_cast(result, input, api)
        if result.shape != input.shape:
            raise RuntimeError(
                f"{api}: a result of shape {list(result.shape)} cannot be stored in a tensor "
                f"of shape {list(input.shape)}"
            )
        return write(input, result)

    return update


def with_out(function: Callable[..., Any], api: str) -> Callable[..., Any]:
    """The form of `function` that takes `out=`: a tensor, or one for each of its results."""

    @functools.wraps(function)
    def call(*args: Any, out: Any = None, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        return result if out is None else store(result, out, api)

    signature = inspect.signature(function)
    out = inspect.Parameter("out", inspect.Parameter.KEYWORD_ONLY, default=None)
    parameters = sorted([*signature.parameters.values(), out], key=lambda found: found.kind)
    vars(call)["__signature__"] = signature.replace(parameters=parameters)
    return call


def store(result: Any, out: Any, api: str) -> Any:
    """Fill `out` with a result, resizing it if need be, and return it as the call would."""
    if isinstance(result, Tensor):
        if not isinstance(out, Tensor):
            raise TypeError(f"{api}: out must be a tensor, not {type(out).__name__}")
        _check_cast(result, out, api)
        if out.shape == result.shape:
            return write(out, result)
        _C_ops.assign(cast(result, out.dtype))._share_underline_tensor_to(out)
        return out
    if not isinstance(out, tuple | list) or len(out) != len(result):
        raise TypeError(f"{api}: out must be a tuple of {len(result)} tensors")
    stored = [store(item, target, api) for item, target in zip(result, out, strict=True)]
    return getattr(type(result), "_make", tuple)(stored)


def _any_tracked(*values: object) -> bool:
    return any(isinstance(value, Tensor) and tracked(value) for value in values)


def _check_cast(result: Tensor, target: Tensor, api: str) -> None:
    if not can_cast(result.dtype, target.dtype):
        raise RuntimeError(
            f"{api}: a {info(result.dtype).name} result cannot be stored in a "
            f"{info(target.dtype).name} tensor"
        )

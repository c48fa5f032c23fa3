"""Writing a result into an existing tensor: in-place operations and `out=`."""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import numel
from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._kernels.aliasing import base_of, views_of
from tensorcompat.paddle._kernels.writing import check_writable, direct, overwrite, write  # noqa: F401
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.grads import grad_enabled, tracked
from tensorcompat.paddle._kernels.places import CPU

from .promotion import can_cast


def in_place(function: Callable[..., Tensor], api: str) -> Callable[..., Tensor]:
    """The form of `function` that stores its result in its first argument."""

    @functools.wraps(function)
    def update(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        source = input
        if _any_tracked(input, *args, *kwargs.values()):
            # The backward pass may need the values that are about to be overwritten.
            source = _C_ops.assign(input)
            args = tuple(_spared(value, input) for value in args)
            kwargs = {name: _spared(value, input) for name, value in kwargs.items()}
        result = function(source, *args, **kwargs)
        if result.dtype is not input.dtype:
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
        _check_out(result, out, api)
        return _fill(out, result)
    if not isinstance(out, tuple | list) or len(out) != len(result):
        raise TypeError(f"{api}: out must be a tuple of {len(result)} tensors")
    pairs = list(zip(result, out, strict=True))
    for item, target in pairs:
        _check_out(item, target, api)
    return getattr(type(result), "_make", tuple)([_fill(target, item) for item, target in pairs])


def dense_strides(shape: Sequence[int]) -> list[int]:
    strides = [1] * len(shape)
    for dim in range(len(shape) - 1, 0, -1):
        strides[dim - 1] = strides[dim] * (shape[dim] or 1)
    return strides


def held(tensor: Tensor) -> int:
    """How many elements fit in the memory that a tensor lies in."""
    return int(tensor._holder_size() // tensor.element_size()) if numel(tensor) else 0


def reserve(tensor: Tensor, count: int) -> None:
    """Move a tensor, with its base and their views, to more memory if it has less than this."""
    have = held(tensor)
    if count <= have:
        return
    memory = _C_ops.full([count], 0, tensor.dtype, CPU)
    if not have:
        tensor._set_impl(memory)
        return
    old, new = (_C_ops.as_strided(side.detach(), [have], [1], 0) for side in (tensor, memory))
    overwrite(new, old)
    base = base_of(tensor)
    for alias in [base, *views_of(base)]:
        if alias.dtype is memory.dtype:
            alias._set_impl(_C_ops.as_strided(memory, alias.shape, alias.strides, alias.offset))


def resize(tensor: Tensor, shape: list[int]) -> None:
    """Give a tensor a new shape, from its first element on."""
    if 0 in shape:
        tensor._set_impl(_C_ops.empty(shape, tensor.dtype, CPU))
        return
    start = tensor.offset if numel(tensor) else 0
    reserve(tensor, start // tensor.element_size() + math.prod(shape))
    tensor._set_impl(_C_ops.as_strided(tensor.detach(), shape, dense_strides(shape), start))


def _fill(out: Tensor, result: Tensor) -> Tensor:
    if out.shape != result.shape:
        resize(out, result.shape)
    return write(out, result)


def _distinct(tensor: Tensor) -> bool:
    strides = tensor.strides
    return (
        0 not in strides
        or not numel(tensor)
        or all(step or n == 1 for n, step in zip(tensor.shape, strides, strict=True))
    )


def _spared(value: Any, target: Tensor) -> Any:
    shared = isinstance(value, Tensor) and value._is_shared_buffer_with(target)
    return _C_ops.assign(value) if shared else value


def _any_tracked(*values: object) -> bool:
    for value in values:
        if isinstance(value, Tensor) and not value.stop_gradient:
            return grad_enabled()
    return False


def _check_out(result: Tensor, out: Any, api: str) -> None:
    if not isinstance(out, Tensor):
        raise TypeError(f"{api}: out must be a tensor, not {type(out).__name__}")
    _check_cast(result, out, api)
    if tracked(out) or tracked(result):
        raise RuntimeError(
            f"{api}: a call with out= cannot be differentiated, but an argument requires grad"
        )


def _check_cast(result: Tensor, target: Tensor, api: str) -> None:
    if not can_cast(result.dtype, target.dtype):
        raise RuntimeError(
            f"{api}: a {info(result.dtype).name} result cannot be stored in a "
            f"{info(target.dtype).name} tensor"
        )

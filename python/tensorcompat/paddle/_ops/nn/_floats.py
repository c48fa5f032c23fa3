"""Paddle's network kernels take float32 and float64 only, and some mishandle NaN and infinity."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import Kind, info
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.places import CPU

from ..rules.promotion import operand
from ..rules.writing import in_place

Function = TypeVar("Function", bound=Callable[..., Any])

float32, float64 = paddle.float32, paddle.float64
_NO_INDICES = _C_ops.empty([0], paddle.int64, CPU)


def in_floats(function: Function) -> Function:
    """Compute half precision in float32, and refuse what is not floating point."""

    @functools.wraps(function)
    def call(input: Tensor, *args: Any, **kwargs: Any) -> Any:
        dtype = input.dtype
        if dtype is float32 or dtype is float64:
            return function(input, *args, **kwargs)
        check_floating(input, function.__name__.lstrip("_"))
        wide = {key: _widened(value) for key, value in kwargs.items()}
        result = function(widen(input), *map(_widened, args), **wide)
        if isinstance(result, tuple):
            return cast(result[0], dtype), *result[1:]
        return cast(result, dtype)

    return call  # type: ignore[return-value]


def _widened(value: Any) -> Any:
    is_float = isinstance(value, Tensor) and info(value.dtype).kind is Kind.FLOAT
    return widen(value) if is_float else value


def linear_map(kernel: Callable[[Tensor], Tensor], input: Tensor) -> Tensor:
    """Apply a linear kernel on real numbers to a floating point or complex tensor."""
    if input.is_complex():
        return _C_ops.complex(kernel(_C_ops.real(input)), kernel(_C_ops.imag(input)))
    check_floating(input, "this operation")
    return cast(kernel(widen(input)), input.dtype)


def check_floating(input: Tensor, api: str) -> None:
    if not isinstance(input, Tensor):
        raise TypeError(f"{api}: expected a tensor, not {type(input).__name__}")
    if info(input.dtype).kind is not Kind.FLOAT:
        raise RuntimeError(f"{api} takes floating point tensors, not {info(input.dtype).name}")


def check_same_dtype(input: Tensor, *others: Tensor | None) -> None:
    for other in others:
        if other is not None and other.dtype is not input.dtype:
            raise RuntimeError(
                f"the input is {info(input.dtype).name} but an argument is "
                f"{info(other.dtype).name}: they must have one dtype"
            )


def scalar(value: Any) -> Any:
    """A Python number, from one of those, one of NumPy's or a tensor of one element."""
    if type(value) is float:
        return value
    return value.item() if isinstance(value, Tensor) else operand(value)


def ordinary(input: Tensor, limit: float = 1e37) -> bool:
    """Whether the magnitudes sum to less than `limit`: no NaN, no infinity. One fast pass."""
    return bool(_C_ops.l1_norm(input.detach()).item() < limit)


def unsaved(output: Tensor) -> Tensor:
    """A result that may be changed in place, from a kernel that keeps its own for the gradient."""
    return output if output.stop_gradient else _C_ops.assign(output)


def tied(tensor: Tensor, other: Tensor) -> Tensor:
    """The same values, whose gradient is computed whenever that of `other` is.

    Some kernels get one gradient wrong, or crash, unless they are asked for another as well.
    """
    if not tracked(other):
        return tensor
    nothing = _C_ops.index_select(other, _NO_INDICES, 0)
    return _C_ops.add(tensor, _C_ops.sum(nothing, [], None, False))


def _call(input: Tensor, function: Callable[..., Tensor], *args: Any) -> Tensor:
    return function(input, *args)


_call_in_place = in_place(_call, "inplace=True")


def applied(function: Callable[..., Tensor], input: Tensor, inplace: bool, *args: Any) -> Tensor:
    """`function(input, *args)`, stored in `input` if `inplace`."""
    return _call_in_place(input, function, *args) if inplace else function(input, *args)


def constant(values: Any, like: Tensor) -> Tensor:
    """Nested lists of numbers as a tensor with the dtype of `like`."""
    return paddle.to_tensor(values, like.dtype, like.place)


def empty_result(shape: list[int], *inputs: Tensor | None) -> Tensor:
    """Zeros that depend on the inputs, for when Paddle's kernels cannot take an empty tensor."""
    first: Tensor = inputs[0]
    result = _C_ops.full(shape, 0, info(first.dtype).wide, CPU)
    for tensor in inputs:
        if tensor is not None and tracked(tensor):
            result = result + _C_ops.sum(widen(tensor), [], None, False) * 0
    return cast(result, first.dtype)

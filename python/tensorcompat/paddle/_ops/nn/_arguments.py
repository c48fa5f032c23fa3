"""The dtypes, numbers and `inplace` flags that the operations of layers take."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, float32, float64, info
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.casts import cast, widen

from ..rules.promotion import operand
from ..rules.writing import in_place

__builtins__ = PORTED

Function = TypeVar("Function", bound=Callable[..., Any])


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


def _call(input: Tensor, function: Callable[..., Tensor], *args: Any) -> Tensor:
    return function(input, *args)


_call_in_place = in_place(_call, "inplace=True")


def applied(function: Callable[..., Tensor], input: Tensor, inplace: bool, *args: Any) -> Tensor:
    """`function(input, *args)`, stored in `input` if `inplace`."""
    return _call_in_place(input, function, *args) if inplace else function(input, *args)

"""Bitwise and logical operations."""

from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._kernels import exact

from ..rules.operation import operation
from ..rules.pointwise import INTEGRAL, Kernel, binary, broadcast, select, tensor_argument
from ..rules.spellings import updating

_SHIFTS = INTEGRAL.without(Kind.BOOL)


def truth(tensor: Tensor) -> Tensor:
    """Which elements are not zero."""
    return exact.nonzero(tensor_argument(tensor))


def _bitwise(kernel: Kernel) -> Callable[[Any, Any], Tensor]:
    promoting = binary(kernel, INTEGRAL)

    def apply(input: Any, other: Any) -> Tensor:
        tensors = isinstance(input, Tensor) and isinstance(other, Tensor)
        if tensors and input.dtype is other.dtype is paddle.bool:
            return kernel(input, other)
        return promoting(input, other)

    return apply


def _logical(kernel: Kernel) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda input, other: kernel(truth(input), truth(other))


def _out_of_range(shift: Tensor) -> Tensor:
    return (shift < 0) | (shift >= 8 * info(shift.dtype).itemsize)


def _left_shift(x: Tensor, shift: Tensor) -> Tensor:
    return select(_out_of_range(shift), 0, _C_ops.bitwise_left_shift(*broadcast(x, shift), True))


def _right_shift(x: Tensor, shift: Tensor) -> Tensor:
    shift = select(_out_of_range(shift), 8 * info(x.dtype).itemsize - 1, shift)
    return _C_ops.bitwise_right_shift(*broadcast(x, shift), True)


bitwise_and = operation(updating("bitwise_and"), out=True)(_bitwise(_C_ops.bitwise_and))
bitwise_or = operation(updating("bitwise_or"), out=True)(_bitwise(_C_ops.bitwise_or))
bitwise_xor = operation(updating("bitwise_xor"), out=True)(_bitwise(_C_ops.bitwise_xor))
left_shift = operation(updating("bitwise_left_shift"), out=True)(binary(_left_shift, _SHIFTS))
right_shift = operation(updating("bitwise_right_shift"), out=True)(binary(_right_shift, _SHIFTS))
operation(updating("logical_and"), out=True)(_logical(_C_ops.logical_and))
operation(updating("logical_or"), out=True)(_logical(_C_ops.logical_or))
operation(updating("logical_xor"), out=True)(_logical(_C_ops.logical_xor))


@operation(updating("logical_not"), out=True)
def logical_not(input: Tensor) -> Tensor:
    return _C_ops.logical_not(truth(input))


@operation(updating("bitwise_not") + " Tensor.__invert__", out=True)
def bitwise_not(input: Tensor) -> Tensor:
    if kind(tensor_argument(input)) >= Kind.FLOAT:
        raise TypeError(f"~ is for integer and bool tensors, not {info(input.dtype).name} ones")
    return _C_ops.bitwise_not(input)

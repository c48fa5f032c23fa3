"""Bitwise and logical operations."""

from collections.abc import Callable

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import binary_functions, comparisons
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.comparisons import is_nonzero, is_zero

from ..rules.operation import operation
from ..rules.pointwise import INTEGRAL, Function, Numbers, binary, decomposed, tensor_argument

__builtins__ = PORTED

_SHIFTS = INTEGRAL.without(Kind.BOOL)


def truth(tensor: Tensor) -> Tensor:
    """Which elements are not zero."""
    return is_nonzero(tensor_argument(tensor))


def _logical(kernel: Function) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda input, other: kernel(truth(input), truth(other))


def _left_shift(x: Tensor, bits: Tensor) -> Tensor:
    beyond = (bits < 0) | (bits >= 8 * info(x.dtype).itemsize)
    return where(beyond, 0, binary_functions.shift(x, where(beyond, 0, bits), True))


def _right_shift(x: Tensor, bits: Tensor) -> Tensor:
    most = 8 * info(x.dtype).itemsize - 1
    return binary_functions.shift(x, where((bits < 0) | (bits > most), most, bits), False)


bitwise_and = binary(comparisons.bitwise_and, INTEGRAL, Numbers.EITHER)
bitwise_or = binary(comparisons.bitwise_or, INTEGRAL, Numbers.EITHER)
bitwise_xor = binary(comparisons.bitwise_xor, INTEGRAL, Numbers.EITHER)
left_shift = decomposed(_left_shift, _SHIFTS, Numbers.EITHER)
right_shift = decomposed(_right_shift, _SHIFTS, Numbers.EITHER)

operation("bitwise_and Tensor.bitwise_and_", out=True)(bitwise_and)
operation("bitwise_or Tensor.bitwise_or_", out=True)(bitwise_or)
operation("bitwise_xor Tensor.bitwise_xor_", out=True)(bitwise_xor)
operation("bitwise_left_shift Tensor.bitwise_left_shift_", out=True)(left_shift)
operation("bitwise_right_shift Tensor.bitwise_right_shift_", out=True)(right_shift)
operation("logical_and Tensor.logical_and_", out=True)(_logical(comparisons.bitwise_and))
operation("logical_or Tensor.logical_or_", out=True)(_logical(comparisons.bitwise_or))
operation("logical_xor Tensor.logical_xor_", out=True)(_logical(comparisons.bitwise_xor))


@operation("logical_not Tensor.logical_not_", out=True)
def logical_not(input: Tensor) -> Tensor:
    return is_zero(tensor_argument(input))


@operation("bitwise_not Tensor.bitwise_not_ Tensor.__invert__", out=True)
def bitwise_not(input: Tensor) -> Tensor:
    if kind(tensor_argument(input)) >= Kind.FLOAT:
        raise TypeError(f"~ is for integer and bool tensors, not {info(input.dtype).name} ones")
    return comparisons.bitwise_not(input)

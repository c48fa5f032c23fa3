"""Comparisons, tests of single elements, and operations on bits, which are also those on bools."""

import numpy as np
from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, bool_, kind

from . import arrays, casts, complex_numbers, faults
from .kernel import kernel, on_accelerator, on_cpu
from .pointwise import Operand, binary, unary
from .small_floats import speed_up

less = binary("less", _C_ops.less_than, np.less, compares=True)
less_equal = binary("less_equal", _C_ops.less_equal, np.less_equal, compares=True)
greater = binary("greater", _C_ops.greater_than, np.greater, compares=True)
greater_equal = binary("greater_equal", _C_ops.greater_equal, np.greater_equal, compares=True)

bitwise_and = binary("bitwise_and", _C_ops.bitwise_and, np.bitwise_and, widens=False)
bitwise_or = binary("bitwise_or", _C_ops.bitwise_or, np.bitwise_or, widens=False)
bitwise_xor = binary("bitwise_xor", _C_ops.bitwise_xor, np.bitwise_xor, widens=False)

isnan = unary("isnan", _C_ops.isnan, tests=True)
isinf = unary("isinf", _C_ops.isinf, tests=True)
isfinite = unary("isfinite", _C_ops.isfinite, tests=True)


@kernel
def bitwise_not(x: Tensor) -> Tensor:
    return _C_ops.bitwise_not(x)


def _equal(x: Tensor, y: Tensor) -> Tensor:
    """Paddle's takes floats within 1e-15 of each other as equal."""
    if (found := kind(x)) < Kind.FLOAT:
        return _C_ops.equal(x, y)
    if found == Kind.COMPLEX:
        real, imag = complex_numbers.real, complex_numbers.imag
        return bitwise_and(equal(real(x), real(y)), equal(imag(x), imag(y)))
    return bitwise_and(less_equal(x, y), greater_equal(x, y))


equal = binary("equal", _equal, np.equal, compares=True)


def not_equal(x: Operand, y: Operand) -> Tensor:
    return bitwise_not(equal(x, y))


def is_nonzero(x: Tensor) -> Tensor:
    """A tensor of bools is returned itself."""
    return casts.cast(x, bool_)


def is_zero(x: Tensor) -> Tensor:
    return bitwise_not(is_nonzero(x))


@kernel
def may_hold(mask: Tensor) -> bool:
    """False only if every element is known to be false, so that work for rare values is spared."""
    return True


@on_cpu(may_hold)
def _may_hold_on_cpu(mask: Tensor) -> bool:
    return bool(np.count_nonzero(arrays.read(mask)))


@kernel
def refuse(mask: Tensor, message: str, error: type[Exception] = RuntimeError) -> None:
    """An error if an element is true. As in PyTorch, an accelerator reports it later."""


@on_cpu(refuse)
def _refuse_on_cpu(mask: Tensor, message: str, error: type[Exception] = RuntimeError) -> None:
    if may_hold(mask):
        raise error(message)


@on_accelerator(refuse)
def _refuse_later(mask: Tensor, message: str, error: type[Exception] = RuntimeError) -> None:
    faults.note(mask, message)


speed_up(equal, less, less_equal, greater, greater_equal)

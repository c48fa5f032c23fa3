"""In-place arithmetic, which needs no temporary when nothing is promoted or broadcast."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import float32, float64
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import arithmetic
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.places import device_of

from ..rules.operation import operation
from ..rules.promotion import Operand, as_tensor
from ..rules.writing import direct, in_place
from .arithmetic import add, div, mul, sub

__builtins__ = PORTED

_add = in_place(add, "torch.Tensor.add_")
_sub = in_place(sub, "torch.Tensor.sub_")
_mul = in_place(mul, "torch.Tensor.mul_")
_div = in_place(div, "torch.Tensor.div_")


def _direct(input: Tensor, other: Any) -> bool:
    """Whether the in-place kernels do all that PyTorch's would."""
    if (dtype := input.dtype) is not float32 and dtype is not float64:
        return False
    if isinstance(other, Tensor):
        return other.dtype is dtype and other.shape == input.shape and direct(input, other)
    return (type(other) is float or type(other) is int) and direct(input)


def _unrecorded(input: Tensor, other: Any) -> bool:
    """The gradient of a product or quotient needs the values that it would overwrite."""
    return not (tracked(input) or (isinstance(other, Tensor) and tracked(other)))


def _shift(input: Tensor, other: Any, factor: float) -> Tensor:
    if not isinstance(other, Tensor):
        return arithmetic.scale_(input, 1.0, float(other * factor))
    if factor == -1:
        return arithmetic.subtract_(input, other)
    return arithmetic.add_(input, other if factor == 1 else arithmetic.scale(other, float(factor)))


def add_floats_(input: Tensor, other: Tensor) -> Tensor:
    if input.shape == other.shape and direct(input, other):
        return arithmetic.add_(input, other)
    return _add(input, other)


@operation("Tensor.add_", shortcut=(add_floats_, 2))
def add_(input: Tensor, other: Operand, *old: Tensor, alpha: Any = 1) -> Tensor:
    if not old and (type(alpha) is int or type(alpha) is float) and _direct(input, other):
        return _shift(input, other, alpha)
    return _add(input, other, *old, alpha=alpha)


@operation("Tensor.sub_ Tensor.subtract_")
def sub_(input: Tensor, other: Operand, *old: Tensor, alpha: Any = 1) -> Tensor:
    if not old and (type(alpha) is int or type(alpha) is float) and _direct(input, other):
        return _shift(input, other, -alpha)
    return _sub(input, other, *old, alpha=alpha)


@operation("Tensor.mul_ Tensor.multiply_")
def mul_(input: Tensor, other: Any) -> Tensor:
    if _direct(input, other):
        if not isinstance(other, Tensor):
            return arithmetic.scale_(input, float(other))
        if _unrecorded(input, other):
            return arithmetic.multiply_(input, other)
    return _mul(input, other)


@operation("Tensor.div_ Tensor.divide_")
def div_(input: Tensor, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is None and _direct(input, other) and _unrecorded(input, other):
        return arithmetic.divide_(input, as_tensor(other, input.dtype, device_of(input)))
    return _div(input, other, rounding_mode=rounding_mode)

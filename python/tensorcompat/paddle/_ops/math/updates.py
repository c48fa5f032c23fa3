"""In-place arithmetic, which needs no temporary when nothing is promoted or broadcast."""

from typing import Any

from paddle import Tensor, _C_ops

from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ..rules.pointwise import float32
from ..rules.promotion import Operand, as_tensor
from ..rules.writing import direct, in_place
from . import arithmetic

_add = in_place(arithmetic.add, "torch.Tensor.add_")
_sub = in_place(arithmetic.sub, "torch.Tensor.sub_")
_mul = in_place(arithmetic.mul, "torch.Tensor.mul_")
_div = in_place(arithmetic.div, "torch.Tensor.div_")


def _direct(input: Tensor, other: Any) -> bool:
    """Whether Paddle's in-place kernels do just what PyTorch's would."""
    if input.dtype is not float32:
        return False
    if isinstance(other, Tensor):
        return other.dtype is float32 and other.shape == input.shape and direct(input, other)
    return (type(other) is float or type(other) is int) and direct(input)


def _unrecorded(input: Tensor, other: Any) -> bool:
    """The gradient of a product or quotient needs the values that it would overwrite."""
    return not (tracked(input) or (isinstance(other, Tensor) and tracked(other)))


def _shift(input: Tensor, other: Any, factor: float) -> Tensor:
    if not isinstance(other, Tensor):
        return _C_ops.scale_(input, 1.0, float(other * factor), True)
    return _C_ops.add_(input, other if factor == 1 else other * float(factor))


@operation("Tensor.add_")
def add_(input: Tensor, other: Operand, *old: Tensor, alpha: Any = 1) -> Tensor:
    if not old and (type(alpha) is int or type(alpha) is float) and _direct(input, other):
        return _shift(input, other, alpha)
    return _add(input, other, *old, alpha=alpha)


@operation("Tensor.sub_ Tensor.subtract_")
def sub_(input: Tensor, other: Operand, *old: Tensor, alpha: Any = 1) -> Tensor:
    if not old and (type(alpha) is int or type(alpha) is float) and _direct(input, other):
        if alpha == 1 and isinstance(other, Tensor):
            return _C_ops.subtract_(input, other)
        return _shift(input, other, -alpha)
    return _sub(input, other, *old, alpha=alpha)


@operation("Tensor.mul_ Tensor.multiply_")
def mul_(input: Tensor, other: Any) -> Tensor:
    if _direct(input, other):
        if not isinstance(other, Tensor):
            return _C_ops.scale_(input, float(other), -0.0, True)
        if _unrecorded(input, other):
            return _C_ops.multiply_(input, other)
    return _mul(input, other)


@operation("Tensor.div_ Tensor.divide_")
def div_(input: Tensor, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is None and _direct(input, other) and _unrecorded(input, other):
        return _C_ops.divide_(input, as_tensor(other, float32))
    return _div(input, other, rounding_mode=rounding_mode)

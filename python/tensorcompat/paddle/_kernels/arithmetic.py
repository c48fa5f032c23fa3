"""Sums, products and quotients. Operands have one dtype, and broadcast."""

from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor

from .kernel import kernel


@kernel
def add(x: Tensor, y: Tensor) -> Tensor:
    return _C_ops.add(x, y)


@kernel
def subtract(x: Tensor, y: Tensor) -> Tensor:
    return _C_ops.subtract(x, y)


@kernel
def multiply(x: Tensor, y: Tensor) -> Tensor:
    return _C_ops.multiply(x, y)


@kernel
def divide(x: Tensor, y: Tensor) -> Tensor:
    return _C_ops.divide(x, y)


@kernel
def scale(x: Tensor, factor: float, shift: float = -0.0) -> Tensor:
    """`x * factor + shift`."""
    return _C_ops.scale(x, factor, shift, True)


@kernel
def where(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return _C_ops.where(condition, x, y)

"""Pointwise arithmetic on two or more operands."""

from paddle import Tensor, _C_ops

from .._declare import operation
from .._rules.pointwise import SAME, binary, both_float32, compute
from .._rules.promotion import Number, Operand

mul = operation(
    "torch.mul torch.multiply Tensor.mul Tensor.mul_ Tensor.multiply Tensor.multiply_", out=True
)(binary(_C_ops.multiply, SAME))


@operation("torch.add Tensor.add Tensor.add_", out=True)
def add(input: Operand, other: Operand, *, alpha: Number = 1) -> Tensor:
    if alpha != 1:
        return compute(lambda x, y, a: _C_ops.add(x, y * a), SAME, input, other, alpha)
    if both_float32(input, other):
        return _C_ops.add(input, other)
    return compute(_C_ops.add, SAME, input, other)

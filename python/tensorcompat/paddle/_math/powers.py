"""Powers."""

import paddle
from paddle import Tensor, _C_ops

from .._declare import operation
from .._rules import exact
from .._rules.dtypes import Kind, info, kind
from .._rules.pointwise import SAME, broadcast, compute, float32, select
from .._rules.promotion import Operand, as_tensor, operand, result_type
from ._names import pure, updating


def _integer_power(base: Tensor, exponent: Tensor) -> Tensor:
    """By squaring: Paddle's kernel goes through float64, and is wrong beyond 2**53."""
    base, exponent = broadcast(base, exponent)
    result, bits = paddle.ones_like(base), _C_ops.abs(exponent)
    vanishes = (exponent < 0) & (_C_ops.abs(base) != 1)
    two = as_tensor(2, base.dtype)
    for _ in range(0 if 0 in bits.shape else int(bits.max()).bit_length()):
        result = select(_C_ops.remainder(bits, two) == 1, result * base, result)
        base, bits = base * base, _C_ops.floor_divide(bits, two)
    return select(vanishes, 0, result)


def _power(base: Tensor, exponent: Tensor) -> Tensor:
    if kind(base) == Kind.INTEGER:
        return _integer_power(base, exponent)
    return _C_ops.elementwise_pow(base, exponent)


@operation(updating("pow"), out=True)
def pow(input: Operand, exponent: Operand) -> Tensor:
    if type(exponent) in (int, float) and isinstance(input, Tensor) and input.dtype is float32:
        if exponent == 2:
            return _C_ops.square(input)
        if exponent == 0.5:
            return exact.sqrt(input)
        return _C_ops.pow(input, float(exponent))  # type: ignore[arg-type]
    input, exponent = operand(input), operand(exponent)
    if isinstance(exponent, int) and exponent < 0 and info(result_type(input)).kind < Kind.FLOAT:
        raise RuntimeError("integers cannot be raised to a negative integer power")
    return compute(_power, SAME, input, exponent)


@operation(pure("float_power"), out=True)
def float_power(input: Operand, exponent: Operand) -> Tensor:
    operands = [operand(input), operand(exponent)]
    is_complex = info(result_type(*operands)).kind == Kind.COMPLEX
    dtype = paddle.complex128 if is_complex else paddle.float64
    return _power(*[as_tensor(value, dtype) for value in operands])

"""Powers."""

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._kernels import exact
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ..rules.pointwise import SAME, Kernel, broadcast, compute, float32, select
from ..rules.promotion import Operand, as_tensor, operand, promote_types, result_type
from ..rules.spellings import pure, updating
from ..rules.writing import in_place
from ._slopes import with_gradients

# Not Paddle's `pow`, which rounds its exponent to float32 and loses the sign of an infinity.
# Products are faster than either of its kernels, and have derivatives of every order.
_SHORTCUTS: dict[Operand, Kernel] = {
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    4: lambda x: (x * x) * (x * x),
    0.5: exact.sqrt,
    -0.5: _C_ops.rsqrt,
    -1: lambda x: 1 / x,
}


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


# Paddle's gradient of a complex power has its conjugates in the wrong places.
_complex_power: Kernel = with_gradients(
    _C_ops.elementwise_pow,
    lambda g, x, y: select(exact.zero(y), 0, g * _C_ops.conj(y * _complex_power(x, y - 1))),
    lambda g, x, y: select(exact.zero(x), 0, g * _C_ops.conj(_complex_power(x, y) * _C_ops.log(x))),
)


def _power(base: Tensor, exponent: Tensor) -> Tensor:
    if kind(base) == Kind.INTEGER:
        return _integer_power(base, exponent)
    return (_complex_power if base.is_complex() else _C_ops.elementwise_pow)(base, exponent)


def exp2(x: Tensor) -> Tensor:
    return _power(paddle.full_like(x, 2), x)


def _smooth(base: Tensor, exponent: float) -> bool:
    """Whether to use Paddle's `pow`, which unlike its general kernel has higher derivatives."""
    if not tracked(base) or not abs(exponent) < 1024 or exponent == 0:
        return False
    if exponent <= 1 and exponent % 2 == 1:
        return False
    return base.dtype is float32 or (base.dtype is paddle.float64 and exponent * 1024 % 1 == 0)


@operation(updating("pow"), out=True)
def pow(input: Operand, exponent: Operand) -> Tensor:
    shortcut = _SHORTCUTS.get(exponent) if type(exponent) in (int, float) else None
    if (
        shortcut
        and isinstance(input, Tensor)
        and (input.dtype is float32 or input.dtype is paddle.float64)
    ):
        return shortcut(input)
    input, exponent = operand(input), operand(exponent)
    if isinstance(input, Tensor) and isinstance(exponent, int | float) and _smooth(input, exponent):
        if exponent % 2 == 1:
            return _C_ops.pow(input, exponent - 1.0) * input
        return _C_ops.pow(input, float(exponent))
    if isinstance(exponent, int) and exponent < 0 and info(result_type(input)).kind < Kind.FLOAT:
        raise RuntimeError("integers cannot be raised to a negative integer power")
    return compute(_power, SAME, input, exponent)


def _double(*operands: Operand) -> paddle.dtype:
    return promote_types(result_type(*operands), paddle.float64)


@operation(pure("float_power"), out=True)
def float_power(input: Operand, exponent: Operand) -> Tensor:
    operands = [operand(input), operand(exponent)]
    dtype = _double(*operands)
    return _power(*[as_tensor(value, dtype) for value in operands])


@operation("Tensor.float_power_")
def float_power_(input: Tensor, exponent: Operand) -> Tensor:
    if _double(input, operand(exponent)) is not input.dtype:
        raise RuntimeError(f"float_power_ cannot store its result as {info(input.dtype).name}")
    return in_place(float_power, "torch.Tensor.float_power_")(input, exponent)

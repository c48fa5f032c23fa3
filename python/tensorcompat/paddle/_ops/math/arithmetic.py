"""Sums, products and quotients of two or more operands."""

from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._kernels import exact

from ..rules.operation import operation
from ..rules.pointwise import FLOATING, REAL, SAME, Kernel, binary, both_float32, compute, select
from ..rules.promotion import Number, Operand, number, number_dtype, operand, result_type
from ..rules.spellings import pure, updating
from ._slopes import divide, flat, multiply, with_gradients
from .comparison import everywhere

float32, float64 = paddle.float32, paddle.float64

_INEXACT = SAME.without(Kind.BOOL, Kind.INTEGER)
_DIVISIBLE = REAL.without(Kind.BOOL)


def _factor(value: Any, name: str, *operands: Any) -> Number:
    """An `alpha`, which takes no part in promotion and so must fit the result type."""
    factor = number(value)
    result = info(result_type(*map(operand, operands)))
    given = info(number_dtype(factor)).kind
    if given > max(result.kind, Kind.INTEGER) or (given == Kind.BOOL and result.kind != given):
        raise RuntimeError(f"{name}={factor!r} does not suit a result of dtype {result.name}")
    return bool(factor) if result.kind == Kind.BOOL else factor


def _factor_first(keyword: Number, factor: Any, *tensors: Tensor) -> tuple[Any, ...]:
    """The deprecated order, as in `x.add(alpha, other)`, which older optimizers still use."""
    if keyword != 1 or not all(isinstance(tensor, Tensor) for tensor in tensors):
        raise TypeError("the factor is given by keyword, or else once, before the tensors")
    return number(factor), *tensors


def _add_scaled(x: Tensor, y: Tensor, alpha: Tensor) -> Tensor:
    return _C_ops.add(x, _C_ops.multiply(y, alpha))


@operation(pure("add"), out=True)
def add(input: Operand, other: Any, *old: Tensor, alpha: Number = 1) -> Tensor:
    if old:
        alpha, other = _factor_first(alpha, other, *old)
    if type(alpha) is int and alpha == 1:
        if isinstance(input, Tensor) and input.dtype is float32:
            if isinstance(other, Tensor):
                if other.dtype is float32:
                    return _C_ops.add(input, other)
            elif type(other) is float or type(other) is int:
                return input + float(other)
        return compute(_C_ops.add, SAME, input, other)
    if type(alpha) is float and both_float32(input, other):
        return _C_ops.add(input, other * alpha)
    return compute(_add_scaled, SAME, input, other, _factor(alpha, "alpha", input, other))


@operation(pure("sub subtract"), out=True)
def sub(input: Any, other: Any, *old: Tensor, alpha: Number = 1) -> Tensor:
    if old:
        alpha, other = _factor_first(alpha, other, *old)
    plain = type(alpha) is int and alpha == 1
    if plain:
        if both_float32(input, other):
            return _C_ops.subtract(input, other)
        if isinstance(input, Tensor) and type(other) in (float, int) and input.dtype is float32:
            return input + -float(other)
        if isinstance(other, Tensor) and type(input) in (float, int) and other.dtype is float32:
            return _C_ops.scale(other, -1.0, float(input), True)
    if any(result_type(operand(value)) is paddle.bool for value in (input, other)):
        raise RuntimeError("bools cannot be subtracted: use ^, ~ or logical_xor")
    if plain:
        return compute(_C_ops.subtract, SAME, input, other)
    return add(input, other, alpha=-_factor(alpha, "alpha", input, other))


@operation("torch.rsub")
def rsub(input: Tensor, other: Operand, alpha: Number = 1) -> Tensor:
    return sub(other, input, alpha=alpha)


@operation(pure("mul multiply"), out=True)
def mul(input: Operand, other: Operand) -> Tensor:
    if isinstance(input, Tensor) and ((dtype := input.dtype) is float32 or dtype is float64):
        if isinstance(other, Tensor):
            if other.dtype is dtype:
                return multiply(input, other)
        elif type(other) is float or type(other) is int:
            # Paddle's `*` is the faster, but adds 0.0, and so would turn 0 * -1 positive.
            if other > 0:
                return input * float(other)
            return _C_ops.scale(input, float(other), -0.0, True)
    return compute(multiply, SAME, input, other)


def _checked(kernel: Kernel) -> Kernel:
    def division(x: Tensor, y: Tensor) -> Tensor:
        if kind(y) == Kind.INTEGER and 0 not in x.shape and not everywhere(exact.nonzero(y)):
            raise RuntimeError("ZeroDivisionError: an integer tensor was divided by zero")
        return kernel(x, y)

    return division


_remainder, _whole_quotient = _checked(_C_ops.remainder), _checked(_C_ops.floor_divide)


def _fmod(x: Tensor, y: Tensor) -> Tensor:
    size = _remainder(_C_ops.abs(x), _C_ops.abs(y))
    return select(x < 0, -size, size) if kind(x) == Kind.INTEGER else _C_ops.copysign(size, x)


def _trunc_divide(x: Tensor, y: Tensor) -> Tensor:
    if kind(x) == Kind.FLOAT:
        return _C_ops.trunc(_C_ops.divide(x, y))
    floor = _whole_quotient(x, y)
    return select((floor < 0) & (floor * y != x), floor + paddle.ones([], x.dtype), floor)


_floor_divide = with_gradients(_whole_quotient, flat, flat)

floor_divide = operation(updating("floor_divide"), out=True)(binary(_floor_divide, _DIVISIBLE))
remainder = operation(updating("remainder"), out=True)(binary(_remainder, _DIVISIBLE))
operation(updating("fmod"), out=True)(
    binary(
        with_gradients(_fmod, lambda g, x, y: g, lambda g, x, y: -g * _trunc_divide(x, y)),
        _DIVISIBLE,
    )
)


@operation(updating("true_divide"), out=True)
def true_divide(input: Operand, other: Operand) -> Tensor:
    if isinstance(input, Tensor) and ((dtype := input.dtype) is float32 or dtype is float64):
        if isinstance(other, Tensor):
            if other.dtype is dtype:
                return divide(input, other)
        elif type(other) is float or type(other) is int:
            return input / float(other)
    return compute(divide, FLOATING, input, other)


@operation(pure("div divide"), out=True)
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is None:
        return true_divide(input, other)
    if rounding_mode == "floor":
        return floor_divide(input, other)
    if rounding_mode == "trunc":
        return compute(_trunc_divide, _DIVISIBLE, input, other)
    raise RuntimeError(f"rounding_mode must be None, 'trunc' or 'floor', not {rounding_mode!r}")


def _scale(value: Any, *tensors: Tensor) -> Number:
    """The `value` of addcmul and addcdiv, which integer tensors truncate."""
    factor = number(value)
    if info(result_type(*tensors)).kind == Kind.INTEGER and isinstance(factor, float):
        return int(factor)
    return _factor(factor, "value", *tensors)


@operation(updating("addcmul"), out=True)
def addcmul(
    input: Tensor, tensor1: Tensor, tensor2: Tensor, *old: Tensor, value: Number = 1
) -> Tensor:
    if old:
        value, tensor1, tensor2 = _factor_first(value, tensor1, tensor2, *old)
    if type(value) is float and both_float32(input, tensor1) and both_float32(input, tensor2):
        return _C_ops.add(input, _C_ops.multiply(tensor1 * value, tensor2))
    operands = (input, tensor1, tensor2)
    rule = SAME.without(Kind.BOOL)
    return compute(lambda x, a, b, v: x + v * a * b, rule, *operands, _scale(value, *operands))


@operation(updating("addcdiv"), out=True)
def addcdiv(
    input: Tensor, tensor1: Tensor, tensor2: Tensor, *old: Tensor, value: Number = 1
) -> Tensor:
    if old:
        value, tensor1, tensor2 = _factor_first(value, tensor1, tensor2, *old)
    if type(value) is float and both_float32(input, tensor1) and both_float32(input, tensor2):
        return _C_ops.add(input, _C_ops.divide(tensor1 * value, tensor2))
    if max(kind(tensor1), kind(tensor2)) < Kind.FLOAT:
        raise RuntimeError("addcdiv does not divide integers: make tensor1 or tensor2 a float")
    operands = (input, tensor1, tensor2)
    return compute(lambda x, a, b, v: x + v * a / b, SAME, *operands, _scale(value, *operands))


def _lerp(start: Tensor, end: Tensor, weight: Tensor) -> Tensor:
    # From the nearer end, so that weights of 0 and 1 are exact.
    span = end - start
    return select(_C_ops.abs(weight) < 0.5, start + weight * span, end - span * (1 - weight))


@operation(updating("lerp"), out=True)
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    if type(weight) is float and both_float32(input, end):
        span = _C_ops.subtract(end, input)
        return input + span * weight if -0.5 < weight < 0.5 else end + span * (weight - 1)
    weight = operand(weight)
    others = [end, weight] if isinstance(weight, Tensor) and weight.shape else [end]
    if kind(input) < Kind.FLOAT or any(other.dtype is not input.dtype for other in others):
        raise RuntimeError("lerp takes floating-point or complex tensors of one dtype")
    return compute(_lerp, _INEXACT, input, end, weight)

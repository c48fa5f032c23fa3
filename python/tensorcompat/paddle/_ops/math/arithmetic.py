"""Sums, products and quotients of two or more operands."""

import math
from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, bool_, float32, info, kind
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import arithmetic, binary_functions
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.pointwise import stepwise, unwatched, with_formulas

from ..rules.operation import operation
from ..rules.pointwise import (
    FLOATING,
    REAL,
    SAME,
    Function,
    Numbers,
    Rule,
    binary,
    compute,
    decomposed,
    is_float,
    tensor_argument,
)
from ..rules.promotion import Number, Operand, number, number_dtype, operand, result_type

__builtins__ = PORTED

_DIVISIBLE = REAL.without(Kind.BOOL)
_NUMBERS = (float, int)

_add = binary(arithmetic.add, SAME, Numbers.BOTH)
_subtract = binary(arithmetic.subtract, SAME.without(Kind.BOOL), Numbers.BOTH)
_multiply = binary(arithmetic.multiply, SAME, Numbers.BOTH)
_divide = binary(arithmetic.divide, FLOATING, Numbers.BOTH)


def _factor(value: Any, name: str, *operands: Any) -> Number:
    """An `alpha`, which takes no part in promotion and so must fit the result type."""
    factor: Number = number(value)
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


def _all_float32(*values: Any) -> bool:
    return all(isinstance(value, Tensor) and value.dtype is float32 for value in values)


@operation("add", out=True, shortcut=(arithmetic.add, 2))
def add(input: Operand, other: Any, *old: Tensor, alpha: Number = 1) -> Tensor:
    if old:
        alpha, other = _factor_first(alpha, other, *old)
    if type(alpha) is int and alpha == 1:
        if type(other) in _NUMBERS and is_float(input):
            return arithmetic.scale(input, 1.0, float(other))
        return _add(input, other)
    if type(alpha) is float and _all_float32(input, other):
        return arithmetic.add(input, arithmetic.scale(other, alpha))
    factor = _factor(alpha, "alpha", input, other)
    return compute(lambda x, y, factor: x + y * factor, SAME, input, other, factor)


@operation("sub subtract", out=True, shortcut=(arithmetic.subtract, 2))
def sub(input: Any, other: Any, *old: Tensor, alpha: Number = 1) -> Tensor:
    if old:
        alpha, other = _factor_first(alpha, other, *old)
    plain = type(alpha) is int and alpha == 1
    if plain and type(other) in _NUMBERS and is_float(input):
        return arithmetic.scale(input, 1.0, -float(other))
    if plain and type(input) in _NUMBERS and is_float(other):
        return arithmetic.scale(other, -1.0, float(input))
    for value in (input, other):
        if (
            value.dtype is bool_
            if isinstance(value, Tensor)
            else isinstance(value, bool | np.bool_)
        ):
            raise RuntimeError("bools cannot be subtracted: use ^, ~ or logical_xor")
    if plain:
        return _subtract(input, other)
    return add(input, other, alpha=-_factor(alpha, "alpha", input, other))


@operation("torch.rsub")
def rsub(input: Tensor, other: Operand, alpha: Number = 1) -> Tensor:
    return sub(other, tensor_argument(input), alpha=alpha)


@operation("mul multiply", out=True, shortcut=(arithmetic.multiply, 2))
def mul(input: Operand, other: Any) -> Tensor:
    if type(other) in _NUMBERS and is_float(input):
        return arithmetic.scale(input, float(other))
    return _multiply(input, other)


@operation("true_divide Tensor.true_divide_", out=True, shortcut=(arithmetic.divide, 2))
def true_divide(input: Operand, other: Any) -> Tensor:
    # The product is faster, but only the reciprocal of a power of two is exact.
    if (
        type(other) in _NUMBERS
        and is_float(input)
        and math.frexp(other)[0] == 0.5
        and 1e-9 < other < 1e9
    ):
        return arithmetic.scale(input, 1 / other)
    return _divide(input, other)


floor_divide = operation("floor_divide Tensor.floor_divide_", out=True)(
    binary(binary_functions.floor_divide, _DIVISIBLE, Numbers.BOTH)
)
remainder = operation("remainder Tensor.remainder_", out=True)(
    binary(binary_functions.remainder, _DIVISIBLE, Numbers.EITHER)
)


def _trunc_divide(x: Tensor, y: Tensor) -> Tensor:
    if kind(x) == Kind.FLOAT:
        return stepwise(lambda x, y: (x / y).trunc())(x, y)
    floor = x // y
    return where((floor < 0) & (floor * y != x), floor + 1, floor)


def _fmod(x: Tensor, y: Tensor) -> Tensor:
    if kind(x) == Kind.INTEGER:
        return x - _trunc_divide(x, y) * y
    return with_formulas(
        lambda x, y: (x.abs() % y.abs()).copysign(x),
        lambda grad, x, y: grad,
        lambda grad, x, y: -grad * _trunc_divide(x, y),
    )(x if tracked(y) else unwatched(x), y)


operation("fmod Tensor.fmod_", out=True)(decomposed(_fmod, _DIVISIBLE, Numbers.SECOND))


@operation("div divide", out=True, shortcut=(arithmetic.divide, 2))
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is None:
        return true_divide(input, other)
    if rounding_mode == "floor":
        return floor_divide(input, other)
    if rounding_mode == "trunc":
        return compute(_trunc_divide, _DIVISIBLE, input, other)
    raise RuntimeError(f"rounding_mode must be None, 'trunc' or 'floor', not {rounding_mode!r}")


def _add_combined(combine: Function, rule: Rule, value: Any, *tensors: Tensor) -> Tensor:
    """`input + value * combine(tensor1, tensor2)`. Integer tensors truncate `value`."""
    if type(value) in _NUMBERS and _all_float32(*tensors):
        x, a, b = tensors
        return arithmetic.add(x, combine(a if value == 1 else arithmetic.scale(a, float(value)), b))
    factor = number(value)
    if info(result_type(*map(tensor_argument, tensors))).kind == Kind.INTEGER and isinstance(
        factor, float
    ):
        factor = int(factor)
    factor = _factor(factor, "value", *tensors)
    return compute(lambda x, a, b, factor: x + combine(factor * a, b), rule, *tensors, factor)


@operation("addcmul Tensor.addcmul_", out=True)
def addcmul(
    input: Tensor, tensor1: Tensor, tensor2: Tensor, *old: Tensor, value: Number = 1
) -> Tensor:
    if old:
        value, tensor1, tensor2 = _factor_first(value, tensor1, tensor2, *old)
    return _add_combined(
        arithmetic.multiply, SAME.without(Kind.BOOL), value, input, tensor1, tensor2
    )


@operation("addcdiv Tensor.addcdiv_", out=True)
def addcdiv(
    input: Tensor, tensor1: Tensor, tensor2: Tensor, *old: Tensor, value: Number = 1
) -> Tensor:
    if old:
        value, tensor1, tensor2 = _factor_first(value, tensor1, tensor2, *old)
    if max(kind(tensor_argument(tensor1)), kind(tensor_argument(tensor2))) < Kind.FLOAT:
        raise RuntimeError("addcdiv does not divide integers: make tensor1 or tensor2 a float")
    return _add_combined(arithmetic.divide, SAME, value, input, tensor1, tensor2)


def _lerp(start: Tensor, end: Tensor, weight: Tensor) -> Tensor:
    # From the nearer end, so that weights of 0 and 1 are exact.
    span = end - start
    return where(weight.abs() < 0.5, start + weight * span, end - span * (1 - weight))


@operation("lerp Tensor.lerp_", out=True)
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    if type(weight) is float and _all_float32(input, end):
        span = end - input
        return input + span * weight if -0.5 < weight < 0.5 else end + span * (weight - 1)
    weight = operand(weight)
    others = [end, weight] if isinstance(weight, Tensor) and weight.shape else [end]
    if kind(input) < Kind.FLOAT or any(other.dtype is not input.dtype for other in others):
        raise RuntimeError("lerp takes floating-point or complex tensors of one dtype")
    return compute(_lerp, SAME, input, end, weight)

"""Pointwise operations from Paddle kernels: each rule says which dtype comes out.

A kernel is only ever given tensors of one wide dtype (see `Info.wide`).
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import paddle
from paddle import Tensor

from .dtypes import cast, floating, info
from .promotion import as_tensor, operand, result_type

Kernel = Callable[..., Tensor]

float32 = paddle.float32


class Rule(NamedTuple):
    to_float: bool  # integers and bools are computed, and returned, as floats
    keeps_result: bool  # the kernel's own dtype is right, as for a comparison


SAME = Rule(to_float=False, keeps_result=False)
FLOATING = Rule(to_float=True, keeps_result=False)
PREDICATE = Rule(to_float=False, keeps_result=True)


def compute(kernel: Kernel, rule: Rule, *values: Any) -> Tensor:
    """Run a kernel on any number of tensors and numbers."""
    operands = [operand(value) for value in values]
    dtype = result_type(*operands)
    if rule.to_float:
        dtype = floating(dtype)
    wide = info(dtype).wide
    if rule.keeps_result:  # a number is rounded to the tensors' dtype before it is compared
        return kernel(*[cast(as_tensor(value, dtype), wide) for value in operands])
    return cast(kernel(*[as_tensor(value, wide) for value in operands]), dtype)


def unary(kernel: Kernel, rule: Rule) -> Callable[[Tensor], Tensor]:
    def apply(input: Tensor) -> Tensor:
        if input.dtype is float32:
            return kernel(input)
        return compute(kernel, rule, input)

    return apply


def binary(kernel: Kernel, rule: Rule) -> Callable[[Any, Any], Tensor]:
    def apply(input: Any, other: Any) -> Tensor:
        if both_float32(input, other):
            return kernel(input, other)
        return compute(kernel, rule, input, other)

    return apply


def both_float32(a: Any, b: Any) -> bool:
    """The usual case, which needs no promotion."""
    return isinstance(a, Tensor) and isinstance(b, Tensor) and a.dtype is b.dtype is float32

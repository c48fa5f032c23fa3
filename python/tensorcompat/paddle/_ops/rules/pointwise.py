"""Pointwise operations: each rule says which dtypes go in and come out."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import DTYPES, Kind, floating, info
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.pointwise import WIDE, broadcast_all

from .promotion import as_tensors, operand, result_type

__builtins__ = PORTED

Function = Callable[..., Tensor]


class Numbers(IntEnum):
    """Which of two operands PyTorch lets be Python numbers."""

    NEITHER = 0
    SECOND = 1
    EITHER = 2
    BOTH = 3

    def check(self, input: Any, other: Any) -> None:
        first, second = not isinstance(input, Tensor), not isinstance(other, Tensor)
        if 2 * first + second > self:
            tensor_argument(input if first else other)


class Rule(NamedTuple):
    to_float: bool = False  # integers and bools are computed, and returned, as floats
    keeps_result: bool = False  # the function's own dtype is right, as for a comparison
    refuses: tuple[Kind, ...] = ()  # the kinds of promoted operands that PyTorch does not take

    def without(self, *kinds: Kind) -> "Rule":
        return self._replace(refuses=self.refuses + kinds)

    def unchanged(self, *kinds: Kind) -> frozenset[int]:
        """The ids of the dtypes of these kinds that the rule takes as they are."""
        taken = {kind for kind in kinds if kind >= Kind.FLOAT or not self.to_float}
        taken -= set(self.refuses)
        return frozenset(id(dtype) for dtype in DTYPES.values() if info(dtype).kind in taken)


SAME = Rule()
FLOATING = Rule(to_float=True)
PREDICATE = Rule(keeps_result=True)
REAL = SAME.without(Kind.COMPLEX)
REAL_FLOATING = FLOATING.without(Kind.COMPLEX)
INTEGRAL = REAL.without(Kind.FLOAT)
ONLY_FLOATS = REAL.without(Kind.BOOL, Kind.INTEGER)
_FLOATS = SAME.unchanged(Kind.FLOAT)


def compute(function: Function, rule: Rule, *values: Any) -> Tensor:
    """Run a function on tensors and numbers, which it gets as tensors of one wide dtype."""
    operands = [operand(value) for value in values]
    found = info(dtype := result_type(*operands))
    if found.kind in rule.refuses:
        name = function.__name__.strip("_").replace("<lambda>", "this operation")
        raise RuntimeError(f"{name} is not defined for {found.name} tensors")
    if rule.to_float:
        found = info(dtype := floating(dtype))
    if found.wide is not dtype and (rule.keeps_result or found.kind < Kind.FLOAT):
        operands = as_tensors(operands, dtype)  # numbers round and wrap first
    result = function(*as_tensors(operands, found.wide))
    return result if rule.keeps_result else cast(result, dtype)


def unary(function: Function, rule: Rule) -> Callable[[Tensor], Tensor]:
    usual = rule.unchanged(*Kind) & WIDE

    def apply(input: Tensor) -> Tensor:
        if isinstance(input, Tensor) and id(input.dtype) in usual:
            return function(input)
        return compute(function, rule, tensor_argument(input))

    return apply


def binary(kernel: Function, rule: Rule, numbers: Numbers) -> Callable[[Any, Any], Tensor]:
    """An operation from a pointwise kernel, which takes numbers and narrow dtypes itself."""
    with_tensor, with_float = rule.unchanged(*Kind), rule.unchanged(Kind.FLOAT)
    with_int = rule.unchanged(Kind.INTEGER, Kind.FLOAT)
    if numbers is Numbers.NEITHER:
        with_float = with_int = frozenset()

    def apply(input: Any, other: Any) -> Tensor:
        if isinstance(input, Tensor):
            dtype = input.dtype
            if type(other) is float:
                usual = id(dtype) in with_float
            elif type(other) is int:
                usual = id(dtype) in with_int and other.bit_length() < 64
            else:
                usual = (
                    id(dtype) in with_tensor and isinstance(other, Tensor) and other.dtype is dtype
                )
            if usual:
                return kernel(input, other)
        numbers.check(input, other)
        return compute(kernel, rule, input, other)

    return apply


def decomposed(
    function: Function, rule: Rule, numbers: Numbers = Numbers.NEITHER
) -> Callable[[Any, Any], Tensor]:
    """An operation from a function of two tensors of one wide dtype."""

    def apply(input: Any, other: Any) -> Tensor:
        numbers.check(input, other)
        return compute(function, rule, input, other)

    return apply


def is_float(value: Any) -> bool:
    """Whether this is a tensor of floats, whose dtype no real number changes."""
    return isinstance(value, Tensor) and id(value.dtype) in _FLOATS


def tensor_argument(value: Any) -> Tensor:
    if not isinstance(value, Tensor):
        raise TypeError(f"expected a tensor, not {type(value).__name__}")
    return value


select, broadcast = where, broadcast_all

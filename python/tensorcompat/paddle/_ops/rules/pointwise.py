"""Pointwise operations from Paddle kernels: each rule says which dtypes go in and come out.

A kernel is only ever given tensors of one wide dtype (see `Info.wide`).
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import broadcast_shape
from tensorcompat.paddle._base.dtypes import Kind, floating, info
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.places import CPU

from .promotion import Operand, as_tensor, operand, result_type

Kernel = Callable[..., Tensor]

float32 = paddle.float32


class Rule(NamedTuple):
    to_float: bool = False  # integers and bools are computed, and returned, as floats
    keeps_result: bool = False  # the kernel's own dtype is right, as for a comparison
    refuses: tuple[Kind, ...] = ()  # the kinds of promoted operands that PyTorch does not take

    def without(self, *kinds: Kind) -> "Rule":
        return self._replace(refuses=self.refuses + kinds)


SAME = Rule()
FLOATING = Rule(to_float=True)
PREDICATE = Rule(keeps_result=True)
REAL = SAME.without(Kind.COMPLEX)
REAL_FLOATING = FLOATING.without(Kind.COMPLEX)
INTEGRAL = REAL.without(Kind.FLOAT)
ONLY_FLOATS = REAL.without(Kind.BOOL, Kind.INTEGER)


def _plain_dtype(values: tuple[Any, ...]) -> paddle.dtype:
    """The dtype of a tensor that is followed only by its like and by ints, or else None."""
    if not isinstance(values[0], Tensor):
        return None
    dtype = values[0].dtype
    for value in values[1:]:
        if not (value.dtype is dtype if isinstance(value, Tensor) else type(value) is int):
            return None
    return None if dtype is paddle.bool else dtype


def compute(kernel: Kernel, rule: Rule, *values: Any) -> Tensor:
    """Run a kernel on any number of tensors and numbers."""
    operands: Sequence[Operand] = values
    dtype = _plain_dtype(values)
    if dtype is None:
        operands = [operand(value) for value in values]
        dtype = result_type(*operands)
    found = info(dtype)
    if found.kind in rule.refuses:
        name = kernel.__name__.strip("_").replace("<lambda>", "this operation")
        raise RuntimeError(f"{name} is not defined for {found.name} tensors")
    if rule.to_float:
        found = info(dtype := floating(dtype))
    wide = found.wide
    if wide is not dtype and (rule.keeps_result or found.kind < Kind.FLOAT):
        operands = [as_tensor(value, dtype) for value in operands]  # numbers round and wrap first
    result = kernel(*[as_tensor(value, wide) for value in operands])
    return result if rule.keeps_result else cast(result, dtype)


def unary(kernel: Kernel, rule: Rule) -> Callable[[Tensor], Tensor]:
    usual = None if Kind.FLOAT in rule.refuses else float32

    def apply(input: Tensor) -> Tensor:
        if isinstance(input, Tensor) and input.dtype is usual:
            return kernel(input)
        return compute(kernel, rule, tensor_argument(input))

    return apply


def binary(kernel: Kernel, rule: Rule) -> Callable[[Any, Any], Tensor]:
    usual = None if Kind.FLOAT in rule.refuses else float32

    def apply(input: Any, other: Any) -> Tensor:
        if isinstance(input, Tensor) and input.dtype is usual:
            if isinstance(other, Tensor):
                if other.dtype is usual:
                    return kernel(input, other)
            elif type(other) is float or type(other) is int:
                # At the full shape, because Paddle's kernels are slow to broadcast.
                return kernel(input, _C_ops.full(input.shape, float(other), usual, CPU))
        return compute(kernel, rule, input, other)

    return apply


def both_float32(a: Any, b: Any) -> bool:
    """The usual case, which needs no promotion."""
    return isinstance(a, Tensor) and isinstance(b, Tensor) and a.dtype is b.dtype is float32


def tensor_argument(value: Any) -> Tensor:
    if not isinstance(value, Tensor):
        raise TypeError(f"expected a tensor, not {type(value).__name__}")
    return value


def broadcast(*tensors: Tensor) -> list[Tensor]:
    """The tensors at their common shape, for kernels that do not broadcast."""
    shapes = [tensor.shape for tensor in tensors]
    common = broadcast_shape(*shapes)
    return [
        tensor if shape == common else _C_ops.expand(tensor, common)
        for tensor, shape in zip(tensors, shapes, strict=True)
    ]


def select(condition: Tensor, a: Operand, b: Operand) -> Tensor:
    """`where` for kernels: `a` and `b` are tensors of one wide dtype, or one is a number."""
    dtype = (a if isinstance(a, Tensor) else b).dtype  # type: ignore[union-attr]
    shape = condition.shape
    sides = [
        side if isinstance(side, Tensor) else _C_ops.full(shape, side, dtype, CPU)
        for side in (a, b)
    ]
    return _C_ops.where(*broadcast(condition, *sides))

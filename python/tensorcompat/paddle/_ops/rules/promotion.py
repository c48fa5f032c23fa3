"""PyTorch's type promotion, over tensors and Python numbers."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
import paddle
from paddle import Tensor, _C_ops

from tensorcompat import _core
from tensorcompat.paddle._base.dtypes import DTYPES, Default, Kind, complex_of, info
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.places import CPU

Number: TypeAlias = bool | int | float | complex
Operand: TypeAlias = Tensor | Number


def promote_types(a: paddle.dtype, b: paddle.dtype) -> paddle.dtype:
    if a is b:
        return a
    return _promote_names(info(a).name, info(b).name)


@cache
def _promote_names(a: str, b: str) -> paddle.dtype:
    try:
        return DTYPES[str(_core.promote_types(a, b))]
    except TypeError as error:
        raise RuntimeError(*error.args) from None


def operand(value: Any) -> Operand:
    """A tensor or a Python number, from those or their NumPy counterparts."""
    if isinstance(value, Tensor) or type(value) in (float, int, bool, complex):
        return value
    if isinstance(value, np.number | np.bool_):
        return value.item()
    if isinstance(value, np.ndarray):
        return paddle.to_tensor(value, place=CPU)
    if isinstance(value, int | float | complex):  # a subclass, such as an IntEnum
        return value + 0
    raise TypeError(f"expected a tensor or a number, not {type(value).__name__}")


def number(value: Any) -> Number:
    """A Python number from a scalar argument, which may be a NumPy number or a 0-d tensor."""
    value = operand(value)
    if not isinstance(value, Tensor):
        return value
    if value.shape or not value.stop_gradient:
        raise TypeError("expected a number, or a 0-d tensor that does not require grad")
    item: Number = value.item()
    return item


def number_dtype(value: Number) -> paddle.dtype:
    """The dtype of `torch.tensor(value)`."""
    if isinstance(value, int):
        return paddle.bool if isinstance(value, bool) else paddle.int64
    return Default.dtype if isinstance(value, float) else complex_of(Default.dtype)


def result_type(*operands: Operand) -> paddle.dtype:
    """Tensors with dimensions decide; 0-d ones, then numbers, count only if of a higher kind."""
    ranks: list[paddle.dtype] = [None, None, None]
    for value in operands:
        if isinstance(value, Tensor):
            rank, dtype = (0 if value.shape else 1), value.dtype
        else:
            rank, dtype = 2, number_dtype(value)
        ranks[rank] = dtype if ranks[rank] is None else promote_types(ranks[rank], dtype)
    result = None
    for dtype in reversed(ranks):
        if dtype is None:
            continue
        if result is None or info(dtype).kind >= info(result).kind:
            result = dtype
        elif info(dtype).kind == Kind.FLOAT:
            result = complex_of(dtype)
    return result


def as_tensor(value: Operand, dtype: paddle.dtype) -> Tensor:
    """An operand as a tensor of this dtype; a number becomes a 0-d one."""
    if isinstance(value, Tensor):
        return cast(value, dtype)
    if type(value) is int and not -(2**63) <= value < 2**63:
        if info(dtype).kind < Kind.FLOAT:
            raise OverflowError(f"{value} does not fit in a tensor of integers")
        value = float(value)
    return _C_ops.full([], value, dtype, CPU)


def promoted(*values: Any) -> list[Tensor]:
    """The operands as tensors of their result type."""
    operands = [operand(value) for value in values]
    dtype = result_type(*operands)
    return [as_tensor(value, dtype) for value in operands]


def can_cast(source: paddle.dtype, target: paddle.dtype) -> bool:
    return info(source).kind <= info(target).kind

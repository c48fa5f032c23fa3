"""PyTorch's type promotion, over tensors and Python numbers."""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from tensorcompat import _core
from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.devices import ACCELERATORS, CPU_DEVICE, META_DEVICE, device
from tensorcompat.paddle._base.dtypes import DTYPES, Default, Kind, bool_, complex_of, info, int64
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import creation
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.placement import together
from tensorcompat.paddle._kernels.places import device_of

__builtins__ = PORTED

Number: TypeAlias = bool | int | float | complex
Operand: TypeAlias = Tensor | Number


def promote_types(a: DType, b: DType) -> DType:
    if a is b:
        return a
    return _promote_names(info(a).name, info(b).name)


@cache
def _promote_names(a: str, b: str) -> DType:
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
        return torch.tensor(value)
    if isinstance(value, int | float | complex):  # a subclass, such as an IntEnum
        return value + 0
    if isinstance(value, _core.Dim):  # a number whose value is not known
        return creation.full([], value, int64, META_DEVICE)  # type: ignore[arg-type]
    raise TypeError(f"expected a tensor or a number, not {type(value).__name__}")


def number(value: Any) -> Any:
    """A Python number from a scalar argument: one of those, NumPy's, or a tensor of one element."""
    if type(value) is float or not isinstance(value := operand(value), Tensor):
        return value
    if value.numel() != 1 or tracked(value):
        raise TypeError("expected a number, or a tensor of one element that does not require grad")
    return value.item()


def number_dtype(value: Number) -> DType:
    """The dtype of `torch.tensor(value)`."""
    if isinstance(value, (int, _core.Dim)):
        return bool_ if isinstance(value, bool) else int64
    return Default.dtype if isinstance(value, float) else complex_of(Default.dtype)


def result_type(*operands: Operand) -> DType:
    """Tensors with dimensions decide; 0-d ones, then numbers, count only if of a higher kind."""
    ranks: list[DType] = [None, None, None]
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


def as_tensor(value: Operand, dtype: DType, where: device = CPU_DEVICE) -> Tensor:
    """An operand as a tensor of this dtype; a number becomes a 0-d one on the device given."""
    if isinstance(value, Tensor):
        return cast(value, dtype)
    if type(value) is int and not -(2**63) <= value < 2**63:
        if info(dtype).kind < Kind.FLOAT:
            raise OverflowError(f"{value} does not fit in a tensor of integers")
        value = float(value)
    return creation.full([], value, dtype, where)


def as_tensors(operands: Sequence[Operand], dtype: DType) -> list[Tensor]:
    """The operands as tensors of this dtype, with numbers on the device of the first tensor."""
    operands = together(operands) if ACCELERATORS else operands
    where = next((device_of(x) for x in operands if isinstance(x, Tensor)), CPU_DEVICE)
    return [as_tensor(value, dtype, where) for value in operands]


def promoted(*values: Any) -> list[Tensor]:
    """The operands as tensors of their result type."""
    operands = [operand(value) for value in values]
    return as_tensors(operands, result_type(*operands))


def can_cast(source: DType, target: DType) -> bool:
    return info(source).kind <= info(target).kind

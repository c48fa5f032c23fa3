"""Choosing between operands, element by element: where, clamp, maximum and minimum."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import bool_, info, uint8
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import arithmetic
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.places import device_of

from ..rules.operation import operation
from ..rules.pointwise import REAL, Numbers, binary, compute, decomposed, is_float, tensor_argument
from ..rules.promotion import Operand, as_tensor, operand, result_type

__builtins__ = PORTED

maximum = binary(arithmetic.maximum, REAL, Numbers.NEITHER)
minimum = binary(arithmetic.minimum, REAL, Numbers.NEITHER)
operation("maximum", out=True, shortcut=(arithmetic.maximum, 2))(maximum)
operation("minimum", out=True, shortcut=(arithmetic.minimum, 2))(minimum)
operation("fmax", out=True)(
    decomposed(lambda x, y: arithmetic.where((x >= y) | y.isnan(), x, y), REAL)
)
operation("fmin", out=True)(
    decomposed(lambda x, y: arithmetic.where((x <= y) | y.isnan(), x, y), REAL)
)


@operation("torch.where", out=True)
def where(condition: Tensor, input: Any = None, other: Any = None) -> Any:
    if input is None and other is None:
        return torch.nonzero(condition, as_tuple=True)
    if (dtype := tensor_argument(condition).dtype) is not bool_:
        if dtype is not uint8:
            raise RuntimeError(f"where needs a bool condition, not one of {info(dtype).name}")
        condition = cast(condition, bool_)
    if isinstance(input, Tensor) and isinstance(other, Tensor) and input.dtype is other.dtype:
        return arithmetic.where(condition, input, other)
    input, other = operand(input), operand(other)
    dtype, place = result_type(input, other), device_of(condition)
    return arithmetic.where(
        condition, as_tensor(input, dtype, place), as_tensor(other, dtype, place)
    )


@operation("Tensor.where")
def _where_method(input: Tensor, condition: Tensor, other: Operand) -> Any:
    return where(condition, input, other)


# Unlike a maximum, these give an element that equals its bound the whole gradient.
def _at_least(x: Tensor, low: Tensor) -> Tensor:
    return arithmetic.where((x < low) | low.isnan(), low, x)


def _at_most(x: Tensor, high: Tensor) -> Tensor:
    return arithmetic.where((x > high) | high.isnan(), high, x)


def _between(x: Tensor, low: Tensor, high: Tensor) -> Tensor:
    if tracked(low):  # PyTorch gives a lower bound that equals the upper one no gradient
        low = arithmetic.where(low == high, low.detach(), low)
    return _at_most(_at_least(x, low), high)


@operation("clamp clamp_ clip clip_", out=True)
def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    if min is None and max is None:
        raise RuntimeError("clamp needs at least one of min and max")
    low, high = -math.inf if min is None else min, math.inf if max is None else max
    numbers = isinstance(low, (float, int)) and isinstance(high, (float, int))
    if numbers and is_float(input) and low <= high:  # type: ignore[operator]
        return arithmetic.clip(input, float(low), float(high))  # type: ignore[arg-type]
    if max is None:
        return compute(_at_least, REAL, tensor_argument(input), min)
    if min is None:
        return compute(_at_most, REAL, tensor_argument(input), max)
    return compute(_between, REAL, tensor_argument(input), min, max)


@operation("clamp_min clamp_min_", out=True)
def clamp_min(input: Tensor, min: Operand) -> Tensor:
    return clamp(input, min)


@operation("clamp_max clamp_max_", out=True)
def clamp_max(input: Tensor, max: Operand) -> Tensor:
    return clamp(input, None, max)

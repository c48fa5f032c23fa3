"""Choosing between operands, element by element: where, clamp, maximum and minimum."""

import math
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import info
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ..rules.pointwise import REAL, SAME, Kernel, binary, compute, select, tensor_argument
from ..rules.promotion import Operand
from ..rules.spellings import every_form, pure

maximum = operation(pure("maximum"), out=True)(binary(_C_ops.maximum, REAL))
minimum = operation(pure("minimum"), out=True)(binary(_C_ops.minimum, REAL))


def _ignoring_nan(beats: Kernel) -> Kernel:
    return lambda x, y: select(beats(x, y) | _C_ops.isnan(y), x, y)


operation(pure("fmax"), out=True)(binary(_ignoring_nan(_C_ops.greater_equal), REAL))
operation(pure("fmin"), out=True)(binary(_ignoring_nan(_C_ops.less_equal), REAL))


@operation("torch.where", out=True)
def where(condition: Tensor, input: Operand | None = None, other: Operand | None = None) -> Any:
    if input is None and other is None:
        return torch.nonzero(condition, as_tuple=True)
    dtype = tensor_argument(condition).dtype
    if dtype is not paddle.bool and dtype is not paddle.uint8:
        raise RuntimeError(f"where needs a bool condition, not one of {info(dtype).name}")
    return compute(lambda x, y: select(cast(condition, paddle.bool), x, y), SAME, input, other)


@operation("Tensor.where")
def _where_method(input: Tensor, condition: Tensor, other: Operand) -> Any:
    return where(condition, input, other)


# Unlike Paddle's clip, these pass the gradient on to an element that equals its bound.
def _at_least(x: Tensor, low: Tensor) -> Tensor:
    return select((x < low) | _C_ops.isnan(low), low, x)


def _at_most(x: Tensor, high: Tensor) -> Tensor:
    return select((x > high) | _C_ops.isnan(high), high, x)


def _between(x: Tensor, low: Tensor, high: Tensor) -> Tensor:
    return _at_most(_at_least(x, low), high)


@operation(every_form("clamp clip"), out=True)
def clamp(input: Tensor, min: Operand | None = None, max: Operand | None = None) -> Tensor:
    if min is None and max is None:
        raise RuntimeError("clamp needs at least one of min and max")
    low, high = -math.inf if min is None else min, math.inf if max is None else max
    plain = tensor_argument(input).dtype is paddle.float32 and not tracked(input)
    if plain and isinstance(low, int | float) and isinstance(high, int | float) and low <= high:
        return _C_ops.clip(input, float(low), float(high))
    if max is None:
        return compute(_at_least, REAL, input, min)
    if min is None:
        return compute(_at_most, REAL, input, max)
    return compute(_between, REAL, input, min, max)


@operation(every_form("clamp_min"), out=True)
def clamp_min(input: Tensor, min: Operand) -> Tensor:
    return clamp(input, min)


@operation(every_form("clamp_max"), out=True)
def clamp_max(input: Tensor, max: Operand) -> Tensor:
    return clamp(input, None, max)

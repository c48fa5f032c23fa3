"""Powers."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dtypes import Kind, float32, float64, info, kind
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import arithmetic, binary_functions, creation, elementwise, views
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.pointwise import with_formulas

from ..rules.operation import operation
from ..rules.pointwise import SAME, Function, Numbers, compute, is_float
from ..rules.promotion import Operand, as_tensors, operand, promote_types, result_type
from ..rules.writing import in_place

__builtins__ = PORTED

# Products are faster than a general power.
_SHORTCUTS: dict[Operand, Function] = {
    2: elementwise.square,
    3: lambda x: x * x * x,
    4: lambda x: elementwise.square(elementwise.square(x)),
    # PyTorch's powers save their base, so the result may be changed in place.
    0.5: lambda x: _unsaved(elementwise.sqrt(x)),
    -0.5: lambda x: _unsaved(elementwise.rsqrt(x)),
    -1: lambda x: arithmetic.divide(1, x),
}


def _unsaved(result: Tensor) -> Tensor:
    return views.clone(result) if tracked(result) else result


def _power(base: Tensor, exponent: Tensor) -> Tensor:
    if kind(base) != Kind.INTEGER:
        return binary_functions.power(base, exponent)
    vanishes = (exponent < 0) & (base.abs() != 1)
    return where(
        vanishes, 0, binary_functions.power(base, where(exponent < 0, exponent & 1, exponent))
    )


def exp2(x: Tensor) -> Tensor:
    return with_formulas(
        lambda x: _power(creation.scalar(2, x), x),
        lambda grad, result: grad * result.conj() * math.log(2),
        saves_result=True,
    )(x)


@operation("pow Tensor.pow_", out=True)
def pow(input: Any, exponent: Operand) -> Tensor:
    if (
        type(exponent) in (int, float)
        and is_float(input)
        and (shortcut := _SHORTCUTS.get(exponent))
    ):
        dtype = input.dtype
        return shortcut(input) if dtype is float32 else cast(shortcut(widen(input)), dtype)
    Numbers.EITHER.check(input, exponent)
    input, exponent = operand(input), operand(exponent)
    if isinstance(exponent, int) and exponent < 0 and info(result_type(input)).kind < Kind.FLOAT:
        raise RuntimeError("integers cannot be raised to a negative integer power")
    return compute(_power, SAME, input, exponent)


def _double(*operands: Operand) -> DType:
    return promote_types(result_type(*operands), float64)


@operation("float_power", out=True)
def float_power(input: Operand, exponent: Operand) -> Tensor:
    Numbers.EITHER.check(input, exponent)
    operands = [operand(input), operand(exponent)]
    return _power(*as_tensors(operands, _double(*operands)))


@operation("Tensor.float_power_")
def float_power_(input: Tensor, exponent: Operand) -> Tensor:
    if _double(input, operand(exponent)) is not input.dtype:
        raise RuntimeError(f"float_power_ cannot store its result as {info(input.dtype).name}")
    return in_place(float_power, "torch.Tensor.float_power_")(input, exponent)

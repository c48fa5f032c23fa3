"""The binary operators of tensors, but for `@`."""

from typing import Any

import numpy as np

from tensorcompat._core import Dim
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import arithmetic, comparisons

from ..rules.operation import operation
from ..rules.pointwise import Function
from ..rules.writing import in_place
from .arithmetic import add, floor_divide, mul, remainder, sub, true_divide
from .bitwise import bitwise_and, bitwise_or, bitwise_xor, left_shift, right_shift
from .comparison import eq, ge, gt, le, lt, ne
from .powers import pow
from .updates import add_, add_floats_, div_, mul_, sub_

__builtins__ = PORTED

_OPERANDS = (Tensor, float, int, complex, np.number, np.bool_, np.ndarray, Dim)


def _operator(function: Function) -> Function:
    def operator(self: Tensor, other: Any) -> Any:
        return function(self, other) if isinstance(other, _OPERANDS) else NotImplemented

    return operator


def _cover(names: str, function: Function, kernel: Function | None = None) -> None:
    """`kernel` takes two float32 tensors."""
    methods = " ".join(f"Tensor.{name}" for name in names.split())
    operation(methods, shortcut=(kernel, 2) if kernel else None)(_operator(function))


def _cover_reflected(names: str, function: Function) -> None:
    _cover(names, lambda self, other: function(other, self))


_cover("__add__ __radd__", add, arithmetic.add)
_cover("__sub__", sub, arithmetic.subtract)
_cover("__mul__ __rmul__", mul, arithmetic.multiply)
_cover("__truediv__ __div__", true_divide, arithmetic.divide)
_cover_reflected("__rsub__", sub)
_cover_reflected("__rtruediv__ __rdiv__", true_divide)
operation("Tensor.__iadd__", shortcut=(add_floats_, 2))(_operator(add_))
_cover("__isub__", sub_)
_cover("__imul__", mul_)
_cover("__itruediv__ __idiv__", div_)

for forward, reflected, update, function in [
    ("__floordiv__", "__rfloordiv__", "__ifloordiv__", floor_divide),
    ("__mod__", "__rmod__", "__imod__", remainder),
    ("__and__", "__rand__", "__iand__", bitwise_and),
    ("__or__", "__ror__", "__ior__", bitwise_or),
    ("__xor__", "__rxor__", "__ixor__", bitwise_xor),
    ("__lshift__", "__rlshift__", "__ilshift__", left_shift),
    ("__rshift__", "__rrshift__", "__irshift__", right_shift),
]:
    _cover(forward, function)
    _cover_reflected(reflected, function)
    _cover(update, in_place(function, f"torch.Tensor.{update}"))


@operation("Tensor.__pow__")
def _power(self: Tensor, exponent: Any) -> Any:
    return pow(self, exponent) if isinstance(exponent, _OPERANDS) else NotImplemented


_cover_reflected("__rpow__", pow)
_cover("__ipow__", in_place(pow, "torch.Tensor.__ipow__"))

_cover("__eq__", eq, comparisons.equal)
_cover("__ne__", ne)
_cover("__lt__", lt, comparisons.less)
_cover("__le__", le, comparisons.less_equal)
_cover("__gt__", gt, comparisons.greater)
_cover("__ge__", ge, comparisons.greater_equal)

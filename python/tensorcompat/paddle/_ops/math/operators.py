"""The binary operators of tensors, but for `@`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import define

from ..rules.pointwise import float32
from ..rules.writing import in_place
from . import arithmetic, bitwise, comparison, powers, updates
from ._slopes import divide, multiply

Binary = Callable[[Any, Any], Tensor]

_OPERANDS = (Tensor, float, int, complex, np.number, np.bool_, np.ndarray)
_ARITHMETIC: dict[str, Binary] = {
    "add": arithmetic.add,
    "sub": arithmetic.sub,
    "mul": arithmetic.mul,
    "truediv": arithmetic.true_divide,
    "div": arithmetic.true_divide,
    "floordiv": arithmetic.floor_divide,
    "mod": arithmetic.remainder,
    "pow": powers.pow,
    "and": bitwise.bitwise_and,
    "or": bitwise.bitwise_or,
    "xor": bitwise.bitwise_xor,
    "lshift": bitwise.left_shift,
    "rshift": bitwise.right_shift,
}
_UPDATES: dict[str, Binary] = {
    "add": updates.add_,
    "sub": updates.sub_,
    "mul": updates.mul_,
    "truediv": updates.div_,
}
_KERNELS: dict[str, Binary] = {
    "add": _C_ops.add,
    "sub": _C_ops.subtract,
    "mul": multiply,
    "truediv": divide,
}
_COMMUTING = ("add", "mul")


def _operator(function: Binary) -> Binary:
    def operator(self: Tensor, other: Any) -> Any:
        return function(self, other) if isinstance(other, _OPERANDS) else NotImplemented

    return operator


def _reflected(function: Binary) -> Binary:
    def operator(self: Tensor, other: Any) -> Any:
        return function(other, self) if isinstance(other, _OPERANDS) else NotImplemented

    return operator


def _hot(function: Binary, kernel: Binary) -> Binary:
    """`_operator`, sparing two float32 tensors a second call."""

    def operator(self: Tensor, other: Any) -> Any:
        if type(other) is Tensor and self.dtype is float32 is other.dtype:
            return kernel(self, other)
        return function(self, other) if isinstance(other, _OPERANDS) else NotImplemented

    return operator


def _power(self: Tensor, exponent: Any) -> Any:
    return powers.pow(self, exponent) if isinstance(exponent, _OPERANDS) else NotImplemented


for name, function in _ARITHMETIC.items():
    forward = _hot(function, _KERNELS[name]) if name in _KERNELS else _operator(function)
    define(f"Tensor.__{name}__", _power if name == "pow" else forward)
    define(f"Tensor.__r{name}__", (_operator if name in _COMMUTING else _reflected)(function))
    update = _UPDATES.get(name) or in_place(function, f"torch.Tensor.__i{name}__")
    define(f"Tensor.__i{name}__", _operator(update))

for name in ("eq", "ne", "lt", "le", "gt", "ge"):
    define(f"Tensor.__{name}__", _operator(getattr(comparison, name)))

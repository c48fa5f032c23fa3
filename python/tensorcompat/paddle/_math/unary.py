"""Pointwise functions of one tensor."""

from paddle import _C_ops

from .._declare import operation
from .._rules.pointwise import FLOATING, unary

# Each is a function and a method, and has the in-place form of both.
_FUNCTIONS = {
    "acos arccos": unary(_C_ops.acos, FLOATING),
    "asin arcsin": unary(_C_ops.asin, FLOATING),
    "cos": unary(_C_ops.cos, FLOATING),
    "exp": unary(_C_ops.exp, FLOATING),
    "sin": unary(_C_ops.sin, FLOATING),
    "sqrt": unary(_C_ops.sqrt, FLOATING),
}

for names, function in _FUNCTIONS.items():
    for name in names.split():
        operation(f"torch.{name} torch.{name}_ Tensor.{name} Tensor.{name}_", out=True)(function)

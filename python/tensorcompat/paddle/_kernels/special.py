"""The special functions that Paddle has, on floats. `_ops/special.py` adds their gradients."""

from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor

from .kernel import kernel
from .pointwise import unary

erfinv = unary("erfinv", _C_ops.erfinv)
lgamma = unary("lgamma", _C_ops.lgamma)
i0 = unary("i0", _C_ops.i0)
i0e = unary("i0e", _C_ops.i0e)
i1 = unary("i1", _C_ops.i1)
i1e = unary("i1e", _C_ops.i1e)


@kernel
def polygamma(x: Tensor, n: int) -> Tensor:
    return _C_ops.polygamma(x, n) if n else _C_ops.digamma(x)


@kernel
def gammaincc(a: Tensor, x: Tensor) -> Tensor:
    """Of positive, finite tensors of one shape."""
    return _C_ops.gammaincc(a, x)

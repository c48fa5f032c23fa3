"""Stand-ins for kernels of Paddle's that are only nearly right. All take wide dtypes."""

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import Kind, kind

from .casts import cast


def nonzero(x: Tensor) -> Tensor:
    """Which elements are not zero, for any dtype. Paddle's `x != 0` overlooks those below 1e-15."""
    return x if x.dtype is paddle.bool else _C_ops.cast(x.detach(), paddle.bool)


def zero(x: Tensor) -> Tensor:
    return _C_ops.logical_not(nonzero(x))


def equal(x: Tensor, y: Tensor) -> Tensor:
    """Paddle's takes floats within 1e-15 of each other as equal."""
    found = kind(x)
    if found < Kind.FLOAT:
        return _C_ops.equal(x, y)
    if found == Kind.COMPLEX:
        return equal(_C_ops.real(x), _C_ops.real(y)) & equal(_C_ops.imag(x), _C_ops.imag(y))
    return _C_ops.logical_and(_C_ops.less_equal(x, y), _C_ops.greater_equal(x, y))


def not_equal(x: Tensor, y: Tensor) -> Tensor:
    return _C_ops.not_equal(x, y) if kind(x) < Kind.FLOAT else _C_ops.logical_not(equal(x, y))


def exp(x: Tensor) -> Tensor:
    """Paddle's never falls below a tiny positive number, not even at minus infinity."""
    if x.is_complex() or 0 in x.shape:
        return _C_ops.exp(x)
    floor = -88.7 if x.dtype is paddle.float32 else -709.7
    if _C_ops.min(x.detach(), [], False).item() > floor:
        return _C_ops.exp(x)
    return _C_ops.exp(x) * cast(x > floor, x.dtype)


def sqrt(x: Tensor) -> Tensor:
    """In float32 Paddle's is an estimate: it misses whole roots, and is NaN at infinity."""
    if x.dtype is paddle.float32:
        return _C_ops.cast(_C_ops.sqrt(_C_ops.cast(x, paddle.float64)), paddle.float32)
    return _C_ops.sqrt(x)

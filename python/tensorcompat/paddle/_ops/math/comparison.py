"""Comparisons, and tests of single elements."""

import math

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import Kind, info, kind, real_of
from tensorcompat.paddle._kernels import exact
from tensorcompat.paddle._kernels.casts import cast, widen

from ..rules.operation import operation
from ..rules.pointwise import PREDICATE, Kernel, binary, tensor_argument, unary
from ..rules.promotion import as_tensor, number
from ..rules.spellings import pure, updating

_ORDERED = PREDICATE.without(Kind.COMPLEX)

eq = operation(updating("eq"), out=True)(binary(exact.equal, PREDICATE))
ne = operation(updating("ne not_equal"), out=True)(binary(exact.not_equal, PREDICATE))
lt = operation(updating("lt less"), out=True)(binary(_C_ops.less_than, _ORDERED))
le = operation(updating("le less_equal"), out=True)(binary(_C_ops.less_equal, _ORDERED))
gt = operation(updating("gt greater"), out=True)(binary(_C_ops.greater_than, _ORDERED))
ge = operation(updating("ge greater_equal"), out=True)(binary(_C_ops.greater_equal, _ORDERED))


def _isreal(x: Tensor) -> Tensor:
    return exact.zero(_C_ops.imag(x)) if x.is_complex() else paddle.ones(x.shape, paddle.bool)


def signbit(x: Tensor) -> Tensor:
    if kind(x) == Kind.FLOAT:
        x = _C_ops.copysign(paddle.ones_like(x), x.detach())
    return x < 0


def _is_infinity(sign: int) -> Kernel:
    return unary(lambda x: cast(x, paddle.float64) == sign * math.inf, _ORDERED)


operation(pure("isnan"))(unary(_C_ops.isnan, PREDICATE))
operation(pure("isinf"))(unary(_C_ops.isinf, PREDICATE))
operation(pure("isfinite"))(unary(_C_ops.isfinite, PREDICATE))
operation(pure("isreal"))(unary(_isreal, PREDICATE))
operation(pure("isposinf"), out=True)(_is_infinity(1))
operation(pure("isneginf"), out=True)(_is_infinity(-1))
operation(pure("signbit"), out=True)(unary(signbit, _ORDERED))


def everywhere(mask: Tensor) -> bool:
    return 0 in mask.shape or bool(_C_ops.all(_C_ops.reshape(mask, [-1]), [], False))


@operation(pure("equal"))
def equal(input: Tensor, other: Tensor) -> bool:
    same_shape = tensor_argument(input).shape == tensor_argument(other).shape
    return same_shape and everywhere(eq(input, other))


@operation(pure("isclose"))
def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    if tensor_argument(input).dtype is not tensor_argument(other).dtype:
        names = info(input.dtype).name, info(other.dtype).name
        raise RuntimeError("isclose compares tensors of one dtype, not {} and {}".format(*names))
    if rtol < 0 or atol < 0:
        raise RuntimeError(f"tolerances cannot be negative: got rtol={rtol} and atol={atol}")
    x, y = widen(input.detach()), widen(other.detach())
    close = exact.equal(x, y)
    if equal_nan:
        close = close | (_C_ops.isnan(x) & _C_ops.isnan(y))
    if kind(x) < Kind.FLOAT:
        x, y = cast(x, paddle.float32), cast(y, paddle.float32)
    relative, absolute = (as_tensor(number(value), real_of(x.dtype)) for value in (rtol, atol))
    error = _C_ops.abs(x - y)
    return close | (_C_ops.isfinite(error) & (error <= absolute + relative * _C_ops.abs(y)))


@operation(pure("allclose"))
def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    return everywhere(isclose(input, other, rtol, atol, equal_nan))

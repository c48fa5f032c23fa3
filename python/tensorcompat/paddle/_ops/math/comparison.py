"""Comparisons, and tests of single elements."""

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, bool_, info, kind
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import binary_functions, comparisons
from tensorcompat.paddle._kernels.casts import widen
from tensorcompat.paddle._kernels.comparisons import is_zero

from ..rules.operation import operation
from ..rules.pointwise import PREDICATE, Function, Numbers, Rule, binary, tensor_argument, unary
from ..rules.promotion import number

__builtins__ = PORTED

_ORDERED = PREDICATE.without(Kind.COMPLEX)


def _cover(names: str, kernel: Function, rule: Rule) -> Function:
    return operation(names, out=True, shortcut=(kernel, 2))(binary(kernel, rule, Numbers.SECOND))


eq = _cover("eq Tensor.eq_", comparisons.equal, PREDICATE)
ne = _cover("ne not_equal Tensor.ne_ Tensor.not_equal_", comparisons.not_equal, PREDICATE)
lt = _cover("lt less Tensor.lt_ Tensor.less_", comparisons.less, _ORDERED)
le = _cover("le less_equal Tensor.le_ Tensor.less_equal_", comparisons.less_equal, _ORDERED)
gt = _cover("gt greater Tensor.gt_ Tensor.greater_", comparisons.greater, _ORDERED)
ge = _cover(
    "ge greater_equal Tensor.ge_ Tensor.greater_equal_", comparisons.greater_equal, _ORDERED
)


def _isreal(x: Tensor) -> Tensor:
    return is_zero(x.imag) if x.is_complex() else x.new_ones(x.shape, dtype=bool_)


def _signbit(x: Tensor) -> Tensor:
    if kind(x) == Kind.FLOAT:
        x = binary_functions.copysign(x.new_ones(()), x.detach())
    return x < 0


operation("isnan")(unary(comparisons.isnan, PREDICATE))
operation("isinf")(unary(comparisons.isinf, PREDICATE))
operation("isfinite")(unary(comparisons.isfinite, PREDICATE))
operation("isreal")(unary(_isreal, PREDICATE))
operation("isposinf", out=True)(unary(lambda x: x.isinf() & (x > 0), _ORDERED))
operation("isneginf", out=True)(unary(lambda x: x.isinf() & (x < 0), _ORDERED))
operation("signbit", out=True)(unary(_signbit, _ORDERED))


@operation("equal")
def equal(input: Tensor, other: Tensor) -> bool:
    same_shape = tensor_argument(input).shape == tensor_argument(other).shape
    return same_shape and bool(eq(input, other).all())


@operation("isclose")
def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    if tensor_argument(input).dtype is not tensor_argument(other).dtype:
        names = info(input.dtype).name, info(other.dtype).name
        raise RuntimeError("isclose compares tensors of one dtype, not {} and {}".format(*names))
    if rtol < 0 or atol < 0:
        raise RuntimeError(f"tolerances cannot be negative: got rtol={rtol} and atol={atol}")
    x, y = widen(input.detach()), widen(other.detach())
    close = x == y
    if equal_nan:
        close = close | (x.isnan() & y.isnan())
    if kind(x) < Kind.FLOAT:
        x, y = x.float(), y.float()
    error = (x - y).abs()
    return close | (error.isfinite() & (error <= y.abs() * number(rtol) + number(atol)))


@operation("allclose")
def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    return bool(isclose(input, other, rtol, atol, equal_nan).all())

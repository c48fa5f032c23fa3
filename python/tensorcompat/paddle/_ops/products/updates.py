"""Products added to a tensor: `beta * input + alpha * product`."""

from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import broadcast_shape
from tensorcompat.paddle._base.dtypes import (
    Kind,
    info,
    kind,
)
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.gradients import constant

from ..rules.operation import operation
from ..rules.promotion import Number, operand, promoted
from .matrices import bmm, common_dtype, mm, mv, outer

__builtins__ = PORTED


def _factors_by_position(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Also take the deprecated spellings, in which beta and then alpha stand among the tensors."""

    def call(input: Any, *args: Any, **kwargs: Any) -> Tensor:
        if len(args) < 3:
            return function(input, *args, **kwargs)
        given = [input, *args[:-2]]
        at = next((at for at, value in enumerate(given) if isinstance(value, Tensor)), 0)
        input = given.pop(at)
        factors = dict(zip(("beta", "alpha")[: len(given)], given, strict=True))
        return function(input, *args[-2:], **factors, **kwargs)

    call.__name__ = call.__qualname__ = function.__name__
    return call


def _scaled_sum(
    multiply: Callable[..., Tensor], input: Tensor, x: Tensor, y: Tensor, beta: Any, alpha: Any
) -> Tensor:
    """`beta * input + alpha * multiply(x, y)`, rounded once. A `beta` of 0 hides even NaN."""
    dtype = common_dtype("a product and the tensor added to it", input, x, y)
    input, product = widen(input), multiply(widen(x), widen(y))
    if broadcast_shape(input.shape, product.shape) != list(product.shape):
        raise RuntimeError(f"a tensor of shape {input.shape} cannot be added to {product.shape}")
    beta, alpha = operand(beta), operand(alpha)
    beta, alpha = (value.item() if isinstance(value, Tensor) else value for value in (beta, alpha))
    if info(dtype).kind is Kind.INTEGER:
        beta, alpha = int(beta), int(alpha)
    if not beta:
        input = constant([], 0, input.dtype, input)
    elif beta != 1:
        input = input * beta
    return cast((product if alpha == 1 else product * alpha) + input, dtype)


@operation("torch.addmm Tensor.addmm Tensor.addmm_", out=True)
@_factors_by_position
def addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    return _scaled_sum(mm, input, mat1, mat2, beta, alpha)


@operation("torch.addmv torch.addmv_ Tensor.addmv Tensor.addmv_", out=True)
@_factors_by_position
def addmv(
    input: Tensor, mat: Tensor, vec: Tensor, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    return _scaled_sum(mv, input, mat, vec, beta, alpha)


@operation("torch.addr Tensor.addr Tensor.addr_", out=True)
@_factors_by_position
def addr(
    input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    input, vec1, vec2 = promoted(input, vec1, vec2)
    if kind(input) < Kind.FLOAT and not (isinstance(beta, int) and isinstance(alpha, int)):
        raise RuntimeError("addr: beta and alpha must be integers for integer tensors")
    return _scaled_sum(outer, input, vec1, vec2, beta, alpha)


@operation("torch.baddbmm Tensor.baddbmm Tensor.baddbmm_", out=True)
@_factors_by_position
def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    return _scaled_sum(bmm, input, batch1, batch2, beta, alpha)


@operation("torch.addbmm Tensor.addbmm", out=True)
@_factors_by_position
def addbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    return _scaled_sum(lambda x, y: bmm(x, y).sum(0), input, batch1, batch2, beta, alpha)


@operation("Tensor.addbmm_")
@_factors_by_position
def _addbmm_into(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1
) -> Tensor:
    result = addbmm(input, batch1, batch2, beta=beta, alpha=alpha)
    if result.shape != input.shape:
        raise unsupported("Tensor.addbmm_", "a smaller tensor", "it would have to be resized")
    return result

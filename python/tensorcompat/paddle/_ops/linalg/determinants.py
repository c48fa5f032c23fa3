"""Determinants."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels.gradients import with_gradient

from ..rules.operation import operation
from ._matrices import (
    check_matrices,
    holds_anywhere,
    identity,
    on_diagonal,
)
from .lu import factor
from .solving import inv_ex

__builtins__ = PORTED


def _pivots(A: Tensor) -> tuple[Tensor, Tensor]:
    """The diagonal of U in `P @ L @ U`, and the determinant of P."""
    LU, pivots, _ = factor(A.detach())
    swaps = (pivots != torch.arange(1, A.shape[-1] + 1, device=A.device)).sum(-1)
    return LU.diagonal(0, -2, -1), 1 - 2 * (swaps % 2)


def _singular_cofactors(A: Tensor) -> Tensor:
    """From the SVD, in which each singular value gives way to the product of the others."""
    U, S, Vh = torch.linalg.svd(A)
    others = torch.where(on_diagonal(S.shape[-1], A), 1, S.unsqueeze(-2)).prod(-1)
    return linalg_det(U @ Vh).conj()[..., None, None] * (U * others.unsqueeze(-2)) @ Vh


def _det_gradient(grad: Tensor, needed: Any, A: Tensor, result: Tensor) -> list[Tensor]:
    """The cofactors, whether or not rounding has left a singular matrix a pivot of exactly 0."""
    grad, scale, singular = grad[..., None, None], result.conj()[..., None, None], result == 0
    if A.shape[-1] <= 1:
        return [grad * torch.ones_like(A)]
    if not holds_anywhere(singular):
        return [grad * scale * inv_ex(A).inverse.mH]
    regular = torch.where(scale == 0, identity(A, *A.shape[-2:]), A)
    cofactors = scale * inv_ex(regular).inverse.mH
    return [grad * cofactors.masked_scatter(scale == 0, _singular_cofactors(A[singular]))]


@operation("torch.linalg.det", out=True)
def linalg_det(A: Tensor) -> Tensor:
    check_matrices("linalg.det", A, square=True)
    diagonal, parity = _pivots(A)
    result = diagonal.prod(-1) * parity
    return with_gradient(result, [A], _det_gradient, A, result)


@operation("torch.det Tensor.det")
def det(input: Tensor) -> Tensor:
    return linalg_det(input)


def _slogdet_gradient(grads: Any, needed: Any, A: Tensor, sign: Tensor) -> list[Tensor]:
    dsign, dsize = grads
    grad = torch.zeros_like(sign) if dsize is None else dsize
    if dsign is not None and A.is_complex():
        grad = grad + 1j * (dsign * sign.conj()).imag
    return [grad[..., None, None] * inv_ex(A).inverse.mH]


@operation("torch.linalg.slogdet", out=True)
def linalg_slogdet(A: Tensor) -> Any:
    check_matrices("linalg.slogdet", A, square=True)
    diagonal, parity = _pivots(A)
    sign, size = diagonal.sgn().prod(-1) * parity, diagonal.abs().log().sum(-1)
    result = with_gradient((sign, size), [A], _slogdet_gradient, A, sign)
    return named_result("linalg_slogdet", "sign logabsdet")(*result)


@operation("torch.slogdet Tensor.slogdet", out=True)
def slogdet(input: Tensor) -> Any:
    return named_result("slogdet", "sign logabsdet")(*linalg_slogdet(input))


@operation("torch.logdet Tensor.logdet")
def logdet(input: Tensor) -> Tensor:
    sign, size = linalg_slogdet(input)
    return sign.log() + size if input.is_complex() else size + torch.where(sign < 0, math.nan, 0)

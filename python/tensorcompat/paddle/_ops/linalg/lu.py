"""The LU factorization, and systems that are given by their factors."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import int32
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import lapack
from tensorcompat.paddle._kernels.gradients import constant, with_gradient
from tensorcompat.paddle._kernels.lapack import LinAlgError

from ..rules.operation import operation
from ..rules.writing import store
from ._matrices import (
    check_matrices,
    holds_anywhere,
    identity,
    no_failures,
)
from .triangular import substitute

__builtins__ = PORTED


def check_regular(api: str, info: Tensor) -> None:
    if holds_anywhere(info):
        raise LinAlgError(f"{api}: the matrix is singular (pivot {int(info.max())} is zero)")


def _triangles(packed: Tensor) -> tuple[Tensor, Tensor]:
    rows, rank = packed.shape[-2], min(packed.shape[-2:])
    return packed[..., :rank].tril(-1) + identity(packed, rows, rank), packed[..., :rank, :].triu()


def _permutation(LU: Tensor, pivots: Tensor) -> Tensor:
    wanted = (*LU.shape[:-2], min(LU.shape[-2:]))
    if pivots.dtype is not int32 or pivots.shape != wanted:
        raise RuntimeError(f"expected int32 pivots of shape {wanted}, as from linalg.lu_factor")
    if 0 in LU.shape:
        return identity(LU, LU.shape[-2], LU.shape[-2])
    return lapack.permutation(LU.detach(), pivots)


def _lu_gradient(grad: Tensor, needed: Any, LU: Tensor, pivots: Tensor) -> list[Tensor]:
    rank, (L, U) = pivots.shape[-1], _triangles(LU)
    lower, upper = L[..., :rank, :].mH, U[..., :rank].mH
    # What lies right of the leading square, or below it, is a triangular solve with that square.
    right = substitute(lower, grad[..., :rank, rank:], upper=True)
    below = substitute(upper.mT, grad[..., rank:, :rank].mT, upper=True).mT
    dL = grad[..., :rank, :rank] - right @ U[..., rank:].mH
    dU = grad[..., :rank, :rank] - L[..., rank:, :].mH @ below
    inner = (lower @ dL.tril(-1)).tril(-1) + (dU.triu() @ upper).triu()
    square = substitute(upper.mT, substitute(lower, inner, upper=True).mT, upper=True).mT
    whole = torch.cat([square, right], -1) if right.numel() else torch.cat([square, below], -2)
    return [_permutation(LU, pivots) @ whole]


def factor(A: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The packed factors, the pivots, and the place of the first zero pivot."""
    if 0 in A.shape:
        pivots = A.new_zeros((*A.shape[:-2], min(A.shape[-2:])), dtype=int32)
        return constant(A.shape, 0, A.dtype, A), pivots, no_failures(A)
    LU, pivots, info = lapack.lu(A.detach())
    return with_gradient(LU, [A], _lu_gradient, LU, pivots), pivots, info


@operation("torch.linalg.lu_factor_ex", out=True)
def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> Any:
    check_matrices("linalg.lu_factor", A)
    if not pivot:
        raise RuntimeError("LU without pivoting is not implemented on the CPU, as in PyTorch")
    result = named_result("linalg_lu_factor_ex", "LU pivots info")(*factor(A))
    if check_errors:
        check_regular("linalg.lu_factor", result.info)
    return result


@operation("torch.linalg.lu_factor", out=True)
def lu_factor(A: Tensor, *, pivot: bool = True) -> Any:
    result = lu_factor_ex(A, pivot=pivot, check_errors=True)
    return named_result("linalg_lu_factor", "LU pivots")(*result[:2])


@operation("Tensor.lu")
def _lu_method(self: Tensor, pivot: bool = True, get_infos: bool = False) -> Any:
    return tuple(lu_factor_ex(self, pivot=pivot)[: 3 if get_infos else 2])


@operation("torch.lu")
def _lu_function(A: Tensor, pivot: bool = True, get_infos: bool = False, out: Any = None) -> Any:
    result = _lu_method(A, pivot, get_infos)
    if out is not None:
        store(result, out, "torch.lu")
        return out
    return named_result("_lu_with_info", "LU pivots info")(*result) if get_infos else result


@operation("torch.lu_unpack", out=True)
def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> Any:
    check_matrices("lu_unpack", LU_data)
    P, L, U = (LU_data.new_empty(0) for _ in range(3))
    if unpack_pivots:
        P = _permutation(LU_data, LU_pivots)
    if unpack_data:
        L, U = _triangles(LU_data)
    return named_result("lu_unpack", "P L U")(P, L, U)


@operation("torch.linalg.lu", out=True)
def lu(A: Tensor, *, pivot: bool = True) -> Any:
    return named_result("linalg_lu", "P L U")(*lu_unpack(*lu_factor_ex(A, pivot=pivot)[:2]))


@operation("torch.linalg.lu_solve", out=True)
def lu_solve(
    LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    check_matrices("linalg.lu_solve", LU, B, square=True)
    if not left:
        return lu_solve(LU, pivots, B.mH, adjoint=not adjoint).mH
    if pivots.shape != LU.shape[:-1] or B.ndim < 2:
        raise RuntimeError("linalg.lu_solve: expected a pivot for each row, and matrices to solve")
    P = _permutation(LU, pivots)
    if adjoint:
        return P @ substitute(LU.mH, substitute(LU.mH, B, upper=False), upper=True, unit=True)
    return substitute(LU, substitute(LU, P.mT @ B, upper=False, unit=True), upper=True)


@operation("torch.lu_solve Tensor.lu_solve", out=True)
def _legacy_lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    return lu_solve(LU_data, LU_pivots, input)

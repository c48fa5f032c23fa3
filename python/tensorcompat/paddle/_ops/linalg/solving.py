"""Linear systems, inverses and determinants, by LU and triangular factors."""

import math
from collections.abc import Sequence
from typing import Any

from paddle import Tensor

from tensorcompat.paddle._base.declare import define, leave_out
from tensorcompat.paddle._base.dims import axes
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import lapack as _lapack
from tensorcompat.paddle._kernels.lapack import (
    LinAlgError,
    check_matrices,
    identity,
    permutation,
    triangular,
)

from ..rules.operation import operation
from ..rules.writing import store
from ._slopes import gradient

__builtins__ = PORTED

define("torch.linalg.LinAlgError", LinAlgError)
leave_out(
    "torch.linalg.ldl_factor torch.linalg.ldl_factor_ex torch.linalg.ldl_solve",
    "Paddle has no Bunch-Kaufman factorization; use linalg.lu_factor",
)


def _check_regular(api: str, info: Tensor) -> None:
    if info.any():
        raise LinAlgError(f"{api}: the matrix is singular (pivot {int(info.max())} is zero)")


def _triangles(packed: Tensor) -> tuple[Tensor, Tensor]:
    rows, rank = packed.shape[-2], min(packed.shape[-2:])
    return packed[..., :rank].tril(-1) + identity(packed, rows, rank), packed[..., :rank, :].triu()


@operation("torch.linalg.lu_factor_ex", out=True)
def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> Any:
    check_matrices("linalg.lu_factor", A)
    if not pivot:
        raise RuntimeError("LU without pivoting is not implemented on the CPU, as in PyTorch")
    result = named_result("linalg_lu_factor_ex", "LU pivots info")(*_lapack.lu(A))
    if check_errors:
        _check_regular("linalg.lu_factor", result.info)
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
        P = permutation(LU_pivots, LU_data.shape[-2], LU_data.dtype)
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
    P = permutation(pivots, LU.shape[-1], LU.dtype)
    if adjoint:
        return P @ triangular(LU.mH, triangular(LU.mH, B, upper=False), upper=True, unit=True)
    return triangular(LU, triangular(LU, P.mT @ B, upper=False, unit=True), upper=True)


@operation("torch.lu_solve Tensor.lu_solve", out=True)
def _legacy_lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    return lu_solve(LU_data, LU_pivots, input)


def _solve_slope(A: Tensor, B: Tensor, X: Tensor, info: Tensor, dX: Tensor, _: None) -> Any:
    dB = _solve(A.mH, dX)[0]
    return (-dB @ X.mH).sum_to_size(A.shape), dB.sum_to_size(B.shape)


@gradient(_solve_slope)
def _solve(A: Tensor, B: Tensor) -> Any:
    LU, pivots, info = _lapack.lu(A)
    return lu_solve(LU, pivots, B), info


@operation("torch.linalg.solve_ex", out=True)
def solve_ex(A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False) -> Any:
    check_matrices("linalg.solve", A, B, square=True)
    if B.ndim == 1 or B.shape == A.shape[:-1]:
        if not left:
            raise RuntimeError("linalg.solve: with left=False, B must hold matrices")
        X, info = _solve(A, B.unsqueeze(-1))
        X = X.squeeze(-1)
    elif left:
        X, info = _solve(A, B)
    else:
        X, info = _solve(A.mT, B.mT)
        X = X.mT
    if check_errors:
        _check_regular("linalg.solve", info)
    return named_result("linalg_solve_ex", "result info")(X, info)


@operation("torch.linalg.solve", out=True)
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    return solve_ex(A, B, left=left, check_errors=True).result


@operation("torch.linalg.solve_triangular", out=True)
def solve_triangular(
    input: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    check_matrices("linalg.solve_triangular", input, B, square=True)
    if left:
        return triangular(input, B, upper=upper, unit=unitriangular)
    return triangular(input.mT, B.mT, upper=not upper, unit=unitriangular).mT


@operation("torch.triangular_solve Tensor.triangular_solve", out=True)
def triangular_solve(
    input: Tensor,
    A: Tensor,
    upper: bool = True,
    transpose: bool = False,
    unitriangular: bool = False,
) -> Any:
    X = solve_triangular(
        A.mT if transpose else A, input, upper=upper != transpose, unitriangular=unitriangular
    )
    copy = A.expand(X.shape[:-2] + A.shape[-2:]).clone()
    return named_result("triangular_solve", "solution cloned_coefficient")(X, copy)


@operation("torch.linalg.inv_ex", out=True)
def inv_ex(A: Tensor, *, check_errors: bool = False) -> Any:
    check_matrices("linalg.inv", A, square=True)
    X, info = _solve(A, identity(A, *A.shape[-2:]))
    if check_errors:
        _check_regular("linalg.inv", info)
    return named_result("linalg_inv_ex", "inverse info")(X, info)


@operation("torch.linalg.inv", out=True)
def inv(A: Tensor) -> Tensor:
    return inv_ex(A, check_errors=True).inverse


@operation("torch.inverse Tensor.inverse", out=True)
def inverse(input: Tensor) -> Tensor:
    return inv(input)


@operation("torch.linalg.tensorinv", out=True)
def tensorinv(input: Tensor, ind: int = 2) -> Tensor:
    if ind < 1:
        raise RuntimeError(f"linalg.tensorinv: ind must be positive, not {ind}")
    rows, columns = input.shape[:ind], input.shape[ind:]
    return inv(input.reshape(math.prod(rows), math.prod(columns))).reshape(columns + rows)


@operation("torch.linalg.tensorsolve", out=True)
def tensorsolve(input: Tensor, other: Tensor, dims: Sequence[int] | None = None) -> Tensor:
    last = [] if dims is None else axes(dims, input.ndim)
    A = input.permute([dim for dim in range(input.ndim) if dim not in last] + last)
    shape = A.shape[other.ndim :]
    return solve(A.reshape(other.numel(), math.prod(shape)), other.flatten()).reshape(shape)


def _pivots(A: Tensor) -> tuple[Tensor, Tensor]:
    """The diagonal of U in `P @ L @ U`, and the determinant of P."""
    LU, pivots, _ = _lapack.lu(A)
    swaps = (pivots != torch.arange(1, A.shape[-1] + 1)).sum(-1)
    return LU.diagonal(0, -2, -1), 1 - 2 * (swaps % 2)


def _det_slope(A: Tensor, result: Tensor, d: Tensor) -> Any:
    scale = result.conj()[..., None, None]
    if A.shape[-1] == 1:
        cofactors = torch.ones_like(A)
    elif not torch.is_grad_enabled() or (scale != 0).all():
        # PyTorch gives a singular matrix its cofactors only under create_graph, and otherwise 0.
        cofactors = torch.where(scale == 0, 0, scale * inv_ex(A).inverse.mH)
    else:  # from the SVD, in which each singular value gives way to the product of the others
        U, S, Vh = torch.linalg.svd(A)
        others = torch.where(torch.eye(A.shape[-1]) == 1, 1, S.unsqueeze(-2)).prod(-1)
        cofactors = _det(U @ Vh)[0].conj()[..., None, None] * (U * others.unsqueeze(-2)) @ Vh
    return (d[..., None, None] * cofactors,)


@gradient(_det_slope)
def _det(A: Tensor) -> Any:
    diagonal, parity = _pivots(A)
    return (diagonal.prod(-1) * parity,)


@operation("torch.linalg.det", out=True)
def linalg_det(A: Tensor) -> Tensor:
    check_matrices("linalg.det", A, square=True)
    return _det(A)[0]


@operation("torch.det Tensor.det")
def det(input: Tensor) -> Tensor:
    return linalg_det(input)


def _slogdet_slope(A: Tensor, sign: Tensor, size: Tensor, dsign: Any, dsize: Any) -> Any:
    d = torch.zeros_like(size) if dsize is None else dsize
    if dsign is not None and A.is_complex():
        d = d + 1j * (dsign * sign.conj()).imag
    return (d[..., None, None] * inv_ex(A).inverse.mH,)


@gradient(_slogdet_slope)
def _slogdet(A: Tensor) -> Any:
    diagonal, parity = _pivots(A)
    return diagonal.sgn().prod(-1) * parity, diagonal.abs().log().sum(-1)


@operation("torch.linalg.slogdet", out=True)
def linalg_slogdet(A: Tensor) -> Any:
    check_matrices("linalg.slogdet", A, square=True)
    return named_result("linalg_slogdet", "sign logabsdet")(*_slogdet(A))


@operation("torch.slogdet Tensor.slogdet", out=True)
def slogdet(input: Tensor) -> Any:
    return named_result("slogdet", "sign logabsdet")(*linalg_slogdet(input))


@operation("torch.logdet Tensor.logdet")
def logdet(input: Tensor) -> Tensor:
    sign, size = linalg_slogdet(input)
    return sign.log() + size if input.is_complex() else size + torch.where(sign < 0, math.nan, 0)

"""The Cholesky factorization, and systems that are given by their factor."""

from typing import Any

from paddle import Tensor

from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import lapack as _lapack
from tensorcompat.paddle._kernels.lapack import LinAlgError, check_matrices, identity, triangular

from ..rules.operation import operation
from ._slopes import gradient

__builtins__ = PORTED


def _by_columns(A: Tensor, info: Tensor) -> tuple[Tensor, Tensor]:
    """Factor what Paddle's kernel refuses. As in LAPACK, work stops at the first bad pivot."""
    L, rows = A.tril(), torch.arange(A.shape[-1]).unsqueeze(-1)
    for at in range(A.shape[-1]):
        given, done = L[..., at : at + 1], L[..., :at]
        rest = given - done @ done[..., at : at + 1, :].mH
        pivot = rest[..., at : at + 1, :].real
        running = (info == 0)[..., None, None]
        info = info.masked_fill((running & ~(pivot > 0))[..., 0, 0], at + 1)
        column = torch.where(running & (rows == at), pivot, given)
        column = torch.where(
            running & (pivot > 0), torch.where(rows > at, rest, column) / pivot.sqrt(), column
        )
        L = torch.cat([done, column, L[..., at + 1 :]], -1)
    return L, info


def _factor_slope(A: Tensor, L: Tensor, info: Tensor, dL: Tensor, _: None, upper: bool) -> Any:
    L, dL = (L.mH, dL.mH) if upper else (L, dL)
    inner = (L.mH @ dL).tril()
    half = triangular(L.mH, (inner + inner.tril(-1).mH) / 2, upper=True)
    return (triangular(L.mH, half.mH, upper=True).mH,)


@gradient(_factor_slope)
def _factor(A: Tensor, *, upper: bool) -> Any:
    if upper:
        L, info = _factor(A.mH, upper=False)
        return L.mH, info
    info = torch.zeros(A.shape[:-2], dtype=torch.int32)
    L = _lapack.cholesky(A.tril() + A.tril(-1).mH)
    return _by_columns(A, info) if L is None else (L, info)


@operation("torch.linalg.cholesky_ex", out=True)
def cholesky_ex(input: Tensor, *, upper: bool = False, check_errors: bool = False) -> Any:
    check_matrices("linalg.cholesky", input, square=True)
    L, info = _factor(input, upper=upper)
    if check_errors and info.any():
        raise LinAlgError(
            "linalg.cholesky: the matrix is not positive-definite "
            f"(its leading minor of order {int(info.max())} is not)"
        )
    return named_result("linalg_cholesky_ex", "L info")(L, info)


@operation("torch.linalg.cholesky torch.cholesky Tensor.cholesky", out=True)
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    return cholesky_ex(input, upper=upper, check_errors=True).L


def _solve_slope(B: Tensor, L: Tensor, X: Tensor, dX: Tensor) -> Any:
    (dB,) = _solve(dX, L)
    outer = dB @ X.mH
    return dB.sum_to_size(B.shape), (-(outer + outer.mH) @ L).sum_to_size(L.shape)


@gradient(_solve_slope)
def _solve(B: Tensor, L: Tensor) -> Any:
    return (triangular(L.mH, triangular(L, B, upper=False), upper=True),)


@operation("torch.cholesky_solve Tensor.cholesky_solve", out=True)
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    check_matrices("cholesky_solve", input2, input, square=True)
    return _solve(input, input2.mH if upper else input2)[0]


@operation("torch.cholesky_inverse Tensor.cholesky_inverse", out=True)
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    check_matrices("cholesky_inverse", input, square=True)
    if (input.diagonal(0, -2, -1) == 0).any():
        raise LinAlgError("cholesky_inverse: the factor has a zero on its diagonal")
    return cholesky_solve(identity(input, *input.shape[-2:]), input, upper)

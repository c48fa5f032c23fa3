"""The Cholesky factorization, and systems that are given by their factor."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import lapack
from tensorcompat.paddle._kernels.gradients import with_gradient
from tensorcompat.paddle._kernels.lapack import LinAlgError

from ..rules.operation import operation
from ._matrices import (
    check_matrices,
    holds_anywhere,
    identity,
    no_failures,
    row_numbers,
)
from .triangular import substitute

__builtins__ = PORTED


def _by_columns(A: Tensor) -> tuple[Tensor, Tensor]:
    """Factor what the kernel refuses. As in LAPACK, work stops at the first bad pivot."""
    L, rows, info = A.tril(), row_numbers(A), no_failures(A)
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


def _cholesky_gradient(dL: Tensor, needed: Any, L: Tensor) -> list[Tensor]:
    inner = (L.mH @ dL).tril()
    half = substitute(L.mH, (inner + inner.tril(-1).mH) / 2, upper=True)
    return [substitute(L.mH, half.mH, upper=True).mH]


def _factor(A: Tensor, from_upper: bool) -> tuple[Tensor, Tensor]:
    lower = (A.detach().mH if from_upper else A.detach()).tril()
    L = lapack.cholesky(lower + lower.tril(-1).mH) if A.numel() else lower
    L, info = _by_columns(lower) if L is None else (L, no_failures(A))
    return with_gradient(L, [A], _cholesky_gradient, L), info


@operation("torch.linalg.cholesky_ex", out=True)
def cholesky_ex(input: Tensor, *, upper: bool = False, check_errors: bool = False) -> Any:
    check_matrices("linalg.cholesky", input, square=True)
    L, info = _factor(input, upper)
    if check_errors and holds_anywhere(info):
        raise LinAlgError(
            "linalg.cholesky: the matrix is not positive-definite "
            f"(its leading minor of order {int(info.max())} is not)"
        )
    return named_result("linalg_cholesky_ex", "L info")(L.mH if upper else L, info)


@operation("torch.linalg.cholesky torch.cholesky Tensor.cholesky", out=True)
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    return cholesky_ex(input, upper=upper, check_errors=True).L


def _solve(B: Tensor, L: Tensor) -> Tensor:
    """The gradient is PyTorch's, which is not confined to the triangle that is read."""
    shape, lower = B.shape, L.detach()

    def cholesky_solve(dX: Tensor, needed: Any, L: Tensor, X: Tensor) -> Any:
        dB = _solve(dX, L)
        outer = dB @ X.mH
        return dB.sum_to_size(shape), (-(outer + outer.mH) @ L).sum_to_size(L.shape)

    X = substitute(lower.mH, substitute(lower, B.detach(), upper=False), upper=True)
    return with_gradient(X, [B, L], cholesky_solve, L, X)


@operation("torch.cholesky_solve Tensor.cholesky_solve", out=True)
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    check_matrices("cholesky_solve", input2, input, square=True)
    return _solve(input, input2.mH if upper else input2)


@operation("torch.cholesky_inverse Tensor.cholesky_inverse", out=True)
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    check_matrices("cholesky_inverse", input, square=True)
    if holds_anywhere(input.diagonal(0, -2, -1) == 0):
        raise LinAlgError("cholesky_inverse: the factor has a zero on its diagonal")
    return cholesky_solve(identity(input, *input.shape[-2:]), input, upper)

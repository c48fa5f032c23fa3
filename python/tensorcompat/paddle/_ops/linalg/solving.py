"""Linear systems and inverses."""

import math
from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import define, leave_out
from tensorcompat.paddle._base.dims import axes
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels.gradients import with_gradient
from tensorcompat.paddle._kernels.lapack import LinAlgError

from ..rules.operation import operation
from ._matrices import (
    check_matrices,
    identity,
)
from .lu import check_regular, factor, lu_solve

__builtins__ = PORTED

define("torch.linalg.LinAlgError", LinAlgError)
leave_out(
    "torch.linalg.ldl_factor torch.linalg.ldl_factor_ex torch.linalg.ldl_solve",
    "Paddle has no Bunch-Kaufman factorization; use linalg.lu_factor",
)


def _solve(A: Tensor, B: Tensor) -> tuple[Tensor, Tensor]:
    shape = B.shape

    def solve(dX: Tensor, needed: list[bool], A: Tensor, X: Tensor) -> Any:
        dB = _solve(A.mH, dX)[0]
        return (-dB @ X.mH).sum_to_size(A.shape) if needed[0] else None, dB.sum_to_size(shape)

    LU, pivots, info = factor(A.detach())
    X = lu_solve(LU, pivots, B.detach())
    return with_gradient(X, [A, B], solve, A, X), info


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
        check_regular("linalg.solve", info)
    return named_result("linalg_solve_ex", "result info")(X, info)


@operation("torch.linalg.solve", out=True)
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    return solve_ex(A, B, left=left, check_errors=True).result


def _inverse_gradient(dX: Tensor, needed: Any, X: Tensor) -> list[Tensor]:
    return [-X.mH @ dX @ X.mH]


@operation("torch.linalg.inv_ex", out=True)
def inv_ex(A: Tensor, *, check_errors: bool = False) -> Any:
    check_matrices("linalg.inv", A, square=True)
    X, info = _solve(A.detach(), identity(A, *A.shape[-2:]))
    X = with_gradient(X, [A], _inverse_gradient, X)
    if check_errors:
        check_regular("linalg.inv", info)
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

"""Triangular systems."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import broadcast_shape
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import lapack
from tensorcompat.paddle._kernels.gradients import constant, with_gradient

from ..rules.operation import operation
from ._matrices import check_matrices

__builtins__ = PORTED


def substitute(A: Tensor, B: Tensor, *, upper: bool, unit: bool = False) -> Tensor:
    """The X of `A @ X == B`, reading one triangle of A."""
    if B.ndim < 2 or B.shape[-2] != A.shape[-1]:
        raise RuntimeError(f"matrices of shape {A.shape} cannot be solved for shape {B.shape}")
    batch = broadcast_shape(A.shape[:-2], B.shape[:-2])
    if 0 in A.shape or 0 in B.shape:
        return constant([*batch, *B.shape[-2:]], 0, A.dtype, A, B)
    if A.shape[:-2] != B.shape[:-2]:
        A, B = A.expand(*batch, -1, -1), B.expand(*batch, -1, -1)

    def solve_triangular(dX: Tensor, needed: list[bool], A: Tensor, X: Tensor) -> Any:
        dB = substitute(A.mH, dX, upper=not upper, unit=unit)
        if not needed[0]:
            return None, dB
        dA = -dB @ X.mH
        return dA.triu(int(unit)) if upper else dA.tril(-int(unit)), dB

    X = lapack.solve_triangular(A.detach(), B.detach(), bool(upper), bool(unit))
    return with_gradient(X, [A, B], solve_triangular, A, X)


@operation("torch.linalg.solve_triangular", out=True)
def solve_triangular(
    input: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    check_matrices("linalg.solve_triangular", input, B, square=True)
    if left:
        return substitute(input, B, upper=upper, unit=unitriangular)
    return substitute(input.mT, B.mT, upper=not upper, unit=unitriangular).mT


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

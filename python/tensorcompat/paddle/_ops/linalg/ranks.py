"""What follows from the small singular values: ranks, pseudoinverses and least squares."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels.gradients import with_gradient
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ._matrices import (
    check_matrices,
    holds_anywhere,
)

__builtins__ = PORTED


def _tolerance(value: Any, A: Tensor) -> Tensor:
    if isinstance(value, complex) or (isinstance(value, Tensor) and value.is_complex()):
        raise RuntimeError("a tolerance must be real, not complex")
    return torch.as_tensor(value, dtype=torch.float64, device=A.device).unsqueeze(-1)


def _significant(A: Tensor, sizes: Tensor, atol: Any, rtol: Any) -> Tensor:
    """Which of the singular values of A are above both tolerances."""
    atol = _tolerance(0 if atol is None else atol, A)
    if rtol is None:
        rtol = (atol <= 0).double() * (torch.finfo(sizes.dtype).eps * max(A.shape[-2:]))
    else:
        rtol = _tolerance(rtol, A)
    largest = sizes.amax(-1, keepdim=True) if sizes.shape[-1] else sizes
    return sizes > torch.maximum(atol, rtol * largest)


def _one_tolerance(api: str, old: Any, atol: Any, rtol: Any) -> None:
    if old is not None and (atol is not None or rtol is not None):
        raise TypeError(f"{api} cannot be given together with atol or rtol")


@operation("torch.linalg.matrix_rank", out=True)
def matrix_rank(
    input: Tensor, tol: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Tensor:
    check_matrices("linalg.matrix_rank", input, square=hermitian)
    _one_tolerance("linalg.matrix_rank: tol", tol, atol, rtol)
    A = input.detach()
    sizes = torch.linalg.eigvalsh(A).abs() if hermitian else torch.linalg.svdvals(A)
    return _significant(A, sizes, *((atol, rtol) if tol is None else (tol, 0))).sum(-1)


def _pinv_gradient(dX: Tensor, needed: Any, A: Tensor, X: Tensor) -> list[Tensor]:
    """The gradient at constant rank, which unlike that of the SVD is finite at repeated values."""
    of_columns, of_rows = dX.mH @ X @ X.mH, X.mH @ X @ dX.mH
    return [of_columns - A @ (X @ of_columns) + of_rows - of_rows @ X @ A - X.mH @ dX @ X.mH]


def _pinv(A: Tensor, atol: Any, rtol: Any, hermitian: bool) -> Tensor:
    if not A.numel():
        return A.mT.clone()
    if hermitian:
        S, U = torch.linalg.eigh(A)
        Vh = U.mH
    else:
        U, S, Vh = torch.linalg.svd(A, False)
    inverted = torch.where(_significant(A, S.abs(), atol, rtol), 1 / S, 0)
    return Vh.mH * inverted.unsqueeze(-2) @ U.mH


@operation("torch.linalg.pinv", out=True)
def pinv(
    input: Tensor, rcond: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None
) -> Tensor:
    check_matrices("linalg.pinv", input, square=hermitian)
    _one_tolerance("linalg.pinv: rcond", rcond, atol, rtol)
    if any(isinstance(limit, Tensor) and tracked(limit) for limit in (rcond, atol, rtol)):
        raise RuntimeError("linalg.pinv has no gradient for its tolerances: detach() them")
    X = _pinv(input.detach(), atol, rtol if rcond is None else rcond, hermitian)
    return with_gradient(X, [input], _pinv_gradient, input, X)


@operation("torch.pinverse Tensor.pinverse")
def pinverse(input: Tensor, rcond: float = 1e-15) -> Tensor:
    return pinv(input, rcond)


@operation("torch.linalg.lstsq", out=True)
def lstsq(
    input: Tensor, b: Tensor, rcond: float | None = None, *, driver: str | None = None
) -> Any:
    check_matrices("linalg.lstsq", input, b)
    driver = "gelsy" if driver is None else driver.lower()
    if driver not in ("gels", "gelsy", "gelsd", "gelss"):
        raise RuntimeError(f"linalg.lstsq: {driver!r} is none of gels, gelsy, gelsd and gelss")
    vectors = b.ndim == 1 or b.shape == input.shape[:-1]
    B = b.unsqueeze(-1) if vectors else b
    if B.ndim != input.ndim or B.shape[-2] != input.shape[-2]:
        raise RuntimeError(f"linalg.lstsq: shape {b.shape} does not fit matrices of {input.shape}")
    sizes, (rows, columns) = torch.linalg.svdvals(input.detach()), input.shape[-2:]
    if driver == "gels":
        rcond = 0
    elif rcond is not None and rcond < 0 and driver != "gelsy":  # LAPACK's machine precision
        rcond = torch.finfo(sizes.dtype).eps / 2
    rank = _significant(input, sizes, None, rcond).sum(-1)
    if driver == "gels" and holds_anywhere(rank < min(rows, columns)):
        raise torch.linalg.LinAlgError("linalg.lstsq: the driver gels needs full rank")
    X = pinv(input, rcond) @ B
    if driver != "gelsy" and rows > columns and not holds_anywhere(rank < columns):
        residuals = (input @ X - B).abs().square().sum(-2)
    else:
        residuals = X.real.flatten()[:0]
    return named_result("linalg_lstsq", "solution residuals rank singular_values")(
        X.squeeze(-1) if vectors else X,
        residuals,
        rank.new_empty(0) if driver == "gels" else rank,
        sizes if driver in ("gelsd", "gelss") else sizes.new_empty(0),
    )


@operation("torch.linalg.cond", out=True)
def cond(input: Tensor, p: Any = None) -> Tensor:
    spectral = p in (None, 2, -2)
    check_matrices("linalg.cond", input, square=not spectral)
    if not input.numel():
        return input.real.new_zeros(input.shape[:-2])
    if spectral:
        sizes = torch.linalg.svdvals(input)
        return sizes[..., -1] / sizes[..., 0] if p == -2 else sizes[..., 0] / sizes[..., -1]
    if p == "nuc":
        sizes = torch.linalg.svdvals(input)
        return sizes.sum(-1) * sizes.reciprocal().sum(-1)
    inverse = torch.linalg.inv_ex(input).inverse
    result = torch.linalg.matrix_norm(input, p) * torch.linalg.matrix_norm(inverse, p)
    return result.masked_fill(result.isnan(), math.inf)

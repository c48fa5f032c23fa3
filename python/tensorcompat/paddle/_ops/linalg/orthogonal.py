"""The QR factorization, and products of Householder reflections."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import lapack
from tensorcompat.paddle._kernels.gradients import with_gradient

from ..rules.operation import operation
from ._matrices import (
    check_matrices,
    identity,
    row_numbers,
)
from .triangular import substitute

__builtins__ = PORTED


def _qr_gradient(grads: Any, needed: Any, Q: Tensor, R: Tensor, mode: str) -> list[Tensor]:
    (dQ, dR), rank = grads, R.shape[-2]
    if mode == "r" or rank > R.shape[-1]:
        raise RuntimeError(f"linalg.qr of this matrix has no gradient with mode={mode!r}")
    dQ = torch.zeros_like(Q) if dQ is None else dQ
    dR = torch.zeros_like(R) if dR is None else dR
    # The columns past the first square are Q times their part of R.
    dQ = dQ + Q @ R[..., rank:] @ dR[..., rank:].mH
    square = R[..., :rank]
    inner = square @ dR[..., :rank].mH - dQ.mH @ Q
    inner = inner.tril(-1) + inner.tril(-1).mH + inner.diagonal(0, -2, -1).real.diag_embed()
    first = substitute(square, (dQ + Q @ inner).mH, upper=True).mH
    return [torch.cat([first, Q @ dR[..., rank:]], -1)]


@operation("torch.linalg.qr", out=True)
def linalg_qr(A: Tensor, mode: str = "reduced") -> Any:
    check_matrices("linalg.qr", A)
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"linalg.qr: mode must be 'reduced', 'complete' or 'r', not {mode!r}")
    if A.numel():
        Q, R = lapack.qr(A.detach(), mode == "complete")
    else:
        *batch, rows, columns = A.shape
        inner = rows if mode == "complete" else min(rows, columns)
        Q, R = identity(A, rows, inner), A.new_zeros((*batch, inner, columns))
    Q = A.new_empty(0) if mode == "r" else Q
    return named_result("linalg_qr", "Q R")(*with_gradient((Q, R), [A], _qr_gradient, Q, R, mode))


@operation("torch.qr Tensor.qr", out=True)
def qr(input: Tensor, some: bool = True) -> Any:
    return named_result("qr", "Q R")(*linalg_qr(input, "reduced" if some else "complete"))


def _reflect(packed: Tensor, at: int, tau: Tensor, X: Tensor) -> Tensor:
    """Apply to X the reflection whose vector lies under the diagonal in column `at`."""
    rows = row_numbers(packed)
    vector = torch.where(rows > at, packed[..., at : at + 1], rows == at)
    return X - (tau[..., None, None] * vector) @ (vector.mH @ X)


def _geqrf_gradient(*_: Any) -> Any:
    raise RuntimeError("geqrf has no gradient, as in PyTorch; use linalg.qr")


def _geqrf(A: Tensor) -> Any:
    rows, taus = row_numbers(A)[:, 0], [A.new_empty((*A.shape[:-2], 0))]
    for at in range(min(A.shape[-2:])):
        column, head = A[..., at], A[..., at, at : at + 1]
        length = column[..., at:].norm(dim=-1, keepdim=True)
        idle = (column[..., at + 1 :] == 0).all(-1, keepdim=True) & (head == head.real)
        beta = torch.where(idle, head, torch.where(head.real < 0, length, -length))
        taus.append(torch.where(idle, 0, (beta - head) / beta))
        column = torch.where((rows > at) & ~idle, column / (head - beta), column)
        done = torch.cat([A[..., :at], torch.where(rows == at, beta, column).unsqueeze(-1)], -1)
        A = torch.cat([done, _reflect(done, at, taus[-1][..., 0].conj(), A[..., at + 1 :])], -1)
    return A.clone(), torch.cat(taus, -1)


@operation("torch.geqrf Tensor.geqrf", out=True)
def geqrf(input: Tensor) -> Any:
    check_matrices("geqrf", input)
    result = with_gradient(_geqrf(input.detach()), [input], _geqrf_gradient)
    return named_result("geqrf", "a tau")(*result)


def _reflections(api: str, packed: Tensor, tau: Tensor, X: Tensor, adjoint: bool) -> Tensor:
    """Q @ X, or Q.mH @ X, for the Q that `geqrf` packs."""
    check_matrices(api, packed, tau, X)
    count = tau.shape[-1]
    fits = tau.shape[:-1] == packed.shape[:-2] == X.shape[:-2] and X.shape[-2] == packed.shape[-2]
    if not fits or count > min(packed.shape[-2:]):
        raise RuntimeError(f"{api}: tau of {tau.shape} does not fit {packed.shape} and {X.shape}")
    if not count:  # nothing to apply, but the result still depends on all three
        return X + packed[..., :0].sum() + tau.sum()
    for at in range(count) if adjoint else reversed(range(count)):
        X = _reflect(packed, at, tau[..., at].conj() if adjoint else tau[..., at], X)
    return X


@operation("torch.linalg.householder_product", out=True)
def householder_product(input: Tensor, tau: Tensor) -> Tensor:
    check_matrices("householder_product", input)
    rows, columns = input.shape[-2:]
    if rows < columns:
        raise RuntimeError(f"householder_product: {rows} rows are fewer than {columns} columns")
    return _reflections("householder_product", input, tau, identity(input, rows, columns), False)


@operation("torch.orgqr Tensor.orgqr", out=True)
def orgqr(input: Tensor, input2: Tensor) -> Tensor:
    return householder_product(input, input2)


@operation("torch.ormqr Tensor.ormqr", out=True)
def ormqr(
    input: Tensor, input2: Tensor, input3: Tensor, left: bool = True, transpose: bool = False
) -> Tensor:
    if left:
        return _reflections("ormqr", input, input2, input3, transpose)
    return _reflections("ormqr", input, input2, input3.mH, not transpose).mH

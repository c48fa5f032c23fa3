"""The QR factorization, and products of Householder reflections."""

from typing import Any

from paddle import Tensor

from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import lapack as _lapack
from tensorcompat.paddle._kernels.lapack import check_matrices, identity, triangular

from ..rules.operation import operation
from ._slopes import gradient

__builtins__ = PORTED


def _qr_slope(A: Tensor, Q: Tensor, R: Tensor, dQ: Any, dR: Any, *, mode: str) -> Any:
    rank = min(A.shape[-2:])
    if mode == "r" or Q.shape[-1] != rank:
        raise RuntimeError(f"linalg.qr of this matrix has no gradient with mode={mode!r}")
    dQ = torch.zeros_like(Q) if dQ is None else dQ
    dR = torch.zeros_like(R) if dR is None else dR
    # The columns past the first square are Q times their part of R.
    dQ = dQ + A[..., rank:] @ dR[..., rank:].mH
    square = R[..., :rank]
    inner = square @ dR[..., :rank].mH - dQ.mH @ Q
    inner = inner.tril(-1) + inner.tril(-1).mH + inner.diagonal(0, -2, -1).real.diag_embed()
    first = triangular(square, (dQ + Q @ inner).mH, upper=True).mH
    return (torch.cat([first, Q @ dR[..., rank:]], -1),)


@gradient(_qr_slope)
def _qr(A: Tensor, *, mode: str) -> Any:
    Q, R = _lapack.qr(A, complete=mode == "complete")
    return A.new_empty(0) if mode == "r" else Q, R


@operation("torch.linalg.qr", out=True)
def linalg_qr(A: Tensor, mode: str = "reduced") -> Any:
    check_matrices("linalg.qr", A)
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"linalg.qr: mode must be 'reduced', 'complete' or 'r', not {mode!r}")
    return named_result("linalg_qr", "Q R")(*_qr(A, mode=mode))


@operation("torch.qr Tensor.qr", out=True)
def qr(input: Tensor, some: bool = True) -> Any:
    return named_result("qr", "Q R")(*linalg_qr(input, "reduced" if some else "complete"))


def _reflect(packed: Tensor, at: int, tau: Tensor, X: Tensor) -> Tensor:
    """Apply to X the reflection whose vector lies under the diagonal in column `at`."""
    rows = torch.arange(packed.shape[-2]).unsqueeze(-1)
    vector = torch.where(rows > at, packed[..., at : at + 1], rows == at)
    return X - (tau[..., None, None] * vector) @ (vector.mH @ X)


def _geqrf_slope(*_: Any) -> Any:
    raise RuntimeError("geqrf has no gradient, as in PyTorch; use linalg.qr")


@gradient(_geqrf_slope)
def _geqrf(A: Tensor) -> Any:
    rows, taus = torch.arange(A.shape[-2]), [A.new_empty((*A.shape[:-2], 0))]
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
    return named_result("geqrf", "a tau")(*_geqrf(input))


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

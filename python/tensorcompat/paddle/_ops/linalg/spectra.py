"""Eigenvalues and singular values, with their vectors."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import complex_of, real_of
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import lapack
from tensorcompat.paddle._kernels.gradients import with_gradient

from ..rules.operation import operation
from ._matrices import (
    check_matrices,
    identity,
    on_diagonal,
)

__builtins__ = PORTED


def _over_gaps(X: Tensor, values: Tensor) -> Tensor:
    """`X[i, j] / (values[j] - values[i])`, and 0 on the diagonal."""
    diagonal = on_diagonal(values.shape[-1], values)
    gaps = values.unsqueeze(-2) - values.unsqueeze(-1)
    return torch.where(diagonal, 0, X / torch.where(diagonal, 1, gaps))


def _skew(X: Tensor) -> Tensor:
    return X - X.mH


def _diagonal_part(like: Tensor, dvalues: Tensor | None) -> Tensor:
    return (torch.zeros_like(like) if dvalues is None else dvalues).diag_embed()


def _eigh_gradient(grads: Any, needed: Any, w: Tensor, V: Tensor) -> list[Tensor]:
    dw, dV = grads
    inner = _diagonal_part(w, dw).to(V.dtype)
    if dV is not None:
        inner = inner + _over_gaps(_skew(V.mH @ dV) / 2, w)
    return [V @ inner @ V.mH]


def _eig_gradient(grads: Any, needed: Any, w: Tensor, V: Tensor, real: bool) -> list[Tensor]:
    dw, dV = grads
    inner = _diagonal_part(w, dw)
    if dV is not None:
        turn = V.mH @ dV
        stretch = V.mH @ V * turn.diagonal(0, -2, -1).real.unsqueeze(-2)  # the vectors stay unit
        inner = inner + _over_gaps(turn - stretch, w.conj())
    dA = torch.linalg.solve(V.mH, inner @ V.mH)
    return [dA.real if real else dA]


def _svd_gradient(grads: Any, needed: Any, U: Tensor, S: Tensor, Vh: Tensor) -> list[Tensor]:
    (dU, dS, dVh), rank = grads, S.shape[-1]
    U, Vh = U[..., :rank], Vh[..., :rank, :]
    inner = _diagonal_part(S, dS).to(U.dtype)
    if dU is None and dVh is None:
        return [U @ inner @ Vh]
    dU = torch.zeros_like(U) if dU is None else dU[..., :rank]
    dVh = torch.zeros_like(Vh) if dVh is None else dVh[..., :rank, :]
    across, down = S.unsqueeze(-2), S.unsqueeze(-1)
    left, right = _skew(U.mH @ dU), _skew(Vh @ dVh.mH)
    inner = inner + _over_gaps(left * across + down * right, S * S)
    if U.is_complex():
        inner = inner + (left.diagonal(0, -2, -1) / (2 * S)).diag_embed()
    dA = U @ inner @ Vh
    if U.shape[-2] > rank:
        dA = dA + (dU - U @ (U.mH @ dU)) / across @ Vh
    if Vh.shape[-1] > rank:
        dA = dA + U @ ((dVh - dVh @ Vh.mH @ Vh) / down)
    return [dA]


def _no_spectrum(A: Tensor) -> tuple[Tensor, Tensor]:
    """The eigenvalues and eigenvectors of empty matrices."""
    return A.new_zeros(A.shape[:-1], dtype=real_of(A.dtype)), A.new_zeros(A.shape)


@operation("torch.linalg.eigh", out=True)
def eigh(input: Tensor, UPLO: str = "L") -> Any:
    check_matrices("linalg.eigh", input, square=True)
    if UPLO not in ("L", "U", "l", "u"):
        raise RuntimeError(f"linalg.eigh: UPLO must be 'L' or 'U', not {UPLO!r}")
    w, V = lapack.eigh(input.detach(), UPLO.upper()) if input.numel() else _no_spectrum(input)
    result = with_gradient((w, V), [input], _eigh_gradient, w, V)
    return named_result("linalg_eigh", "eigenvalues eigenvectors")(*result)


@operation("torch.linalg.eigvalsh", out=True)
def eigvalsh(input: Tensor, UPLO: str = "L") -> Tensor:
    return eigh(input, UPLO).eigenvalues


@operation("torch.linalg.eig", out=True)
def eig(input: Tensor) -> Any:
    check_matrices("linalg.eig", input, square=True)
    found = lapack.eig(input.detach()) if input.numel() else _no_spectrum(input)
    w, V = (part.to(complex_of(input.dtype)) for part in found)
    result = with_gradient((w, V), [input], _eig_gradient, w, V, not input.is_complex())
    return named_result("linalg_eig", "eigenvalues eigenvectors")(*result)


@operation("torch.linalg.eigvals", out=True)
def eigvals(input: Tensor) -> Tensor:
    return eig(input).eigenvalues  # Paddle's own eigvals comes in another order than PyTorch's


@operation("torch.linalg.svd", out=True)
def linalg_svd(A: Tensor, full_matrices: bool = True, *, driver: str | None = None) -> Any:
    check_matrices("linalg.svd", A)
    if driver is not None:
        raise RuntimeError("linalg.svd: a driver can be chosen only on CUDA")
    if A.numel():
        U, S, Vh = lapack.svd(A.detach(), bool(full_matrices))
    else:
        *batch, rows, columns = A.shape
        rank = min(rows, columns)
        U = identity(A, rows, rows if full_matrices else rank)
        S = A.new_zeros((*batch, rank), dtype=real_of(A.dtype))
        Vh = identity(A, columns if full_matrices else rank, columns)
    result = with_gradient((U, S, Vh), [A], _svd_gradient, U, S, Vh)
    return named_result("linalg_svd", "U S Vh")(*result)


@operation("torch.linalg.svdvals", out=True)
def svdvals(A: Tensor, *, driver: str | None = None) -> Tensor:
    return linalg_svd(A, False, driver=driver).S


@operation("torch.svd Tensor.svd", out=True)
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> Any:
    U, S, Vh = linalg_svd(input, compute_uv and not some)
    if not compute_uv:
        U, Vh = (input.new_zeros((*input.shape[:-2], size, size)) for size in input.shape[-2:])
    return named_result("svd", "U S V")(U, S, Vh.mH)


@operation("torch.svd_lowrank")
def svd_lowrank(
    A: Tensor, q: int | None = 6, niter: int | None = 2, M: Tensor | None = None
) -> tuple[Tensor, ...]:
    check_matrices("svd_lowrank", A)
    A = A if M is None else A - M.expand_as(A)
    if A.shape[-2] < A.shape[-1]:
        return svd_lowrank(A.mH, q, niter)[::-1]
    probes = torch.randn(A.shape[-1], 6 if q is None else q, dtype=A.dtype, device=A.device)
    basis = torch.linalg.qr(A @ probes).Q
    for _ in range(2 if niter is None else niter):
        basis = torch.linalg.qr(A @ torch.linalg.qr(A.mH @ basis).Q).Q
    U, S, Vh = linalg_svd(basis.mH @ A, False)
    return basis @ U, S, Vh.mH


@operation("torch.pca_lowrank")
def pca_lowrank(
    A: Tensor, q: int | None = None, center: bool = True, niter: int = 2
) -> tuple[Tensor, ...]:
    check_matrices("pca_lowrank", A)
    most = min(A.shape[-2:])
    q = min(6, most) if q is None else q
    if not 0 <= q <= most or niter < 0:
        raise ValueError(f"pca_lowrank: q must be from 0 to {most}, and niter not negative")
    return svd_lowrank(A - A.mean(-2, keepdim=True) if center else A, q, niter)

"""Factorizations of batches of matrices, which are not empty and have a wide, inexact dtype.

Paddle's gradients of these are wrong, missing or of the first order only. So no argument requires
grad, and the operations bring their own formulas.
"""

from typing import Any

import numpy as np
from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE
from tensorcompat.paddle._base.dtypes import Kind, kind

from . import arithmetic, arrays, creation, faults
from .kernel import kernel, on_accelerator, on_cpu

# Beyond this size LAPACK divides and conquers, and its builds differ in their signs regardless.
_SAME_SIGNS_UP_TO = 25


class LinAlgError(RuntimeError):
    """A matrix is singular, not positive definite, or not finite."""


@kernel
def solve_triangular(a: Tensor, b: Tensor, upper: bool, unit: bool) -> Tensor:
    """The X of `a @ X == b`, reading one triangle of `a`. Both have the same batch."""
    return _C_ops.triangular_solve(a, b, upper, False, unit)


@kernel
def lu(a: Tensor) -> tuple[Tensor, ...]:
    """The packed factors, the int32 pivots, and the int32 place of the first zero pivot."""
    return tuple(_C_ops.lu(a, True))


@kernel
def permutation(factors: Tensor, pivots: Tensor) -> Tensor:
    """The matrices P of `P @ L @ U`, from the row swaps that `lu` records."""
    return _C_ops.lu_unpack(factors, pivots, False, True)[0]


@on_cpu(permutation)
def _permutation_on_cpu(factors: Tensor, pivots: Tensor) -> Tensor:
    rows, found = factors.shape[-2], arrays.read(pivots)
    if found.min() < 1 or found.max() > rows:
        raise RuntimeError(f"pivots must be from 1 to {rows}, not {found.min()} to {found.max()}")
    return permutation.portable(factors, pivots)


@on_accelerator(permutation)
def _permutation_checked(factors: Tensor, pivots: Tensor) -> Tensor:
    rows = faults.checked(arithmetic.subtract(pivots, 1), factors.shape[-2])
    return permutation.portable(factors, arithmetic.add(rows, 1))


@kernel
def cholesky(a: Tensor) -> Tensor | None:
    """The lower factors of Hermitian matrices, or None unless all of them can be had."""
    try:
        return None if kind(a) is Kind.COMPLEX else _C_ops.cholesky(a, False)
    except (ValueError, RuntimeError):  # not positive definite, on the CPU or on a GPU
        return None


@on_cpu(cholesky)
def _cholesky_on_cpu(a: Tensor) -> Tensor | None:
    values = arrays.read(a)
    try:
        return arrays.tensor_of(np.linalg.cholesky(values)) if np.isfinite(values).all() else None
    except np.linalg.LinAlgError:
        return None


@kernel
def qr(a: Tensor, complete: bool) -> tuple[Tensor, ...]:
    return tuple(_C_ops.qr(a, "complete" if complete else "reduced"))


@kernel
def svd(a: Tensor, complete: bool) -> tuple[Tensor, ...]:
    return tuple(_C_ops.svd(_unsigned_zeros(a), complete))


@on_cpu(svd)
def _svd_on_cpu(a: Tensor, complete: bool) -> tuple[Tensor, ...]:
    """The vectors get the signs that PyTorch's LAPACK gives them."""
    _check_finite(a)
    rows, columns = a.shape[-2:]
    if kind(a) is Kind.FLOAT and 1 < min(rows, columns) <= _SAME_SIGNS_UP_TO:
        if 3 * columns // 2 <= rows < 11 * columns // 6:
            return _tall_svd(_unsigned_zeros(a), complete)
        if columns >= 11 * rows // 6:
            return _wide_svd(_unsigned_zeros(a), complete)
    return svd.portable(a, complete)


def _tall_svd(a: Tensor, complete: bool) -> tuple[Tensor, ...]:
    """PyTorch's LAPACK begins with QR on less tall matrices than Paddle's, which changes signs."""
    rank = a.shape[-1]
    q, r = (factor.numpy() for factor in qr(a, complete))
    u, s, vh = svd.portable(arrays.tensor_of(r[..., :rank, :]), False)
    q[..., :rank] = q[..., :rank] @ u.numpy()
    return arrays.tensor_of(q), s, vh


def _wide_svd(a: Tensor, complete: bool) -> tuple[Tensor, ...]:
    """PyTorch's signs for wide matrices are Paddle's for the L of LQ, padded to nearly square."""
    rank, side = a.shape[-2], max(a.shape[-2], 3)
    padded: Any = creation.full([*a.shape[:-2], side, side + 1], 0, a.dtype, CPU_DEVICE).numpy()
    padded[..., :rank, :rank] = qr(a.mT, False)[1].numpy().swapaxes(-1, -2)
    model = svd.portable(arrays.tensor_of(padded), False)[0].numpy()[..., :rank, :rank]
    u, s, vh = (factor.numpy() for factor in svd.portable(a, complete))
    signs = np.where((u * model).sum(-2) < 0, -1, 1)
    u *= signs[..., None, :]
    vh[..., :rank, :] *= signs[..., None]
    return tuple(map(arrays.tensor_of, (u, s, vh)))


@kernel
def eigh(a: Tensor, triangle: str) -> tuple[Tensor, ...]:
    return tuple(_C_ops.eigh(_unsigned_zeros(a), triangle))


@kernel
def eig(a: Tensor) -> tuple[Tensor, ...]:
    return tuple(_C_ops.eig(_unsigned_zeros(a)))


@on_cpu(eig)
def _eig_on_cpu(a: Tensor) -> tuple[Tensor, ...]:
    _check_finite(a)
    return eig.portable(a)


def _unsigned_zeros(a: Tensor) -> Tensor:
    """In Paddle's LAPACK, unlike PyTorch's, a -0.0 turns a reflection round."""
    return arithmetic.add(a, 0.0)


def _check_finite(a: Tensor) -> None:
    if not np.isfinite(arrays.read(a)).all():
        raise LinAlgError("a matrix that holds infinities or NaN cannot be decomposed")

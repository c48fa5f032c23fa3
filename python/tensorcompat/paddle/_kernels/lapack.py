"""Paddle's kernels for dense matrices.

Each kernel takes float or complex matrices that have been checked, and may be given empty ones.
"""

import math
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import broadcast_shape
from tensorcompat.paddle._base.dtypes import Kind, complex_of, info, kind, real_of
from tensorcompat.paddle._ops.linalg._basics import conj, constant, expand, full, number, same_dtype
from tensorcompat.paddle._ops.linalg._slopes import gradient
from tensorcompat.paddle._ops.rules.pointwise import select

# Beyond this size LAPACK divides and conquers, and its builds differ in their signs regardless.
_SAME_SIGNS_UP_TO = 25


class LinAlgError(RuntimeError):
    """`torch.linalg.LinAlgError`: a matrix is singular, not positive definite, or not finite."""


def check_matrices(api: str, matrix: Tensor, *others: Tensor, square: bool = False) -> None:
    """Check the first argument of a routine, and that the others have its dtype."""
    found, shape = info(same_dtype(api, matrix, *others)), matrix.shape
    if found.kind < Kind.FLOAT or found.wide is not found.dtype:
        raise RuntimeError(
            f"{api}: expected float32, float64 or complex matrices, not {found.name}"
        )
    if len(shape) < 2 or (square and shape[-1] != shape[-2]):
        wanted = "square matrices" if square else "matrices"
        raise RuntimeError(f"{api}: expected {wanted}, not a tensor of shape {shape}")


def identity(like: Tensor, rows: int, columns: int) -> Tensor:
    """An identity matrix for each matrix of `like`."""
    if not rows * columns:
        return full([*like.shape[:-2], rows, columns], 0, like.dtype)
    eye = paddle.eye(rows, columns, like.dtype)
    return _C_ops.assign(expand(eye, [*like.shape[:-2], rows, columns]))


def triangular(a: Tensor, b: Tensor, *, upper: bool, unit: bool = False) -> Tensor:
    """The X of `a @ X == b`, reading one triangle of `a`."""
    if len(b.shape) < 2 or b.shape[-2] != a.shape[-1]:
        raise RuntimeError(f"matrices of shape {a.shape} cannot be solved for shape {b.shape}")
    batch = broadcast_shape(a.shape[:-2], b.shape[:-2])
    if 0 in a.shape + b.shape:
        return constant(batch + b.shape[-2:], 0, a.dtype, a, b)
    a, b = expand(a, batch + a.shape[-2:]), expand(b, batch + b.shape[-2:])
    return _substitute(a, b, upper=bool(upper), unit=bool(unit))[0]


def _substitute_slope(a: Tensor, b: Tensor, x: Tensor, dx: Tensor, upper: bool, unit: bool) -> Any:
    (db,) = _substitute(conj(a).mT, dx, upper=not upper, unit=unit)
    da = -_C_ops.matmul(db, conj(x), False, True)
    return _C_ops.triu(da, int(unit)) if upper else _C_ops.tril(da, -int(unit)), db


@gradient(_substitute_slope)
def _substitute(a: Tensor, b: Tensor, *, upper: bool, unit: bool) -> Any:
    return (_C_ops.triangular_solve(a, b, upper, False, unit),)


def lu(a: Tensor) -> tuple[Tensor, ...]:
    """The packed factors, the pivots, and the place of the first zero pivot."""
    batch = a.shape[:-2]
    if 0 in a.shape:
        pivots = full([*batch, min(a.shape[-2:])], 0, paddle.int32)
        return constant(a.shape, 0, a.dtype, a), pivots, full(batch, 0, paddle.int32)
    factors, pivots, failures = _C_ops.lu(a, True)
    return factors, pivots.detach(), failures.detach()


def permutation(pivots: Tensor, size: int, dtype: paddle.dtype) -> Tensor:
    """The matrices P of `P @ L @ U`, from the row swaps that LAPACK records."""
    *batch, count = pivots.shape
    if pivots.dtype is not paddle.int32 or count > size:
        raise RuntimeError("expected the int32 pivots that linalg.lu_factor returns")
    if 0 in batch or not size:
        return full([*batch, size, size], 0, dtype)
    swaps, places = pivots.numpy().reshape(math.prod(batch), count).tolist(), []
    for partners in swaps:
        order = list(range(size))
        for row, partner in enumerate(partners):
            if not 1 <= partner <= size:
                raise RuntimeError(f"a pivot must be from 1 to {size}, not {partner}")
            order[row], order[partner - 1] = order[partner - 1], order[row]
        places += order
    rows = _C_ops.index_select(paddle.eye(size, dtype=dtype), paddle.to_tensor(places), 0)
    return _C_ops.assign(rows.reshape([*batch, size, size]).mT)


def cholesky(a: Tensor) -> Tensor | None:
    """The lower factor of symmetric matrices, or None unless Paddle can give all of them."""
    if 0 in a.shape or kind(a) is Kind.COMPLEX or not _finite(a):
        return None
    try:
        return _C_ops.cholesky(a, False)
    except ValueError:  # not positive definite
        return None


def qr(a: Tensor, *, complete: bool) -> tuple[Tensor, ...]:
    *batch, rows, columns = a.shape
    inner = rows if complete else min(rows, columns)
    if 0 in a.shape:
        return identity(a, rows, inner), full([*batch, inner, columns], 0, a.dtype)
    return tuple(_C_ops.qr(a, "complete" if complete else "reduced"))


def svd(a: Tensor, *, complete: bool) -> tuple[Tensor, ...]:
    *batch, rows, columns = a.shape
    rank = min(rows, columns)
    if 0 in a.shape:
        left, right = (rows, columns) if complete else (rank, rank)
        u, vh = identity(a, rows, left), identity(a, right, columns)
        return u, full([*batch, rank], 0, real_of(a.dtype)), vh
    _check_finite(a)
    a = _unsigned_zeros(a)
    if kind(a) is Kind.FLOAT and 1 < rank <= _SAME_SIGNS_UP_TO:
        if 3 * columns // 2 <= rows < 11 * columns // 6:
            return _tall_svd(a, complete)
        if columns >= 11 * rows // 6:
            return _wide_svd(a, complete)
    return tuple(_C_ops.svd(a, complete))


def _tall_svd(a: Tensor, complete: bool) -> tuple[Tensor, ...]:
    """PyTorch's LAPACK begins with QR on less tall matrices than Paddle's, which changes signs."""
    rank = a.shape[-1]
    q, r = qr(a, complete=complete)
    u, s, vh = _C_ops.svd(r[..., :rank, :], False)
    u = q[..., :rank] @ u
    return _C_ops.concat([u, q[..., rank:]], -1) if complete else u, s, vh


def _wide_svd(a: Tensor, complete: bool) -> tuple[Tensor, ...]:
    """PyTorch's signs for wide matrices are Paddle's for the L of LQ, padded to nearly square."""
    rank, side = a.shape[-2], max(a.shape[-2], 3)
    u, s, vh = _C_ops.svd(a, complete)
    lower = qr(a.mT, complete=False)[1].mT
    padded = identity(a, side, rank) @ lower @ identity(a, rank, side + 1)
    model = _C_ops.svd(padded, False)[0][..., :rank, :rank]
    signs = select((u * model).sum(-2, keepdim=True) < 0, -1.0, number(1, a))
    rest = full([*a.shape[:-2], vh.shape[-2] - rank, 1], 1, a.dtype)
    return u * signs, s, vh * _C_ops.concat([signs.mT, rest], -2)


def eigh(a: Tensor, *, triangle: str) -> tuple[Tensor, ...]:
    if 0 in a.shape:
        return full(a.shape[:-1], 0, real_of(a.dtype)), full(a.shape, 0, a.dtype)
    return tuple(_C_ops.eigh(_unsigned_zeros(a), triangle))


def eig(a: Tensor) -> tuple[Tensor, ...]:
    if 0 in a.shape:
        return full(a.shape[:-1], 0, complex_of(a.dtype)), full(a.shape, 0, complex_of(a.dtype))
    _check_finite(a)
    return tuple(_C_ops.eig(_unsigned_zeros(a)))


def _unsigned_zeros(a: Tensor) -> Tensor:
    """In Paddle's LAPACK, unlike PyTorch's, a -0.0 turns a reflection round."""
    return _C_ops.add(a, number(0, a))


def _finite(a: Tensor) -> bool:
    return bool(_C_ops.all(_C_ops.isfinite(a), [], False))


def _check_finite(a: Tensor) -> None:
    if not _finite(a):
        raise LinAlgError("a matrix that holds infinities or NaN cannot be decomposed")

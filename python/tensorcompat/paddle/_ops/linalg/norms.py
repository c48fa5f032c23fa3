"""Norms of vectors and matrices, and the distances that they give."""

import math
from collections.abc import Sequence
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import Dims, axes, axis, broadcast_shape, integers
from tensorcompat.paddle._base.dtypes import Kind, as_dtype, info, real_of
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._kernels import exact
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.grads import tracked

from ..products.matrices import matmul
from ..rules.operation import operation
from ..rules.pointwise import SAME, compute, select
from ..rules.promotion import promote_types
from ..rules.writing import store
from ._basics import (
    check_inexact,
    check_ranks,
    constant,
    guarded,
    is_complex,
    number,
    permute,
    reduced_shape,
    reshape,
    same_dtype,
    total,
)

_COMPUTE_MODES = (
    "use_mm_for_euclid_dist_if_necessary",
    "use_mm_for_euclid_dist",
    "donot_use_mm_for_euclid_dist",
)


def _power(x: Tensor, exponent: float) -> Tensor:
    if exponent == 0.5:
        return guarded(exact.sqrt, x)
    if exponent < 0:
        return _C_ops.elementwise_pow(x, number(exponent, x))
    return guarded(lambda base: _C_ops.elementwise_pow(base, number(exponent, base)), x)


def extreme(x: Tensor, dims: Sequence[int], keepdim: bool, *, largest: bool) -> Tensor:
    """The greatest or least of values that are not negative. Ties share the gradient."""
    if 0 in x.shape:
        if not largest and any(x.shape[dim] == 0 for dim in dims):
            raise RuntimeError("a norm of negative order is not defined over no elements")
        return total(x, dims, keepdim)
    result = (_C_ops.amax if largest else _C_ops.amin)(x, list(dims), keepdim)
    missing = _C_ops.any(_C_ops.isnan(x), list(dims), keepdim)  # Paddle passes over NaN
    return select(missing, math.nan, result)


def _norm(x: Tensor, order: float, dims: Sequence[int], keepdim: bool) -> Tensor:
    """The norm over exactly these dimensions, of a tensor in a wide dtype."""
    if 0 in x.shape:
        if (order < 0 or order == math.inf) and any(x.shape[dim] == 0 for dim in dims):
            raise RuntimeError(f"a norm of order {order} is not defined over no elements")
        return constant(reduced_shape(x.shape, dims, keepdim), 0, real_of(x.dtype), x)
    if order != 2 or is_complex(x):
        x = _C_ops.abs(x)
    if order == 2:
        return _power(total(_C_ops.square(x), dims, keepdim), 0.5)
    if order == 0:
        count = total(cast(exact.nonzero(x), x.dtype), dims, keepdim)
        return _C_ops.add(count, constant([], 0, x.dtype, x))
    if order == 1 or not x.shape:
        return total(x, dims, keepdim)
    if math.isinf(order):
        return extreme(x, dims, keepdim, largest=order > 0)
    return _power(total(_power(x, order), dims, keepdim), 1 / order)


def _operand(api: str, x: Tensor, dtype: Any) -> Tensor:
    check_inexact(api, x)
    if dtype is None:
        return x
    dtype = as_dtype(dtype)
    if promote_types(x.dtype, dtype) is not dtype or info(dtype).kind != info(x.dtype).kind:
        raise RuntimeError(
            f"{api}: dtype {info(dtype).name} must be of the kind of {info(x.dtype).name}, "
            "and no narrower"
        )
    return cast(x, dtype)


def _order(value: Any) -> float:
    if isinstance(value, str):
        raise RuntimeError(f"the order of a vector norm must be a number, not {value!r}")
    return float(value)


@operation("torch.linalg.vector_norm", out=True)
def vector_norm(
    input: Tensor,
    ord: Any = 2,
    dim: Dims | None = None,
    keepdim: bool = False,
    *,
    dtype: Any = None,
) -> Tensor:
    x, rank = _operand("linalg.vector_norm", input, dtype), len(input.shape)
    dims = (dim is not None and axes(dim, rank)) or range(rank)
    return cast(_norm(widen(x), _order(ord), dims, keepdim), real_of(x.dtype))


@operation("torch.linalg.matrix_norm", out=True)
def matrix_norm(
    input: Tensor,
    ord: Any = "fro",
    dim: Dims = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: Any = None,
) -> Tensor:
    x, rank = _operand("linalg.matrix_norm", input, dtype), len(input.shape)
    if rank < 2 or len(dims := axes(dim, rank)) != 2:
        raise RuntimeError(f"a matrix norm needs two dimensions, not {dim} of shape {x.shape}")
    if ord == "fro":
        return vector_norm(x, 2, dims, keepdim)
    if ord != "nuc" and (isinstance(ord, str) or abs(ord) not in (1, 2, math.inf)):
        raise RuntimeError(f"a matrix norm has order 'fro', 'nuc', ±1, ±2 or ±inf, not {ord!r}")
    if ord == "nuc" or abs(ord) == 2:
        batch = [at for at in range(rank) if at not in dims]
        parts, across = torch.linalg.svdvals(permute(x, batch + dims)), rank - 2
    else:
        along, across = dims if abs(ord) == 1 else dims[::-1]
        parts = _norm(widen(x), 1, [along], True)
    if ord == "nuc":
        result = total(parts, [across])
    else:
        result = extreme(parts, [across], False, largest=ord > 0)
    return cast(reshape(result, reduced_shape(x.shape, dims, keepdim)), real_of(x.dtype))


@operation("torch.linalg.norm", out=True)
def linalg_norm(
    input: Tensor,
    ord: Any = None,
    dim: Dims | None = None,
    keepdim: bool = False,
    *,
    dtype: Any = None,
) -> Tensor:
    count = len(input.shape if dim is None else integers(dim))
    if count not in (1, 2) and (ord is not None or dim is not None):
        raise RuntimeError(f"linalg.norm is taken over one or two dimensions, not {count}")
    if ord is not None and count == 2:
        return matrix_norm(input, ord, (0, 1) if dim is None else dim, keepdim, dtype=dtype)
    return vector_norm(input, 2 if ord is None else ord, dim, keepdim, dtype=dtype)


@operation("Tensor.norm")
def norm(
    input: Tensor, p: Any = "fro", dim: Dims | None = None, keepdim: bool = False, dtype: Any = None
) -> Tensor:
    if p == "nuc":
        dims = range(len(input.shape)) if dim is None else dim
        return matrix_norm(input, p, dims, keepdim, dtype=dtype)
    return vector_norm(input, 2 if p is None or p == "fro" else p, dim, keepdim, dtype=dtype)


@operation("torch.norm")
def _norm_function(
    input: Tensor,
    p: Any = "fro",
    dim: Dims | None = None,
    keepdim: bool = False,
    out: Tensor | None = None,
    dtype: Any = None,
) -> Any:
    result = norm(input, p, dim, keepdim, dtype)
    return result if out is None else store(result, out, "torch.norm")


@operation("torch.dist Tensor.dist")
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    return vector_norm(compute(_C_ops.subtract, SAME, input, other), p)


@operation("torch.cdist")
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = _COMPUTE_MODES[0]) -> Tensor:
    dtype, left, right = same_dtype("cdist", x1, x2), x1.shape, x2.shape
    if compute_mode not in _COMPUTE_MODES:
        raise ValueError(f"cdist: compute_mode must be one of {_COMPUTE_MODES}")
    if len(left) < 2 or len(right) < 2 or left[-1] != right[-1]:
        raise RuntimeError(f"cdist: expected rows of equal length, not shapes {left} and {right}")
    _check_metric("cdist", x1, p)
    if 0 in left or 0 in right:
        return constant(
            [*broadcast_shape(left[:-2], right[:-2]), left[-2], right[-2]], 0, dtype, x1, x2
        )
    x1, x2 = widen(x1), widen(x2)
    large = compute_mode == _COMPUTE_MODES[0] and max(left[-2], right[-2]) > 25
    if p == 2 and (large or compute_mode == _COMPUTE_MODES[1]):
        rows, columns = (total(_C_ops.square(x), [-1]) for x in (x1, x2))
        squares = rows.unsqueeze(-1) + columns.unsqueeze(-2)
        squares = squares - 2 * matmul(x1, x2.mT)
        return cast(_power(select(squares < 0, 0.0, squares), 0.5), dtype)
    return cast(_lengths(x1.unsqueeze(-2) - x2.unsqueeze(-3), p), dtype)


@operation("torch.pdist F.pdist")
def pdist(input: Tensor, p: float = 2) -> Tensor:
    check_ranks("pdist", (2,), input)
    _check_metric("pdist", input, p)
    count = input.shape[0]
    if count < 2 or 0 in input.shape:
        return constant([count * (count - 1) // 2], 0, input.dtype, input)
    first, second = (
        _C_ops.index_select(widen(input), rows, 0) for rows in paddle.triu_indices(count, count, 1)
    )
    return cast(_lengths(first - second, p), input.dtype)


def _check_metric(api: str, points: Tensor, p: float) -> None:
    if info(points.dtype).kind is not Kind.FLOAT or p < 0:
        raise RuntimeError(f"{api}: expected floating point tensors, and a p that is not negative")


def _lengths(differences: Tensor, p: float) -> Tensor:
    last = len(differences.shape) - 1
    if p == math.inf and tracked(differences):  # here each of several ties gets the whole gradient
        return _C_ops.max(_C_ops.abs(differences), [last], False)
    return _norm(differences, _order(p), [last], False)


@operation("torch.renorm Tensor.renorm Tensor.renorm_", out=True)
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    check_inexact("renorm", input)
    rank, x = len(input.shape), widen(input)
    if rank < 2 or p <= 0 or maxnorm < 0:
        raise RuntimeError("renorm: expected two or more dimensions, p > 0 and maxnorm >= 0")
    if 0 in input.shape:
        return _C_ops.assign(input)
    norms = _norm(x, _order(p), [at for at in range(rank) if at != axis(dim, rank)], True)
    limit = number(float(maxnorm), norms)
    factor = select(norms > limit, limit / (norms + 1e-7), 1.0)
    return cast(x * cast(factor, x.dtype), input.dtype)

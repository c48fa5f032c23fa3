"""Norms of vectors and matrices."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import Dims, axes, axis, integers
from tensorcompat.paddle._base.dtypes import as_dtype, info, real_of
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import elementwise, reductions
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.gradients import constant
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.reductions import count, reduced_shape

from ..rules.operation import operation
from ..rules.promotion import number, promote_types
from ..rules.reduction import flag, reduced_axes
from ..rules.writing import store
from ._matrices import check_inexact

__builtins__ = PORTED


def power(x: Tensor, exponent: float) -> Tensor:
    """Of sizes. At 0 a root has no finite gradient, and gets PyTorch's choice of 0."""
    if exponent > 0 and tracked(x):
        zero = x == 0
        return where(zero, 0, where(zero, 1, x) ** exponent)
    return elementwise.sqrt(x) if exponent == 0.5 else x**exponent


def norm_over(x: Tensor, order: float, dims: list[int], keepdim: bool) -> Tensor:
    """The norm over exactly these dimensions, of a tensor in a wide dtype."""
    if 0 in x.shape:
        if (order < 0 or order == math.inf) and not count(x.shape, dims):
            raise RuntimeError(f"a norm of order {order} is not defined over no elements")
        return constant(reduced_shape(x.shape, dims, keepdim), 0, real_of(x.dtype), x)
    if order != 2 or x.is_complex() or not dims:
        x = elementwise.abs(x)
    if order == 0:
        return reductions.sum(cast(x != 0, x.dtype), dims, keepdim) + constant([], 0, x.dtype, x)
    if order == 1 or not dims:
        return reductions.sum(x, dims, keepdim)
    if math.isinf(order):
        return (reductions.amax if order > 0 else reductions.amin)(x, dims, keepdim)
    powers = elementwise.square(x) if order == 2 else power(x, order)
    return power(reductions.sum(powers, dims, keepdim), 1 / order)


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
    return float(number(value))


@operation("torch.linalg.vector_norm", out=True)
def vector_norm(
    input: Tensor,
    ord: Any = 2,
    dim: Dims | None = None,
    keepdim: bool = False,
    *,
    dtype: Any = None,
) -> Tensor:
    x = _operand("linalg.vector_norm", input, dtype)
    result = norm_over(widen(x), _order(ord), reduced_axes(dim, x.ndim), flag(keepdim, "keepdim"))
    return cast(result, real_of(x.dtype))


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
        parts, across = torch.linalg.svdvals(x.permute(batch + dims)), rank - 2
    else:
        along, across = dims if abs(ord) == 1 else dims[::-1]
        parts = norm_over(widen(x), 1, [along], True)
    if ord == "nuc" or (ord > 0 and 0 in parts.shape):
        result = parts.sum(across)
    else:
        result = parts.amax(across) if ord > 0 else parts.amin(across)
    return cast(result.reshape(reduced_shape(x.shape, dims, keepdim)), real_of(x.dtype))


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


@operation("torch.renorm Tensor.renorm Tensor.renorm_", out=True)
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    check_inexact("renorm", input)
    rank, x = len(input.shape), widen(input)
    if rank < 2 or p <= 0 or maxnorm < 0:
        raise RuntimeError("renorm: expected two or more dimensions, p > 0 and maxnorm >= 0")
    others = [at for at in range(rank) if at != axis(dim, rank)]
    if 0 in input.shape:
        return input.clone()
    norms, limit = norm_over(x, _order(p), others, True), number(maxnorm)
    return cast(x * where(norms > limit, limit / (norms + 1e-7), 1.0), input.dtype)

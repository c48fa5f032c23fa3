"""Writing elements at the indices that a tensor holds."""

from collections.abc import Callable
from typing import Any

import numpy as np
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import axis, numel
from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._kernels.aliasing import index_tensor, on_memory_of
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ._layout import cut, fill_value, filled_out, inverse, permuted, reshaped, zeros
from ._positions import Indices, indices_of, replaced, taken, within
from .gathering import along, line_indices


def _check_source(input: Tensor, source: Tensor, api: str) -> None:
    if not isinstance(source, Tensor):
        raise TypeError(f"{api}: the source must be a tensor, not {type(source).__name__}")
    if source.dtype is not input.dtype:
        raise RuntimeError(
            f"{api}: the source is {info(source.dtype).name}, the tensor {info(input.dtype).name}"
        )


def _fold(combine: Callable[..., Tensor], values: Tensor, groups: Indices) -> Tensor:
    """One value for each run of equal `groups`, combining neighbours in rounds."""
    while True:
        rank = np.arange(groups.size) - np.searchsorted(groups, groups)
        left = np.flatnonzero(rank % 2 == 0)
        paired = np.flatnonzero(np.append(rank, 0)[left + 1])
        if not paired.size:
            return values
        pairs = combine(taken(values, 1, left[paired]), taken(values, 1, left[paired] + 1))
        values, groups = replaced(taken(values, 1, left), 1, paired, pairs, False), groups[left]


def _totals(values: Tensor, groups: Indices) -> Tensor:
    return replaced(zeros([int(groups[-1]) + 1], values.dtype), 1, groups, values, True)


def _mean(values: Tensor, groups: Indices) -> Tensor:
    totals = widen(_totals(values, groups))
    counts = cast(index_tensor(np.bincount(groups)), totals.dtype)
    divide = torch.floor_divide if kind(values) < Kind.FLOAT else torch.div
    return cast(divide(totals, counts), values.dtype)


def _extreme(pick: Any, values: Tensor, groups: Indices, rivals: Tensor | None) -> Tensor:
    """Ties share the gradient, in PyTorch even with `rivals` that took no part."""
    best = _fold(pick, values.detach(), groups)
    if not tracked(values):
        return best
    wins = cast(torch.eq(values, taken(best, 1, groups)), info(values.dtype).wide)
    ties = _totals(wins, groups)
    if rivals is not None:
        ties = ties + cast(torch.eq(rivals, best), ties.dtype)
    shares = widen(values) * (wins / taken(ties, 1, groups))
    return on_memory_of(best, cast(_totals(shares, groups), values.dtype))


def _reduced(
    input: Tensor, positions: Indices, values: Tensor, reduce: str, include_self: bool
) -> Tensor:
    if reduce not in ("sum", "prod", "mean", "amax", "amin", "max", "min"):
        raise RuntimeError(f"reduce must be sum, prod, mean, amax or amin, not {reduce!r}")
    if not positions.size or (reduce == "sum" and include_self):
        return replaced(input, input.ndim, positions, values, True)
    places, groups = np.unique(positions.ravel(), return_inverse=True)
    values, own = reshaped(values, [numel(values)]), taken(input, input.ndim, places)
    if include_self:
        values, groups = _C_ops.concat([own, values], 0), np.append(np.arange(places.size), groups)
    order = np.argsort(groups, kind="stable")
    values, groups = taken(values, 1, order), groups[order]
    if reduce == "sum":
        found = _totals(values, groups)
    elif reduce == "mean":
        found = _mean(values, groups)
    elif reduce == "prod":
        found = _fold(torch.mul, values, groups)
    else:
        pick = torch.maximum if reduce.endswith("max") else torch.minimum
        found = _extreme(pick, values, groups, None if include_self else own)
    return replaced(input, input.ndim, places, found, False)


def _scattered(
    input: Tensor, dim: int, index: Tensor, src: Tensor, api: str
) -> tuple[Indices, Tensor]:
    """The flat positions to write, and the part of `src` that goes there."""
    _check_source(input, src, api)
    indices = indices_of(index, api)
    positions = along(input, dim, indices, api)
    if not indices.size or src.shape == list(indices.shape):
        return positions, src
    sizes, have = indices.shape or (1,), src.shape or [1]
    if len(sizes) != len(have) or any(a > b for a, b in zip(sizes, have, strict=True)):
        raise RuntimeError(
            f"{api}: an index of shape {list(indices.shape)} does not fit a source of shape "
            f"{list(src.shape)}"
        )
    if src.ndim:
        src = cut(src, [(dim, 0, size, 1) for dim, size in enumerate(sizes)])
    return positions, src


@operation("torch.scatter Tensor.scatter Tensor.scatter_", out=True)
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Any = None,
    *,
    value: Any = None,
    reduce: str | None = None,
) -> Tensor:
    if (src is None) == (value is None):
        raise TypeError("scatter takes either a tensor as src or a number as value")
    if not isinstance(src, Tensor):
        number = fill_value(value if src is None else src, input.dtype, "scatter")
        src = filled_out(number, index.shape)
    positions, src = _scattered(input, dim, index, src, "scatter")
    if reduce is None:
        return replaced(input, input.ndim, positions, src, False)
    if reduce not in ("add", "multiply"):
        raise RuntimeError(f"scatter: reduce must be 'add' or 'multiply', not {reduce!r}")
    return _reduced(input, positions, src, "sum" if reduce == "add" else "prod", True)


@operation("torch.scatter_add Tensor.scatter_add Tensor.scatter_add_", out=True)
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return replaced(input, input.ndim, *_scattered(input, dim, index, src, "scatter_add"), True)


@operation("torch.scatter_reduce Tensor.scatter_reduce Tensor.scatter_reduce_", out=True)
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    positions, src = _scattered(input, dim, index, src, "scatter_reduce")
    return _reduced(input, positions, src, reduce, include_self)


def _lines(input: Tensor, dim: int, index: Tensor, source: Tensor, api: str) -> tuple[int, Indices]:
    """The dimension and indices at which `source` gives whole slices."""
    _check_source(input, source, api)
    dim = axis(dim, input.ndim)
    indices, wanted = line_indices(input, dim, index, api), list(input.shape) or [1]
    wanted[dim] = indices.size
    if (source.shape or [1]) != wanted:
        raise RuntimeError(f"{api}: expected a source of shape {wanted}, not {list(source.shape)}")
    return dim, indices


def _with_lines(input: Tensor, dim: int, indices: Indices, source: Tensor, add: bool) -> Tensor:
    if not dim:
        return replaced(input, min(input.ndim, 1), indices, source, add)
    order = [dim, *(other for other in range(input.ndim) if other != dim)]
    result = replaced(permuted(input, order), 1, indices, permuted(source, order), add)
    return _C_ops.assign(permuted(result, inverse(order)))


@operation("torch.index_add Tensor.index_add Tensor.index_add_", out=True)
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    dim, indices = _lines(input, dim, index, source, "index_add")
    if alpha != 1:
        source = torch.mul(source, fill_value(alpha, input.dtype, "index_add"))
    return _with_lines(input, dim, indices, source, True)


@operation("torch.index_copy Tensor.index_copy Tensor.index_copy_", out=True)
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    return _with_lines(input, *_lines(input, dim, index, source, "index_copy"), source, False)


@operation("torch.index_fill Tensor.index_fill Tensor.index_fill_")
def index_fill(input: Tensor, dim: int, index: Tensor, value: Any) -> Tensor:
    dim, shape = axis(dim, input.ndim), list(input.shape) or [1]
    indices = np.unique(line_indices(input, dim, index, "index_fill", from_end=True))
    shape[dim] = indices.size
    source = filled_out(fill_value(value, input.dtype, "index_fill"), shape)
    return _with_lines(input, dim, indices, source, False)


@operation("torch.index_reduce Tensor.index_reduce Tensor.index_reduce_", out=True)
def index_reduce(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
) -> Tensor:
    if reduce == "sum":
        raise RuntimeError("index_reduce does not sum: use index_add")
    dim, indices = _lines(input, dim, index, source, "index_reduce")
    spread = indices.reshape(-1, *[1] * (input.ndim - 1 - dim))
    positions = along(input, dim, np.broadcast_to(spread, source.shape or [1]), "index_reduce")
    return _reduced(input, positions, source, reduce, include_self)


@operation("torch.put Tensor.put Tensor.put_")
def put(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    _check_source(input, source, "put")
    positions = within(indices_of(index, "put"), numel(input), 0, from_end=True)
    if positions.size != numel(source):
        raise IndexError(f"put: there are {positions.size} indices for {numel(source)} values")
    return replaced(input, input.ndim, positions, source, accumulate)

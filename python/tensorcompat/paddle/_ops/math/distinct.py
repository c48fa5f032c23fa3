"""Distinct elements or slices."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import axis
from tensorcompat.paddle._base.dtypes import int64
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import sorting, views
from tensorcompat.paddle._kernels.casts import widen

from ..rules.operation import operation
from ..rules.pointwise import tensor_argument
from ..rules.reduction import rows

__builtins__ = PORTED


def _runs(items: Tensor, sort: bool) -> tuple[Tensor, Tensor, Tensor]:
    """For equal neighbouring rows: the first of each run, the run of each row, and the lengths."""
    order = places = torch.arange(len(items), device=items.device)
    if sort:
        order = (items[:, 0] if items.shape[1] == 1 else sorting.rank_rows(items)).argsort()
        items = items.index_select(0, order)
    starts = (items != items.roll(1, 0)).any(1) | (places == 0)
    run = starts.cumsum(0) - 1
    return (
        order[starts],
        torch.zeros_like(run).scatter(0, order, run),
        sorting.bincount(run, None, 0),
    )


def _distinct(input: Tensor, sort: bool, inverse: bool, counts: bool, dim: int | None) -> Any:
    shape = tensor_argument(input).shape
    if dim is not None and not shape:
        raise IndexError(f"a 0-d tensor has no dimension {dim}")
    x, kept = (input.flatten(), 0) if dim is None else (input, axis(dim, len(shape)))
    if 0 in shape:
        if x.shape[kept] or x.shape.count(0) > 1:
            raise RuntimeError(f"the slices of shape {list(shape)} along {dim} are empty")
        values, sizes = x.clone(), x.new_empty(0, dtype=int64)
        places = x.new_empty(shape if dim is None else 0, dtype=int64)
    else:
        others = [index for index in range(x.ndim) if index != kept]
        first, places, sizes = _runs(rows(widen(x.detach()), others), sort)
        values = x.index_select(kept, first)
        places = views.reshape(places, shape) if dim is None else places
    extras = [places] * bool(inverse) + [sizes] * bool(counts)
    return (values, *extras) if extras else values


@operation("unique")
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """Always sorted, as PyTorch's is on the CPU."""
    return _distinct(input, True, return_inverse, return_counts, dim)


@operation("unique_consecutive")
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    return _distinct(input, False, return_inverse, return_counts, dim)

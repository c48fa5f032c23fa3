"""Tensor operators whose arguments PyTorch orders or spells in another way."""

from __future__ import annotations

import operator
from typing import Any

from .._engine import accepts, from_annotation, holds
from ._ready_made import Stack

_TENSOR, _DIM = from_annotation("Tensor"), from_annotation("Dim")
_TO_THE_END = 2**31 - 1


def _is_dim(value: object) -> bool:
    return holds(_DIM, value)


def _has_axes(value: Any) -> bool:
    return holds(_TENSOR, value) and len(value.shape) > 0


def _dim_before_index(rest: str, **sources: str) -> Stack:
    """A rank-0 tensor may be an index or an axis, so there the other argument must decide."""
    sources |= {"x": "input", "axis": "dim"}
    return Stack(
        accepts(f"input, dim: int, index, {rest}", **sources),
        accepts(f"input, dim, index, {rest}", **sources)
        .where(index=_has_axes)
        ._requiring(dim=_is_dim),
    )


def _swapped(input: Any, dim0: int, dim1: int) -> list[int]:
    """The permutation that swaps two axes."""
    rank = len(input.shape)
    limit = max(rank, 1)  # as in PyTorch, a scalar has the axes 0 and -1
    first, second = operator.index(dim0), operator.index(dim1)
    for axis in (first, second):
        if axis < -limit or axis >= limit:
            raise IndexError(f"transpose() got axis {axis} for a tensor of rank {rank}")
    perm = list(range(rank))
    if rank:
        perm[first], perm[second] = perm[second], perm[first]
    return perm


def _ends(x: Any, axes: list[int], end: object) -> list[object]:
    if end is not None:
        return [end]
    rank = len(x.shape)
    if axes[0] < -rank or axes[0] >= rank:
        raise IndexError(f"slice_scatter() got axis {axes[0]} for a tensor of rank {rank}")
    length = x.shape[axes[0]]
    return [_TO_THE_END if length is None or length < 0 else length]  # unknown in a static graph


transpose_decorator = accepts("input, dim0: Dim, dim1: Dim", x="input", perm=_swapped)._also_named(
    dim0="axis0", dim1="axis1"
)

index_select_decorator = _dim_before_index("*, out=None")
index_add_decorator = _dim_before_index("source, *, alpha=1, out=None", value="source")
index_fill_decorator = _dim_before_index("value")

fill_diagonal_inplace_decorator = accepts(
    "self, fill_value, wrap: bool = False", value="fill_value"
)

slice_scatter_decorator = accepts(
    "input, src, dim: int = 0, start=None, end=None, step=1",
    x="input",
    value="src",
    axes=lambda dim: [dim],
    starts=lambda start: [0 if start is None else start],
    ends=_ends,
    strides=lambda step: [step],
)

# PyTorch takes dtype by keyword only, but Paddle 3.3 also took it in this place.
sum_decorator = accepts(
    "input, dim=None, keepdim: bool = False, dtype=None, *, out=None", x="input", axis="dim"
)
nansum_decorator = accepts(
    "input, dim=None, keepdim: bool = False, *, dtype=None, out=None", x="input", axis="dim"
)

qr_decorator = accepts(
    "input, some: bool = True, *, out=None",
    x=("input", "A"),
    mode=lambda some: "reduced" if some else "complete",
)

# Only PyTorch names a device by a str. As a converter's source, `device` can claim the call.
tensor_cuda_decorator = accepts(
    "self, device: str = None, non_blocking=False, *, memory_format=None",
    device_id=lambda device: device,
    blocking=lambda non_blocking: not non_blocking,
)

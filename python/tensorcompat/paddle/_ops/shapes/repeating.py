"""Copies whose elements are repeated, or stand in another order."""

import itertools
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import (
    Dims,
    any_negative,
    axes,
    axis,
    exceeds,
    integer,
    integers,
    packed,
)
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import creation, host, indexing, views
from tensorcompat.paddle._kernels.casts import cast

from ..rules.operation import operation
from ._arguments import as_index
from .broadcasting import meshgrid
from .joining import stack
from .permuting import transpose

__builtins__ = PORTED


@operation("torch.flip")
def flip(input: Tensor, dims: Sequence[int]) -> Tensor:
    rank = len(input.shape)
    dims = axes(dims, rank)
    return indexing.flip(input, dims) if dims and rank else views.clone(input)


@operation("Tensor.flip")
def _flip(input: Tensor, *each: Any, dims: Any = None) -> Tensor:
    return flip(input, packed(each, dims))


@operation("torch.fliplr Tensor.fliplr")
def fliplr(input: Tensor) -> Tensor:
    if input.ndim < 2:
        raise RuntimeError("fliplr needs a tensor with at least 2 dimensions")
    return flip(input, [1])


@operation("torch.flipud Tensor.flipud")
def flipud(input: Tensor) -> Tensor:
    if not input.ndim:
        raise RuntimeError("flipud needs a tensor with at least one dimension")
    return flip(input, [0])


@operation("torch.rot90 Tensor.rot90")
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    plane = axes(dims, input.ndim)
    if len(plane) != 2:
        raise RuntimeError(f"rot90 turns in a plane of 2 dimensions, not {len(plane)}")
    turns = integer(k) % 4
    flipped = flip(input, [[], plane[1:], plane, plane[:1]][turns])
    return views.clone(transpose(flipped, *plane)) if turns % 2 else flipped


@operation("torch.roll Tensor.roll")
def roll(input: Tensor, shifts: Dims, dims: Dims | None = ()) -> Tensor:
    shifts, dims, shape = integers(shifts), integers(() if dims is None else dims), input.shape
    if len(shifts) != max(len(dims), 1):
        raise RuntimeError(f"roll: there are {len(shifts)} shifts for {len(dims)} dimensions")
    if dims and not shape:
        raise IndexError("roll: a 0-d tensor has no dimensions to roll along")
    dims = [axis(dim, len(shape)) for dim in dims]
    if input.numel() in (0, 1):
        return views.clone(input)
    if not dims:
        return views.reshape(roll(input.flatten(), shifts, 0), shape)
    for shift, dim in zip(shifts, dims, strict=True):
        moving = shift % shape[dim]
        order = creation.arange(-moving, shape[dim] - moving, 1, input.device)
        input = indexing.take(input, dim, [order])
    return input


def _repeated(input: Tensor, outer: int, times: int, inner: int) -> Tensor:
    """A copy in which each of `outer` runs of `inner` elements stands several times over."""
    return views.expand(views.reshape(input, [outer, 1, inner]), [outer, times, inner])


@operation("Tensor.repeat")
def repeat(input: Tensor, *each: Any, repeats: Any = None) -> Tensor:
    times, shape = packed(each, repeats), list(input.shape)
    if len(times) < len(shape) or any_negative(times):
        raise RuntimeError(f"a tensor of shape {shape} cannot be repeated {times} times")
    shape = [1] * (len(times) - len(shape)) + shape
    result = input
    for dim in reversed(range(len(shape))):
        if times[dim] != 1:
            result = _repeated(result, prod(shape[:dim]), times[dim], prod(shape[dim:]))
            shape[dim] *= times[dim]
    return views.reshape(views.clone(input) if result is input else result, shape)


@operation("torch.tile")
def tile(input: Tensor, dims: Sequence[int]) -> Tensor:
    times = integers(dims)
    return repeat(input, [1] * (input.ndim - len(times)) + times)


@operation("Tensor.tile")
def _tile(input: Tensor, *each: Any, dims: Any = None) -> Tensor:
    return tile(input, packed(each, dims))


def _check_output_size(output_size: int | None, size: int) -> None:
    if output_size is not None and integer(output_size) != size:
        raise RuntimeError(f"repeat_interleave: output_size is {size}, not {output_size}")


def _repeated_indices(repeats: Tensor, length: int, output_size: int | None) -> Tensor:
    if repeats.is_meta and output_size is not None:
        return as_index(repeats, "repeat_interleave").new_empty(output_size)
    counts = host.values(as_index(repeats, "repeat_interleave"))
    if counts.ndim > 1 or counts.size not in (1, length) or (counts < 0).any():
        raise RuntimeError(
            f"repeat_interleave: repeats must be one count or {length} of them, none negative"
        )
    indices = np.arange(length).repeat(counts)
    _check_output_size(output_size, indices.size)
    return creation.from_host(indices, repeats.device)


@operation("Tensor.repeat_interleave")
def repeat_interleave(
    input: Tensor, repeats: Any, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    if dim is None:
        input, dim = views.reshape(input, [input.numel()]), 0
    dim, shape = axis(dim, input.ndim), list(input.shape)
    if isinstance(repeats, Tensor):
        return indexing.take(input, dim, [_repeated_indices(repeats, shape[dim], output_size)])
    if exceeds(0, times := integer(repeats)):
        raise RuntimeError(f"repeat_interleave: repeats must not be negative, got {times}")
    result = _repeated(input, prod(shape[: dim + 1]), times, prod(shape[dim + 1 :]))
    shape[dim] *= times
    _check_output_size(output_size, shape[dim])
    return views.reshape(result, shape)


@operation("torch.repeat_interleave")
def _repeat_interleave(
    input: Tensor | None = None,
    repeats: Any = None,
    dim: int | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    if input is not None and repeats is not None:
        return repeat_interleave(input, repeats, dim, output_size=output_size)
    counts = repeats if input is None else input
    if not isinstance(counts, Tensor) or counts.ndim != 1 or dim is not None:
        raise TypeError("repeat_interleave takes a tensor and repeats, or a 1-d tensor of repeats")
    return cast(_repeated_indices(counts, len(counts), output_size), counts.dtype)


@operation("torch.cartesian_prod")
def cartesian_prod(*tensors: Tensor) -> Tensor:
    if any(tensor.ndim != 1 for tensor in tensors):
        raise RuntimeError("cartesian_prod takes 1-d tensors")
    if len(tensors) == 1:
        return tensors[0]
    return stack([views.reshape(grid, [grid.numel()]) for grid in meshgrid(*tensors)], 1)


@operation("torch.combinations")
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    if input.ndim != 1 or (r := integer(r)) < 0:
        raise RuntimeError("combinations takes a 1-d tensor, and an r that is not negative")
    if not r:
        return input.new_empty(0)
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    chosen = np.array([*choose(range(len(input)), r)], np.int64).reshape(-1, r)
    return indexing.take(input, 0, [creation.from_host(chosen, input.device)])

"""Copies whose elements are repeated, or stand in another order."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import Dims, axes, axis, integer, integers, numel, packed
from tensorcompat.paddle._kernels.aliasing import index_tensor
from tensorcompat.paddle._kernels.casts import cast

from ..rules.operation import operation
from ._layout import KERNEL_RANK, moved, reshaped, zeros
from ._positions import indices_of, taken
from .broadcasting import meshgrid
from .gathering import slices_at
from .joining import stack
from .permuting import transpose


@operation("torch.flip")
def flip(input: Tensor, dims: Sequence[int]) -> Tensor:
    dims = axes(dims, input.ndim)
    return moved(_C_ops.flip, input, dims) if dims and numel(input) > 1 else _C_ops.assign(input)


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
    return _C_ops.assign(transpose(flipped, *plane)) if turns % 2 else flipped


@operation("torch.roll Tensor.roll")
def roll(input: Tensor, shifts: Dims, dims: Dims | None = ()) -> Tensor:
    shifts, dims, shape = integers(shifts), integers(() if dims is None else dims), input.shape
    if len(shifts) != max(len(dims), 1):
        raise RuntimeError(f"roll: there are {len(shifts)} shifts for {len(dims)} dimensions")
    dims = [axis(dim, len(shape)) for dim in dims]
    if numel(input) <= 1:
        return _C_ops.assign(input)
    if not dims:
        return reshaped(roll(reshaped(input, [-1]), shifts, 0), shape)
    for shift, dim in zip(shifts, dims, strict=True):
        moving = shift % shape[dim]
        pieces = _C_ops.split(input, [shape[dim] - moving, moving], dim) if moving else [input]
        input = _C_ops.concat(pieces[::-1], dim)
    return input


@operation("Tensor.repeat")
def repeat(input: Tensor, *each: Any, repeats: Any = None) -> Tensor:
    times, shape = packed(each, repeats), list(input.shape)
    if len(times) < len(shape) or min(times, default=0) < 0:
        raise RuntimeError(f"a tensor of shape {shape} cannot be repeated {times} times")
    shape = [1] * (len(times) - len(shape)) + shape
    result = [size * count for size, count in zip(shape, times, strict=True)]
    if 0 in result:
        return zeros(result, input.dtype, input)
    if result == shape:
        return reshaped(_C_ops.assign(input), shape)
    if len(shape) <= KERNEL_RANK:
        return moved(_C_ops.tile, reshaped(input, shape), times)
    input = reshaped(input, shape)
    for dim, count in enumerate(times):
        input = _C_ops.concat([input] * count, dim)
    return input


@operation("torch.tile")
def tile(input: Tensor, dims: Sequence[int]) -> Tensor:
    times = integers(dims)
    return repeat(input, [1] * (input.ndim - len(times)) + times)


@operation("Tensor.tile")
def _tile(input: Tensor, *each: Any, dims: Any = None) -> Tensor:
    return tile(input, packed(each, dims))


def _repeated_indices(repeats: Any, length: int, output_size: int | None) -> Any:
    is_tensor = isinstance(repeats, Tensor)
    counts = indices_of(repeats, "repeat_interleave") if is_tensor else np.array(integer(repeats))
    if counts.ndim > 1 or counts.size not in (1, length) or (counts < 0).any():
        raise RuntimeError(
            f"repeat_interleave: repeats must be one count or {length} of them, none negative"
        )
    indices = np.arange(length).repeat(counts)
    if output_size is not None and integer(output_size) != indices.size:
        raise RuntimeError(f"repeat_interleave: output_size is {indices.size}, not {output_size}")
    return indices


@operation("Tensor.repeat_interleave")
def repeat_interleave(
    input: Tensor, repeats: Any, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    if dim is None:
        input, dim = reshaped(input, [numel(input)]), 0
    dim = axis(dim, input.ndim)
    return slices_at(input, dim, _repeated_indices(repeats, input.shape[dim], output_size))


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
    return cast(index_tensor(_repeated_indices(counts, counts.size, output_size)), counts.dtype)


@operation("torch.cartesian_prod")
def cartesian_prod(*tensors: Tensor) -> Tensor:
    if any(tensor.ndim != 1 for tensor in tensors):
        raise RuntimeError("cartesian_prod takes 1-d tensors")
    if len(tensors) == 1:
        return tensors[0]
    return stack([reshaped(grid, [numel(grid)]) for grid in meshgrid(*tensors)], 1)


@operation("torch.combinations")
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    if input.ndim != 1 or (r := integer(r)) < 0:
        raise RuntimeError("combinations takes a 1-d tensor, and an r that is not negative")
    if not r:
        return zeros([0], input.dtype)
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    return taken(input, 1, np.array([*choose(range(numel(input)), r)], np.int64).reshape(-1, r))

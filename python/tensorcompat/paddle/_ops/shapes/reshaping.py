"""The same elements in the same order, under another shape."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import paddle
from paddle import Tensor, _C_ops
from paddle.base.framework import EagerParamBase

from tensorcompat.paddle._base.dims import Dims, axes, axis, integers, numel, packed
from tensorcompat.paddle._base.dtypes import as_dtype, info
from tensorcompat.paddle._kernels.aliasing import base_of, link, views_of

from ..rules.layouts import has_format
from ..rules.operation import operation
from ._layout import permuted, reshaped, zeros

_DTYPES = (paddle.dtype, type)


def _resolved(shape: list[int], count: int) -> list[int]:
    """The shape with its -1 worked out."""
    known = math.prod(shape)
    if min(shape, default=0) >= 0:
        if known == count:
            return shape
    elif sum(size < 0 for size in shape) == 1 and -1 in shape and known and count % known == 0:
        return [count // -known if size < 0 else size for size in shape]
    raise RuntimeError(f"shape '{shape}' is invalid for input of size {count}")


@lru_cache(maxsize=1024)
def _viewable(old: tuple[int, ...], strides: tuple[int, ...], new: tuple[int, ...]) -> bool:
    """Whether each break in the steps through memory falls between two of the new dimensions."""
    boundaries = {math.prod(new[dim:]) for dim in range(len(new))}
    count, next_step = 1, None
    for size, step in zip(reversed(old), reversed(strides), strict=True):
        if size != 1:
            if next_step not in (None, step) and count not in boundaries:
                return False
            count, next_step = count * size, step * size
    return True


def _straighten(input: Tensor) -> bool:
    """Lay the base of `input` out anew, so that `input` is contiguous, if all its views allow.

    PyTorch gives a result the layout of the operands, and Paddle does not. So the view in
    `(x.T * 2).T.view(-1)` is valid there, and can be made so here.
    """
    base, shape, strides = base_of(input), list(input.shape), input.strides
    in_memory = sorted(range(len(shape)), key=lambda dim: -strides[dim])
    whole = base is not input and numel(base) == numel(input) and base.is_contiguous()
    if (
        not whole
        or isinstance(base, EagerParamBase)
        or not has_format(permuted(input.detach(), in_memory), None)
    ):
        return False

    def coordinates(step: int) -> Any:
        return step // np.maximum(strides, 1) % shape

    memory, moves, itemsize = _C_ops.assign(input.detach()), [], input.element_size()
    for alias in [base, *views_of(base)]:
        start = coordinates((alias.offset - input.offset) // itemsize)
        steps = [coordinates(step) for step in alias.strides]
        last = start + sum((n - 1) * step for n, step in zip(alias.shape, steps, strict=True))
        if alias.dtype is not input.dtype or (last >= shape).any():
            return False
        offset, *new = (int(found @ memory.strides) for found in (start, *steps))
        new = [step if n > 1 else 1 for n, step in zip(alias.shape, new, strict=True)]
        moves.append((alias, _C_ops.as_strided(memory, alias.shape, new, offset * itemsize)))
    for alias, place in moves:
        alias._set_impl(place)
    return True


def _with_shape(input: Tensor, shape: list[int], may_copy: bool = True) -> Tensor:
    if input.is_contiguous() and 0 not in shape and (have := input.shape) and 0 not in have:
        try:
            return link(_C_ops.reshape(input, shape), input)
        except ValueError:
            _resolved(shape, numel(input))
            raise
    shape = _resolved(shape, numel(input))
    if not numel(input):
        return zeros(shape, input.dtype, input)
    if _viewable(tuple(input.shape), tuple(input.strides), tuple(shape)):
        return link(reshaped(input, shape), input)
    if not may_copy:
        if _straighten(input):
            return link(_C_ops.reshape(input, shape), input)
        raise RuntimeError(
            f"view size {shape} is not compatible with the tensor's size {list(input.shape)} and "
            f"strides {input.strides}: use reshape()"
        )
    # Left to make the copy itself, reshape would count writes to it as writes to `input`.
    return _C_ops.reshape(_C_ops.assign(input), shape)


@operation("torch.reshape")
def reshape(input: Tensor, shape: Sequence[int]) -> Tensor:
    return _with_shape(input, integers(shape))


@operation("Tensor.reshape")
def _reshape(input: Tensor, *sizes: Any, shape: Any = None) -> Tensor:
    return _with_shape(input, packed(sizes, shape))


@operation("Tensor.view")
def view(input: Tensor, *sizes: Any, size: Any = None, dtype: Any = None) -> Tensor:
    if dtype is not None:
        if sizes or size is not None:
            raise TypeError("view takes a shape or a dtype, not both")
        return _reinterpreted(input, dtype)
    if len(sizes) == 1 and size is None and isinstance(sizes[0], _DTYPES):
        return _reinterpreted(input, sizes[0])
    return _with_shape(input, packed(sizes, size), False)


def _reinterpreted(input: Tensor, dtype: Any) -> Tensor:
    dtype = as_dtype(dtype)
    old, new = input.element_size(), info(dtype).itemsize
    shape, strides = list(input.shape), input.strides
    if old != new:
        if (
            not shape
            or strides[-1] != 1
            or any(length * old % new for length in (shape[-1], *strides[:-1], input.offset // old))
        ):
            raise RuntimeError(
                f"a tensor of shape {shape} and strides {strides} cannot be viewed as "
                f"{info(dtype).name}, whose elements have another size"
            )
        shape[-1] = shape[-1] * old // new
        strides[:-1] = [step * old // new for step in strides[:-1]]
    if not numel(input):
        return zeros(shape, dtype)
    # Paddle's view_dtype loses the offset, so it is given all of the memory.
    count = input._holder_size() // max(old, new) * max(old, new) // old
    memory = _C_ops.view_dtype(_C_ops.as_strided(input.detach(), [count], [1], 0), dtype)
    return _C_ops.as_strided(memory, shape, strides, input.offset)


@operation("Tensor.view_as")
def view_as(input: Tensor, other: Tensor) -> Tensor:
    return _with_shape(input, list(other.shape), False)


@operation("Tensor.reshape_as")
def reshape_as(input: Tensor, other: Tensor) -> Tensor:
    return _with_shape(input, list(other.shape))


@operation("torch.flatten Tensor.flatten")
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    shape = list(input.shape)
    start, end = axis(start_dim, len(shape)), axis(end_dim, len(shape))
    if start > end:
        raise RuntimeError("flatten: start_dim cannot come after end_dim")
    if shape and start == end:
        return input
    shape[start : end + 1] = [math.prod(shape[start : end + 1])]
    return _with_shape(input, shape)


@operation("torch.ravel Tensor.ravel")
def ravel(input: Tensor) -> Tensor:
    return _with_shape(input if input.is_contiguous() else _C_ops.assign(input), [numel(input)])


@operation("torch.unflatten Tensor.unflatten")
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    shape, sizes = list(input.shape), integers(sizes)
    if not sizes:
        raise RuntimeError("unflatten: sizes must not be empty")
    dim = axis(dim, len(shape))
    shape[dim : dim + 1] = _resolved(sizes, shape[dim])
    return _with_shape(input, shape)


@operation("torch.squeeze")
def squeeze(input: Tensor, dim: Dims | None = None) -> Tensor:
    shape = input.shape
    dims = range(len(shape)) if dim is None else axes(dim, len(shape))
    kept = [size for at, size in enumerate(shape) if size != 1 or at not in dims]
    return link(reshaped(input, kept), input)


@operation("Tensor.squeeze")
def squeeze_method(input: Tensor, *dims: Any, dim: Dims | None = None) -> Tensor:
    return squeeze(input, packed(dims, dim) if dims else dim)


@operation("torch.unsqueeze Tensor.unsqueeze")
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    return link(_C_ops.unsqueeze(input, [axis(dim, input.ndim + 1)]), input)


def at_least(input: Tensor, rank: int) -> Tensor:
    if input.ndim >= rank:
        return input
    shape = [*[1] * (min(rank, 2) - input.ndim), *input.shape]
    return link(reshaped(input, shape + [1] * (rank - len(shape))), input)


def _each_at_least(rank: int) -> Callable[..., Any]:
    def apply(*tensors: Any) -> Any:
        if len(tensors) == 1 and isinstance(tensors[0], Tensor):
            return at_least(tensors[0], rank)
        return tuple(
            at_least(item, rank) for item in (tensors[0] if len(tensors) == 1 else tensors)
        )

    return apply


for _rank in (1, 2, 3):
    operation(f"torch.atleast_{_rank}d")(_each_at_least(_rank))

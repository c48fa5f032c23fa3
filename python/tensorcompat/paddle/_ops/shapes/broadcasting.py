"""Views that repeat elements without copying them."""

from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import (
    Size,
    any_negative,
    broadcast_shape,
    exceeds,
    integers,
    packed,
)
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import views
from tensorcompat.paddle._kernels.aliasing import link

from ..rules.operation import operation
from ._arguments import check_expands

__builtins__ = PORTED


@operation("torch.broadcast_to Tensor.broadcast_to")
def broadcast_to(input: Tensor, size: Sequence[int]) -> Tensor:
    have, shape = input.shape, integers(size)
    added = len(shape) - len(have)
    fits, repeats = added >= 0 and not any_negative(shape[:added]), False
    for dim, old in enumerate(have if fits else (), added):
        if shape[dim] == -1:
            shape[dim] = old
        elif shape[dim] != old:
            fits, repeats = fits and old == 1 and not exceeds(0, shape[dim]), True
    if not fits:
        raise RuntimeError(f"a tensor of shape {list(have)} cannot be expanded to {shape}")
    view = views.broadcast if repeats or shape[:added] != [1] * added else views.reshape
    return link(view(input, shape), input)


@operation("Tensor.expand")
def expand(input: Tensor, *sizes: Any, size: Any = None, implicit: bool = False) -> Tensor:
    """`implicit` only marks the call for PyTorch's tracer."""
    return broadcast_to(input, packed(sizes, size))


@operation("Tensor.expand_as")
def expand_as(input: Tensor, other: Tensor) -> Tensor:
    return broadcast_to(input, other.shape)


@operation("torch.broadcast_shapes")
def broadcast_shapes(*shapes: Any) -> Size:
    sizes = [integers(shape) for shape in shapes]
    if any(map(any_negative, sizes)):  # the shared rule reads -1 as unknown
        raise RuntimeError(f"broadcast_shapes: a size must not be negative, in {sizes}")
    return Size(broadcast_shape(*sizes))


@operation("torch.broadcast_tensors")
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    shape = tuple(broadcast_shape(*(tensor.shape for tensor in tensors)))
    return tuple(item if item.shape == shape else broadcast_to(item, shape) for item in tensors)


@operation("Tensor.sum_to_size")
def sum_to_size(input: Tensor, *sizes: Any, size: Any = None) -> Tensor:
    shape, have = packed(sizes, size), input.shape
    check_expands(shape, have)
    padded = [1] * (len(have) - len(shape)) + shape
    dims = [
        dim for dim in range(len(have)) if dim < len(have) - len(shape) or padded[dim] != have[dim]
    ]
    return views.reshape(torch.sum(input, dims, True), shape) if dims or not shape else input


@operation("torch.meshgrid")
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    if len(tensors) == 1 and isinstance(tensors[0], list | tuple):
        tensors = tuple(tensors[0])
    if indexing not in (None, "ij", "xy"):
        raise RuntimeError(f"meshgrid: indexing must be 'ij' or 'xy', not {indexing!r}")
    if not tensors or any(item.ndim > 1 or item.dtype is not tensors[0].dtype for item in tensors):
        raise RuntimeError("meshgrid takes one or more 0-d or 1-d tensors of the same dtype")
    places = list(range(len(tensors)))
    if indexing == "xy":
        places[:2] = places[:2][::-1]
    shape = [tensors[place].numel() for place in places]
    lines = (
        link(views.reshape(item, [item.numel()] + [1] * (len(shape) - 1 - place)), item)
        for item, place in zip(tensors, places, strict=True)
    )
    return tuple(broadcast_to(line, shape) for line in lines)

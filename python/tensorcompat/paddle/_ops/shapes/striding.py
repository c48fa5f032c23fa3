"""Views given by their strides, and changes to where a tensor itself lies in memory."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import any_negative, axis, exceeds, integer, integers, packed
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import storage, strided_views, strides, views
from tensorcompat.paddle._kernels.aliasing import base_of, link
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.writing import check_writable

from ..rules.layouts import has_format, inverse, order_of
from ..rules.layouts import memory_format as formats
from ..rules.operation import operation
from ..tensor.storages import elements_of
from . import permuting, reshaping
from ._arguments import check_source

__builtins__ = PORTED


def _geometry(size: Any, stride: Any, start: int, api: str) -> tuple[list[int], list[int], int]:
    """Checked sizes and strides, and how many elements of memory they need."""
    shape, steps = integers(size), integers(stride)
    if len(shape) != len(steps) or any_negative([*shape, *steps, start]):
        raise RuntimeError(
            f"{api}: size {shape} and stride {steps} must be of one length and, like the "
            f"offset {start}, not negative"
        )
    return shape, steps, 0 if 0 in shape else start + strides.span(shape, steps)


@operation("torch.as_strided Tensor.as_strided")
def as_strided(
    input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None
) -> Tensor:
    start = strides.offset_of(input) if storage_offset is None else integer(storage_offset)
    shape, steps, needed = _geometry(size, stride, start, "as_strided")
    if exceeds(needed, held := strides.capacity(input)):
        raise RuntimeError(
            f"as_strided: size {shape}, stride {steps} and offset {start} reach outside a "
            f"storage of {held} elements"
        )
    base = base_of(input)  # the view may reach parts of it that `input` does not
    source = base if tracked(input) and tracked(base) and base.dtype is input.dtype else input
    return link(
        strided_views.as_strided(source, shape, steps, start - strides.offset_of(source)), input
    )


@operation("Tensor.unfold")
def unfold(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    dim, size, step = axis(dimension, input.ndim), integer(size), integer(step)
    length = (input.shape or [1])[dim]
    if exceeds(0, size) or exceeds(size, length) or step <= 0:
        raise RuntimeError(f"unfold: no windows of size {size} and step {step} fit in {length}")
    return link(strided_views.unfold(input, dim, size, step), input)


def _becoming(name: str, view: Callable[..., Tensor], owners: str = "Tensor") -> None:
    """Cover the form of a view operation in which the tensor itself becomes the view."""

    @functools.wraps(view)
    def update(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        check_writable(input)
        storage.become(input, view(input, *args, **kwargs))
        return input

    update.__name__ = update.__qualname__ = name
    operation(" ".join(f"{owner}.{name}" for owner in owners.split()))(update)


_becoming("as_strided_", as_strided, "torch Tensor")
_becoming("squeeze_", reshaping.squeeze_method)
_becoming("unsqueeze_", reshaping.unsqueeze)
_becoming("t_", permuting.t)
_becoming("transpose_", permuting.transpose)
_becoming("swapdims_", permuting.transpose)
_becoming("swapaxes_", permuting.swapaxes)


@operation("Tensor.resize_")
def resize_(input: Tensor, *sizes: Any, size: Any = None, memory_format: Any = None) -> Tensor:
    shape = packed(sizes, size)
    if any_negative(shape):
        raise RuntimeError(f"resize_: sizes must not be negative, got {shape}")
    if list(input.shape) == shape and memory_format is None:
        return input
    if input.requires_grad:
        raise RuntimeError("a tensor that requires grad cannot be resized")
    order = order_of(memory_format, len(shape))
    storage.resize(input, [shape[dim] for dim in order])
    storage.become(input, views.permute(input, inverse(order)))
    return input


@operation("torch.resize_as_ Tensor.resize_as_")
def resize_as_(input: Tensor, the_template: Tensor, *, memory_format: Any = None) -> Tensor:
    if memory_format is formats.preserve_format:
        last = (formats.channels_last, formats.channels_last_3d)
        plain = has_format(the_template, None)
        found = (each for each in last if not plain and has_format(the_template, each))
        memory_format = next(found, formats.contiguous_format)
    return resize_(input, the_template.shape, memory_format=memory_format)


@operation("Tensor.set_")
def set_(
    input: Tensor,
    source: Tensor | None = None,
    storage_offset: int | None = None,
    size: Sequence[int] | None = None,
    stride: Sequence[int] | None = None,
) -> Tensor:
    source = input.new_empty(0) if source is None else source
    if torch.is_storage(source):
        source = elements_of(source, input.dtype)
    check_source(input, source, "set_")
    if (storage_offset is None) != (size is None) or (size is None and stride is not None):
        raise TypeError("set_ takes storage_offset and size together, and stride only with them")
    check_writable(input)
    if tracked(input) or tracked(source):
        raise unsupported("torch.Tensor.set_", "tensors that require grad", "use no_grad()")
    shape, steps, start = list(source.shape), strides.strides_of(source), 0
    if size is not None:
        if not has_format(source, None):
            raise RuntimeError("set_ with a size needs a contiguous source")
        start, steps = (
            integer(storage_offset),
            list(stride or strides.dense_strides(integers(size))),
        )
        shape, steps, needed = _geometry(size, steps, start + strides.offset_of(source), "set_")
        storage.reserve(source, needed)
    storage.become(input, strided_views.as_strided(source, shape, steps, start))
    return input


@operation("Tensor.is_set_to")
def is_set_to(input: Tensor, tensor: Tensor) -> bool:
    return strides.same_place(input, tensor)

"""Views given by their strides, and changes to where a tensor itself lies in memory."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from paddle import Tensor

from tensorcompat.paddle._base.dims import axis, integer, integers, numel, packed
from tensorcompat.paddle._base.dtypes import info
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._kernels.aliasing import BASE, base_of, link, take_history
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.layouts import has_format
from ..rules.layouts import memory_format as formats
from ..rules.operation import operation
from ..rules.writing import check_writable, dense_strides, held, reserve, resize
from . import permuting, reshaping
from ._layout import inverse, permuted, restrided, zeros
from .storage import order_of


def _geometry(size: Any, stride: Any, start: int, api: str) -> tuple[list[int], list[int], int]:
    """Checked sizes and strides, and how many elements of memory they need."""
    shape, strides = integers(size), integers(stride)
    if len(shape) != len(strides) or min(*shape, *strides, start, 0) < 0:
        raise RuntimeError(
            f"{api}: size {shape} and stride {strides} must be of one length and, like the "
            f"offset {start}, not negative"
        )
    last = start + sum((n - 1) * step for n, step in zip(shape, strides, strict=True))
    return shape, strides, 0 if 0 in shape else last + 1


@operation("torch.as_strided Tensor.as_strided")
def as_strided(
    input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None
) -> Tensor:
    itemsize = input.element_size()
    start = input.offset // itemsize if storage_offset is None else integer(storage_offset)
    shape, strides, needed = _geometry(size, stride, start, "as_strided")
    if needed > held(input):
        raise RuntimeError(
            f"as_strided: size {shape}, stride {strides} and offset {start} reach outside a "
            f"storage of {held(input)} elements"
        )
    base = base_of(input)  # the view may reach parts of it that `input` does not
    source = base if tracked(input) and tracked(base) and base.dtype is input.dtype else input
    return link(restrided(source, shape, strides, start * itemsize), input)


@operation("Tensor.unfold")
def unfold(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    shape, strides = list(input.shape), input.strides
    dim, size, step = axis(dimension, len(shape)), integer(size), integer(step)
    length, stride = (shape[dim], strides[dim]) if shape else (1, 1)
    if not 0 <= size <= length or step <= 0:
        raise RuntimeError(f"unfold: no windows of size {size} and step {step} fit in {length}")
    if shape:
        shape[dim], strides[dim] = (length - size) // step + 1, stride * step
    return link(restrided(input, [*shape, size], [*strides, stride], input.offset), input)


def _becoming(name: str, view: Callable[..., Tensor], owners: str = "Tensor") -> None:
    """Cover the form of a view operation in which the tensor itself becomes the view."""

    @functools.wraps(view)
    def update(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        check_writable(input)
        result = view(input, *args, **kwargs)
        input._set_impl(result)
        if tracked(input):
            take_history(input, result)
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
    if min(shape, default=0) < 0:
        raise RuntimeError(f"resize_: sizes must not be negative, got {shape}")
    if input.shape == shape and memory_format is None:
        return input
    if not input.stop_gradient:
        raise RuntimeError("a tensor that requires grad cannot be resized")
    order = order_of(memory_format, len(shape))
    resize(input, [shape[dim] for dim in order])
    input._set_impl(permuted(input, inverse(order)))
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
    source = zeros([0], input.dtype) if source is None else source
    if not isinstance(source, Tensor):
        raise unsupported("torch.Tensor.set_", "a storage as source", "pass a tensor")
    if source.dtype is not input.dtype:
        raise RuntimeError(
            f"set_: the source is {info(source.dtype).name}, the tensor {info(input.dtype).name}"
        )
    if (storage_offset is None) != (size is None) or (size is None and stride is not None):
        raise TypeError("set_ takes storage_offset and size together, and stride only with them")
    check_writable(input)
    if tracked(input) or tracked(source):
        raise unsupported("torch.Tensor.set_", "tensors that require grad", "use no_grad()")
    if size is None:
        view = restrided(source, source.shape, source.strides, source.offset)
    else:
        if not has_format(source, None):
            raise RuntimeError("set_ with a size needs a contiguous source")
        start = integer(storage_offset) + source.offset // source.element_size()
        steps = stride or dense_strides(integers(size))
        shape, strides, needed = _geometry(size, steps, start, "set_")
        reserve(source, needed)
        view = restrided(source, shape, strides, start * source.element_size())
    input._set_impl(view)
    vars(input).pop(BASE, None)
    return input


@operation("Tensor.is_set_to")
def is_set_to(input: Tensor, tensor: Tensor) -> bool:
    places = [(found.offset, found.shape, found.strides) for found in (input, tensor)]
    return bool(numel(input) and input._is_shared_buffer_with(tensor)) and places[0] == places[1]

"""The same elements in the same order, under another shape."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dims import Dims, axes, axis, integers, is_one, packed, resolved
from tensorcompat.paddle._base.dtypes import as_dtype, info
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import shortcuts, storage, strided_views, strides, views
from tensorcompat.paddle._kernels.aliasing import link

from ..rules.operation import operation

__builtins__ = PORTED


_DTYPES = (DType, type)


def _with_shape(input: Tensor, shape: list[int], may_copy: bool = True) -> Tensor:
    if (view := shortcuts.reshaped(input, shape)) is not None:
        return view
    shape = resolved(shape, prod(input.shape))
    if strides.can_view(input, shape) or (not may_copy and storage.straighten(input)):
        return link(views.reshape(input, shape), input)
    if not may_copy:
        raise RuntimeError(
            f"view size {shape} is not compatible with the tensor's size {list(input.shape)} and "
            f"strides {input.stride()}: use reshape()"
        )
    # Left to make the copy itself, reshape would count writes to it as writes to `input`.
    return views.reshape(views.clone(input), shape)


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
    shape, steps = list(input.shape), list(input.stride())
    if old != new:
        lengths = (*shape[-1:], *steps[:-1], input.storage_offset())
        if steps[-1:] != [1] or any(length * old % new for length in lengths):
            raise RuntimeError(
                f"a tensor of shape {shape} and strides {steps} cannot be viewed as "
                f"{info(dtype).name}, whose elements have another size"
            )
        shape[-1] = shape[-1] * old // new
        steps[:-1] = [step * old // new for step in steps[:-1]]
    return strided_views.reinterpret(input, dtype, shape, steps)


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
    shape[start : end + 1] = [prod(shape[start : end + 1])]
    return _with_shape(input, shape)


@operation("torch.ravel Tensor.ravel")
def ravel(input: Tensor) -> Tensor:
    return _with_shape(input.contiguous(), [input.numel()])


@operation("torch.unflatten Tensor.unflatten")
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    shape, sizes = list(input.shape), integers(sizes)
    if not sizes:
        raise RuntimeError("unflatten: sizes must not be empty")
    dim = axis(dim, len(shape))
    shape[dim : dim + 1] = resolved(sizes, shape[dim])
    return _with_shape(input, shape)


@operation("torch.squeeze")
def squeeze(input: Tensor, dim: Dims | None = None) -> Tensor:
    shape = input.shape
    dims = range(len(shape)) if dim is None else axes(dim, len(shape))
    kept = [size for at, size in enumerate(shape) if at not in dims or not is_one(size)]
    return _with_shape(input, kept)


@operation("Tensor.squeeze")
def squeeze_method(input: Tensor, *dims: Any, dim: Dims | None = None) -> Tensor:
    return squeeze(input, packed(dims, dim) if dims else dim)


@operation("torch.unsqueeze Tensor.unsqueeze")
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    shape = list(input.shape)
    shape.insert(axis(dim, len(shape) + 1), 1)
    return _with_shape(input, shape)


def at_least(input: Tensor, rank: int) -> Tensor:
    if input.ndim >= rank:
        return input
    shape = [*[1] * (min(rank, 2) - input.ndim), *input.shape]
    return link(views.reshape(input, shape + [1] * (rank - len(shape))), input)


def _each_at_least(rank: int) -> Callable[..., Any]:
    def apply(*tensors: Any) -> Any:
        if len(tensors) == 1 and isinstance(tensors[0], Tensor):
            return at_least(tensors[0], rank)
        return tuple(
            at_least(item, rank) for item in (tensors[0] if len(tensors) == 1 else tensors)
        )

    return apply


operation("torch.atleast_1d")(_each_at_least(1))
operation("torch.atleast_2d")(_each_at_least(2))
operation("torch.atleast_3d")(_each_at_least(3))

"""Steps that the families of this package share. What they return is not linked to a base."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._kernels.aliasing import on_memory_of, picked
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.places import CPU

from ..rules.pointwise import select
from ..rules.promotion import as_tensor, operand

KERNEL_RANK = 6  # the most dimensions that Paddle's slice and tile take


def zeros(shape: Sequence[int], dtype: paddle.dtype, *sources: Tensor) -> Tensor:
    """Zeros whose gradient to `sources` is zero: for results that Paddle's kernels get wrong."""
    result = _C_ops.full(shape, 0, info(dtype).wide, CPU)
    for source in filter(tracked, sources):
        total = _C_ops.sum(cast(source, result.dtype), [], None, False)
        result = _C_ops.add(result, select(as_tensor(False, paddle.bool), total, 0))
    return cast(result, dtype)


def unchanged(tensor: Tensor, unused: Tensor) -> Tensor:
    """A copy of a tensor, from a write of no elements: `unused` gets a gradient of zero."""
    if not tracked(unused):
        return _C_ops.assign(tensor)
    return by_parts(_C_ops.subtract, tensor, zeros(tensor.shape, tensor.dtype, unused))


def reshaped(tensor: Tensor, shape: Sequence[int]) -> Tensor:
    """Paddle's reshape would copy a 0-d tensor, and read a size of 0 as "the same as before"."""
    have = tensor.shape
    if not have:
        return _C_ops.unsqueeze(tensor, [0] * len(shape))
    return _C_ops.reshape(tensor, shape) if all(have) else zeros(shape, tensor.dtype, tensor)


def permuted(tensor: Tensor, order: list[int]) -> Tensor:
    return _C_ops.transpose(tensor, order)


def sliced(tensor: Tensor, dim: int, start: int, stop: int) -> Tensor:
    return cut(tensor, [(dim, start, stop, 1)])


def cut(tensor: Tensor, cuts: list[tuple[int, int, int, int]], drop: Sequence[int] = ()) -> Tensor:
    """A view, not empty, of a (dim, start, stop, step) each, less the dimensions in `drop`."""
    dims, starts, stops, steps = zip(*cuts, strict=True)
    if tensor.ndim <= KERNEL_RANK:
        if max(steps) == 1:
            return _C_ops.slice(tensor, dims, starts, stops, steps, drop)
        view = _C_ops.strided_slice(tensor, dims, starts, stops, steps)
    else:
        shape, strides, offset = list(tensor.shape), tensor.strides, tensor.offset
        for dim, start, stop, step in cuts:
            offset += start * strides[dim] * tensor.element_size()
            shape[dim], strides[dim] = len(range(start, stop, step)), strides[dim] * step
        view = restrided(tensor, shape, strides, offset)
    return _C_ops.squeeze(view, drop) if drop else view


def restrided(tensor: Tensor, shape: list[int], strides: list[int], offset: int) -> Tensor:
    """Any view, from byte `offset` of the memory. Paddle's own gradient assumes no overlap."""
    if 0 in shape:
        return zeros(shape, tensor.dtype, tensor)
    view = _C_ops.as_strided(tensor.detach(), shape, strides, offset)
    if not tracked(tensor):
        return view
    return on_memory_of(view, picked(tensor, view))


def moved(kernel: Callable[..., Tensor], tensor: Tensor, *args: Any) -> Tensor:
    """Run a kernel that only moves elements, in a dtype that it has."""
    dtype = tensor.dtype
    if dtype is paddle.float32 or dtype is paddle.bool:
        return kernel(tensor, *args)
    return cast(kernel(widen(tensor), *args), dtype)


def by_parts(kernel: Callable[..., Tensor], *tensors: Tensor) -> Tensor:
    """Run a linear kernel, which has only the common real dtypes, on tensors of one dtype."""
    if kind(tensors[0]) == Kind.COMPLEX:
        parts = (kernel(*map(part, tensors)) for part in (_C_ops.real, _C_ops.imag))
        return _C_ops.complex(*parts)
    return cast(kernel(*map(widen, tensors)), tensors[0].dtype)


def check_expands(have: Sequence[int], shape: Sequence[int]) -> None:
    pairs = zip(reversed(have), reversed(shape), strict=False)
    if len(have) > len(shape) or any(old != new and old != 1 for old, new in pairs):
        raise RuntimeError(f"a tensor of shape {list(have)} cannot be expanded to {list(shape)}")


def filled_out(tensor: Tensor, shape: Sequence[int]) -> Tensor:
    """The values of a tensor broadcast to a shape: the tensor itself if it has that shape."""
    if tensor.shape == shape:
        return tensor
    check_expands(tensor.shape, shape)
    if 0 in shape:
        return zeros(shape, tensor.dtype, tensor)
    if tensor.dtype is paddle.float32 or tensor.dtype is paddle.bool:
        return _C_ops.expand(tensor, shape)
    return by_parts(lambda part: _C_ops.expand(part, shape), tensor)


def in_order(tensor: Tensor, order: list[int]) -> Tensor:
    """A copy whose dimensions lie in memory in this order, the outermost first."""
    if order == sorted(order):
        return _C_ops.assign(tensor)
    return permuted(_C_ops.assign(permuted(tensor, order)), inverse(order))


def inverse(order: list[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def fill_value(value: Any, dtype: paddle.dtype, api: str) -> Tensor:
    """A number or a 0-d tensor, as a 0-d tensor of the dtype that it is to be stored in."""
    value = operand(value)
    if isinstance(value, Tensor):
        if value.shape:
            raise RuntimeError(f"{api} takes a 0-d tensor as its value, not {list(value.shape)}")
        return converted(value, dtype)
    if dtype is not paddle.float32 or type(value) is complex:
        value = _representable(value, dtype, api)
    return as_tensor(value, dtype)


def converted(tensor: Tensor, dtype: paddle.dtype) -> Tensor:
    if tensor.dtype is dtype:
        return tensor
    return cast(tensor if info(dtype).kind >= Kind.FLOAT else tensor.detach(), dtype)


def _representable(value: Any, dtype: paddle.dtype, api: str) -> Any:
    found = info(dtype)
    if found.kind == Kind.BOOL:
        return bool(value)
    if found.kind == Kind.COMPLEX:
        return complex(value)
    fits = not value.imag
    if found.kind == Kind.INTEGER:
        limits = np.iinfo(found.name)
        fits = fits and (limits.min or -limits.max) <= value.real <= limits.max
    elif found.name == "float16":
        fits = fits and not 65504 < abs(value) < float("inf")
    if not fits:
        raise RuntimeError(f"{api}: {value} cannot be converted to {found.name} without overflow")
    return int(value.real) if found.kind == Kind.INTEGER else float(value.real)

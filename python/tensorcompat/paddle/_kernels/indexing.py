"""Reading and writing elements at indices, which are int64.

`take` and `put` have an index tensor for each of some consecutive dimensions, as in `x[:, i, j]`.
`gather` and `scatter` have one index for each element. On the CPU all four check every index, and
touch only the elements that are named. An accelerator reports a bad index as `faults` describes.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from paddle import _C_ops

from tensorcompat._core import copy_indexed, copy_strided
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import broadcast_shape, numel
from tensorcompat.paddle._base.dtypes import NUMPY_DTYPES, Kind, float32, int64, kind
from tensorcompat.paddle._base.errors import unsupported

from . import (
    arithmetic,
    buffers,
    casts,
    creation,
    faults,
    gradients,
    grads,
    strided_views,
    views,
    writing,
)
from .kernel import kernel, on_accelerator, on_cpu
from .places import device_of

_PADDLE_ACTIONS = {"write": "assign", "sum": "add", "prod": "mul", "amax": "amax", "amin": "amin"}


def taken_shape(shape: Sequence[int], dim: int, indices: Sequence[Tensor]) -> list[int]:
    if len(indices) == 1:
        return [*shape[:dim], *indices[0].shape, *shape[dim + 1 :]]
    sizes = broadcast_shape(*(index.shape for index in indices))
    return [*shape[:dim], *sizes, *shape[dim + len(indices) :]]


@kernel
def take(x: Tensor, dim: int, indices: Sequence[Tensor], from_end: bool = True) -> Tensor:
    """`x[..., *indices]`, from `dim` on. With `from_end`, an index may be negative."""
    shape = taken_shape(x.shape, dim, indices)
    if 0 in shape:
        return gradients.constant(shape, 0, x.dtype, x)
    table = casts.widen(x.detach())
    if len(indices) == 1:
        found = _C_ops.gather(table, views.reshape(indices[0], [-1]), dim)
    else:
        rows = views.stack(_flattened(indices), 1)
        found = _C_ops.gather_nd(_swapped(table, dim, len(indices)), rows)
        found = views.contiguous(_swapped(found, 1, dim))
    found = casts.cast(views.reshape(found, shape), x.dtype)
    return _with_read_gradient(found, x, take, put_, dim, indices)


@on_cpu(take)
def _take_on_cpu(x: Tensor, dim: int, indices: Sequence[Tensor], from_end: bool = True) -> Tensor:
    have = x.shape
    shape = taken_shape(have, dim, indices)
    found = buffers.blank(shape, x.dtype)
    end = len(shape) - len(have) + dim + len(indices)
    copy_indexed(
        "read",
        buffers.buffer_of(x),
        dim,
        tuple(map(buffers.buffer_of, indices)),
        end,
        buffers.buffer_of(found),
        from_end,
    )
    if x.stop_gradient:
        return found
    return _with_read_gradient(found, x, take, put_, dim, indices)


@on_accelerator(take)
def _take_checked(x: Tensor, dim: int, indices: Sequence[Tensor], from_end: bool = True) -> Tensor:
    return take.portable(x, dim, _checked(x, dim, indices, from_end))


def _checked(x: Tensor, dim: int, indices: Sequence[Tensor], from_end: bool) -> list[Tensor]:
    return [faults.checked(index, x.shape[at], from_end) for at, index in enumerate(indices, dim)]


@kernel
def put_(
    x: Tensor,
    dim: int,
    indices: Sequence[Tensor],
    values: Tensor,
    action: str,
    from_end: bool = True,
) -> None:
    """Store values of the shape that `take` gives, unrecorded. `action` is "write" or "sum"."""
    if numel(values):
        shape, flat = x.shape, _flattened(indices)
        values = views.reshape(values.detach(), [*shape[:dim], -1, *shape[dim + len(indices) :]])
        table, values = _swapped(x.detach(), dim, len(indices)), _swapped(values, dim, 1)
        result = _C_ops.index_put(casts.widen(table), flat, casts.widen(values), action == "sum")
        writing.overwrite(table, casts.cast(result, x.dtype))


@on_cpu(put_)
def _put_on_cpu(
    x: Tensor,
    dim: int,
    indices: Sequence[Tensor],
    values: Tensor,
    action: str,
    from_end: bool = True,
) -> None:
    end = len(values.shape) - len(x.shape) + dim + len(indices)
    values, *indices = [writing.apart_from(x, item) for item in (values, *indices)]
    copy_indexed(
        action,
        buffers.buffer_of(x),
        dim,
        tuple(map(buffers.buffer_of, indices)),
        end,
        buffers.buffer_of(values),
        from_end,
    )
    x._bump_inplace_version()


@on_accelerator(put_)
def _put_checked(
    x: Tensor,
    dim: int,
    indices: Sequence[Tensor],
    values: Tensor,
    action: str,
    from_end: bool = True,
) -> None:
    put_.portable(x, dim, _checked(x, dim, indices, from_end), values, action)


def put(
    x: Tensor,
    dim: int,
    indices: Sequence[Tensor],
    values: Tensor,
    action: str,
    from_end: bool = True,
) -> Tensor:
    """`put_` into a copy, with gradients."""
    result = views.clone(grads.detach(x))
    put_(result, dim, indices, values, action, from_end)
    return _with_write_gradient(result, x, values, action, take, put, dim, indices)


def put_in_place(
    x: Tensor,
    dim: int,
    indices: Sequence[Tensor],
    values: Tensor,
    action: str,
    from_end: bool = True,
) -> Tensor:
    """`put_`, recorded for the backward pass."""
    recorded = _check_write(x, values)
    put_(x, dim, indices, values, action, from_end)
    if not recorded:
        return x
    history = _with_write_gradient(x.detach(), x, values, action, take, put, dim, indices)
    return writing.record(x, history)


@kernel
def take_masked(x: Tensor, mask: Tensor) -> Tensor:
    """`x[mask]`, for a mask of the first dimensions, one or more."""
    return take(x, 0, true_indices(mask))


@on_cpu(take_masked)
def _take_masked_on_cpu(x: Tensor, mask: Tensor) -> Tensor:
    if grads.tracked(x) or id(x.dtype) not in NUMPY_DTYPES:
        return take_masked.portable(x, mask)
    return creation.from_host(buffers.array_of(x)[buffers.array_of(mask)], device_of(x))


@kernel
def gather(x: Tensor, dim: int, index: Tensor) -> Tensor:
    """`index` has the rank of `x`, which is not 0, and is no larger outside `dim`."""
    if 0 in index.shape:
        return gradients.constant(index.shape, 0, x.dtype, x)
    table, places = _along(x, dim, index)
    found = casts.cast(_C_ops.take_along_axis(casts.widen(table), places, dim), table.dtype)
    found = strided_views.as_complex(found) if kind(x) == Kind.COMPLEX else found
    return _with_read_gradient(found, x, gather, scatter_, dim, index)


@on_cpu(gather)
def _gather_on_cpu(x: Tensor, dim: int, index: Tensor) -> Tensor:
    found = buffers.blank(index.shape, x.dtype)
    _copy_along("read", x, dim, index, found)
    if x.stop_gradient:
        return found
    return _with_read_gradient(found, x, gather, scatter_, dim, index)


@on_accelerator(gather)
def _gather_checked(x: Tensor, dim: int, index: Tensor) -> Tensor:
    return gather.portable(x, dim, faults.checked(index, x.shape[dim]))


@kernel
def scatter_(x: Tensor, dim: int, index: Tensor, values: Tensor, action: str) -> None:
    """Store values of the index's shape, unrecorded.

    `action` is "write", "sum", "prod", "amax" or "amin".
    """
    if 0 in index.shape:
        return
    if kind(x) == Kind.COMPLEX and action == "prod":
        raise unsupported("scatter_reduce", "a complex product off the CPU", "Paddle has no kernel")
    (table, places), values = _along(x, dim, index), _along(values, dim, index)[0]
    wide, values = casts.widen(table), casts.widen(values)
    result = _C_ops.put_along_axis(wide, places, values, dim, _PADDLE_ACTIONS[action], True)
    writing.overwrite(table, casts.cast(result, table.dtype))


@on_cpu(scatter_)
def _scatter_on_cpu(x: Tensor, dim: int, index: Tensor, values: Tensor, action: str) -> None:
    _copy_along(action, x, dim, writing.apart_from(x, index), writing.apart_from(x, values))
    x._bump_inplace_version()


@on_accelerator(scatter_)
def _scatter_checked(x: Tensor, dim: int, index: Tensor, values: Tensor, action: str) -> None:
    scatter_.portable(x, dim, faults.checked(index, x.shape[dim]), values, action)


def scatter(x: Tensor, dim: int, index: Tensor, values: Tensor, action: str) -> Tensor:
    """`scatter_` into a copy. Only "write" and "sum" have gradients."""
    result = views.clone(grads.detach(x))
    scatter_(result, dim, index, values, action)
    if action not in ("write", "sum"):
        return result
    return _with_write_gradient(result, x, values, action, gather, scatter, dim, index)


def scatter_in_place(x: Tensor, dim: int, index: Tensor, values: Tensor, action: str) -> Tensor:
    """`scatter_`, recorded for the backward pass. `action` is "write" or "sum"."""
    recorded = _check_write(x, values)
    scatter_(x, dim, index, values, action)
    if not recorded:
        return x
    history = _with_write_gradient(x.detach(), x, values, action, gather, scatter, dim, index)
    return writing.record(x, history)


def _check_write(x: Tensor, values: Tensor) -> bool:
    """Refuse a write that is not allowed, and tell whether it is to be recorded."""
    writing.check_distinct(x)
    if recorded := writing.is_recorded(x, values):
        writing.check_writable(x)
    return recorded


@kernel
def true_indices(mask: Tensor) -> Sequence[Tensor]:
    """The columns of `nonzero`."""
    return views.unbind(nonzero(mask), 1)


@on_cpu(true_indices)
def _true_indices_on_cpu(mask: Tensor) -> Sequence[Tensor]:
    columns = buffers.array_of(mask).nonzero()
    return [creation.from_host(np.ascontiguousarray(found), device_of(mask)) for found in columns]


@kernel
def nonzero(mask: Tensor, count: int | None = None) -> Tensor:
    """A row of indices for each true element. A `count` that is known spares finding the shape."""
    rank = len(mask.shape)
    if 0 in mask.shape:
        return creation.empty([0, rank], int64, device_of(mask))
    found = _C_ops.nonzero(mask)
    return found if count is None else views.reshape(found, [count, rank])


@on_cpu(nonzero)
def _nonzero_on_cpu(mask: Tensor, count: int | None = None) -> Tensor:
    columns = buffers.array_of(mask).nonzero()
    if count is not None and count != len(columns[0]):
        raise RuntimeError(f"there are {count} values for the {len(columns[0])} places of a mask")
    found = creation.empty([len(columns[0]), len(columns)], int64, device_of(mask))
    rows = buffers.array_of(found)
    for dim, column in enumerate(columns):
        rows[:, dim] = column
    return found


@kernel
def fill_masked(x: Tensor, mask: Tensor, value: Tensor | complex) -> Tensor:
    return arithmetic.where(mask, value, x)


@on_cpu(fill_masked)
def _fill_masked_on_cpu(x: Tensor, mask: Tensor, value: Tensor | complex) -> Tensor:
    """Paddle's own kernel is the faster, but sound only for a number and a mask that fits."""
    shape = x.shape
    if type(value) is not float or x.dtype is not float32 or not shape or 0 in shape:
        return fill_masked.portable(x, mask, value)
    if mask.shape != shape:
        if broadcast_shape(shape, mask.shape) != shape:
            return fill_masked.portable(x, mask, value)
        mask = views.expand(mask, shape)
    return _C_ops.masked_fill(
        views.contiguous(x), views.contiguous(mask), creation.scalar(value, x)
    )


@kernel
def fill_masked_(x: Tensor, mask: Tensor, value: Tensor | complex) -> Tensor:
    """In place, and recorded. The mask broadcasts to `x`."""
    return writing.write(x, fill_masked(x, mask, value))


@on_cpu(fill_masked_)
def _fill_masked_in_place_on_cpu(x: Tensor, mask: Tensor, value: Tensor | complex) -> Tensor:
    if isinstance(value, Tensor) or x.dtype is not float32 or writing.is_recorded(x):
        return fill_masked_.portable(x, mask, value)
    np.copyto(buffers.array_of(x), value, where=buffers.array_of(mask))
    x._bump_inplace_version()
    return x


@kernel
def flip(x: Tensor, dims: Sequence[int]) -> Tensor:
    """A copy, reversed along one or more dimensions."""
    for dim in dims:
        x = take(x, dim, [creation.arange(x.shape[dim] - 1, -1, -1, device_of(x))])
    return x


@on_cpu(flip)
def _flip_on_cpu(x: Tensor, dims: Sequence[int]) -> Tensor:
    result = buffers.blank(shape := x.shape, x.dtype)
    backwards = tuple([slice(None, None, -1 if dim in dims else 1) for dim in range(len(shape))])
    copy_strided(buffers.buffer_of(result), buffers.array_of(x)[backwards])

    def flip_gradient(grad: Tensor, needed: Any) -> list[Tensor]:
        return [flip(grad, dims)]

    return gradients.with_gradient(result, [x], flip_gradient)


@kernel
def triangle(x: Tensor, diagonal: int, upper: bool) -> Tensor:
    """A copy with zeros below a diagonal, or above it."""
    if 0 in x.shape:
        return gradients.constant(x.shape, 0, x.dtype, x)
    keep = _C_ops.triu if upper else _C_ops.tril
    result = casts.cast(keep(casts.widen(views.contiguous(x.detach())), diagonal), x.dtype)

    def triangle_gradient(grad: Tensor, needed: Any) -> list[Tensor]:
        return [triangle(grad, diagonal, upper)]

    return gradients.with_gradient(result, [x], triangle_gradient)


@on_cpu(triangle)
def _triangle_on_cpu(x: Tensor, diagonal: int, upper: bool) -> Tensor:
    """Paddle's divides twice for each element."""
    if grads.tracked(x) or id(x.dtype) not in NUMPY_DTYPES:
        return triangle.portable(x, diagonal, upper)
    rows, columns = x.shape[-2:]
    find = _outside_triangle if rows * columns <= 4096 else _outside_triangle.__wrapped__
    result = views.clone(x)
    np.copyto(buffers.array_of(result), False, where=find(rows, columns, diagonal, upper))
    return result


@lru_cache(maxsize=32)
def _outside_triangle(rows: int, columns: int, diagonal: int, upper: bool) -> Any:
    below = np.tri(rows, columns, diagonal - upper, bool)
    return below if upper else ~below


def _flattened(indices: Sequence[Tensor]) -> list[Tensor]:
    shape = broadcast_shape(*(index.shape for index in indices))
    return [views.reshape(views.expand(index, shape), [-1]) for index in indices]


def _swapped(x: Tensor, first: int, second: int) -> Tensor:
    """A view in which the `first` dimensions and the next `second` have changed places."""
    both = first + second
    return views.permute(x, [*range(first, both), *range(first), *range(both, len(x.shape))])


def _along(x: Tensor, dim: int, index: Tensor) -> tuple[Tensor, Tensor]:
    """The part of `x` that `index` covers, and the index, for Paddle's kernels of real numbers."""
    sizes = [*index.shape[:dim], x.shape[dim], *index.shape[dim + 1 :]]
    part = x.detach()
    if sizes != list(x.shape):
        part = views.cut(part, [(at, 0, size, 1) for at, size in enumerate(sizes)])
    if kind(x) != Kind.COMPLEX:
        return part, index
    pairs = views.expand(views.reshape(index, [*index.shape, 1]), [*index.shape, 2])
    return strided_views.as_real(part), pairs


def _copy_along(action: str, x: Tensor, dim: int, index: Tensor, values: Tensor) -> None:
    table, places, given = map(buffers.buffer_of, (x, index, values))
    try:
        copy_indexed(action, table, dim, (places,), len(index.shape), given, False)
    except IndexError as error:  # PyTorch's class here
        raise RuntimeError(*error.args) from None


def _with_read_gradient(
    found: Tensor,
    x: Tensor,
    read: Callable[..., Tensor],
    write_: Callable[..., None],
    dim: int,
    index: Any,
) -> Tensor:
    shape, single = x.shape, isinstance(index, Tensor)

    def read_again(grad: Tensor, needed: Any, *saved: Tensor) -> list[Tensor]:
        return [read(grad, dim, saved[0] if single else saved)]

    def index_gradient(grad: Tensor, needed: Any, *saved: Tensor) -> list[Tensor]:
        total = creation.full(shape, 0, grad.dtype, device_of(grad))
        write_(total, dim, saved[0] if single else saved, grad, "sum")
        return [gradients.with_gradient(total, [grad], read_again, *saved)]

    return gradients.with_gradient(found, [x], index_gradient, *([index] if single else index))


def _with_write_gradient(
    result: Tensor,
    x: Tensor,
    values: Tensor,
    action: str,
    read: Callable[..., Tensor],
    write: Callable[..., Tensor],
    dim: int,
    index: Any,
) -> Tensor:
    shape, single = values.shape, isinstance(index, Tensor)

    def put_gradient(grad: Tensor, needed: Sequence[bool], *saved: Tensor) -> list[Tensor | None]:
        kept, index = grad, saved[0] if single else saved
        if needed[0] and action == "write":
            kept = write(grad, dim, index, views.broadcast(creation.scalar(0, grad), shape), action)
        return [kept, read(grad, dim, index) if needed[1] else None]

    saved = [index] if single else index
    return gradients.with_gradient(result, [x, values], put_gradient, *saved)

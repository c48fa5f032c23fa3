"""`x[key]` and `x[key] = value`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import ACCELERATORS
from tensorcompat.paddle._base.dims import broadcast_shape
from tensorcompat.paddle._base.dtypes import bool_, int64
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import gradients, indexing, shortcuts, strides, views
from tensorcompat.paddle._kernels.aliasing import base_of, link
from tensorcompat.paddle._kernels.casts import cast, fetched
from tensorcompat.paddle._kernels.writing import is_recorded, write

from ..rules.operation import operation
from ._arguments import check_expands, check_source, expanded, filled
from ._keys import apply_basic, items_of, plain
from .masking import masked_fill_, write_somewhere
from .storage import fill_

__builtins__ = PORTED


def _gathered(view: Tensor, found: dict[int, Tensor]) -> tuple[Tensor, int, list[Tensor]]:
    """The arguments of `take`. Dimensions with indices that are not neighbours go to the front."""
    dims, indices = list(found), list(found.values())
    if ACCELERATORS and view.is_cuda:  # indices may come from the CPU
        indices = [fetched(index, view) if index.is_cpu else index for index in indices]
    if len(dims) > 1:
        try:
            broadcast_shape(*(index.shape for index in indices))
        except RuntimeError:
            listed = ", ".join(str(list(index.shape)) for index in indices)
            raise IndexError(f"indices of shapes {listed} cannot be broadcast together") from None
    if dims[-1] - dims[0] == len(dims) - 1:
        return view, dims[0], indices
    order = dims + [dim for dim in range(view.ndim) if dim not in found]
    return link(views.permute(view, order), view), 0, indices


def _is_beside(key: Any, input: Tensor) -> bool:
    """Whether it is a tensor that need not be moved."""
    return isinstance(key, Tensor) and not (ACCELERATORS and key.is_cpu and input.is_cuda)


def _is_index_of(key: Any, input: Tensor) -> bool:
    return _is_beside(key, input) and key.dtype is int64 and bool(key.shape and input.shape)


def _is_mask_of(key: Any, input: Tensor) -> bool:
    return _is_beside(key, input) and key.dtype is bool_ and key.shape == input.shape != ()


@operation("Tensor.__getitem__")
def getitem(input: Tensor, key: Any) -> Tensor:
    if isinstance(key, Tensor):
        if _is_index_of(key, input):
            return indexing.take(input, 0, [key])
        if _is_mask_of(key, input):
            return indexing.take_masked(input, key)
    elif (view := shortcuts.sliced(input, key)) is not None:
        return view
    view, found = apply_basic(input, items_of(key, input))
    return indexing.take(*_gathered(view, found)) if found else view


def _without_leading_ones(value: Tensor, rank: int) -> Tensor:
    """An assigned value may have more dimensions than its place, if they have size 1."""
    shape = value.shape
    extra = len(shape) - rank
    if extra > 0 and shape[:extra] == (1,) * extra:
        return views.reshape(value, shape[extra:])
    return value


def assign(input: Tensor, part: Tensor, value: Tensor) -> None:
    """Write a tensor to a view of `input`."""
    shape, value = part.shape, fetched(value, part)
    if not value.shape and 0 not in shape:
        fill_(part, value)
        return
    if value.shape != shape:
        value = _without_leading_ones(value, len(shape))
        check_expands(value.shape, shape)
    if 0 in shape:
        if is_recorded(input, value):  # nothing is written, but the value joins the history
            write(input, input - gradients.constant([], 0, input.dtype, value))
    elif not _same_view(value, part):  # as it is after `x[key] += y`
        write(part, value)


def _same_view(value: Tensor, part: Tensor) -> bool:
    return (
        strides.same_place(value, part)
        and base_of(value) is base_of(part)
        and value.requires_grad == part.requires_grad
    )


def _put(view: Tensor, found: dict[int, Tensor], value: Any, action: str) -> None:
    view, dim, indices = _gathered(view, found)
    shape = indexing.taken_shape(view.shape, dim, indices)
    if isinstance(value, Tensor):
        value = value if value.shape else fetched(value, view)
        value = expanded(_without_leading_ones(cast(value, view.dtype), len(shape)), shape)
    else:
        value = filled(value, shape, view, "assignment")
    indexing.put_in_place(view, dim, indices, value, action)


def _has_meta_mask(input: Tensor, items: Sequence[Any]) -> bool:
    return input.is_meta and any(isinstance(x, Tensor) and x.dtype is bool_ for x in items)


@operation("Tensor.__setitem__")
def setitem(input: Tensor, key: Any, value: Any) -> None:
    if shortcuts.assigned(input, key, value):
        return
    if isinstance(value, (np.ndarray, list, tuple)):
        raise TypeError(f"cannot assign a {type(value).__name__} to a tensor: make it a tensor")
    is_tensor = isinstance(value, Tensor)
    if _is_mask_of(key, input) and not (is_tensor and value.shape):
        masked_fill_(input, key, value)
        return
    if _is_index_of(key, input):
        view, found = input, {0: key}
    elif _has_meta_mask(input, items := items_of(key, input)):
        write_somewhere(input, value)
        return
    else:
        view, found = apply_basic(input, items)
    if found and 0 not in view.shape:
        _put(view, found, value, "write")
        return
    if found:  # an empty view shares no memory, so a write to it would not be recorded
        view = indexing.take(*_gathered(view, found))
    if is_tensor:
        assign(input, view, value)
    else:
        fill_(view, value)


@operation("index_put_")
def index_put_(
    input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False
) -> Tensor:
    if not isinstance(indices, list | tuple) or all(index is None for index in indices):
        raise TypeError("index_put takes a tuple of index tensors and a tensor of values")
    check_source(input, values, "index_put")
    items = [slice(None) if index is None else plain(index, input) for index in indices]
    if _has_meta_mask(input, items):
        return write_somewhere(input, values)
    _put(*apply_basic(input, items), values, "sum" if accumulate else "write")
    return input


@operation("index_put")
def index_put(
    input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False
) -> Tensor:
    return index_put_(views.clone(input), indices, values, accumulate)

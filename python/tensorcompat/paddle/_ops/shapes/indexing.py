"""`x[key]` and `x[key] = value`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dims import integer, numel
from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._kernels.aliasing import BASE, base_of, index_tensor, link
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ..rules.writing import check_writable, direct, write
from ._layout import (
    converted,
    cut,
    fill_value,
    filled_out,
    inverse,
    permuted,
    reshaped,
    unchanged,
    zeros,
)
from ._positions import Indices, replaced, taken, within
from .gathering import slices_at
from .masking import masked_fill
from .storage import fill_

_ALL = slice(None)
_BASIC = frozenset({int, slice, type(None), type(...)})
_LONGEST_LIST_OF_KEYS = 31
_INT32 = 2**31 - 1


def _items(key: Any) -> Sequence[Any]:
    """The parts of a key. A short list that holds more than numbers stands for a tuple."""
    if isinstance(key, tuple):
        return key
    if isinstance(key, list) and len(key) <= _LONGEST_LIST_OF_KEYS:
        kinds = (Tensor, Sequence, np.ndarray, slice, type(None), type(...))
        if any(isinstance(item, kinds) for item in key):
            return key
    return (key,)


def _plain(item: Any) -> Any:
    """A part of a key as an int, a slice, None, an ellipsis, or an array of indices or bools."""
    if type(item) in _BASIC:
        return item
    if isinstance(item, Tensor):
        found = item.numpy() if kind(item) <= Kind.INTEGER else np.empty(1)
    elif isinstance(item, Sequence) and not isinstance(item, str):
        found = np.array(_unwrapped(item))
        # PyTorch truncates the floats of a list.
        found = found.astype(np.int64) if found.dtype.kind == "f" else found
    elif isinstance(item, np.ndarray | bool | np.bool_):
        found = np.asarray(item)
    elif hasattr(item, "__index__"):
        return integer(item)
    else:
        raise IndexError(
            "an index is an integer, a slice, an ellipsis, None, or integers or bools in a tensor "
            f"or list, not {type(item).__name__}"
        )
    if found.dtype.kind not in "biu":
        raise IndexError("tensors and arrays used as indices must hold integers or bools")
    if found.dtype.kind == "b" or found.dtype == np.uint8:
        return found.astype(bool, copy=False)
    return found.astype(np.int64, copy=False) if found.ndim else int(found)


def _unwrapped(item: Any) -> Any:
    if isinstance(item, Tensor):
        return item.item() if numel(item) == 1 else item.tolist()
    return [_unwrapped(part) for part in item] if isinstance(item, list | tuple) else item


def _dims_used(item: Any) -> int:
    if item is None or item is ...:
        return 0
    return item.ndim if type(item) is np.ndarray and item.dtype.kind == "b" else 1


def _apply_basic(input: Tensor, items: Sequence[Any]) -> tuple[Tensor, dict[int, Indices]]:
    """The view that ints, slices and None give, and the arrays for its dimensions."""
    sizes = tuple(input.shape)
    rank, dim = len(sizes), 0
    shape: list[int] = []
    arrays: dict[int, Indices] = {}
    cuts: list[tuple[int, int, int, int]] = []
    dropped: list[int] = []
    for at, item in enumerate(items):
        form = type(item)
        if item is None:
            shape.append(1)
            continue
        if item is ...:
            skipped = max(rank - dim - sum(map(_dims_used, items[at + 1 :])), 0)
            shape += sizes[dim : dim + skipped]
            dim += skipped
            continue
        if form is np.ndarray and item.dtype.kind == "b":
            covered = sizes[dim : dim + item.ndim]
            if item.shape != covered:
                raise IndexError(
                    f"a mask of shape {list(item.shape)} does not match a tensor of shape "
                    f"{list(sizes)} at dimension {dim}"
                )
            arrays.update(enumerate(np.atleast_1d(item).nonzero(), len(shape)))
            shape += covered or [1]
            dim += item.ndim
            continue
        if dim >= rank:
            # An IndexError would end a `for` loop over a 0-d tensor as if it were empty.
            error = TypeError if form is int and not rank and len(items) == 1 else IndexError
            raise error(f"too many indices for a {rank}-d tensor" + ": use item()" * (not rank))
        length = sizes[dim]
        if form is slice:
            try:
                start, stop, step = item.indices(length)
            except TypeError:  # Paddle's __index__ takes no 1-d tensor
                bounds = (item.start, item.stop, item.step)
                item = slice(*(None if bound is None else integer(bound) for bound in bounds))
                start, stop, step = item.indices(length)
            if step < 0:
                raise ValueError("the step of a slice must be positive: use flip()")
            count = (stop - start + step - 1) // step
            if count != length:
                cuts.append((dim, start, stop, step) if count != 1 else (dim, start, start + 1, 1))
            shape.append(count if count > 0 else 0)
        elif form is int:
            if not -length <= item < length:
                raise IndexError(
                    f"index {item} is out of bounds for dimension {dim} with size {length}"
                )
            start = item % length
            cuts.append((dim, start, start + 1, 1))
            dropped.append(dim)
        else:
            arrays[len(shape)] = item
            shape.append(length)
        dim += 1
    shape += sizes[dim:]
    if 0 in shape:
        return zeros(shape, input.dtype, input), arrays
    if not cuts:
        return (input if arrays and len(shape) == rank else reshaped(input, shape)), arrays
    view = cut(input, cuts, dropped)
    return (view if view.ndim == len(shape) else reshaped(view, shape)), arrays


class _Selection(NamedTuple):
    """What arrays of indices pick out of a tensor."""

    order: list[int]  # the tensor's dimensions, those with an array first
    rank: int  # how many have an array
    positions: Indices  # into those dimensions, flattened
    place: int  # where the dimensions of `positions` stand in the result

    @classmethod
    def of(cls, view: Tensor, arrays: dict[int, Indices]) -> "_Selection":
        shape, dims = view.shape, list(arrays)
        try:
            size = np.broadcast_shapes(*(array.shape for array in arrays.values()))
        except ValueError:
            listed = ", ".join(str(list(array.shape)) for array in arrays.values())
            raise IndexError(f"indices of shapes {listed} cannot be broadcast together") from None
        positions = np.zeros(size, np.int64)
        if positions.size:
            for dim, array in arrays.items():
                positions *= shape[dim]
                positions += within(array, shape[dim], dim, from_end=True)
        order = dims + [dim for dim in range(len(shape)) if dim not in arrays]
        together = dims[-1] - dims[0] == len(dims) - 1
        return cls(order, len(dims), positions, dims[0] if together else 0)

    def result_order(self) -> list[int]:
        """The result's dimensions, among those of a tensor that has `positions` first."""
        count = self.positions.ndim
        others = range(count, count + len(self.order) - self.rank)
        return [*others[: self.place], *range(count), *others[self.place :]]


def _in_order(tensor: Tensor, order: list[int]) -> Tensor:
    return tensor if order == sorted(order) else permuted(tensor, order)


def _is_simple(items: Sequence[Any]) -> bool:
    """Whether Paddle's own indexing, which is faster, reads these right. It misplaces None."""
    for item in items:
        if type(item) is slice:
            for bound in (item.start, item.stop):
                if bound is not None and not (type(bound) is int and -_INT32 < bound < _INT32):
                    return False
            if (step := item.step) is not None and not (type(step) is int and 0 < step < _INT32):
                return False
        elif not (item is ... or (type(item) is int and -_INT32 < item < _INT32)):
            return False
    return True


@covers("Tensor.__getitem__")
def getitem(input: Tensor, key: Any) -> Tensor:
    items: Sequence[Any] = key if type(key) is tuple else (key,)
    if _is_simple(items) and (shape := input.shape):
        try:
            view = input._getitem_dygraph(items)
        except (IndexError, ValueError):  # the long way gives PyTorch's error
            pass
        else:
            # Where nothing is cut off, Paddle returns its input under another name.
            if 0 not in (sizes := view.shape) and sizes != shape:
                return link(view, input)
    items = _items(key)
    if not _BASIC.issuperset(map(type, items)):
        items = [_plain(item) for item in items]
    view, arrays = _apply_basic(input, items)
    if not arrays:
        return link(view, input)
    if len(arrays) == 1:
        ((dim, array),) = arrays.items()
        if array.ndim == 1:
            return slices_at(view, dim, within(array, view.shape[dim], dim, from_end=True))
    chosen = _Selection.of(view, arrays)
    found = taken(_in_order(view, chosen.order), chosen.rank, chosen.positions)
    return _C_ops.assign(permuted(found, chosen.result_order())) if chosen.place else found


def _as_value(value: Any, dtype: paddle.dtype) -> Tensor:
    if isinstance(value, Tensor):
        return converted(value, dtype)
    if isinstance(value, (np.ndarray, list, tuple)):
        raise TypeError(f"cannot assign a {type(value).__name__} to a tensor: make it a tensor")
    return fill_value(value, dtype, "assignment")


def _fitted(value: Tensor, shape: list[int]) -> Tensor:
    """A value broadcast to a shape, less any leading dimensions of size 1 that are too many."""
    have = list(value.shape)
    extra = len(have) - len(shape)
    if extra > 0 and have[:extra] == [1] * extra:
        value = reshaped(value, have[extra:])
    return filled_out(value, shape)


def _with_put(view: Tensor, chosen: _Selection, value: Tensor, add: bool) -> Tensor:
    front = _in_order(view, chosen.order)
    result = replaced(front, chosen.rank, chosen.positions, _arranged(value, front, chosen), add)
    return _in_order(result, inverse(chosen.order))


def _arranged(value: Tensor, front: Tensor, chosen: _Selection) -> Tensor:
    """The value for each element chosen, with the dimensions of `positions` first."""
    sizes, order = [*chosen.positions.shape, *front.shape[chosen.rank :]], chosen.result_order()
    return _in_order(_fitted(value, [sizes[dim] for dim in order]), inverse(order))


def _put(input: Tensor, items: Sequence[Any], value: Tensor, add: bool = False) -> None:
    check_writable(input)
    # No history is needed for the part: a recorded write goes to the base.
    part, arrays = _apply_basic(input.detach(), items)
    part.__dict__[BASE] = base_of(input)
    if not numel(part) and tracked(value):  # nothing is written, but the value joins the history
        write(input, unchanged(input, value))
    if not arrays:
        if not value.ndim:
            fill_(part, value)
        elif not _same_view(value, part):  # as it is after `x[key] += y`
            write(part, _fitted(value, list(part.shape)))
        return
    chosen = _Selection.of(part, arrays)
    if tracked(input):
        source = _apply_basic(input, items)[0]
    elif not add and _can_put_directly(part, chosen, value):
        rows = _C_ops.reshape(part, [-1, *part.shape[chosen.rank :]])
        values = _C_ops.reshape(_arranged(value, part, chosen), [-1, *part.shape[chosen.rank :]])
        _C_ops.index_put_(rows, [index_tensor(chosen.positions.ravel())], values, False)
        return
    else:
        source = part
    if numel(part):
        write(part, _with_put(source, chosen, value, add))


def _can_put_directly(part: Tensor, chosen: _Selection, value: Tensor) -> bool:
    """Whether a few rows of a large buffer can be set without copying all of it."""
    in_front = chosen.order == sorted(chosen.order)
    return bool(in_front and numel(part) and chosen.positions.size) and direct(part, value)


def _same_view(value: Tensor, part: Tensor) -> bool:
    return (
        BASE in value.__dict__
        and base_of(value) is base_of(part)
        and (value.offset, value.shape, value.strides) == (part.offset, part.shape, part.strides)
        and value.stop_gradient == base_of(part).stop_gradient
    )


@covers("Tensor.__setitem__")
def setitem(input: Tensor, key: Any, value: Any) -> None:
    if type(value) in (float, int) and _is_simple(key if type(key) is tuple else (key,)):
        fill_(getitem(input, key), value)
        return
    value = _as_value(value, input.dtype)
    is_mask = isinstance(key, Tensor) and key.dtype is paddle.bool and key.shape == input.shape
    if is_mask and not value.shape:
        write(input, masked_fill(input, key, value))
    else:
        _put(input, [_plain(item) for item in _items(key)], value)


@operation("torch.index_put_ Tensor.index_put_")
def index_put_(
    input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False
) -> Tensor:
    if not isinstance(indices, list | tuple) or not indices or not isinstance(values, Tensor):
        raise TypeError("index_put takes a tuple of index tensors and a tensor of values")
    if values.dtype is not input.dtype:
        raise RuntimeError(
            f"index_put: values are {info(values.dtype).name}, the tensor {info(input.dtype).name}"
        )
    items = [_ALL if index is None else _plain(index) for index in indices]
    _put(
        input, [np.array(item) if type(item) is int else item for item in items], values, accumulate
    )
    return input


@operation("torch.index_put Tensor.index_put")
def index_put(
    input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False
) -> Tensor:
    return index_put_(_C_ops.assign(input), indices, values, accumulate)

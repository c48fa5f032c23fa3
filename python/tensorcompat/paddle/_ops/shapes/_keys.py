"""Reading the key of `x[key]`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorcompat._core import Dim, NativeMetaTensor
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Kind, bool_, int64, kind, uint8
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import creation, indexing, views
from tensorcompat.paddle._kernels.aliasing import link
from tensorcompat.paddle._kernels.casts import cast

from .splitting import position

__builtins__ = PORTED

_BASIC = frozenset({int, slice, type(None), type(...), Dim})
_LONGEST_LIST_OF_KEYS = 31


def items_of(key: Any, input: Tensor) -> Sequence[Any]:
    """The parts of a key: integers, slices, None, ellipses, and tensors of int64 or bools."""
    if type(key) in _BASIC:
        return (key,)
    items = key if isinstance(key, tuple) or _stands_for_a_tuple(key) else (key,)
    if _BASIC.issuperset(map(type, items)):
        return items
    items = [item if type(item) in _BASIC else plain(item, input) for item in items]
    return [item.item() if _is_one_index(item) else item for item in items]


def _stands_for_a_tuple(key: Any) -> bool:
    """A short list does, if it holds more than numbers."""
    kinds = (Tensor, Sequence, np.ndarray, slice, type(None), type(...))
    short = isinstance(key, list) and len(key) <= _LONGEST_LIST_OF_KEYS
    return short and any(isinstance(item, kinds) for item in key)


def _is_one_index(item: Any) -> bool:
    return isinstance(item, Tensor) and not (item.shape or item.is_meta) and item.dtype is int64


def plain(item: Any, input: Tensor) -> Tensor:
    """An index as a tensor of int64 or bools."""
    if not isinstance(item, Tensor):
        item = creation.from_host(_array(item), input.device)
    if item.dtype is int64:
        return item
    if kind(item) > Kind.INTEGER:
        raise IndexError("tensors used as indices must hold integers or bools")
    return cast(item, bool_ if item.dtype is bool_ or item.dtype is uint8 else int64)


def _array(item: Any) -> Any:
    if isinstance(item, Sequence) and not isinstance(item, str):
        found = np.array(_unwrapped(item))
        found = found.astype(np.int64) if found.dtype.kind == "f" else found  # as PyTorch does
    elif isinstance(item, np.ndarray | bool | np.bool_):
        found = np.asarray(item)
    elif hasattr(item, "__index__"):
        found = np.array(integer(item))
    else:
        raise IndexError(
            "an index is an integer, a slice, an ellipsis, None, or integers or bools in a tensor "
            f"or list, not {type(item).__name__}"
        )
    if found.dtype.kind not in "biu":
        raise IndexError("arrays used as indices must hold integers or bools")
    return found.astype(bool if found.dtype in (bool, np.uint8) else np.int64, order="C")


def _unwrapped(item: Any) -> Any:
    if isinstance(item, Tensor):
        return item.item() if item.numel() == 1 else item.tolist()
    return [_unwrapped(part) for part in item] if isinstance(item, list | tuple) else item


def _dims_used(item: Any) -> int:
    if item is None or item is ...:
        return 0
    return item.ndim if isinstance(item, Tensor) and item.dtype is bool_ else 1


def _range(item: slice, length: int) -> tuple[int, int, int]:
    try:
        start, stop, step = item.indices(length)
        stop = max(start, stop)
    except TypeError:  # named sizes, for which the core has the rule
        first, last = (end if end is None else integer(end) for end in (item.start, item.stop))
        line: Any = NativeMetaTensor(shape=[length])
        start = length - line[first:].shape[0]
        stop, step = (
            start + line[first:last].shape[0],
            integer(1 if item.step is None else item.step),
        )
    if step <= 0:
        raise ValueError("the step of a slice must be positive: use flip()")
    return start, stop, step


def apply_basic(input: Tensor, items: Sequence[Any]) -> tuple[Tensor, dict[int, Tensor]]:
    """The view that integers, slices and None give, and the index tensors for its dimensions."""
    sizes = input.shape
    rank, dim = len(sizes), 0
    found: dict[int, Tensor] = {}
    cuts: list[views.Cut] = []
    dropped: list[int] = []
    added: list[int] = []
    for at, item in enumerate(items):
        form = type(item)
        if item is None:
            added.append(dim - len(dropped) + len(added))
        elif item is ...:
            dim = max(rank - sum(map(_dims_used, items[at + 1 :])), dim)
        elif form not in _BASIC and item.dtype is bool_:
            if item.shape != sizes[dim : dim + item.ndim]:
                raise IndexError(
                    f"a mask of shape {list(item.shape)} does not match a tensor of shape "
                    f"{list(sizes)} at dimension {dim}"
                )
            place = dim - len(dropped) + len(added)
            found.update(enumerate(indexing.true_indices(torch.atleast_1d(item)), place))
            added += [place] * (not item.ndim)
            dim += item.ndim
        elif dim >= rank:
            # An IndexError would end a `for` loop over a 0-d tensor as if it were empty.
            error = TypeError if form is int and not rank and len(items) == 1 else IndexError
            raise error(f"too many indices for a {rank}-d tensor" + ": use item()" * (not rank))
        else:
            if form is slice:
                if item.start is not None or item.stop is not None or item.step is not None:
                    cuts.append((dim, *_range(item, sizes[dim])))
            elif form in _BASIC:
                start = position(item, sizes[dim], dim)
                cuts.append((dim, start, start + 1, 1))
                dropped.append(dim)
            else:
                found[dim - len(dropped) + len(added)] = item
            dim += 1
    view = views.cut(input, cuts, dropped) if cuts else input
    if added or not (cuts or found):
        shape = list(view.shape)
        for place in added:
            shape.insert(place, 1)
        view = views.reshape(view, shape)
    return (view if view is input else link(view, input)), found

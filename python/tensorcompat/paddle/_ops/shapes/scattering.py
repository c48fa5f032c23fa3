"""Writing elements at the indices that a tensor holds."""

import functools
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import axis
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import gradients, indexing, views
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ._arguments import as_index, check_source, expanded, filled, with_a_dimension
from ._reducing import reduce_into
from .gathering import check_fits, flat_places, line_index

__builtins__ = PORTED


def _also_on_a_copy(name: str, update: Callable[..., Tensor], out: bool = True) -> None:
    """Cover the form of an in-place operation that returns a new tensor."""

    @functools.wraps(update)
    def apply(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return update(views.clone(input), *args, **kwargs)

    apply.__name__ = apply.__qualname__ = name
    operation(name, out=out)(apply)


def _elements(
    input: Tensor, dim: int, index: Tensor, src: Tensor, api: str
) -> tuple[Tensor, int, Tensor, Tensor]:
    """The arguments of a scatter as its kernel takes them, with `src` cut to the index's shape."""
    check_source(input, src, api)
    input, index, src = map(with_a_dimension, (input, as_index(index, api), src))
    dim, shape = axis(dim, len(input.shape)), index.shape
    if 0 in shape:  # any empty index will do
        shape = (0,) * input.ndim
        return input, dim, views.reshape(index, shape), gradients.constant(shape, 0, src.dtype, src)
    check_fits(shape, input.shape, dim, api)
    if src.shape != shape:
        check_fits(shape, src.shape, None, api)
        src = views.cut(src, [(at, 0, size, 1) for at, size in enumerate(shape)])
    return input, dim, index, src


@operation("Tensor.scatter_")
def scatter_(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Any = None,
    *,
    value: Any = None,
    reduce: str | None = None,
) -> Tensor:
    if (src is None) == (value is None):
        raise TypeError("scatter takes either a tensor as src or a number as value")
    if not isinstance(src, Tensor):
        shape = as_index(index, "scatter").shape
        src = filled(value if src is None else src, shape, input, "scatter")
    elements = _elements(input, dim, index, src, "scatter")
    if reduce is None:
        indexing.scatter_in_place(*elements, "write")
    elif reduce in ("add", "multiply"):
        reduce_into(*elements, "sum" if reduce == "add" else "prod", True)
    else:
        raise RuntimeError(f"scatter: reduce must be 'add' or 'multiply', not {reduce!r}")
    return input


@operation("Tensor.scatter_add_")
def scatter_add_(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    indexing.scatter_in_place(*_elements(input, dim, index, src, "scatter_add"), "sum")
    return input


@operation("Tensor.scatter_reduce_")
def scatter_reduce_(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    reduce_into(*_elements(input, dim, index, src, "scatter_reduce"), reduce, include_self)
    return input


def _slices(
    input: Tensor, dim: int, index: Tensor, source: Tensor, api: str
) -> tuple[Tensor, int, list[Tensor], Tensor]:
    """The arguments of an operation on whole slices, as its kernel takes them."""
    check_source(input, source, api)
    input, index, source = with_a_dimension(input), line_index(index, api), with_a_dimension(source)
    wanted = list(input.shape)
    wanted[dim := axis(dim, len(wanted))] = index.shape[0]
    if list(source.shape) != wanted:
        raise RuntimeError(f"{api}: expected a source of shape {wanted}, not {list(source.shape)}")
    return input, dim, [index], source


@operation("Tensor.index_add_")
def index_add_(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    table, dim, indices, source = _slices(input, dim, index, source, "index_add")
    if alpha != 1:
        source = source * filled(alpha, [], input, "index_add")
    indexing.put_in_place(table, dim, indices, source, "sum", False)
    return input


@operation("Tensor.index_copy_")
def index_copy_(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    indexing.put_in_place(*_slices(input, dim, index, source, "index_copy"), "write", False)
    return input


@operation("Tensor.index_fill_")
def index_fill_(input: Tensor, dim: int, index: Tensor, value: Any) -> Tensor:
    table, index = with_a_dimension(input), line_index(index, "index_fill")
    dim = axis(dim, len(table.shape))
    # A slice that is named twice counts once for the gradient of the value.
    if isinstance(value, Tensor) and tracked(value) and not input.is_meta:
        index = indexing.take(
            torch.arange(table.shape[dim], device=input.device), 0, [index]
        ).unique()
    values = filled(value, indexing.taken_shape(table.shape, dim, [index]), input, "index_fill")
    indexing.put_in_place(table, dim, [index], values, "write")
    return input


@operation("Tensor.index_reduce_")
def index_reduce_(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
) -> Tensor:
    if reduce == "sum":
        raise RuntimeError("index_reduce does not sum: use index_add")
    table, dim, (index,), source = _slices(input, dim, index, source, "index_reduce")
    index = views.reshape(index, [*index.shape, *[1] * (table.ndim - 1 - dim)])
    reduce_into(table, dim, expanded(index, source.shape), source, reduce, include_self)
    return input


@operation("Tensor.put_")
def put_(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    check_source(input, source, "put")
    index = as_index(index, "put")
    if index.numel() != source.numel():
        raise IndexError(f"put: there are {index.numel()} indices for {source.numel()} values")
    table, indices = flat_places(input, index)
    values = views.reshape(source, index.shape)
    indexing.put_in_place(table, 0, indices, values, "sum" if accumulate else "write")
    return input


_also_on_a_copy("scatter", scatter_)
_also_on_a_copy("scatter_add", scatter_add_)
_also_on_a_copy("scatter_reduce", scatter_reduce_)
_also_on_a_copy("index_add", index_add_)
_also_on_a_copy("index_copy", index_copy_)
_also_on_a_copy("index_reduce", index_reduce_)
_also_on_a_copy("index_fill", index_fill_, out=False)
_also_on_a_copy("put", put_, out=False)

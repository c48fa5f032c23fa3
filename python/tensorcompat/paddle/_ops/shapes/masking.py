"""Elements chosen by a mask, or by not being zero."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import broadcast_shape, integer
from tensorcompat.paddle._base.dtypes import bool_, info, int64
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import indexing, views
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.writing import write

from ..rules.operation import operation
from ..rules.writing import store
from ._arguments import check_expands, check_source, expanded, filler, with_a_dimension

__builtins__ = PORTED


def _check_mask(mask: Tensor, api: str) -> None:
    if not isinstance(mask, Tensor):
        raise TypeError(f"{api}: mask must be a tensor, not {type(mask).__name__}")
    if mask.dtype is not bool_:
        raise RuntimeError(f"{api}: mask must be bool, not {info(mask.dtype).name}")


def write_somewhere(input: Tensor, values: Any) -> Tensor:
    """All that a write under a mask does on the meta device: the values join the history."""
    total = torch.as_tensor(values, device=input.device).sum()
    return write(input, input + cast(total, input.dtype))


@operation("masked_fill")
def masked_fill(input: Tensor, mask: Tensor, value: Any) -> Tensor:
    _check_mask(mask, "masked_fill")
    return indexing.fill_masked(input, mask, filler(value, input.dtype, "masked_fill"))


@operation("Tensor.masked_fill_")
def masked_fill_(input: Tensor, mask: Tensor, value: Any) -> Tensor:
    _check_mask(mask, "masked_fill_")
    if mask.shape != input.shape:
        check_expands(mask.shape, input.shape)
    return indexing.fill_masked_(input, mask, filler(value, input.dtype, "masked_fill_"))


@operation("masked_select", out=True)
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    _check_mask(mask, "masked_select")
    shape = broadcast_shape(input.shape, mask.shape, [1])
    return indexing.take_masked(expanded(input, shape), expanded(mask, shape))


@operation("Tensor.masked_scatter_")
def masked_scatter_(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    _check_mask(mask, "masked_scatter")
    check_source(input, source, "masked_scatter")
    if input.is_meta:
        return write_somewhere(input, source)
    indices = indexing.true_indices(with_a_dimension(expanded(mask, input.shape)))
    if (count := indices[0].shape[0]) > source.numel():
        raise RuntimeError(
            f"masked_scatter: the mask takes {count} elements of only {source.numel()}"
        )
    values = views.narrow(source.flatten(), 0, 0, count)
    indexing.put_in_place(with_a_dimension(input), 0, indices, values, "write")
    return input


@operation("masked_scatter")
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    _check_mask(mask, "masked_scatter")
    shape = broadcast_shape(input.shape, mask.shape)
    return masked_scatter_(views.clone(expanded(input, shape)), mask, source)


@operation("argwhere")
def argwhere(input: Tensor) -> Tensor:
    found = indexing.nonzero(with_a_dimension(cast(input, bool_)))
    return found if input.shape else views.narrow(found, 1, 0, 0)


@operation("Tensor.nonzero")
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    if as_tuple:
        return tuple(indexing.true_indices(with_a_dimension(cast(input, bool_))))
    return argwhere(input)


@operation("torch.nonzero")
def _nonzero(input: Tensor, *, out: Tensor | None = None, as_tuple: bool = False) -> Any:
    if out is None:
        return nonzero(input, as_tuple=as_tuple)
    if as_tuple:
        raise TypeError("nonzero takes either out or as_tuple=True, not both")
    return store(argwhere(input), out, "torch.nonzero")


@operation("nonzero_static", out=True)
def nonzero_static(input: Tensor, *, size: int, fill_value: int = -1) -> Tensor:
    if (size := integer(size)) < 0:
        raise RuntimeError(f"nonzero_static: size must not be negative, got {size}")
    if input.is_meta:
        return input.new_empty([size, input.ndim], dtype=int64)
    found = argwhere(input)[:size]
    return views.concat([found, found.new_full([size - len(found), input.ndim], fill_value)], 0)

"""Views of consecutive parts of a tensor along one dimension."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import Dims, axis, integer, integers, numel
from tensorcompat.paddle._kernels.aliasing import link, on_memory_of
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ._layout import KERNEL_RANK, cut, sliced, zeros


def dim_and_length(input: Tensor, dim: int, api: str) -> tuple[int, int]:
    shape = input.shape
    if not shape:
        raise RuntimeError(f"{api} needs a tensor with at least one dimension")
    dim = axis(dim, len(shape))
    return dim, shape[dim]


def _between(input: Tensor, dim: int, start: int, stop: int) -> Tensor:
    if start < stop and numel(input):
        return link(sliced(input, dim, start, stop), input)
    shape = list(input.shape)
    shape[dim] = max(stop - start, 0)
    return zeros(shape, input.dtype, input)


def _pieces(input: Tensor, sizes: list[int], dim: int) -> tuple[Tensor, ...]:
    bounds = pairwise(accumulate(sizes, initial=0))
    if not tracked(input) or 0 in sizes or not numel(input):
        return tuple(_between(input, dim, start, stop) for start, stop in bounds)
    # One split has a far cheaper backward pass than many slices, but it makes copies.
    memory = input.detach()
    return tuple(
        link(on_memory_of(sliced(memory, dim, start, stop), copy), input)
        for (start, stop), copy in zip(bounds, _C_ops.split(input, sizes, dim), strict=True)
    )


@operation("torch.split_with_sizes Tensor.split_with_sizes")
def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    (dim, length), sizes = dim_and_length(input, dim, "split"), integers(split_sizes)
    if sum(sizes) != length or min(sizes, default=0) < 0:
        raise RuntimeError(f"split: sizes {sizes} do not divide up a dimension of size {length}")
    return _pieces(input, sizes, dim)


@operation("torch.split")
def split(tensor: Tensor, split_size_or_sections: Dims, dim: int = 0) -> tuple[Tensor, ...]:
    if isinstance(split_size_or_sections, list | tuple):
        return split_with_sizes(tensor, split_size_or_sections, dim)
    (dim, length), size = dim_and_length(tensor, dim, "split"), integer(split_size_or_sections)
    if size < 0 or (length and not size):
        raise RuntimeError(f"split: the size of a piece must be positive, not {size}")
    sizes = [min(size, length - start) for start in range(0, length, size or 1)]
    return _pieces(tensor, sizes or [0], dim)


@operation("Tensor.split")
def _split(input: Tensor, split_size: Dims, dim: int = 0) -> tuple[Tensor, ...]:
    return split(input, split_size, dim)


@operation("torch.chunk Tensor.chunk")
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    (dim, length), chunks = dim_and_length(input, dim, "chunk"), integer(chunks)
    if chunks <= 0:
        raise RuntimeError(f"chunk: the number of chunks must be positive, not {chunks}")
    return split(input, -(-length // chunks) if length else [0] * chunks, dim)


def _one_of(api: str, *given: Any) -> Any:
    found = [value for value in given if value is not None]
    if len(found) != 1:
        raise TypeError(f"{api} takes either a number of sections or the indices to split at")
    return found[0]


def _is_count(where: Any) -> bool:
    return not isinstance(where, list | tuple | range) and not getattr(where, "ndim", 0)


@operation("torch.tensor_split Tensor.tensor_split")
def tensor_split(
    input: Tensor,
    tensor_indices_or_sections: Any = None,
    dim: int = 0,
    *,
    sections: int | None = None,
    indices: Sequence[int] | None = None,
) -> tuple[Tensor, ...]:
    where = _one_of("tensor_split", tensor_indices_or_sections, sections, indices)
    dim, length = dim_and_length(input, dim, "tensor_split")
    if isinstance(where, Tensor) and (where.dtype is not paddle.int64 or where.ndim > 1):
        raise RuntimeError("tensor_split: a tensor of indices must be int64, and 0-d or 1-d")
    if _is_count(where):
        if (count := integer(where)) <= 0:
            raise RuntimeError(f"tensor_split: sections must be positive, not {count}")
        size, larger = divmod(length, count)
        return _pieces(input, [size + (at < larger) for at in range(count)], dim)
    spans = pairwise([0, *integers(where), length])
    return tuple(_between(input, dim, *slice(*span).indices(length)[:2]) for span in spans)


def _split_along(api: str, dim: int, least_rank: int) -> None:
    @operation(f"torch.{api} Tensor.{api}")
    def apply(
        input: Tensor, sections: Any = None, *, indices: Sequence[int] | None = None
    ) -> tuple[Tensor, ...]:
        where = _one_of(api, sections, indices)
        if input.ndim < least_rank:
            raise RuntimeError(f"{api} needs a tensor with at least {least_rank} dimensions")
        along = min(dim, input.ndim - 1)
        length = input.shape[along]
        if _is_count(where) and (not integer(where) or length % integer(where)):
            raise RuntimeError(f"{api}: a size of {length} is not divisible by {where}")
        return tensor_split(input, where, along)


_split_along("hsplit", dim=1, least_rank=1)
_split_along("vsplit", dim=0, least_rank=2)
_split_along("dsplit", dim=2, least_rank=3)


@operation("torch.unbind Tensor.unbind")
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    dim, length = dim_and_length(input, dim, "unbind")
    if not numel(input) or input.ndim > KERNEL_RANK:
        return tuple(select(input, dim, at) for at in range(length))
    return tuple(link(piece, input) for piece in _C_ops.unbind(input, dim))


@operation("torch.select Tensor.select")
def select(input: Tensor, dim: int, index: int) -> Tensor:
    (dim, length), index = dim_and_length(input, dim, "select"), integer(index)
    if not -length <= index < length:
        raise IndexError(f"index {index} is out of bounds for dimension {dim} with size {length}")
    if not numel(input):
        return zeros([*input.shape[:dim], *input.shape[dim + 1 :]], input.dtype, input)
    index %= length
    return link(cut(input, [(dim, index, index + 1, 1)], [dim]), input)


@operation("torch.narrow Tensor.narrow")
def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    (dim, size), start, length = (
        dim_and_length(input, dim, "narrow"),
        integer(start),
        integer(length),
    )
    if not -size <= start <= size:
        raise IndexError(f"narrow: start {start} is out of range for a dimension of size {size}")
    start += size * (start < 0)
    if not 0 <= length <= size - start:
        raise RuntimeError(f"narrow: {length} elements from {start} do not fit in {size}")
    return _between(input, dim, start, start + length)

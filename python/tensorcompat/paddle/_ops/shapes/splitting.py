"""Views of consecutive parts of a tensor along one dimension."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import Dims, any_negative, axis, exceeds, integer, integers
from tensorcompat.paddle._base.dtypes import Kind, int64, kind
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import views
from tensorcompat.paddle._kernels.aliasing import link

from ..rules.operation import declare, operation

__builtins__ = PORTED


def dim_and_length(input: Tensor, dim: int, api: str) -> tuple[int, int]:
    shape = input.shape
    if not shape:
        error = IndexError if api in ("select", "unbind") else RuntimeError
        raise error(f"{api} needs a tensor with at least one dimension")
    dim = axis(dim, len(shape))
    return dim, shape[dim]


def _between(input: Tensor, dim: int, start: int, stop: int) -> Tensor:
    return link(views.narrow(input, dim, start, stop), input)


def _pieces(input: Tensor, sizes: list[int], dim: int) -> tuple[Tensor, ...]:
    return tuple([link(piece, input) for piece in views.split(input, sizes, dim)])


@operation("torch.split_with_sizes Tensor.split_with_sizes")
def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    (dim, length), sizes = dim_and_length(input, dim, "split"), integers(split_sizes)
    if sum(sizes) != length or any_negative(sizes):
        raise RuntimeError(f"split: sizes {sizes} do not divide up a dimension of size {length}")
    return _pieces(input, sizes, dim)


@operation("torch.split")
def split(tensor: Tensor, split_size_or_sections: Dims, dim: int = 0) -> tuple[Tensor, ...]:
    if isinstance(split_size_or_sections, list | tuple):
        return split_with_sizes(tensor, split_size_or_sections, dim)
    (dim, length), size = dim_and_length(tensor, dim, "split"), integer(split_size_or_sections)
    if exceeds(0, size) or (size == 0 and length != 0):
        raise RuntimeError(f"split: the size of a piece must be positive, not {size}")
    return _pieces_of_size(tensor, size, dim, length)


def _pieces_of_size(input: Tensor, size: int, dim: int, length: int) -> tuple[Tensor, ...]:
    count, rest = (0, 0) if length == 0 else divmod(length, size)
    if type(count) is not int:
        raise ValueError(f"split: the number of pieces of size {size} in {length} is not known")
    return _pieces(input, [size] * count + [rest] * (rest != 0 or length == 0), dim)


declare(
    "Tensor.split",
    split,
    "input, split_size, dim=0",
    tensor="input",
    split_size_or_sections="split_size",
)


@operation("torch.chunk Tensor.chunk")
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    (dim, length), chunks = dim_and_length(input, dim, "chunk"), integer(chunks)
    if chunks <= 0:
        raise RuntimeError(f"chunk: the number of chunks must be positive, not {chunks}")
    if length == 0:
        return _pieces(input, [0] * chunks, dim)
    return _pieces_of_size(input, (length + chunks - 1) // chunks, dim, length)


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
    if isinstance(where, Tensor) and (where.dtype is not int64 or where.ndim > 1):
        raise RuntimeError("tensor_split: a tensor of indices must be int64, and 0-d or 1-d")
    if _is_count(where):
        if (count := integer(where)) <= 0:
            raise RuntimeError(f"tensor_split: sections must be positive, not {count}")
        size, larger = divmod(length, count)
        return _pieces(input, [size + (at < larger) for at in range(count)], dim)
    spans = (slice(*span).indices(length) for span in pairwise([0, *integers(where), length]))
    return tuple(_between(input, dim, start, max(start, stop)) for start, stop, _ in spans)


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
    dim, _ = dim_and_length(input, dim, "unbind")
    return tuple([link(piece, input) for piece in views.unbind(input, dim)])


def position(index: int, length: int, dim: int) -> int:
    """An index into a dimension, counted from its front."""
    found = index + length if index < 0 else index
    if exceeds(0, found) or exceeds(found + 1, length):
        raise IndexError(f"index {index} is out of bounds for dimension {dim} with size {length}")
    return found


@operation("torch.select Tensor.select")
def select(input: Tensor, dim: int, index: int) -> Tensor:
    (dim, length), index = dim_and_length(input, dim, "select"), integer(index)
    return link(views.select(input, dim, position(index, length, dim)), input)


@operation("torch.narrow Tensor.narrow")
def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    if isinstance(start, Tensor) and (start.shape or kind(start) != Kind.INTEGER):
        raise RuntimeError("narrow: a tensor given as start must be 0-d and hold an integer")
    dim, size = dim_and_length(input, dim, "narrow")
    start, length = integer(start), integer(length)
    if exceeds(start, size) or exceeds(-size, start):
        raise IndexError(f"narrow: start {start} is out of range for a dimension of size {size}")
    start += size * (start < 0)
    if exceeds(0, length) or exceeds(length, size - start):
        raise RuntimeError(f"narrow: {length} elements from {start} do not fit in {size}")
    return _between(input, dim, start, start + length)

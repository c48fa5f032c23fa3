"""Reading elements at the indices that a tensor holds."""

from collections.abc import Sequence

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import axis, broadcast_shape, exceeds
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import arithmetic, gradients, indexing, strides, views
from tensorcompat.paddle._kernels.aliasing import link
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ._arguments import as_index, expanded, with_a_dimension

__builtins__ = PORTED


def check_fits(sizes: Sequence[int], shape: Sequence[int], free: int | None, api: str) -> None:
    """An index of `gather` or `scatter` is no larger than a tensor, but for one dimension."""
    if len(sizes) == len(shape):
        for dim, size in enumerate(sizes):
            if dim != free and size != shape[dim] and exceeds(size, shape[dim]):
                break
        else:
            return
    raise RuntimeError(
        f"{api}: an index of shape {list(sizes)} does not fit a tensor of shape {list(shape)}"
    )


@operation("gather", out="exact")
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    if sparse_grad and tracked(input):
        raise unsupported("torch.gather", "sparse_grad=True", "gradients are dense")
    index = as_index(index, "gather")
    have, shape = input.shape, index.shape
    if not have or not shape:
        return views.reshape(gather(with_a_dimension(input), dim, with_a_dimension(index)), shape)
    dim = axis(dim, len(have))
    if 0 in shape:
        return gradients.constant(shape, 0, input.dtype, input)
    check_fits(shape, have, dim, "gather")
    return indexing.gather(input, dim, index)


def flat_places(input: Tensor, index: Tensor) -> tuple[Tensor, list[Tensor]]:
    """A view, and its indices for the elements that `index` counts in row-major order."""
    if strides.is_contiguous(input):
        return link(views.reshape(input, [input.numel()]), input), [index]
    inner = []
    for size in input.shape[:0:-1]:
        inner.append(index % size)
        index = index // size
    return input, [index, *reversed(inner)]


@operation("take", out=True)
def take(input: Tensor, index: Tensor) -> Tensor:
    table, indices = flat_places(input, as_index(index, "take"))
    return indexing.take(table, 0, indices)


@operation("take_along_dim", out=True)
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    index = as_index(indices, "take_along_dim")
    if dim is None:
        if not strides.can_view(input, [input.numel()]):
            raise RuntimeError("take_along_dim with no dim cannot flatten this view: give a copy")
        return gather(input.flatten(), 0, index.flatten())
    if input.ndim != index.ndim:
        raise RuntimeError("take_along_dim: the input and indices differ in number of dimensions")
    dim, have, sizes = axis(dim, input.ndim), list(input.shape), list(index.shape)
    length, count = have.pop(dim), sizes.pop(dim)
    shape = broadcast_shape(have, sizes)
    index = arithmetic.where(index < 0, index + length, index)
    input = expanded(input, [*shape[:dim], length, *shape[dim:]])
    return gather(input, dim, expanded(index, [*shape[:dim], count, *shape[dim:]]))


def line_index(index: Tensor, api: str) -> Tensor:
    """The 1-d index of an operation on whole slices, such as `index_select`."""
    index = as_index(index, api)
    if len(index.shape) > 1:
        raise IndexError(f"{api}: index must be 0-d or 1-d, not of shape {list(index.shape)}")
    return with_a_dimension(index)


@operation("index_select", out=True)
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    rank, index = len(input.shape), line_index(index, "index_select")
    if not rank and index.shape != (1,):
        raise RuntimeError(f"index_select: a 0-d tensor takes one index, not {index.shape[0]}")
    found = indexing.take(with_a_dimension(input), axis(dim, rank), [index], False)
    return found if rank else views.reshape(found, [])

"""Reading elements at the indices that a tensor holds."""

import numpy as np
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import axis, broadcast_shape, numel
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._kernels.aliasing import index_tensor
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ..rules.writing import dense_strides
from ._layout import filled_out, moved, reshaped, zeros
from ._positions import Indices, indices_of, taken, within


def along(input: Tensor, dim: int, indices: Indices, api: str) -> Indices:
    """The flat positions in `input` that `gather` reads and `scatter` writes."""
    shape = list(input.shape) or [1]
    dim = axis(dim, len(shape))
    if not indices.size:
        return indices
    sizes = indices.shape or (1,)
    if len(sizes) != len(shape) or any(
        at != dim and size > shape[at] for at, size in enumerate(sizes)
    ):
        raise RuntimeError(
            f"{api}: an index of shape {list(indices.shape)} does not fit a tensor of shape "
            f"{list(input.shape)} outside dimension {dim}"
        )
    strides = dense_strides(shape)
    try:
        positions = within(indices, shape[dim], dim, from_end=False) * strides[dim]
    except IndexError as error:
        raise RuntimeError(f"{api}: {error}") from None
    for at, size in enumerate(sizes):
        if at != dim and size > 1:
            positions += np.arange(size).reshape(-1, *[1] * (len(sizes) - 1 - at)) * strides[at]
    return np.asarray(positions)


@operation("torch.gather Tensor.gather", out=True)
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    if sparse_grad and tracked(input):
        raise unsupported("torch.gather", "sparse_grad=True", "gradients are dense")
    return taken(input, input.ndim, along(input, dim, indices_of(index, "gather"), "gather"))


@operation("torch.take Tensor.take", out=True)
def take(input: Tensor, index: Tensor) -> Tensor:
    return taken(
        input, input.ndim, within(indices_of(index, "take"), numel(input), 0, from_end=True)
    )


@operation("torch.take_along_dim Tensor.take_along_dim", out=True)
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    found = indices_of(indices, "take_along_dim")
    if dim is None:
        return taken(input, input.ndim, within(found.ravel(), numel(input), 0, from_end=False))
    if input.ndim != found.ndim:
        raise RuntimeError("take_along_dim: the input and indices differ in number of dimensions")
    dim, have, sizes = axis(dim, input.ndim), list(input.shape), list(found.shape)
    length, count = have.pop(dim), sizes.pop(dim)
    shape = broadcast_shape(have, sizes)
    input = filled_out(input, [*shape[:dim], length, *shape[dim:]])
    found = np.broadcast_to(
        within(found, length, dim, from_end=True), [*shape[:dim], count, *shape[dim:]]
    )
    return taken(input, input.ndim, along(input, dim, found, "take_along_dim"))


def line_indices(
    input: Tensor, dim: int, index: Tensor, api: str, from_end: bool = False
) -> Indices:
    """The checked indices of an operation on whole slices, such as `index_select`."""
    indices = indices_of(index, api)
    if indices.ndim > 1:
        raise IndexError(f"{api}: index must be 0-d or 1-d, not of shape {list(indices.shape)}")
    return within(indices.ravel(), (input.shape or [1])[dim], dim, from_end=from_end)


@operation("torch.index_select Tensor.index_select", out=True)
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    dim = axis(dim, input.ndim)
    return slices_at(input, dim, line_indices(input, dim, index, "index_select"))


def slices_at(input: Tensor, dim: int, indices: Indices) -> Tensor:
    if not input.ndim:
        return reshaped(taken(input, 0, indices), [])
    if not numel(input) or not indices.size:
        shape = list(input.shape)
        shape[dim] = indices.size
        return zeros(shape, input.dtype, input)
    return moved(_C_ops.gather, input, index_tensor(indices), dim)

"""Other views of a tensor's memory, and copies of it."""

from collections.abc import Sequence

from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor

from .kernel import kernel


@kernel
def reshape(x: Tensor, shape: Sequence[int]) -> Tensor:
    return _C_ops.reshape(x, shape) if x.shape else _C_ops.unsqueeze(x, [0] * len(shape))


@kernel
def permute(x: Tensor, order: Sequence[int]) -> Tensor:
    return _C_ops.transpose(x, order)


@kernel
def expand(x: Tensor, shape: Sequence[int]) -> Tensor:
    return _C_ops.expand(x, shape)


@kernel
def narrow(x: Tensor, dim: int, start: int, stop: int) -> Tensor:
    return _C_ops.slice(x, [dim], [start], [stop], [1], [])


@kernel
def clone(x: Tensor) -> Tensor:
    """A contiguous copy."""
    return _C_ops.assign(x)


@kernel
def concat(tensors: Sequence[Tensor], dim: int) -> Tensor:
    return _C_ops.concat(tensors, dim)

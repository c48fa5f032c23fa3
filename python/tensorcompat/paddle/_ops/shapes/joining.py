"""Several tensors copied into one."""

from collections.abc import Sequence

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import axis
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import gradients, shortcuts, views
from tensorcompat.paddle._kernels.casts import cast

from ..rules.operation import operation
from ..rules.promotion import promote_types
from .reshaping import at_least

__builtins__ = PORTED


def _listed(tensors: Sequence[Tensor], api: str) -> Sequence[Tensor]:
    """The tensors, in the dtype of the result."""
    if not isinstance(tensors, (list, tuple)):
        raise TypeError(f"{api} takes a list or tuple of tensors, not {type(tensors).__name__}")
    if not tensors:
        raise ValueError(f"{api} needs at least one tensor")
    dtype, mixed = None, False
    for item in tensors:
        if not isinstance(item, Tensor):
            raise TypeError(f"{api} takes tensors, but was given a {type(item).__name__}")
        if dtype is None:
            dtype = item.dtype
        elif item.dtype is not dtype:
            dtype, mixed = promote_types(dtype, item.dtype), True
    return [cast(item, dtype) for item in tensors] if mixed else tensors


@operation("torch.cat torch.concat torch.concatenate", out=True)
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    if (joined := shortcuts.joined(tensors, dim, False)) is not None:
        return joined
    tensors = _listed(tensors, "cat")
    # A 1-d empty tensor may be joined to anything.
    shapes = [shape for item in tensors if (shape := list(item.shape)) != [0]]
    if not shapes:
        return gradients.constant([0], 0, tensors[0].dtype, *tensors)
    if not all(shapes):
        raise RuntimeError("cat: a 0-d tensor cannot be concatenated")
    first = shapes[0]
    dim = axis(dim, len(first))
    for shape in shapes:
        if shape != first and (
            len(shape) != len(first) or [*shape[:dim], first[dim], *shape[dim + 1 :]] != first
        ):
            raise RuntimeError(f"cat: shapes {first} and {shape} differ outside dimension {dim}")
    if len(shapes) < len(tensors):
        first[dim] = 0
        tensors = [views.reshape(item, first) if item.shape == (0,) else item for item in tensors]
    return views.concat(tensors, dim)


@operation("torch.stack", out=True)
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    if (joined := shortcuts.joined(tensors, dim, True)) is not None:
        return joined
    tensors = _listed(tensors, "stack")
    shape = tensors[0].shape
    for item in tensors:
        if item.shape != shape:
            raise RuntimeError(f"stack: shapes {list(shape)} and {list(item.shape)} are not equal")
    return views.stack(tensors, axis(dim, len(shape) + 1))


@operation("torch.hstack", out=True)
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    tensors = [at_least(item, 1) for item in _listed(tensors, "hstack")]
    return cat(tensors, 0 if tensors[0].ndim == 1 else 1)


@operation("torch.vstack torch.row_stack", out=True)
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat([at_least(item, 2) for item in _listed(tensors, "vstack")], 0)


@operation("torch.dstack", out=True)
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat([at_least(item, 3) for item in _listed(tensors, "dstack")], 2)


@operation("torch.column_stack", out=True)
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    tensors = _listed(tensors, "column_stack")
    return cat(
        [item if item.ndim > 1 else views.reshape(item, [item.numel(), 1]) for item in tensors], 1
    )


@operation("torch.block_diag")
def block_diag(*tensors: Tensor) -> Tensor:
    if not tensors:
        return torch.zeros(1, 0)
    blocks = [at_least(item, 2) for item in _listed(tensors, "block_diag")]
    if any(block.ndim > 2 for block in blocks):
        raise RuntimeError("block_diag takes tensors with at most 2 dimensions")
    rows, left, right = [], 0, sum(block.shape[1] for block in blocks)
    for block in blocks:
        height, width = block.shape
        right -= width
        before, after = (block.new_zeros([height, gap]) for gap in (left, right))
        rows.append(cat([before, block, after], 1))
        left += width
    return cat(rows, 0)

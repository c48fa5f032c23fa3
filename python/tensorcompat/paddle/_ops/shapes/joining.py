"""Several tensors copied into one."""

from collections.abc import Sequence
from functools import reduce

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import axis, numel
from tensorcompat.paddle._base.dtypes import Default
from tensorcompat.paddle._kernels.casts import cast

from ..rules.operation import operation
from ..rules.promotion import promote_types
from ._layout import reshaped, zeros
from .reshaping import at_least


def _listed(tensors: Sequence[Tensor], api: str) -> list[Tensor]:
    """The tensors, in the dtype of the result."""
    if not isinstance(tensors, (list, tuple)):
        raise TypeError(f"{api} takes a list or tuple of tensors, not {type(tensors).__name__}")
    if not tensors:
        raise ValueError(f"{api} needs at least one tensor")
    for item in tensors:
        if not isinstance(item, Tensor):
            raise TypeError(f"{api} takes tensors, but was given a {type(item).__name__}")
    dtypes = [item.dtype for item in tensors]
    dtype = reduce(promote_types, dtypes)
    return [
        item if own is dtype else cast(item, dtype)
        for item, own in zip(tensors, dtypes, strict=True)
    ]


@operation("torch.cat torch.concat torch.concatenate", out=True)
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    tensors = _listed(tensors, "cat")
    # A 1-d empty tensor may be joined to anything.
    shapes = [shape for item in tensors if (shape := list(item.shape)) != [0]]
    if not shapes:
        return zeros([0], tensors[0].dtype, *tensors)
    if not all(shapes):
        raise RuntimeError("cat: a 0-d tensor cannot be concatenated")
    first = shapes[0]
    dim = axis(dim, len(first))
    for shape in shapes[1:]:
        if (
            len(shape) != len(first)
            or shape[:dim] != first[:dim]
            or shape[dim + 1 :] != first[dim + 1 :]
        ):
            raise RuntimeError(f"cat: shapes {first} and {shape} differ outside dimension {dim}")
    if len(shapes) == len(tensors) and all(map(all, shapes)):
        return _C_ops.concat(tensors, dim)
    filled = [item for item in tensors if numel(item)]
    shape = [*first[:dim], sum(shape[dim] for shape in shapes), *first[dim + 1 :]]
    if not filled:
        return zeros(shape, tensors[0].dtype, *tensors)
    wanting = [item for item in tensors if not numel(item) and not item.stop_gradient]
    shape[dim] = 0
    return _C_ops.concat(filled + [reshaped(item, shape) for item in wanting], dim)


@operation("torch.stack", out=True)
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    tensors = _listed(tensors, "stack")
    shape = list(tensors[0].shape)
    for item in tensors:
        if item.shape != shape:
            raise RuntimeError(f"stack: shapes {shape} and {list(item.shape)} are not equal")
    dim = axis(dim, len(shape) + 1)
    if 0 in shape:
        return zeros([*shape[:dim], len(tensors), *shape[dim:]], tensors[0].dtype, *tensors)
    return _C_ops.stack(tensors, dim)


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
    return cat([item if item.ndim > 1 else reshaped(item, [numel(item), 1]) for item in tensors], 1)


@operation("torch.block_diag")
def block_diag(*tensors: Tensor) -> Tensor:
    if not tensors:
        return zeros([1, 0], Default.dtype)
    blocks = [at_least(item, 2) for item in _listed(tensors, "block_diag")]
    if any(block.ndim > 2 for block in blocks):
        raise RuntimeError("block_diag takes tensors with at most 2 dimensions")
    rows, left, right = [], 0, sum(block.shape[1] for block in blocks)
    for block in blocks:
        height, width = block.shape
        right -= width
        before, after = (zeros([height, gap], block.dtype) for gap in (left, right))
        rows.append(cat([before, block, after], 1))
        left += width
    return cat(rows, 0)

"""Diagonals and triangles of matrices."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import axes, integer
from tensorcompat.paddle._base.dtypes import as_dtype, int32, int64
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import gradients, indexing, strided_views, views
from tensorcompat.paddle._kernels.aliasing import link

from ..rules.operation import declare, operation
from .storage import copy_, fill_

__builtins__ = PORTED


def _triangle(input: Tensor, diagonal: int, upper: bool) -> Tensor:
    if input.ndim < 2:
        raise RuntimeError("a triangle is taken of a tensor with at least 2 dimensions")
    if type(diagonal := integer(diagonal)) is int:
        diagonal = max(-(2**30), min(diagonal, 2**30))  # Paddle's is an int32
    return indexing.triangle(input, diagonal, upper)


@operation("tril Tensor.tril_", out=True)
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    return _triangle(input, diagonal, False)


@operation("triu Tensor.triu_", out=True)
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    return _triangle(input, diagonal, True)


def _triangle_indices(api: str, find: Callable[..., Any]) -> None:
    @operation(api)
    def apply(
        row: int,
        col: int,
        offset: int = 0,
        *,
        dtype: Any = None,
        device: Any = None,
        layout: Any = None,
        pin_memory: bool | None = False,
        requires_grad: bool = False,
    ) -> Tensor:
        if pin_memory or str(layout) not in ("None", "torch.strided"):
            raise unsupported(api, "pin_memory or layout", "indices are dense and not pinned")
        dtype, row, col = as_dtype(dtype, int64), integer(row), integer(col)
        if min(row, col) < 0 or requires_grad or dtype not in (int64, int32):
            raise RuntimeError(f"{api} takes sizes that are not negative, and makes int64 or int32")
        return torch.tensor(np.stack(find(row, integer(offset), col)), dtype=dtype, device=device)


_triangle_indices("torch.tril_indices", np.tril_indices)
_triangle_indices("torch.triu_indices", np.triu_indices)


@operation("torch.diagonal Tensor.diagonal")
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    first, second = axes([dim1, dim2], input.ndim)
    return link(strided_views.diagonal(input, integer(offset), first, second), input)


declare("torch.linalg.diagonal", diagonal, "A, *, offset=0, dim1=-2, dim2=-1", input="A")


@operation("torch.diag_embed Tensor.diag_embed")
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    if not input.ndim:
        raise IndexError("diag_embed needs a tensor with at least one dimension")
    *shape, length = input.shape
    for dim in sorted(axes([dim1, dim2], input.ndim + 1)):
        shape.insert(dim, length + abs(integer(offset)))
    if 0 in input.shape:
        return gradients.constant(shape, 0, input.dtype, input)
    result = input.new_zeros(shape)
    copy_(diagonal(result, offset, dim1, dim2), input)
    return result


@operation("torch.diag Tensor.diag", out=True)
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    if input.ndim not in (1, 2):
        raise RuntimeError(f"diag takes a vector or a matrix, not a {input.ndim}-d tensor")
    if input.ndim == 1:
        return diag_embed(input, diagonal)
    return views.clone(strided_views.diagonal(input, integer(diagonal), 0, 1))


@operation("torch.diagflat Tensor.diagflat")
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    return diag_embed(views.reshape(input, [input.numel()]), offset)


@operation("Tensor.fill_diagonal_")
def fill_diagonal_(input: Tensor, fill_value: Any, wrap: bool = False) -> Tensor:
    shape = input.shape
    if len(shape) < 2 or (len(shape) > 2 and len(set(shape)) > 1):
        raise RuntimeError("fill_diagonal_ takes a matrix, or a tensor whose sizes are all equal")
    rows, columns = shape[:2]
    # In a tall matrix that wraps, the diagonal starts again one row after it has ended.
    for top in range(0, rows if wrap else 1, columns + 1):
        steps = input.stride()
        line = strided_views.as_strided(
            input, [min(rows - top, columns)], [sum(steps)], top * steps[0]
        )
        fill_(link(line, input), fill_value)
    return input

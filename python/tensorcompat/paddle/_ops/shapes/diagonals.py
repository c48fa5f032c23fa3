"""Diagonals and triangles of matrices."""

from collections.abc import Callable
from typing import Any

import numpy as np
import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.devices import check_device
from tensorcompat.paddle._base.dims import axes, integer, numel
from tensorcompat.paddle._base.dtypes import as_dtype
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._kernels.aliasing import index_tensor, link
from tensorcompat.paddle._kernels.casts import cast

from ..rules.operation import operation
from ._layout import moved, reshaped, restrided, zeros
from .storage import copy_, fill_


def _triangle(kernel: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def apply(input: Tensor, diagonal: int = 0) -> Tensor:
        shape = input.shape
        if len(shape) < 2:
            raise RuntimeError("a triangle is taken of a tensor with at least 2 dimensions")
        if not numel(input):
            return zeros(shape, input.dtype, input)
        return moved(kernel, input, max(-shape[-2], min(integer(diagonal), shape[-1])))

    return apply


tril = operation("torch.tril Tensor.tril Tensor.tril_", out=True)(_triangle(_C_ops.tril))
triu = operation("torch.triu Tensor.triu Tensor.triu_", out=True)(_triangle(_C_ops.triu))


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
        check_device(api, device)
        if pin_memory or str(layout) not in ("None", "torch.strided"):
            raise unsupported(api, "pin_memory or layout", "indices are dense and not pinned")
        dtype, row, col = as_dtype(dtype, paddle.int64), integer(row), integer(col)
        if min(row, col) < 0 or requires_grad or dtype not in (paddle.int64, paddle.int32):
            raise RuntimeError(f"{api} takes sizes that are not negative, and makes int64 or int32")
        return cast(index_tensor(np.stack(find(row, integer(offset), col))), dtype)


_triangle_indices("torch.tril_indices", np.tril_indices)
_triangle_indices("torch.triu_indices", np.triu_indices)


@operation("torch.diagonal Tensor.diagonal")
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    shape, strides, offset = input.shape, input.strides, integer(offset)
    first, second = axes([dim1, dim2], len(shape))
    row, column = max(-offset, 0), max(offset, 0)
    length = max(min(shape[first] - row, shape[second] - column), 0)
    others = [dim for dim in range(len(shape)) if dim not in (first, second)]
    view = restrided(
        input,
        [*(shape[dim] for dim in others), length],
        [*(strides[dim] for dim in others), strides[first] + strides[second]],
        input.offset + (row * strides[first] + column * strides[second]) * input.element_size(),
    )
    return link(view, input)


@operation("torch.linalg.diagonal")
def _linalg_diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    return diagonal(A, offset, dim1, dim2)


@operation("torch.diag_embed Tensor.diag_embed")
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    if not input.ndim:
        raise IndexError("diag_embed needs a tensor with at least one dimension")
    *shape, length = input.shape
    for dim in sorted(axes([dim1, dim2], input.ndim + 1)):
        shape.insert(dim, length + abs(integer(offset)))
    if not numel(input):
        return zeros(shape, input.dtype, input)
    result = zeros(shape, input.dtype)
    copy_(diagonal(result, offset, dim1, dim2), input)
    return result


@operation("torch.diag Tensor.diag", out=True)
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    if input.ndim not in (1, 2):
        raise RuntimeError(f"diag takes a vector or a matrix, not a {input.ndim}-d tensor")
    if input.ndim == 1:
        return diag_embed(input, diagonal)
    return _C_ops.assign(_linalg_diagonal(input, offset=diagonal))


@operation("torch.diagflat Tensor.diagflat")
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    return diag_embed(reshaped(input, [numel(input)]), offset)


@operation("Tensor.fill_diagonal_")
def fill_diagonal_(input: Tensor, fill_value: Any, wrap: bool = False) -> Tensor:
    shape = input.shape
    if len(shape) < 2 or (len(shape) > 2 and len(set(shape)) > 1):
        raise RuntimeError("fill_diagonal_ takes a matrix, or a tensor whose sizes are all equal")
    rows, columns = shape[:2]
    # In a tall matrix that wraps, the diagonal starts again one row after it has ended.
    for top in range(0, rows if wrap else 1, columns + 1):
        start = input.offset + top * input.strides[0] * input.element_size()
        line = restrided(input, [min(rows - top, columns)], [sum(input.strides)], start)
        fill_(link(line, input), fill_value)
    return input

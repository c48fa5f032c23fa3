"""Sums, softmax and products of sparse tensors."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dims import Dims, axes, axis
from tensorcompat.paddle._base.dtypes import as_dtype
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.sparse import is_dense

from ..rules.layouts import layout
from ..rules.operation import operation
from ._storage import SPARSE, Parts, added_up, parts_of, sparse

__builtins__ = PORTED


def _in_dtype(input: Tensor, dtype: Any, api: str) -> Parts:
    parts = parts_of(input, api, layout.sparse_coo).merged()
    return parts._replace(values=cast(parts.values, as_dtype(dtype, parts.values.dtype)))


def _without(parts: Parts, dims: list[int]) -> Parts:
    """The entries, with these dimensions left out of their indices and of the shape."""
    rows = [dim for dim in range(parts.rank) if dim not in dims]
    shape = tuple(size for dim, size in enumerate(parts.shape) if dim not in dims)
    return Parts(parts.indices[rows], parts.values, shape)


@covers("torch.sparse.sum")
def sum(input: Tensor, dim: Dims | None = None, dtype: Any = None) -> Tensor:
    parts = _in_dtype(input, dtype, "sparse.sum")
    if dim is None:
        return torch.sum(parts.values, dtype=dtype)
    dims = axes(dim, len(parts.shape))
    if inner := [each - parts.rank + 1 for each in dims if each >= parts.rank]:
        parts = parts._replace(values=torch.sum(parts.values, inner))
    parts = _without(parts, dims)
    return sparse(parts.merged()) if parts.rank else torch.sum(parts.values, 0)


def _normalised(name: str) -> None:
    @operation(f"torch.sparse.{name}")
    def apply(input: Tensor, dim: int, dtype: Any = None) -> Tensor:
        parts = _in_dtype(input, dtype, f"sparse.{name}")
        dim, values = axis(dim, len(parts.shape)), parts.values
        if dim >= parts.rank:
            values = getattr(torch, name)(values, dim - parts.rank + 1)
        elif values.numel():
            lines, groups = _without(parts, [dim]).positions().unique(return_inverse=True)
            blank = values.new_zeros((len(lines), *values.shape[1:]))
            top = blank.index_reduce(0, groups, values.detach(), "amax", include_self=False)
            shifted = values - top[groups]
            values = shifted - added_up(shifted.exp(), groups, len(lines))[groups].log()
            values = torch.exp(values) if name == "softmax" else values
        return sparse(parts._replace(values=values))


_normalised("softmax")
_normalised("log_softmax")


def _product(left: Tensor, right: Tensor) -> Tensor:
    if is_dense(left):
        if is_dense(right):
            return torch.mm(left, right)
        return torch.t_copy(_product(_transpose(right), torch.t(left)))
    if not is_dense(right):
        raise unsupported("torch.sparse.mm", "two sparse tensors", "make the second dense")
    parts = parts_of(left, "sparse.mm")
    if parts.rank != 2 or right.ndim != 2 or parts.shape[1:] != right.shape[:1]:
        raise RuntimeError(f"shapes {parts.shape} and {list(right.shape)} cannot be multiplied")
    if parts.values.dtype is not right.dtype:
        raise RuntimeError("both factors of a product must have the same dtype")
    rows, columns = parts.indices
    return added_up(right.index_select(0, columns) * parts.values[:, None], rows, parts.shape[0])


@covers("torch.sparse.mm")
def mm(sparse: Tensor, dense: Tensor, reduce: str = "sum") -> Tensor:
    if reduce != "sum":
        raise unsupported("torch.sparse.mm", "reduce", "products are only summed")
    return _product(sparse, dense)


@covers("torch.spmm torch.dsmm")
def spmm(input: Tensor, mat2: Tensor) -> Tensor:
    return _product(input, mat2)


@covers("torch.sparse.addmm")
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    product = _product(mat1, mat2) * alpha
    return product.add(input.expand_as(product), alpha=beta) if beta else product


def _matmul(input: Tensor, other: Tensor) -> Tensor:
    if is_dense(other) and other.ndim == 1:
        return torch.squeeze(_product(input, torch.unsqueeze(other, 1)), 1)
    return _product(input, other)


def _transpose(input: Tensor, dim0: int = 0, dim1: int = 1) -> Tensor:
    parts = parts_of(input, "transpose")
    order = list(range(len(parts.shape)))
    first, second = axis(dim0, len(order)), axis(dim1, len(order))
    if parts.layout is not layout.sparse_coo or max(first, second) >= parts.rank:
        raise unsupported(
            "torch.Tensor.transpose", "CSR or dense dimensions", "only COO indices are swapped"
        )
    order[first], order[second] = second, first
    shape = tuple(parts.shape[dim] for dim in order)
    return sparse(Parts(parts.indices[order[: parts.rank]], parts.values, shape))


SPARSE.update(
    addmm=addmm,
    mm=spmm,
    mv=lambda input, vec: _matmul(input, vec),
    matmul=_matmul,
    __matmul__=_matmul,
    t=lambda input: _transpose(input, 0, -1),
    transpose=_transpose,
)

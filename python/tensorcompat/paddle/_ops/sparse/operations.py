"""Arithmetic on sparse tensors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from paddle import Tensor

from tensorcompat._core import Switch
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dims import Dims, axes, axis
from tensorcompat.paddle._base.dtypes import as_dtype
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.registry import TENSOR
from tensorcompat.paddle._kernels.aliasing import index_tensor
from tensorcompat.paddle._kernels.casts import cast

from ..rules.layouts import layout
from ..rules.operation import operation
from ..shapes._layout import reshaped, zeros
from ..shapes._positions import replaced, taken
from ._storage import SPARSE, Parts, SparseTensor, is_dense, parts_of, sparse


def _in_dtype(input: Tensor, dtype: Any, api: str) -> Parts:
    parts = parts_of(input, api, layout.sparse_coo).merged()
    return parts._replace(values=cast(parts.values, as_dtype(dtype, parts.values.dtype)))


def _without(parts: Parts, dims: list[int]) -> Parts:
    """The entries, with these dimensions left out of their indices and of the shape."""
    rows = [dim for dim in range(parts.rank) if dim not in dims]
    shape = [size for dim, size in enumerate(parts.shape) if dim not in dims]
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
        elif values.size:
            lines, groups = np.unique(_without(parts, [dim]).positions(), return_inverse=True)
            blank, index = (
                zeros([lines.size, *values.shape[1:]], values.dtype),
                index_tensor(groups),
            )
            top = torch.index_reduce(blank, 0, index, values.detach(), "amax", include_self=False)
            shifted = torch.sub(values, taken(top, 1, groups))
            totals = taken(replaced(blank, 1, groups, torch.exp(shifted), True), 1, groups)
            values = torch.sub(shifted, torch.log(totals))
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
    terms = torch.mul(taken(right, 1, columns), reshaped(parts.values, [rows.size, 1]))
    return replaced(zeros([parts.shape[0], right.shape[1]], right.dtype), 1, rows, terms, True)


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
    product = torch.mul(_product(mat1, mat2), alpha)
    return (
        torch.add(product, torch.broadcast_to(input, product.shape), alpha=beta)
        if beta
        else product
    )


def _matmul(self: Tensor, other: Tensor) -> Tensor:
    if is_dense(other) and other.ndim == 1:
        return torch.squeeze(_product(self, torch.unsqueeze(other, 1)), 1)
    return _product(self, other)


def _transpose(self: Tensor, dim0: int = 0, dim1: int = 1) -> Tensor:
    parts = parts_of(self, "transpose")
    order = list(range(len(parts.shape)))
    first, second = axis(dim0, len(order)), axis(dim1, len(order))
    if parts.layout is not layout.sparse_coo or max(first, second) >= parts.rank:
        raise unsupported(
            "torch.Tensor.transpose", "CSR or dense dimensions", "only COO indices are swapped"
        )
    order[first], order[second] = second, first
    shape = [parts.shape[dim] for dim in order]
    return sparse(Parts(parts.indices[order[: parts.rank]], parts.values, shape))


def _on_values(name: str) -> Callable[..., Tensor]:
    """A method that takes zero to zero and sums to sums, so that the indices stay as they are."""

    def apply(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if any(isinstance(item, Tensor) and item.ndim for item in (*args, *kwargs.values())):
            raise unsupported(
                "torch.Tensor", "a sparse tensor and another", "call to_dense() first"
            )
        parts = parts_of(self, name)
        values = TENSOR[name](parts.values, *args, **kwargs)
        return self if values is parts.values else sparse(parts._replace(values=values))

    return apply


SPARSE.update(
    {
        name: _on_values(name)
        for name in ["clone", "cpu", "detach", "div", "double", "float", "mul", "neg", "to"]
    },
    mm=lambda self, mat2: _product(self, mat2),
    matmul=_matmul,
    t=lambda self: _transpose(self, 0, -1),
    transpose=lambda self, dim0, dim1: _transpose(self, dim0, dim1),
)

_OPERATORS = {
    "__matmul__": _matmul,
    "__rmatmul__": lambda self, other: _product(other, self),
    "__mul__": SPARSE["mul"],
    "__rmul__": SPARSE["mul"],
    "__truediv__": SPARSE["div"],
    "__neg__": SPARSE["neg"],
    "__repr__": lambda self: TENSOR["__repr__"](parts_of(self, "repr").native()),
    "__str__": lambda self: TENSOR["__repr__"](parts_of(self, "str").native()),
}
for _name in _OPERATORS:
    setattr(SparseTensor, _name, Switch(_name, _OPERATORS, getattr(Tensor, _name)))

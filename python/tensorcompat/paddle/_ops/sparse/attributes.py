"""What a sparse tensor says about itself."""

import math
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.dims import Size, axis
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.sparse import is_dense

from ..rules.layouts import layout
from ._storage import SPARSE, Parts, holding, parts_of, sparse

__builtins__ = PORTED

define("Tensor._nnz", lambda self: parts_of(self, "_nnz").indices.shape[1])
define("Tensor._values", lambda self: parts_of(self, "_values", layout.sparse_coo).values.detach())
define("Tensor._indices", lambda self: parts_of(self, "_indices", layout.sparse_coo).indices)


@covers("Tensor.is_coalesced")
def is_coalesced(self: Tensor) -> bool:
    return parts_of(self, "is_coalesced", layout.sparse_coo).coalesced


@covers("Tensor.coalesce")
def coalesce(self: Tensor) -> Tensor:
    return self if is_coalesced(self) else sparse(parts_of(self, "coalesce").merged())


def _settled(tensor: Tensor, api: str, wanted: layout | None = None) -> Parts:
    parts = parts_of(tensor, api, wanted)
    if parts.layout is layout.sparse_coo and not parts.coalesced:
        raise RuntimeError(f"cannot get the {api} of an uncoalesced tensor: call coalesce() first")
    return parts


@covers("Tensor.indices")
def indices(self: Tensor) -> Tensor:
    return _settled(self, "indices", layout.sparse_coo).indices


@covers("Tensor.values")
def values(self: Tensor) -> Tensor:
    return _settled(self, "values").values


@covers("Tensor.crow_indices")
def crow_indices(self: Tensor) -> Tensor:
    parts = parts_of(self, "crow_indices", layout.sparse_csr)
    return parts.row_starts().to(parts.index_dtype)


@covers("Tensor.col_indices")
def col_indices(self: Tensor) -> Tensor:
    parts = parts_of(self, "col_indices", layout.sparse_csr)
    return parts.indices[1].to(parts.index_dtype)


@covers("Tensor.sparse_dim")
def sparse_dim(self: Tensor) -> int:
    return 0 if is_dense(self) else parts_of(self, "sparse_dim").rank


@covers("Tensor.dense_dim")
def dense_dim(self: Tensor) -> int:
    return len(self.shape) - sparse_dim(self)


def _of_parts(read: Callable[..., Any]) -> Callable[..., Any]:
    return lambda input, *args, **kwargs: read(parts_of(input, "this"), *args, **kwargs)


def _size(parts: Parts, dim: int | None = None) -> Any:
    return Size(parts.shape) if dim is None else parts.shape[axis(dim, len(parts.shape))]


def _grad(parts: Parts) -> Tensor | None:
    grad = parts.values.grad
    return None if grad is None else sparse(parts._replace(values=grad))


def _set_grad(self: Tensor, grad: Tensor | None) -> None:
    parts = parts_of(self, "grad")
    if grad is not None and not parts.indices.equal(parts_of(grad, "grad").indices):
        raise RuntimeError("the grad of a sparse tensor must have its indices")
    parts.values.grad = None if grad is None else parts_of(grad, "grad").values


def _requires_grad_(self: Tensor, requires_grad: bool = True) -> Tensor:
    parts = parts_of(self, "requires_grad_")
    # The tensor that gave the values must not change with them.
    values = parts.values if parts.values.requires_grad else parts.values.detach()
    return holding(self, parts._replace(values=values.requires_grad_(requires_grad)))


def _of_values(name: str) -> Callable[..., Any]:
    return _of_parts(lambda parts: getattr(parts.values, name))


SPARSE.update(
    {name: property(_of_values(name)) for name in ("device", "dtype", "grad_fn", "is_leaf")}
)
SPARSE.update(
    shape=property(_of_parts(_size)),
    ndim=property(_of_parts(lambda parts: len(parts.shape))),
    layout=property(_of_parts(lambda parts: parts.layout)),
    is_sparse=property(Tensor.is_sparse_coo),
    is_sparse_csr=property(Tensor.is_sparse_csr),
    requires_grad=property(_of_values("requires_grad"), _requires_grad_),
    grad=property(_of_parts(_grad), _set_grad),
    size=_of_parts(_size),
    dim=_of_parts(lambda parts: len(parts.shape)),
    numel=_of_parts(lambda parts: math.prod(parts.shape)),
    is_floating_point=_of_parts(lambda parts: parts.values.is_floating_point()),
    is_complex=_of_parts(lambda parts: parts.values.is_complex()),
    requires_grad_=_requires_grad_,
)

"""What a sparse tensor says about itself."""

import math
from collections.abc import Callable
from typing import Any

from paddle import Tensor

from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.dims import Size, axis
from tensorcompat.paddle._base.registry import TENSOR
from tensorcompat.paddle._kernels.aliasing import index_tensor
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.grads import detach, set_requires_grad

from ..rules.layouts import layout
from ._storage import SPARSE, Parts, is_dense, parts_of, sparse

define("Tensor._nnz", lambda self: parts_of(self, "_nnz").indices.shape[1])
define("Tensor._values", lambda self: detach(parts_of(self, "_values", layout.sparse_coo).values))
define(
    "Tensor._indices",
    lambda self: index_tensor(parts_of(self, "_indices", layout.sparse_coo).indices),
)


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
    return index_tensor(_settled(self, "indices", layout.sparse_coo).indices)


@covers("Tensor.values")
def values(self: Tensor) -> Tensor:
    return _settled(self, "values").values


@covers("Tensor.crow_indices")
def crow_indices(self: Tensor) -> Tensor:
    parts = parts_of(self, "crow_indices", layout.sparse_csr)
    return cast(index_tensor(parts.row_starts()), parts.index_dtype)


@covers("Tensor.col_indices")
def col_indices(self: Tensor) -> Tensor:
    parts = parts_of(self, "col_indices", layout.sparse_csr)
    return cast(index_tensor(parts.indices[1]), parts.index_dtype)


@covers("Tensor.sparse_dim")
def sparse_dim(self: Tensor) -> int:
    return 0 if is_dense(self) else parts_of(self, "sparse_dim").rank


@covers("Tensor.dense_dim")
def dense_dim(self: Tensor) -> int:
    return len(self.shape if is_dense(self) else parts_of(self, "dense_dim").shape) - sparse_dim(
        self
    )


def _of_parts(read: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: read(parts_of(self, "this"), *args, **kwargs)


def _size(parts: Parts, dim: int | None = None) -> Any:
    return Size(parts.shape) if dim is None else parts.shape[axis(dim, len(parts.shape))]


def _grad(parts: Parts) -> Tensor | None:
    grad = TENSOR["grad"].fget(parts.values)
    return None if grad is None else sparse(parts._replace(values=grad))


def _requires_grad_(self: Tensor, requires_grad: bool = True) -> Tensor:
    parts = parts_of(self, "requires_grad_")
    if parts.values.stop_gradient:  # the tensor that gave the values must not change with them
        parts = vars(self)["_parts"] = parts._replace(values=detach(parts.values))
    set_requires_grad(parts.values, requires_grad)
    Tensor.reconstruct_from_(self, parts.native(), False)
    return self


SPARSE.update(
    shape=property(_of_parts(_size)),
    ndim=property(_of_parts(lambda parts: len(parts.shape))),
    dtype=property(_of_parts(lambda parts: parts.values.dtype)),
    layout=property(_of_parts(lambda parts: parts.layout)),
    is_sparse=property(Tensor.is_sparse_coo),
    is_sparse_csr=property(Tensor.is_sparse_csr),
    requires_grad=property(_of_parts(lambda parts: not parts.values.stop_gradient)),
    grad=property(_of_parts(_grad)),
    size=_of_parts(_size),
    dim=_of_parts(lambda parts: len(parts.shape)),
    numel=_of_parts(lambda parts: math.prod(parts.shape)),
    requires_grad_=_requires_grad_,
)

"""Making sparse tensors, and dense ones from them."""

from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, leave_out
from tensorcompat.paddle._base.dims import integer, integers
from tensorcompat.paddle._base.dtypes import Kind, as_dtype, float32, float64, int64, kind
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.sparse import is_dense

from ..rules.factory import check_placement
from ..rules.layouts import layout as layouts
from ..rules.operation import operation
from . import arithmetic, attributes, operations  # noqa: F401 (they fill in SPARSE)
from ._storage import Parts, compressed, parts_of, sparse

__builtins__ = PORTED

leave_out(
    """torch.sparse_csc_tensor torch.sparse_bsr_tensor torch.sparse_bsc_tensor
    torch.sparse_compressed_tensor Tensor.to_sparse_csc Tensor.to_sparse_bsr
    Tensor.to_sparse_bsc""",
    "Paddle has only the COO and CSR layouts",
)


def _checked(parts: Parts, requires_grad: bool) -> Tensor:
    wanted = (parts.indices.shape[1], *parts.shape[parts.rank :])
    if parts.rank > len(parts.shape) or parts.values.shape != wanted:
        raise RuntimeError(
            f"indices of shape {list(parts.indices.shape)} and values of shape "
            f"{list(parts.values.shape)} do not make a sparse tensor of shape {parts.shape}"
        )
    for dim, row in enumerate(parts.indices):
        if ((row < 0) | (row >= parts.shape[dim])).any():
            raise RuntimeError(f"an index is outside dimension {dim} of shape {parts.shape}")
    if requires_grad and not tracked(parts.values):
        parts = parts._replace(values=parts.values.detach().requires_grad_())
    return sparse(parts)


def _indices(data: Any, like: Tensor) -> Tensor:
    tensor = torch.as_tensor(data, device=like.device)
    return tensor if kind(tensor) == Kind.INTEGER else tensor.long()


def _sizes_holding(indices: Tensor) -> list[int]:
    return [int(row.max()) + 1 if len(row) else 0 for row in indices]


@covers("torch.sparse_coo_tensor")
def sparse_coo_tensor(
    indices: Any = None,
    values: Any = None,
    size: Sequence[int] | None = None,
    *,
    dtype: Any = None,
    device: Any = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
    check_invariants: bool | None = None,
    is_coalesced: bool | None = None,
) -> Tensor:
    """The indices are checked whatever `check_invariants` says."""
    check_placement("torch.sparse_coo_tensor", None, device, pin_memory)
    if values is None:  # only a size: there are no entries
        size = integers(size if indices is None else indices)
        indices, values, is_coalesced = torch.empty(len(size), 0), [], True
    values = torch.as_tensor(values, dtype=dtype, device=device)
    found = _indices(indices, values).long()
    if found.ndim != 2:
        raise RuntimeError(f"indices must have 2 dimensions, not shape {list(found.shape)}")
    values = values if values.ndim else values.reshape(1)
    if size is None:
        size = [*_sizes_holding(found), *values.shape[1:]]
    coalesced = found.shape[1] < 2 if is_coalesced is None else is_coalesced
    return _checked(Parts(found, values, tuple(integers(size)), coalesced), requires_grad)


@covers("torch.sparse_csr_tensor")
def sparse_csr_tensor(
    crow_indices: Any,
    col_indices: Any,
    values: Any,
    size: Sequence[int] | None = None,
    *,
    dtype: Any = None,
    layout: Any = None,
    device: Any = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
    check_invariants: bool | None = None,
) -> Tensor:
    """The indices are checked whatever `check_invariants` says."""
    check_placement("torch.sparse_csr_tensor", None, device, pin_memory)
    if layout not in (None, layouts.sparse_csr):
        raise RuntimeError(f"sparse_csr_tensor cannot make a {layout} tensor")
    values = torch.as_tensor(values, dtype=dtype, device=device)
    starts, columns = _indices(crow_indices, values), _indices(col_indices, values)
    if size is None:
        size = [len(starts) - 1, *_sizes_holding(columns[None])]
    parts = compressed(starts, columns, values, tuple(integers(size)))
    return _checked(parts, requires_grad)


def _legacy_constructor(name: str, dtype: Any) -> None:
    @covers(f"torch.sparse.{name}")
    def make(*args: Any, size: Any = None, device: Any = None, **parts: Tensor) -> Tensor:
        if not parts and not any(isinstance(item, Tensor) for item in args):
            shape = size or (args[0] if len(args) == 1 else args or [0])
            return sparse_coo_tensor(size=shape, dtype=dtype, device=device)
        named: dict[str, Any] = parts if size is None else {**parts, "size": size}
        tensor = sparse_coo_tensor(*args, **named, device=device)
        if parts_of(tensor, name).values.dtype is not dtype:
            raise RuntimeError(f"the values of a torch.sparse.{name} must have its dtype")
        return tensor


_legacy_constructor("FloatTensor", float32)
_legacy_constructor("DoubleTensor", float64)
_legacy_constructor("LongTensor", int64)


@operation("Tensor.to_dense")
def to_dense(input: Tensor, dtype: Any = None, *, masked_grad: bool | None = None) -> Tensor:
    if is_dense(input):
        return cast(input, as_dtype(dtype, input.dtype))
    if dtype is not None:
        raise RuntimeError("to_dense takes no dtype for a sparse tensor")
    if masked_grad is False:
        raise unsupported(
            "torch.Tensor.to_dense", "masked_grad=False", "only entries have gradients"
        )
    return parts_of(input, "to_dense").dense()


def _entries(input: Tensor, rank: int) -> Parts:
    shape = tuple(input.shape)
    if not min(len(shape), 1) <= rank <= len(shape):
        raise RuntimeError(f"a {len(shape)}-d tensor cannot have {rank} sparse dimensions")
    used = (input != 0).any(list(range(rank, len(shape))))
    parts = Parts(used.nonzero().T.contiguous(), input, shape, True)
    return parts._replace(values=parts.taken_from(input))


@operation("Tensor.to_sparse")
def to_sparse(
    input: Tensor,
    sparse_dim: int | None = None,
    *,
    layout: Any = None,
    blocksize: Any = None,
    dense_dim: int | None = None,
) -> Tensor:
    layout = layout or layouts.sparse_coo
    if layout not in (layouts.sparse_coo, layouts.sparse_csr) or blocksize is not None:
        raise unsupported("torch.Tensor.to_sparse", "layout or blocksize", "only COO and CSR")
    if sparse_dim is not None and dense_dim is not None:
        raise TypeError("to_sparse takes sparse_dim or dense_dim, not both")
    if is_dense(input):
        rank = input.ndim - integer(dense_dim or 0) if sparse_dim is None else integer(sparse_dim)
        parts = _entries(input, rank)
    else:
        parts = parts_of(input, "to_sparse")
        if sparse_dim not in (None, parts.rank) or dense_dim is not None:
            raise RuntimeError("to_sparse cannot change which dimensions of a tensor are sparse")
        if parts.layout is layout:
            return input
    if layout is layouts.sparse_csr and (parts.rank, len(parts.shape)) != (2, 2):
        raise unsupported(
            "torch.Tensor.to_sparse_csr", "batch or dense dimensions", "only matrices"
        )
    return sparse(parts.merged()._replace(layout=layout, index_dtype=int64))


@operation("Tensor.to_sparse_coo")
def to_sparse_coo(input: Tensor) -> Tensor:
    return to_sparse(input)


@operation("Tensor.to_sparse_csr")
def to_sparse_csr(input: Tensor, dense_dim: int | None = None) -> Tensor:
    return to_sparse(input, layout=layouts.sparse_csr, dense_dim=dense_dim)


@operation("Tensor.sparse_mask")
def sparse_mask(input: Tensor, mask: Tensor) -> Tensor:
    parts = parts_of(mask, "sparse_mask")
    if input.shape != parts.shape:
        raise RuntimeError(f"sparse_mask: shapes {list(input.shape)} and {parts.shape} differ")
    return sparse(parts._replace(values=parts.taken_from(input)))

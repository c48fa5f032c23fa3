"""What a sparse tensor of ported code holds, and what keeps it away from dense kernels.

It is one of Paddle's sparse tensors, which those kernels would misread and crash on. Paddle's own
sparse kernels mishandle repeated indices, so operations work on the indices and the values.
"""

import sys
from typing import Any, NamedTuple

import numpy as np
import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import info
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.registry import TENSOR
from tensorcompat.paddle._kernels.aliasing import index_tensor

from ..rules.layouts import layout
from ..shapes._layout import reshaped, zeros
from ..shapes._positions import Indices, replaced

_PORT = "tensorcompat.paddle."
_NO_KERNELS = ("bool", "int8", "bfloat16", "float8_e4m3fn", "float8_e5m2")


class Parts(NamedTuple):
    indices: Indices  # a row for each sparse dimension, a column for each entry
    values: Tensor
    shape: list[int]
    coalesced: bool = False
    layout: layout = layout.sparse_coo
    index_dtype: Any = paddle.int64

    @property
    def rank(self) -> int:
        return len(self.indices)

    def positions(self) -> Indices:
        """Where the entries stand in the sparse dimensions, counted as if they were one."""
        found = np.zeros(self.indices.shape[1], np.int64)
        for row, size in zip(self.indices, self.shape, strict=False):
            found = found * size + row
        return found

    def row_starts(self) -> Indices:
        return np.searchsorted(self.indices[0], np.arange(self.shape[0] + 1))

    def merged(self) -> "Parts":
        """The entries in order, those at one place added up."""
        if self.coalesced:
            return self
        _, first, groups = np.unique(self.positions(), return_index=True, return_inverse=True)
        blank = zeros([first.size, *self.shape[self.rank :]], self.values.dtype)
        values = replaced(blank, 1, groups, self.values, True)
        return self._replace(indices=self.indices[:, first], values=values, coalesced=True)

    def dense(self) -> Tensor:
        blank = zeros(self.shape, self.values.dtype)
        return reshaped(replaced(blank, self.rank, self.positions(), self.values, True), self.shape)

    def native(self) -> Tensor:
        if info(self.values.dtype).name in _NO_KERNELS:
            raise unsupported(
                "torch.sparse_coo_tensor", "bool, int8, bfloat16 or float8", "Paddle has no kernels"
            )
        if self.layout is layout.sparse_coo:
            return _C_ops.sparse_sparse_coo_tensor(
                self.values, index_tensor(self.indices), self.shape
            )
        rows, columns = index_tensor(self.row_starts()), index_tensor(self.indices[1])
        frozen = self.values.stop_gradient
        return paddle.base.core.eager.sparse_csr_tensor(
            rows, columns, self.values, self.shape, frozen
        )


# The attributes that ported code sees on a sparse tensor in place of a dense one's.
SPARSE: dict[str, Any] = {}
# Those of all tensors that work on sparse ones too.
_SHARED = """
    _indices _nnz _values coalesce col_indices crow_indices dense_dim device indices is_coalesced
    is_cpu is_cuda sparse_dim to_dense to_sparse to_sparse_coo to_sparse_csr values
""".split()  # noqa: SIM905


class SparseTensor(Tensor):
    def __getattribute__(self, name: str) -> Any:
        caller = sys._getframe(1)
        if caller.f_builtins is PORTED and (name in SPARSE or name in _SHARED):
            return (SPARSE if name in SPARSE else TENSOR)[name].__get__(self, Tensor)
        ours = caller.f_builtins is PORTED or caller.f_globals.get("__name__", "").startswith(_PORT)
        if ours and not name.startswith("__") and name not in vars(self):
            if caller.f_builtins is PORTED:
                TENSOR[name]  # an AttributeError, for a name that no tensor has
            raise unsupported(
                "torch.Tensor", "a sparse tensor in a dense operation", "call to_dense() first"
            )
        return object.__getattribute__(self, name)


def sparse(parts: Parts) -> Tensor:
    tensor = SparseTensor.__new__(SparseTensor)
    Tensor.reconstruct_from_(tensor, parts.native(), False)
    tensor.__dict__["_parts"] = parts
    return tensor


def is_dense(tensor: Tensor) -> bool:
    return not Tensor.is_sparse(tensor)


def parts_of(tensor: Tensor, api: str, wanted: layout | None = None) -> Parts:
    if not isinstance(tensor, Tensor) or is_dense(tensor):
        raise RuntimeError(f"{api} takes a sparse tensor")
    parts: Parts = vars(tensor).get("_parts") or _read(tensor)
    if wanted not in (None, parts.layout):
        raise RuntimeError(f"{api} takes a {wanted} tensor, not a {parts.layout} one")
    return parts


def _read(tensor: Tensor) -> Parts:
    """The parts of a sparse tensor that Paddle code made."""
    shape = list(tensor.shape)
    if tensor.is_sparse_coo():
        indices = tensor.indices().numpy().astype(np.int64)
        return Parts(indices, tensor.values(), shape, tensor.is_coalesced())
    return compressed(tensor.crows(), tensor.cols(), tensor.values(), shape)


def compressed(starts: Tensor, columns: Tensor, values: Tensor, shape: list[int]) -> Parts:
    if len(shape) != 2 or starts.ndim != 1 or values.ndim != 1:
        raise unsupported("torch.sparse_csr_tensor", "batch or dense dimensions", "only matrices")
    bounds = starts.numpy()
    counts = np.diff(bounds)
    if counts.size != shape[0] or bounds[0] or (counts < 0).any() or bounds[-1] != columns.size:
        raise RuntimeError(
            f"crow_indices must rise from 0 to {columns.size} in {shape[0] + 1} entries"
        )
    indices = np.stack([np.arange(shape[0]).repeat(counts), columns.numpy()]).astype(np.int64)
    return Parts(indices, values, shape, False, layout.sparse_csr, starts.dtype)

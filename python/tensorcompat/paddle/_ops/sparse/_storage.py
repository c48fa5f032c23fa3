"""What a sparse tensor of ported code holds, and what keeps it away from dense kernels.

It is one of Paddle's sparse tensors, which those kernels would misread and crash on. Operations
work on its indices and values, which are dense.
"""

import math
import sys
from typing import Any, NamedTuple

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dispatch import Arguments, Keywords
from tensorcompat.paddle._base.dtypes import int64
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED, is_ported
from tensorcompat.paddle._base.registry import PORT, TENSOR
from tensorcompat.paddle._kernels.sparse import is_dense, pack, unpack

from ..rules.layouts import layout

__builtins__ = PORTED


class Parts(NamedTuple):
    indices: Tensor  # int64: a row for each sparse dimension, a column for each entry
    values: Tensor
    shape: tuple[int, ...]
    coalesced: bool = False
    layout: layout = layout.sparse_coo
    index_dtype: DType = int64

    @property
    def rank(self) -> int:
        return len(self.indices)

    def positions(self) -> Tensor:
        """Where the entries stand in the sparse dimensions, counted as if they were one."""
        found = self.indices.new_zeros(self.indices.shape[1])
        for row, size in zip(self.indices, self.shape, strict=False):
            found = found * size + row
        return found

    def row_starts(self) -> Tensor:
        rows = torch.arange(self.shape[0] + 1, device=self.indices.device)
        return torch.searchsorted(self.indices[0], rows)

    def merged(self) -> "Parts":
        """The entries in order, those at one place added up."""
        if self.coalesced:
            return self
        places, groups = self.positions().unique(return_inverse=True)
        indices = self.indices.new_zeros(self.rank, len(places)).index_copy(1, groups, self.indices)
        values = added_up(self.values, groups, len(places))
        return self._replace(indices=indices, values=values, coalesced=True)

    def dense(self) -> Tensor:
        count = math.prod(self.shape[: self.rank])
        return added_up(self.values, self.positions(), count).reshape(self.shape)

    def taken_from(self, dense: Tensor) -> Tensor:
        """The elements of a tensor of this shape at the places of the entries."""
        return dense[tuple(self.indices)] if self.rank else dense[None][self.positions()]


def added_up(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """The sum of the rows in each of `count` groups."""
    return values.new_zeros((count, *values.shape[1:])).index_add(0, groups, values)


# What ported code sees on a sparse tensor in place of a dense one's attribute. The function of
# `torch` with the same name comes here too, if any of its tensors is sparse.
SPARSE: dict[str, Any] = {}
# The attributes of all tensors that work on sparse ones too.
_SHARED = """
    _indices _nnz _values coalesce col_indices crow_indices dense_dim indices is_coalesced is_cpu
    is_cuda is_meta sparse_dim to_dense to_sparse to_sparse_coo to_sparse_csr type values
""".split()  # noqa: SIM905


class SparseTensor(Tensor):
    def __getattribute__(self, name: str) -> Any:
        caller = sys._getframe(1)
        if is_ported(caller) and (name in SPARSE or name in _SHARED):
            return (SPARSE if name in SPARSE else TENSOR)[name].__get__(self, Tensor)
        ours = is_ported(caller) or caller.f_globals.get("__name__", "").startswith(PORT)
        if ours and not name.startswith("__") and name not in vars(self):
            if is_ported(caller):
                TENSOR[name]  # an AttributeError, for a name that no tensor has
            raise refusal()
        return object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        if not is_ported(sys._getframe(1)):
            object.__setattr__(self, name, value)
        elif isinstance(SPARSE.get(name), property):
            SPARSE[name].__set__(self, value)
        else:
            TENSOR["__setattr__"](self, name, value)

    @staticmethod
    def _run_operation(called: Any, args: Arguments, kwargs: Keywords) -> Any:
        owner, _, name = called.path.rpartition(".")
        if owner in ("torch", "torch.Tensor") and name in SPARSE and "out" not in kwargs:
            return SPARSE[name](*args, **kwargs)
        return called.function(*args, **kwargs)

    @staticmethod
    def _run_kernel(called: Any, args: Arguments, kwargs: Keywords) -> Any:
        raise refusal()


def refusal() -> NotImplementedError:
    return unsupported(
        "torch.Tensor", "a sparse tensor in a dense operation", "call to_dense() first"
    )


def sparse(parts: Parts) -> Tensor:
    return holding(SparseTensor.__new__(SparseTensor), parts)


def holding(tensor: Tensor, parts: Parts) -> Tensor:
    """The sparse tensor, changed to consist of these parts."""
    is_coo = parts.layout is layout.sparse_coo
    indices = [parts.indices] if is_coo else [parts.row_starts(), parts.indices[1]]
    pack(tensor, indices, parts.values, parts.shape)
    vars(tensor)["_parts"] = parts
    return tensor


def parts_of(tensor: Tensor, api: str, wanted: layout | None = None) -> Parts:
    if not isinstance(tensor, Tensor) or is_dense(tensor):
        raise RuntimeError(f"{api} takes a sparse tensor")
    parts: Parts = vars(tensor).get("_parts") or _read(tensor)
    if wanted not in (None, parts.layout):
        raise RuntimeError(f"{api} takes a {wanted} tensor, not a {parts.layout} one")
    return parts


def _read(tensor: Tensor) -> Parts:
    """The parts of a sparse tensor that Paddle code made."""
    indices, values, shape, coalesced = unpack(tensor)
    if len(indices) == 1:
        return Parts(indices[0].long(), values, tuple(shape), coalesced)
    return compressed(indices[0], indices[1], values, tuple(shape))


def compressed(starts: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, ...]) -> Parts:
    if len(shape) != 2 or starts.ndim != 1 or values.ndim != 1:
        raise unsupported("torch.sparse_csr_tensor", "batch or dense dimensions", "only matrices")
    counts = starts.long().diff()
    if len(starts) != shape[0] + 1 or starts[0] or (counts < 0).any() or starts[-1] != len(columns):
        raise RuntimeError(
            f"crow_indices must rise from 0 to {len(columns)} in {shape[0] + 1} entries"
        )
    indices = torch.stack([torch.repeat_interleave(counts), columns.long()])
    return Parts(indices, values, shape, False, layout.sparse_csr, starts.dtype)

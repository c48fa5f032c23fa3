"""Which rows a sparse gradient would hold. The gradient itself is stored densely."""

import weakref

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

# By the id of a table: the rows that backward passes have reached since they were last taken.
_used: dict[int, Tensor] = {}


def note_rows(looked_up: Tensor, table: Tensor, indices: Tensor, padding: int | None) -> None:
    """Mark the rows of a lookup as used when a backward pass comes through it."""
    if not looked_up.requires_grad:
        return
    key = id(table)
    if key not in _used:
        _used[key] = torch.zeros(table.shape[0], dtype=torch.bool, device=table.device)
        weakref.finalize(table, _used.pop, key)

    def mark(grad: Tensor) -> None:
        if (used := _used.get(key)) is not None:
            used[indices.long()] = True
            if padding is not None:
                used[padding] = False

    looked_up.register_hook(mark)


def take_used_rows(table: Tensor) -> Tensor | None:
    """Their indices, or None for a table with no sparse lookup. The marks start afresh."""
    if (used := _used.get(id(table))) is None:
        return None
    rows = (used | table.grad.any(1)).nonzero().flatten()
    used.zero_()
    return rows

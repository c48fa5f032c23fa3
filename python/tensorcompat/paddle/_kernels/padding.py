"""Padding. `sides` has the amounts, none negative, before and after each of the last axes."""

import numpy as np
from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor

from .kernel import kernel, on_cpu
from .planes import resample, with_unit_axes, without_unit_axes

Sides = list[tuple[int, int]]


@kernel
def pad_with_zeros(x: Tensor, sides: Sides) -> Tensor:
    """Of floats, with elements and at most six axes."""
    unchanged = [0, 0] * (len(x.shape) - len(sides))
    return _C_ops.pad(x, unchanged + [amount for both in sides for amount in both], 0.0)


@kernel
def pad_with_edges(x: Tensor, sides: Sides, mode: str) -> Tensor:
    """Every spatial axis, in the mode reflect, replicate or circular."""
    amounts = [amount for both in sides[::-1] for amount in both] + [0, 0] * (3 - len(sides))
    padded = _C_ops.pad3d(with_unit_axes(x, 3), amounts, mode, 0.0, "NCDHW")
    return without_unit_axes(padded, len(sides))


@on_cpu(pad_with_edges)
def _pad_with_edges_on_cpu(x: Tensor, sides: Sides, mode: str) -> Tensor:
    """Paddle's takes 12 times PyTorch's time."""
    terms = {}
    for axis, (before, after) in enumerate(sides, 2):
        last = x.shape[axis] - 1
        at = np.arange(-before, last + 1 + after, dtype=np.int64)[None]
        if mode == "reflect":
            at = last - abs(last - abs(at))
        else:
            at = at % (last + 1) if mode == "circular" else np.minimum(np.maximum(at, 0), last)
        terms[axis] = at, np.ones_like(at)
    return resample(x, terms)

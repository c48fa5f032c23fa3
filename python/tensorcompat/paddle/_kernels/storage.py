"""Changes to where a tensor itself lies in memory."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import ParameterBase, Tensor
from tensorcompat.paddle._base.dims import numel

from . import aliasing, creation, grads, views, writing
from .kernel import kernel
from .places import device_of
from .strides import capacity, dense_strides, may_overlap, offset_of, restride, shares_memory


@kernel
def become(x: Tensor, view: Tensor) -> None:
    """Give `x` the memory, shape and history of a new tensor."""
    recorded = grads.tracked(x)
    x._set_impl(view)
    if recorded:
        aliasing.take_history(x, view)
    base = vars(x).pop(aliasing.BASE, None)
    if base is not None and shares_memory(base, x):
        aliasing.link(x, base)


@kernel
def reserve(x: Tensor, count: int) -> None:
    """Move a tensor, with its base and their views, to more memory if it has less than this."""
    have = capacity(x)
    if count <= have:
        return
    memory = creation.full([count], 0, x.dtype, device_of(x))
    if not have:
        x._set_impl(memory)
        return
    writing.overwrite(views.narrow(memory, 0, 0, have), restride(x, [have], [1], -offset_of(x)))
    base = aliasing.base_of(x)
    for alias in [base, *aliasing.views_of(base)]:
        if alias.dtype is memory.dtype:
            alias._set_impl(restride(memory, alias.shape, alias.strides, offset_of(alias)))


@kernel
def resize(x: Tensor, shape: Sequence[int]) -> None:
    """Give a tensor a new shape, from its first element on."""
    if 0 not in shape:
        reserve(x, (offset_of(x) if numel(x) else 0) + prod(shape))
    become(x, restride(x, shape, dense_strides(shape), 0))


@kernel
def straighten(x: Tensor) -> bool:
    """Lay the base of `x` out anew, so that `x` is contiguous, if all its views allow.

    PyTorch gives a result the layout of the operands, and Paddle does not. So the view in
    `(x.T * 2).T.view(-1)` is valid there, and can be made so here.
    """
    base, shape, strides = aliasing.base_of(x), list(x.shape), x.strides
    whole = base is not x and numel(base) == numel(x) and base.is_contiguous()
    if not whole or isinstance(base, ParameterBase) or may_overlap(shape, strides):
        return False

    def coordinates(step: int) -> Any:
        return step // np.maximum(strides, 1) % shape

    memory, others, moves = views.clone(x.detach()), aliasing.views_of(base), []
    for alias in [base, *others]:
        start = coordinates(offset_of(alias) - offset_of(x))
        steps = [coordinates(step) for step in alias.strides]
        last = start + sum((n - 1) * step for n, step in zip(alias.shape, steps, strict=True))
        if alias.dtype is not x.dtype or (last >= shape).any():
            return False
        offset, *new = (int(found @ memory.strides) for found in (start, *steps))
        new = [step if n > 1 else 1 for n, step in zip(alias.shape, new, strict=True)]
        moves.append((alias, restride(memory, alias.shape, new, offset)))
    for alias, place in moves:
        alias._set_impl(place)
    aliasing.relink(base, others)
    return True

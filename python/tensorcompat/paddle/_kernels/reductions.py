"""Reductions over axes that are counted from the front."""

from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor

from .kernel import kernel


@kernel
def sum(x: Tensor, axes: list[int], keepdim: bool) -> Tensor:
    return _C_ops.sum(x, axes, x.dtype, keepdim)


@kernel
def amax(x: Tensor, axes: list[int], keepdim: bool) -> Tensor:
    return _C_ops.amax(x, axes, keepdim)

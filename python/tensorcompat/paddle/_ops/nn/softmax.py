"""Softmax and its relatives."""

import math
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import axis
from tensorcompat.paddle._base.dtypes import as_dtype
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.exact import exp
from tensorcompat.paddle._kernels.memory import alias
from tensorcompat.paddle._torch.nn.modules._layers import layer

from ..rules.operation import operation
from ._floats import float32, in_floats, ordinary

# Paddle's kernels raise every logit to at least this far below the largest.
_FLOOR = -64
_ABOVE_EXP_FLOOR = 1.7e-28


def _shifted(input: Tensor, dim: int) -> Tensor:
    return input - _C_ops.max(input.detach(), [dim], True)


def _lowest(result: Tensor) -> float:
    return float(_C_ops.min(result.detach(), [], False).item())


def _fused_softmax(input: Tensor, dim: int) -> Tensor | None:
    """None if a row has a NaN or no finite maximum, to which the kernel gives equal shares."""
    result, finite = _C_ops.softmax(input, dim), ordinary(input)
    if finite and _lowest(result) > _ABOVE_EXP_FLOOR:
        return result
    # A masked logit gets exactly 0, here and in the copy that the gradient reads.
    shares = _C_ops.scale_(alias(result), 1.0, -_ABOVE_EXP_FLOOR, True)
    _C_ops.hardtanh_(shares, 0.0, 1.0)
    if finite:
        return result
    logits = _C_ops.hardtanh(input.detach(), -1e30, math.inf)
    return result if ordinary(_C_ops.multiply_(logits, shares), 1e29) else None


@in_floats
def _softmax(input: Tensor, dim: int) -> Tensor:
    if not input.ndim or 0 in input.shape:
        return input - input + 1
    if input.dtype is float32 and (result := _fused_softmax(input, dim)) is not None:
        return result
    powers = exp(_shifted(input, dim))
    return powers / _C_ops.sum(powers, [dim], None, True)


@in_floats
def _log_softmax(input: Tensor, dim: int) -> Tensor:
    if not input.ndim or 0 in input.shape:
        return input - input
    result = _C_ops.log_softmax(input, dim)
    if _lowest(result) > _FLOOR:
        return result
    shifted = _shifted(input, dim)
    return shifted - _C_ops.log(_C_ops.sum(exp(shifted), [dim], None, True))


@operation("torch.softmax Tensor.softmax torch.special.softmax", out=True)
def softmax(input: Tensor, dim: int, dtype: paddle.dtype = None) -> Tensor:
    if dtype is not None:
        input = cast(input, as_dtype(dtype))
    return _softmax(input, axis(dim, input.ndim))


@operation("torch.log_softmax Tensor.log_softmax torch.special.log_softmax", out=True)
def log_softmax(input: Tensor, dim: int, dtype: paddle.dtype = None) -> Tensor:
    if dtype is not None:
        input = cast(input, as_dtype(dtype))
    return _log_softmax(input, axis(dim, input.ndim))


def _with_default_dim(name: str, function: Any) -> Any:
    """The form in `nn.functional`, which guesses the dimension of the classes."""

    def apply(
        input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: paddle.dtype = None
    ) -> Tensor:
        return function(input, int(input.ndim not in (0, 1, 3)) if dim is None else dim, dtype)

    return operation(f"F.{name}")(apply)


def _softmin(input: Tensor, dim: int, dtype: paddle.dtype) -> Tensor:
    return softmax(torch.neg(input), dim, dtype)


def _softmax_over_channels(input: Tensor) -> Tensor:
    if input.ndim not in (3, 4):
        raise ValueError(f"Softmax2d takes 3 or 4 dimensions, not {input.ndim}")
    return softmax(input, -3)


@operation("F.gumbel_softmax")
def gumbel_softmax(
    logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> Tensor:
    """`eps` has no effect in PyTorch either."""
    return _gumbel_softmax(logits, tau, hard, axis(dim, logits.ndim))


@in_floats
def _gumbel_softmax(input: Tensor, tau: float, hard: bool, dim: int) -> Tensor:
    uniform = _C_ops.clip(torch.rand(input.shape, dtype=input.dtype), 1e-30, 1)
    soft = _softmax(torch.div(input - _C_ops.log(-_C_ops.log(uniform)), tau), dim)
    if not hard or not input.ndim:
        return soft
    winner = paddle.argmax(soft, dim, keepdim=True)
    return paddle.put_along_axis(paddle.zeros_like(soft), winner, 1.0, dim) - soft.detach() + soft


layer("LogSoftmax", _with_default_dim("log_softmax", log_softmax), "dim=None")
layer("Softmax", _with_default_dim("softmax", softmax), "dim=None")
layer("Softmax2d", _softmax_over_channels, "")
layer("Softmin", _with_default_dim("softmin", _softmin), "dim=None")

"""Losses between numbers, and between distributions."""

import math
import warnings
from types import SimpleNamespace

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.comparisons import refuse

from ..rules.losses import Flag, check_shapes, chosen, number_of, reduced
from ..rules.operation import operation
from ..rules.promotion import promote_types

__builtins__ = PORTED

define("F._Reduction", SimpleNamespace(get_enum=number_of))


def _error(input: Tensor, target: Tensor) -> Tensor:
    if input.shape != target.shape:
        warnings.warn(
            f"the target's shape {list(target.shape)} is broadcast against the input's "
            f"{list(input.shape)}, which is rarely what was meant",
            UserWarning,
            stacklevel=3,
        )
    if target.dtype is not input.dtype:  # as subtraction refuses bools
        dtype = promote_types(input.dtype, target.dtype)
        input, target = cast(input, dtype), cast(target, dtype)
    return input - target


def _weighted(api: str, loss: Tensor, weight: Tensor | None, reduction: str) -> Tensor:
    if weight is None:
        return reduced(loss, reduction)
    check_shapes(api, loss, weight, "weight")
    return reduced(loss * weight, reduction, weight.sum())


@operation("F.l1_loss")
def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    reduction = chosen(size_average, reduce, reduction)
    return _weighted("l1_loss", _error(input, target).abs(), weight, reduction)


@operation("F.mse_loss")
def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    reduction = chosen(size_average, reduce, reduction)
    return _weighted("mse_loss", _error(input, target).square(), weight, reduction)


def _huber(error: Tensor, delta: float) -> Tensor:
    inside = error.clamp(-delta, delta)
    return inside * (error - inside * 0.5)


@operation("F.smooth_l1_loss")
def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    if beta < 0:
        raise RuntimeError(f"smooth_l1_loss: beta must not be negative, but is {beta}")
    error = _error(input, target)
    loss = _huber(error, beta) / beta if beta else error.abs()
    return reduced(loss, chosen(size_average, reduce, reduction))


@operation("F.huber_loss")
def huber_loss(
    input: Tensor,
    target: Tensor,
    reduction: str = "mean",
    delta: float = 1.0,
    weight: Tensor | None = None,
) -> Tensor:
    if delta <= 0:
        raise RuntimeError(f"huber_loss: delta must be positive, but is {delta}")
    loss = _huber(_error(input, target), delta)
    loss = cast(loss, input.dtype) if input.is_floating_point() else loss
    if weight is not None:  # unlike mse_loss, the mean is over the items and not their weights
        check_shapes("huber_loss", input, weight, "weight")
        loss = loss * weight
    return reduced(loss, reduction)


@operation("F.kl_div")
def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    reduction = chosen(size_average, reduce, reduction)
    if log_target:
        loss = target.exp() * (target - input)
    else:
        loss = torch.xlogy(target, target) - target * input
    if reduction == "batchmean":
        return loss.sum() / (input.shape[0] if input.ndim else 1)
    return reduced(loss, reduction)


@operation("F.poisson_nll_loss")
def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: Flag = None,
    eps: float = 1e-8,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    dtype = promote_types(input.dtype, target.dtype)
    if narrow := dtype.is_floating_point and dtype.itemsize < 4:
        input, target = input.float(), target.float()
    loss = input.exp() - target * input if log_input else input - target * (input + eps).log()
    if full:
        stirling = target * target.log() - target + (target * math.tau).log() / 2
        loss = loss + stirling.masked_fill(target <= 1, 0)
    loss = reduced(loss, chosen(size_average, reduce, reduction))
    return cast(loss, dtype) if narrow else loss


@operation("F.gaussian_nll_loss")
def gaussian_nll_loss(
    input: Tensor,
    target: Tensor,
    var: Tensor | float,
    full: bool = False,
    eps: float = 1e-6,
    reduction: str = "mean",
) -> Tensor:
    spread = var if isinstance(var, Tensor) else torch.full_like(input, var)
    refuse(spread < 0, "gaussian_nll_loss: var has a negative entry", ValueError)
    if spread.shape == input.shape[:-1] != input.shape:
        spread = spread.unsqueeze(-1)
    pairs = zip(spread.shape, input.shape, strict=False)
    if spread.ndim != input.ndim or any(size not in (1, own) for size, own in pairs):
        check_shapes("gaussian_nll_loss", input, spread, "var")
    # The floor at eps changes the value, and lets the gradient through.
    spread = spread - spread.detach() + spread.detach().clamp(min=eps)
    loss = (spread.log() + (input - target).square() / spread) / 2
    return reduced(loss + math.log(math.tau) / 2 if full else loss, reduction)

"""Folding a batch norm's running statistics into the layer before it, for inference."""

import copy
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

Pair = tuple[Tensor, Tensor]


def _folded(weight: Tensor, bias: Tensor | None, axis: int, norm: tuple[Any, ...]) -> Pair:
    """`axis` of the weight runs over the output channels."""
    mean, variance, eps, gain, shift = norm
    factor = (variance + eps).rsqrt() * (1 if gain is None else gain)
    scaled = (weight.movedim(axis, -1) * factor).movedim(-1, axis).contiguous()
    offset = ((0 if bias is None else bias) - mean) * factor + (0 if shift is None else shift)
    like = weight if bias is None else bias
    return (
        torch.nn.Parameter(scaled.to(weight.dtype), weight.requires_grad),
        torch.nn.Parameter(offset.to(like.dtype), bias is not None and bias.requires_grad),
    )


def _fused(layer: Any, bn: Any, axis: int) -> Any:
    if layer.training or bn.training or bn.running_mean is None:
        raise AssertionError("fusion needs both layers in eval() mode, and running statistics")
    fused = copy.deepcopy(layer)
    norm = bn.running_mean, bn.running_var, bn.eps, bn.weight, bn.bias
    fused.weight, fused.bias = _folded(fused.weight, fused.bias, axis, norm)
    return fused


@covers("nn.utils.fuse_conv_bn_weights")
def fuse_conv_bn_weights(
    conv_w: Tensor,
    conv_b: Tensor | None,
    bn_rm: Tensor,
    bn_rv: Tensor,
    bn_eps: float,
    bn_w: Tensor | None,
    bn_b: Tensor | None,
    transpose: bool = False,
) -> Pair:
    return _folded(conv_w, conv_b, int(transpose), (bn_rm, bn_rv, bn_eps, bn_w, bn_b))


@covers("nn.utils.fuse_linear_bn_weights")
def fuse_linear_bn_weights(
    linear_w: Tensor,
    linear_b: Tensor | None,
    bn_rm: Tensor,
    bn_rv: Tensor,
    bn_eps: float,
    bn_w: Tensor,
    bn_b: Tensor,
) -> Pair:
    return _folded(linear_w, linear_b, 0, (bn_rm, bn_rv, bn_eps, bn_w, bn_b))


@covers("nn.utils.fuse_conv_bn_eval")
def fuse_conv_bn_eval(conv: Any, bn: Any, transpose: bool = False) -> Any:
    return _fused(conv, bn, int(transpose))


@covers("nn.utils.fuse_linear_bn_eval")
def fuse_linear_bn_eval(linear: Any, bn: Any) -> Any:
    return _fused(linear, bn, 0)

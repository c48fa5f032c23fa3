"""Normalization over a batch, an instance, a group of channels or the last dimensions.

`cudnn_enabled` only chooses among PyTorch's implementations, so it has no effect.
"""

import math
from collections.abc import Sequence

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integer, integers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import normalization as kernels
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.gradients import constant

from ..rules.operation import operation
from ._arguments import check_floating, check_same_dtype, in_floats, scalar
from .padding import constant_pad_nd
from .pooling_average import avg_pool2d

__builtins__ = PORTED


def _per_channel(input: Tensor, **tensors: Tensor | None) -> list[Tensor | None]:
    """Tensors with an element for each channel, as vectors."""
    if input.ndim < 2:
        raise RuntimeError(f"expected a batch and channels, not the shape {list(input.shape)}")
    shape, found = (input.shape[1],), []
    for name, tensor in tensors.items():
        if tensor is not None and tensor.shape != shape:
            if tensor.numel() != shape[0]:
                raise RuntimeError(f"{name} must have {shape[0]} elements, not {tensor.numel()}")
            tensor = tensor.reshape(shape)
        found.append(tensor)
    return found


def _running(input: Tensor, mean: Tensor | None, variance: Tensor | None) -> list[Tensor | None]:
    if (mean is None) != (variance is None):
        raise ValueError("running_mean and running_var must be given together")
    return _per_channel(input, running_mean=mean, running_var=variance)


def _update(running: list[Tensor], observed: list[Tensor], momentum: float, count: int) -> None:
    """Move the running mean and variance towards those of `count` values. Theirs is biased."""
    unbiased = momentum * count / (count - 1) if count != 1 else math.nan
    for kept, new, share in zip(running, observed, (momentum, unbiased), strict=True):
        kept.data.mul_(1 - momentum).add_(new, alpha=share)  # no backward pass minds, as in PyTorch


@in_floats
def _batch_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running: list[Tensor | None],  # in a list, so that they are updated, and not widened copies
    training: bool,
    momentum: float,
    eps: float,
) -> Tensor:
    weight, bias = _per_channel(input, weight=weight, bias=bias)
    (mean, variance), shape = running, input.shape
    if mean is None and not training:
        raise RuntimeError("running_mean and running_var are needed outside training")
    check_same_dtype(input, weight, bias)
    if 0 in shape:
        return constant(shape, 0, input.dtype, input, weight, bias)
    if not training:
        mean, variance = widen(mean), widen(variance)
        check_same_dtype(input, mean, variance)
        return kernels.batch_norm(input, mean, variance, weight, bias, eps)
    result, *observed = kernels.batch_norm_training(input, weight, bias, eps)
    if mean is not None and not input.is_meta:
        _update(running, observed, scalar(momentum), math.prod(shape) // shape[1])
    return result


@operation("torch.batch_norm")
def builtin_batch_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    if input.shape == (0,):
        return input.clone()
    running = _running(input, running_mean, running_var)
    return _batch_norm(input, weight, bias, running, training, momentum, scalar(eps))


@operation("F.batch_norm")
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    shape = input.shape
    if training and shape[0] == 1 and math.prod(shape[2:]) == 1:
        raise ValueError(f"training needs more than 1 value per channel, not the shape {shape}")
    if eps < 0 or (training and eps == 0):
        raise ValueError(f"batch_norm needs a positive eps, not {eps}")
    tensors = weight, bias, running_mean, running_var
    return builtin_batch_norm(input, *tensors, training, momentum, eps, False)


@in_floats
def _group_norm(
    input: Tensor, groups: int, weight: Tensor | None, bias: Tensor | None, eps: float
) -> Tensor:
    weight, bias = _per_channel(input, weight=weight, bias=bias)
    check_same_dtype(input, weight, bias)
    if 0 in input.shape:
        return constant(input.shape, 0, input.dtype, input, weight, bias)
    return kernels.group_norm(input, groups, weight, bias, scalar(eps))


@operation("F.instance_norm")
def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    running, shape = _running(input, running_mean, running_var), input.shape
    if not use_input_stats:
        return _batch_norm(input, weight, bias, running, False, momentum, scalar(eps))
    count = math.prod(shape[2:])
    if count == 1:
        raise ValueError(f"expected more than 1 spatial element, not the shape {list(shape)}")
    result = _group_norm(input, shape[1], weight, bias, eps)
    if running_mean is not None:
        variance, mean = torch.var_mean(widen(input.detach()).flatten(2), 2, correction=0)
        _update(running, [mean.mean(0), variance.mean(0)], scalar(momentum), count)
    return result


@operation("torch.instance_norm")
def builtin_instance_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    use_input_stats: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    tensors = running_mean, running_var, weight, bias
    return instance_norm(input, *tensors, use_input_stats, momentum, eps)


@operation("F.group_norm")
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    shape, groups = list(input.shape), integer(num_groups)
    if len(shape) < 2 or groups < 1 or shape[1] % groups:
        raise RuntimeError(f"the shape {shape} has no channels that split into {groups} groups")
    if math.prod(shape) == groups and shape[0] == 1:
        raise ValueError(f"expected more than 1 value in each group, not the shape {shape}")
    return _group_norm(input, groups, weight, bias, eps)


@operation("torch.group_norm")
def builtin_group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Tensor:
    return group_norm(input, num_groups, weight, bias, eps)


def _first_normalized(
    shape: tuple[int, ...], normalized_shape: Sequence[int], *parameters: Tensor | None
) -> int:
    """The first of the dimensions that are normalized."""
    sizes = tuple(integers(normalized_shape))
    first = len(shape) - len(sizes)
    if not sizes or first < 0 or shape[first:] != sizes:
        raise RuntimeError(
            f"with normalized_shape={list(sizes)} the input must end in those sizes, but its shape "
            f"is {list(shape)}"
        )
    for tensor in parameters:
        if tensor is not None and tensor.shape != sizes:
            raise RuntimeError(
                f"weight and bias must have the shape {list(sizes)}, not {list(tensor.shape)}"
            )
    return first


@operation("F.layer_norm")
@in_floats
def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    shape = input.shape
    first = _first_normalized(shape, normalized_shape, weight, bias)
    check_same_dtype(input, weight, bias)
    if 0 in shape:
        return constant(shape, 0, input.dtype, input, weight, bias)
    if first == len(shape) - 1 > 0:
        return kernels.layer_norm(input, weight, bias, scalar(eps))
    weight, bias = (x if x is None else x.flatten() for x in (weight, bias))
    rows = input.reshape(-1, math.prod(shape[first:]))
    return kernels.layer_norm(rows, weight, bias, scalar(eps)).view(shape)


@operation("torch.layer_norm")
def builtin_layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Tensor:
    return layer_norm(input, normalized_shape, weight, bias, eps)


@operation("F.rms_norm torch.rms_norm")
def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    first = _first_normalized(input.shape, normalized_shape, weight)
    if not input.is_complex():
        check_floating(input, "rms_norm")
    x = widen(input)
    eps = torch.finfo(x.dtype).eps if eps is None else scalar(eps)
    result = x * ((x * x).mean(list(range(first, x.ndim)), keepdim=True) + eps).rsqrt()
    return cast(result if weight is None else result * weight, input.dtype)


@operation("F.local_response_norm")
def local_response_norm(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    if input.ndim < 3:
        raise ValueError(f"local_response_norm needs at least 3 dimensions, not {input.ndim}")
    if 0 in input.shape:
        return input
    squares = (input * input).reshape(input.shape[0], 1, input.shape[1], -1)
    padded = constant_pad_nd(squares, [0, 0, size // 2, (size - 1) // 2])
    around = avg_pool2d(padded, (size, 1), 1).view(input.shape)
    return input / (around * alpha + k) ** beta

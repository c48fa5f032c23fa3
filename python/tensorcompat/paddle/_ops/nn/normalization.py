"""Normalization over a batch, an instance, a group of channels or the last dimensions."""

import math
from collections.abc import Sequence
from typing import TypeGuard

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import integer, integers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.memory import alias
from tensorcompat.paddle._torch.nn.modules._layers import layer

from ..math.reductions import mean
from ..rules.operation import operation
from ._floats import (
    check_floating,
    check_same_dtype,
    empty_result,
    float32,
    in_floats,
    scalar,
    tied,
)
from .padding import constant_pad_nd

# Paddle's fused kernels refuse a larger epsilon.
_LARGEST_EPS = 1e-3


def _check_shapes(shape: list[int], **tensors: Tensor | None) -> None:
    for name, tensor in tensors.items():
        if tensor is not None and tensor.shape != shape:
            raise RuntimeError(f"{name} must have the shape {shape}, not {list(tensor.shape)}")


def _per_channel(input: Tensor, **tensors: Tensor | None) -> list[Tensor | None]:
    """Tensors with an element for each channel, as vectors."""
    if input.ndim < 2:
        raise RuntimeError(f"expected a batch and channels, not the shape {list(input.shape)}")
    shape, found = [input.shape[1]], []
    for name, tensor in tensors.items():
        if tensor is not None and tensor.shape != shape:
            if tensor.size != shape[0]:
                raise RuntimeError(f"{name} must have {shape[0]} elements, not {tensor.size}")
            tensor = _C_ops.reshape(tensor, shape)
        found.append(tensor)
    return found


def _affine(x: Tensor, weight: Tensor | None, bias: Tensor | None, trailing: int = 0) -> Tensor:
    check_same_dtype(x, weight, bias)
    for combine, tensor in ((_C_ops.multiply, weight), (_C_ops.add, bias)):
        if tensor is not None:
            x = combine(x, _C_ops.reshape(tensor, [-1, *[1] * trailing]) if trailing else tensor)
    return x


def _standardized(x: Tensor, dims: list[int], eps: float) -> tuple[Tensor, Tensor, Tensor]:
    """The result, then the mean and the biased variance."""
    average = mean(x, dims, True)
    centred = x - average
    variance = mean(centred * centred, dims, True)
    return centred * _C_ops.rsqrt(variance + eps), average, variance


def _blend(running: Tensor, observed: Tensor, momentum: float) -> None:
    observed = _C_ops.reshape(observed.detach(), running.shape)
    value = cast(running.detach(), observed.dtype) * (1 - momentum) + observed * momentum
    _C_ops.assign_out_(cast(value, running.dtype), alias(running))


def _complete(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> tuple[Tensor, Tensor]:
    """Paddle's batch norm finds the gradients of both weight and bias, or of neither."""
    if weight is None:
        weight = _C_ops.full([x.shape[1]], 1, float32, x.place)
    if bias is None:
        bias = _C_ops.full([x.shape[1]], 0, float32, x.place)
    if tracked(weight) or tracked(bias):
        weight, bias = _C_ops.split_with_num(_C_ops.concat([weight, bias], 0), 2, 0)
    return weight, bias


def _use_statistics(
    x: Tensor, average: Tensor, variance: Tensor, weight: Tensor, bias: Tensor, eps: float
) -> Tensor:
    check_same_dtype(x, average, variance, weight, bias)
    if x.dtype is float32 and eps <= _LARGEST_EPS and x.ndim <= 5:
        weight, bias = _complete(x, weight, bias)
        return _C_ops.batch_norm(
            x, average, variance, weight, bias, True, 1.0, eps, "NCHW", True, False
        )[0]
    trailing = x.ndim - 2
    scaled = _affine(_affine(x, None, -average, trailing), (variance + eps).rsqrt(), None, trailing)
    return _affine(scaled, weight, bias, trailing)


def _updatable(running: Tensor | None) -> TypeGuard[Tensor]:
    return running is not None and running.dtype is float32 and running.is_contiguous()


def _update_statistics(
    x: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None,
    bias: Tensor | None,
    momentum: float,
    eps: float,
) -> Tensor:
    check_same_dtype(x, weight, bias)
    shape = x.shape
    count = math.prod(shape) // shape[1]
    unbias = count / (count - 1) if count > 1 else math.nan
    fused = x.dtype is float32 and eps <= _LARGEST_EPS and len(shape) <= 5 and count > 1
    if fused:
        weight, bias = _complete(x, weight, bias)
    if fused and _updatable(running_mean) and _updatable(running_var):
        # The kernel blends in the biased variance, so it gets the running one on that scale.
        biased = _C_ops.scale(running_var, 1 / unbias, 0.0, True)
        result = _C_ops.batch_norm(
            x, running_mean, biased, weight, bias, False, 1 - momentum, eps, "NCHW", False, False
        )[0]
        if momentum:
            running_var.copy_(_C_ops.scale(biased, unbias, 0.0, True))
        return result
    if fused:
        average, variance = (_C_ops.full([shape[1]], 0, float32, x.place) for _ in range(2))
        result = _C_ops.batch_norm(
            x, average, variance, weight, bias, False, 0.0, eps, "NCHW", False, False
        )[0]
    else:
        result, average, variance = _standardized(x, [0, *range(2, len(shape))], eps)
        result = _affine(result, weight, bias, len(shape) - 2)
    if running_mean is not None:
        _blend(running_mean, average, momentum)
        _blend(running_var, variance * unbias, momentum)
    return result


def _wide(*tensors: Tensor | None) -> list[Tensor | None]:
    return [tensor if tensor is None else widen(tensor) for tensor in tensors]


def _batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None,
    bias: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
) -> Tensor:
    if input.shape == [0]:
        return _C_ops.assign(input)
    running_mean, running_var, weight, bias = _per_channel(
        input, running_mean=running_mean, running_var=running_var, weight=weight, bias=bias
    )
    if (running_mean is None) != (running_var is None):
        raise ValueError("running_mean and running_var must be given together")
    if running_mean is None and not training:
        raise RuntimeError("running_mean and running_var are needed outside training")
    x, dtype, eps = input, input.dtype, scalar(eps)
    if dtype is not float32:
        check_floating(input, "batch_norm")
        x, weight, bias = _wide(input, weight, bias)
    if 0 in x.shape:
        result = empty_result(list(x.shape), x, weight, bias)
    elif training:
        momentum = scalar(momentum)
        result = _update_statistics(x, running_mean, running_var, weight, bias, momentum, eps)
    else:
        result = _use_statistics(x, widen(running_mean), widen(running_var), weight, bias, eps)
    return cast(result, dtype)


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
    return _batch_norm(input, running_mean, running_var, weight, bias, training, momentum, eps)


@in_floats
def _instances(input: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float) -> Tensor:
    weight, bias = _per_channel(input, weight=weight, bias=bias)
    if 0 in input.shape:
        return empty_result(list(input.shape), input, weight, bias)
    batch, channels = input.shape[:2]
    weight, bias = (x if x is None else _C_ops.tile(x, [batch]) for x in (weight, bias))
    rows = _C_ops.reshape(input, [1, batch * channels, -1])
    return _C_ops.reshape(_update_statistics(rows, None, None, weight, bias, 0, eps), input.shape)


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
    if not use_input_stats:
        return _batch_norm(input, running_mean, running_var, weight, bias, False, momentum, eps)
    count = math.prod(input.shape[2:])
    if count == 1:
        raise ValueError(f"expected more than 1 spatial element, not the shape {list(input.shape)}")
    _per_channel(input, running_mean=running_mean, running_var=running_var)
    if (running_mean is None) != (running_var is None):
        raise ValueError("running_mean and running_var must be given together")
    result = _instances(input, weight, bias, scalar(eps))
    if running_mean is not None:
        _, average, variance = _standardized(widen(input.detach()), [*range(2, input.ndim)], eps)
        _blend(running_mean, mean(average, 0), scalar(momentum))
        _blend(running_var, mean(variance, 0) * (count / (count - 1)), scalar(momentum))
    return result


def _trailing(input: Tensor, normalized_shape: Sequence[int], **tensors: Tensor | None) -> int:
    """The first of the dimensions that are normalized."""
    shape = integers(normalized_shape)
    first = input.ndim - len(shape)
    if not shape or first < 0 or input.shape[first:] != shape:
        raise RuntimeError(
            f"with normalized_shape={shape} the input must end in those sizes, but its shape is "
            f"{list(input.shape)}"
        )
    _check_shapes(shape, **tensors)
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
    first, eps = _trailing(input, normalized_shape, weight=weight, bias=bias), scalar(eps)
    shape = input.shape
    if 0 in shape:
        return empty_result(list(shape), input, weight, bias)
    if input.dtype is not float32 or not 0 <= eps <= _LARGEST_EPS:
        return _affine(_standardized(input, [*range(first, len(shape))], eps)[0], weight, bias)
    check_same_dtype(input, weight, bias)
    if weight is not None:
        weight = tied(weight, input)
    if first == len(shape) - 1 > 0:
        return _C_ops.layer_norm(input, weight, bias, eps, first)
    weight, bias = (x if x is None else _C_ops.reshape(x, [-1]) for x in (weight, bias))
    rows = _C_ops.reshape(input, [math.prod(shape[:first]), -1])
    return _C_ops.reshape(_C_ops.layer_norm(rows, weight, bias, eps, 1), shape)


@operation("F.rms_norm torch.rms_norm")
def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    first = _trailing(input, normalized_shape, weight=weight)
    if not input.is_complex():
        check_floating(input, "rms_norm")
    x = widen(input)
    eps = torch.finfo(x.dtype).eps if eps is None else scalar(eps)
    result = x * torch.rsqrt(mean(x * x, [*range(first, x.ndim)], True) + eps)
    return cast(result if weight is None else torch.mul(result, weight), input.dtype)


@operation("F.group_norm")
@in_floats
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    weight, bias = _per_channel(input, weight=weight, bias=bias)
    shape, groups = list(input.shape), integer(num_groups)
    if groups < 1 or shape[1] % groups:
        raise RuntimeError(f"{shape[1]} channels cannot be split into {groups} groups")
    if math.prod(shape) == groups and shape[0] == 1:
        raise ValueError(f"expected more than 1 value in each group, not the shape {shape}")
    if 0 in shape:
        return empty_result(shape, input, weight, bias)
    # Paddle's own kernel divides its output by the weight to find gradients, so a zero breaks it.
    rows = _C_ops.reshape(input, [1, shape[0] * groups, -1])
    result = _update_statistics(rows, None, None, None, None, 0, scalar(eps))
    return _affine(_C_ops.reshape(result, shape), weight, bias, len(shape) - 2)


@operation("F.local_response_norm")
def local_response_norm(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    if input.ndim < 3:
        raise ValueError(f"local_response_norm needs at least 3 dimensions, not {input.ndim}")
    if 0 in input.shape:
        return input
    squares = _C_ops.reshape(torch.mul(input, input), [input.shape[0], 1, input.shape[1], -1])
    padded = constant_pad_nd(squares, [0, 0, size // 2, (size - 1) // 2])
    around = _C_ops.reshape(torch.nn.functional.avg_pool2d(padded, (size, 1), 1), input.shape)
    return torch.div(input, torch.pow(torch.add(torch.mul(around, alpha), k), beta))


layer(
    "LocalResponseNorm",
    local_response_norm,
    "size, alpha=0.0001, beta=0.75, k=1.0",
    shows="{size}, alpha={alpha}, beta={beta}, k={k}",
)

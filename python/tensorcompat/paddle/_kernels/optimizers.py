"""The updates that Paddle makes in one pass. Each changes a contiguous, wide parameter in place."""

from functools import lru_cache

from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE, device
from tensorcompat.paddle._base.dtypes import float32, float64

from . import creation
from .in_place import keep_memory
from .kernel import kernel
from .places import device_of


@lru_cache(maxsize=64)
def _cached_number(value: float, is_single: bool, where: device | None) -> Tensor:
    return creation.full([1], value, float32 if is_single else float64, where or CPU_DEVICE)


def _number(value: float, like: Tensor) -> Tensor:
    """These kernels take numbers as tensors, and every parameter of a step needs the same ones."""
    where = device_of(like)  # the CPU goes by None, which is quicker to hash
    return _cached_number(value, like.dtype is float32, None if where is CPU_DEVICE else where)


def _check_state(param: Tensor, *buffers: Tensor | None) -> None:
    """A loaded state may be another model's, and Paddle would write past its end."""
    shape = param.shape
    for buffer in buffers:
        if buffer is not None and buffer.shape != shape:
            raise RuntimeError(
                f"a parameter of shape {list(shape)} has optimizer state of shape "
                f"{list(buffer.shape)}: load the state of the same model"
            )


@kernel
def descend_(param: Tensor, direction: Tensor, rate: float) -> None:
    _C_ops.sgd_(param, _number(rate, param), direction, None, False)


@kernel
def momentum_(
    param: Tensor,
    grad: Tensor,
    velocity: Tensor,
    rate: float,
    momentum: float,
    weight_decay: float,
    nesterov: bool,
) -> None:
    """For float32 only, in which Paddle takes `momentum` and `weight_decay`."""
    _check_state(param, velocity)
    decay = ("l2_decay" if weight_decay else "", float(weight_decay))
    lr = _number(rate, param)
    _C_ops.momentum_(param, grad, velocity, lr, None, float(momentum), nesterov, *decay, False, 1.0)


@kernel
def adam_(
    param: Tensor,
    grad: Tensor,
    mean: Tensor,
    squares: Tensor,
    largest_squares: Tensor | None,
    rate: float,
    betas: tuple[float, float],
    eps: float,
    step: float,
) -> None:
    """With `largest_squares`, this is AMSGrad."""
    _check_state(param, mean, squares, largest_squares)
    beta1, beta2 = betas
    _C_ops.adam_(
        *(param, grad, _number(rate, param), mean, squares, largest_squares),
        *(_number(beta1**step, param), _number(beta2**step, param)),
        *(None, None),  # no master weights, and no flag to skip the step
        *(beta1, beta2, eps),
        *(False, 1000, False),  # dense rows, in the parameter's own precision
        True,  # leave the powers of the betas as they are
        largest_squares is not None,
    )


@kernel
def increment_(count: Tensor) -> Tensor:
    return _C_ops.increment_(count, 1.0)


keep_memory(descend_, momentum_, adam_, increment_)

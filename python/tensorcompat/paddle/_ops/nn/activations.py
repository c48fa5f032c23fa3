"""Activation functions, and their layers."""

import math
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import axis
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._torch.nn.modules._layers import Settings, layer

from ..rules.operation import operation
from ..rules.pointwise import select
from ..rules.promotion import as_tensor
from ..rules.writing import direct, overwrite, write
from ._floats import applied, check_same_dtype, float32, in_floats, ordinary, scalar, unsaved

_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805


def _real(input: Tensor, api: str) -> Tensor:
    """The input of a function that takes integers too."""
    if input.dtype in (paddle.bool, paddle.complex64, paddle.complex128):
        raise RuntimeError(f"{api} takes real numbers, not bool or complex tensors")
    return widen(input)


@operation("F.relu F.relu_ torch.relu torch.relu_ Tensor.relu Tensor.relu_")
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    # Paddle's relu turns NaN into 0, which would hide a model that has diverged. Its hardtanh
    # keeps NaN, but has no second derivative.
    if input.dtype is float32 and 0 not in input.shape:
        if input.stop_gradient and not inplace:
            return _C_ops.hardtanh(input, 0.0, math.inf)
        if ordinary(input):
            if inplace and direct(input):
                return _C_ops.relu_(input)
            return write(input, _C_ops.relu(input)) if inplace else _C_ops.relu(input)
    return threshold(input, 0, 0, inplace)


def _threshold(input: Tensor, limit: float, value: float) -> Tensor:
    x = _real(input, "threshold")
    below = _C_ops.less_equal(x, cast(as_tensor(limit, input.dtype), x.dtype))
    return cast(select(below, value, x), input.dtype)


@operation("F.threshold F.threshold_ torch.threshold_")
@operation("torch.threshold", out=True)
def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    return applied(_threshold, input, inplace, scalar(threshold), scalar(value))


def _hardtanh(input: Tensor, low: float, high: float) -> Tensor:
    if input.dtype is float32:
        return _C_ops.hardtanh(input, low, high)
    if input.dtype is paddle.uint8 and low < 0:
        raise RuntimeError("hardtanh cannot take negative limits for an unsigned tensor")
    x = _real(input, "hardtanh")
    x = select(_C_ops.less_equal(x, as_tensor(low, x.dtype)), low, x)
    return cast(select(_C_ops.greater_equal(x, as_tensor(high, x.dtype)), high, x), input.dtype)


@operation("F.hardtanh")
def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    if min_val > max_val:
        raise ValueError(f"min_val ({min_val}) cannot be greater than max_val ({max_val})")
    return applied(_hardtanh, input, inplace, scalar(min_val), scalar(max_val))


@operation("F.hardtanh_")
def hardtanh_(input: Tensor, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
    if min_val > max_val:  # only this form allows it, and everything becomes max_val
        min_val = max_val
    return hardtanh(input, min_val, max_val, True)


@operation("F.relu6")
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    return applied(_hardtanh, input, inplace, 0, 6)


@in_floats
def _leaky_relu(input: Tensor, slope: float | Tensor) -> Tensor:
    if isinstance(slope, Tensor) or tracked(input):  # the kernel's gradient at 0 is 1
        return _C_ops.add(_C_ops.relu(input), _C_ops.clip(input, -math.inf, 0.0) * slope)
    return _C_ops.leaky_relu(input, slope)


@operation("F.leaky_relu F.leaky_relu_")
def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    return applied(_leaky_relu, input, inplace, float(scalar(negative_slope)))


@operation("F.prelu torch.prelu Tensor.prelu")
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    check_same_dtype(input, weight)
    count, channels = math.prod(weight.shape), input.shape[1] if input.ndim > 1 else 1
    if weight.ndim > 1 or count not in (1, channels):
        raise RuntimeError(
            f"prelu takes one weight or one for each of the {channels} channels, "
            f"not a tensor of shape {list(weight.shape)}"
        )
    shape = [count, *[1] * (input.ndim - 2)] if input.ndim else []
    return _leaky_relu(input, _C_ops.reshape(weight, shape))


@in_floats
def _rrelu(input: Tensor, lower: float, upper: float, generator: Any) -> Tensor:
    draws = torch.rand(input.shape, dtype=input.dtype, generator=generator)
    return _leaky_relu(input, draws * (upper - lower) + lower)


def _rrelu_of(
    input: Tensor, lower: float, upper: float, training: bool, inplace: bool, generator: Any
) -> Tensor:
    if lower > upper:
        raise RuntimeError(f"the lower bound {lower} cannot be greater than the upper, {upper}")
    if training:
        return applied(_rrelu, input, inplace, scalar(lower), scalar(upper), generator)
    return leaky_relu(input, (lower + upper) / 2, inplace)


@operation("F.rrelu")
def rrelu(
    input: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    inplace: bool = False,
) -> Tensor:
    return _rrelu_of(input, lower, upper, training, inplace, None)


@operation("torch.rrelu torch.rrelu_ F.rrelu_")
def rrelu_with_generator(
    input: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    generator: Any = None,
) -> Tensor:
    return _rrelu_of(input, lower, upper, training, False, generator)


@in_floats
def _elu(input: Tensor, alpha: float, scale: float, input_scale: float) -> Tensor:
    if input.dtype is float32 and input_scale == 1:  # the kernel holds alpha as a float32
        result = unsaved(_C_ops.elu(input, alpha))
    else:
        positive = input > 0
        curve = _C_ops.expm1(select(positive, 0, input * input_scale)) * alpha
        result = _C_ops.where(positive, input, curve)
    return result if scale == 1 else result * scale


@operation("F.elu F.elu_")
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    return applied(_elu, input, inplace, scalar(alpha), 1, 1)


@operation("F.selu F.selu_ torch.selu torch.selu_")
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    return applied(_elu, input, inplace, _SELU_ALPHA, _SELU_SCALE, 1)


@operation("F.celu F.celu_ torch.celu torch.celu_")
def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    if alpha == 0:
        raise RuntimeError("celu divides by alpha, which cannot be 0")
    return applied(_elu, input, inplace, scalar(alpha), 1, 1 / scalar(alpha))


@operation("F.gelu", out=True)
@in_floats
def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    if approximate not in ("none", "tanh"):
        raise RuntimeError(f"approximate must be 'none' or 'tanh', not {approximate!r}")
    return _C_ops.gelu(input, approximate == "tanh")


@in_floats
def _silu(input: Tensor) -> Tensor:
    if tracked(input):  # the kernel's gradient is NaN below -88
        return _C_ops.multiply(input, _C_ops.sigmoid(input))
    return _C_ops.silu(input)


@operation("F.silu")
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    if input.is_complex():
        return applied(lambda z: z / (_C_ops.exp(-z) + 1), input, inplace)
    return applied(_silu, input, inplace)


@in_floats
def _mish(input: Tensor) -> Tensor:
    return _C_ops.mish(input, 20)


@operation("F.mish")
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    return applied(_mish, input, inplace)


@in_floats
def _hardswish(input: Tensor) -> Tensor:
    return _C_ops.hardswish(input)


@operation("F.hardswish")
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    return applied(_hardswish, input, inplace)


@in_floats
def _hardsigmoid(input: Tensor) -> Tensor:
    return _hardtanh(input + 3, 0, 6) / 6


@operation("F.hardsigmoid")
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    return applied(_hardsigmoid, input, inplace)


@operation("F.hardshrink torch.hardshrink Tensor.hardshrink", out=True)
@in_floats
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    return select(_C_ops.abs(input) <= scalar(lambd), 0, input)


@operation("F.softshrink", out=True)
@in_floats
def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    if lambd < 0:
        raise RuntimeError(f"softshrink needs a lambd of at least 0, not {lambd}")
    return hardshrink(input, lambd) - select(
        _C_ops.abs(input) <= scalar(lambd), 0, _C_ops.sign(input.detach()) * scalar(lambd)
    )


@operation("F.softplus", out=True)
@in_floats
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    x, beta, threshold = input.detach(), scalar(beta), scalar(threshold)
    exact = _C_ops.where(x * beta > threshold, x, _C_ops.log1p(_C_ops.exp(x * beta)) / beta)
    # The kernel has the gradients, but its value, log(1 + exp(x)), is 0 from -17 down.
    return overwrite(_C_ops.softplus(input, beta, threshold), exact) if tracked(input) else exact


@operation("F.logsigmoid", out=True)
@in_floats
def logsigmoid(input: Tensor) -> Tensor:
    negative = input < 0
    tail = _C_ops.log1p(_C_ops.exp(_C_ops.where(negative, input, -input)))
    return select(negative, input, 0) - tail


@operation("F.softsign")
def softsign(input: Tensor) -> Tensor:
    return torch.div(input, torch.add(torch.abs(input), 1))


@operation("F.tanhshrink")
def tanhshrink(input: Tensor) -> Tensor:
    return torch.sub(input, torch.tanh(input))


@operation("F.tanh")
def tanh(input: Tensor) -> Tensor:
    return torch.tanh(input)


@operation("F.sigmoid")
def sigmoid(input: Tensor) -> Tensor:
    return torch.sigmoid(input)


@operation("F.glu")
@in_floats
def glu(input: Tensor, dim: int = -1) -> Tensor:
    if not input.ndim or input.shape[dim := axis(dim, input.ndim)] % 2:
        raise RuntimeError(f"glu cannot halve dimension {dim} of the shape {list(input.shape)}")
    values, gates = _C_ops.split_with_num(input, 2, dim)
    return _C_ops.multiply(values, _C_ops.sigmoid(gates))


def _limits(settings: Settings) -> None:
    for name in ("min", "max"):
        if (deprecated := settings.pop(f"{name}_value")) is not None:
            settings[f"{name}_val"] = deprecated
    if settings["max_val"] <= settings["min_val"]:
        raise AssertionError("max_val must be greater than min_val")


def _zero_to_six(settings: Settings) -> None:
    settings.update(min_val=0.0, max_val=6.0)


layer("CELU", celu, "alpha=1.0, inplace=False")
layer("ELU", elu, "alpha=1.0, inplace=False")
layer("GELU", gelu, "approximate='none'", shows="approximate={approximate!r}")
layer("GLU", glu, "dim=-1")
layer("Hardshrink", hardshrink, "lambd=0.5", shows="{lambd}")
layer("Hardsigmoid", hardsigmoid, "inplace=False", shows="")
layer("Hardswish", hardswish, "inplace=False", shows="")
Hardtanh = layer(
    "Hardtanh",
    hardtanh,
    "min_val=-1.0, max_val=1.0, inplace=False, min_value=None, max_value=None",
    prepare=_limits,
)
layer("LeakyReLU", leaky_relu, "negative_slope=0.01, inplace=False")
layer("LogSigmoid", logsigmoid, "")
layer("Mish", mish, "inplace=False")
layer("ReLU", relu, "inplace=False")
layer("ReLU6", None, "inplace=False", base=Hardtanh, prepare=_zero_to_six)
layer("RReLU", rrelu, f"lower={1 / 8}, upper={1 / 3}, inplace=False")
layer("SELU", selu, "inplace=False")
layer("Sigmoid", sigmoid, "")
layer("SiLU", silu, "inplace=False")
layer("Softplus", softplus, "beta=1.0, threshold=20.0")
layer("Softshrink", softshrink, "lambd=0.5", shows="{lambd}")
layer("Softsign", softsign, "")
layer("Tanh", tanh, "")
layer("Tanhshrink", tanhshrink, "")
layer("Threshold", threshold, "threshold, value, inplace=False")

"""Activation functions."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import axis
from tensorcompat.paddle._base.dtypes import (
    Kind,
    float32,
    kind,
    uint8,
)
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import activations as kernels
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.draws import leaky_slopes
from tensorcompat.paddle._kernels.pointwise import with_formulas

from ..rules.operation import operation
from ..rules.writing import direct
from ._arguments import applied, check_same_dtype, in_floats, scalar

__builtins__ = PORTED

_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805


def _check_real(input: Tensor, api: str) -> None:
    if kind(input) in (Kind.BOOL, Kind.COMPLEX):
        raise RuntimeError(f"{api} takes real numbers, not bool or complex tensors")


@operation("F.relu torch.relu Tensor.relu", shortcut=(kernels.relu, 1))
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    if input.dtype is not float32:
        return applied(_relu, input, inplace)
    if inplace and 0 not in input.shape and direct(input):
        return kernels.relu_(input)
    return applied(kernels.relu, input, inplace)


def _relu(input: Tensor) -> Tensor:
    if kind(input) is Kind.FLOAT:
        return cast(kernels.relu(widen(input)), input.dtype)
    return _threshold(input, 0, 0)


@operation("F.relu_ torch.relu_ Tensor.relu_")
def relu_(input: Tensor) -> Tensor:
    return relu(input, True)


def _threshold(input: Tensor, limit: float, value: float) -> Tensor:
    _check_real(input, "threshold")
    if kind(input) is Kind.INTEGER:
        limit, value = int(limit), int(value)
    return torch.where(input <= limit, value, input)


@operation("F.threshold F.threshold_ torch.threshold_")
@operation("torch.threshold", out=True)
def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    return applied(_threshold, input, inplace, scalar(threshold), scalar(value))


def _hardtanh(input: Tensor, low: float, high: float) -> Tensor:
    if input.dtype is float32 and 0 not in input.shape:
        return kernels.hardtanh(input, low, high)
    if input.dtype is uint8 and low < 0:
        raise RuntimeError("hardtanh cannot take negative limits for an unsigned tensor")
    raised = _threshold(input, low, low)
    high = int(high) if kind(input) is Kind.INTEGER else high
    return torch.where(raised >= high, high, raised)


@operation("F.hardtanh")
def hardtanh(
    input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    if min_val > max_val:
        raise ValueError(f"min_val ({min_val}) cannot be greater than max_val ({max_val})")
    low, high = scalar(min_val), scalar(max_val)
    plain = inplace and input.dtype is float32 and not input.requires_grad and 0 not in input.shape
    if plain and direct(input):
        return kernels.hardtanh_(input, low, high)
    return applied(_hardtanh, input, inplace, low, high)


@operation("F.hardtanh_")
def hardtanh_(input: Tensor, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
    """Only this form allows limits out of order, and then everything becomes max_val."""
    return hardtanh(input, min(min_val, max_val), max_val, True)


@operation("F.relu6")
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    return hardtanh(input, 0.0, 6.0, inplace)


_leaky_relu = in_floats(kernels.leaky_relu)


@operation("F.leaky_relu F.leaky_relu_")
def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    return applied(_leaky_relu, input, inplace, float(scalar(negative_slope)))


@in_floats
def _prelu(input: Tensor, slopes: Tensor) -> Tensor:
    return torch.where(input > 0, input, input * slopes)


@operation("F.prelu torch.prelu Tensor.prelu")
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    check_same_dtype(input, weight)
    count, channels = weight.numel(), input.shape[1] if input.ndim > 1 else 1
    if weight.ndim > 1 or count not in (1, channels):
        raise RuntimeError(
            f"prelu takes one weight or one for each of the {channels} channels, "
            f"not a tensor of shape {list(weight.shape)}"
        )
    return _prelu(input, weight.reshape([count, *[1] * (input.ndim - 2)] if input.ndim else []))


@in_floats
def _rrelu(input: Tensor, lower: float, upper: float, generator: Any) -> Tensor:
    slopes = leaky_slopes(generator, input.detach().double(), lower, upper)
    return input * cast(slopes, input.dtype)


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
def _elu(input: Tensor, alpha: float, scale: float, rate: float) -> Tensor:
    """The gradient of expm1 comes from its result, and so would be 0 in the tail."""

    def value(x: Tensor) -> Tensor:
        return (x.clamp(min=0) + (x.clamp(max=0) * rate).expm1() * alpha) * scale

    def gradient(grad: Tensor, x: Tensor) -> Tensor:
        curve = (x.clamp(max=0) * rate).exp() * (alpha * rate * scale)
        return grad * torch.where(x > 0, scale, curve)

    return with_formulas(value, gradient)(input)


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


@operation("F.gelu", out=True, shortcut=(kernels.gelu, 1))
@in_floats
def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    if approximate not in ("none", "tanh"):
        raise RuntimeError(f"approximate must be 'none' or 'tanh', not {approximate!r}")
    return kernels.gelu(input, approximate == "tanh")


_silu, _hardswish = in_floats(kernels.silu), in_floats(kernels.hardswish)


@operation("F.silu", shortcut=(kernels.silu, 1))
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    return applied((lambda z: z * z.sigmoid()) if input.is_complex() else _silu, input, inplace)


@in_floats
def _mish(input: Tensor) -> Tensor:
    return input * input.clamp(max=20).exp().log1p().tanh()


@operation("F.mish")
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    return applied(_mish, input, inplace)


@operation("F.hardswish")
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    return applied(_hardswish, input, inplace)


@in_floats
def _hardsigmoid(input: Tensor) -> Tensor:
    return _hardtanh(input + 3, 0.0, 6.0) / 6


@operation("F.hardsigmoid")
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    return applied(_hardsigmoid, input, inplace)


@operation("F.hardshrink torch.hardshrink Tensor.hardshrink", out=True)
@in_floats
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    return torch.where(input.abs() <= scalar(lambd), 0, input)


@operation("F.softshrink", out=True)
@in_floats
def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    if not 0 <= (lambd := scalar(lambd)) <= torch.finfo(input.dtype).max:
        raise RuntimeError(f"softshrink needs a finite lambd of at least 0, not {lambd}")
    return input - input.clamp(-lambd, lambd)


@operation("F.softplus", out=True)
@in_floats
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    beta, threshold = scalar(beta), scalar(threshold)
    scaled = input * beta
    return torch.where(scaled > threshold, input, scaled.clamp(max=threshold).exp().log1p() / beta)


@operation("F.logsigmoid", out=True)
@in_floats
def logsigmoid(input: Tensor) -> Tensor:
    def value(x: Tensor) -> Tensor:
        return x.clamp(max=0) - x.abs().neg().exp().log1p()

    return with_formulas(value, lambda grad, x: grad * x.neg().sigmoid())(input)


@operation("F.softsign")
def softsign(input: Tensor) -> Tensor:
    return input / (input.abs() + 1)


@operation("F.tanhshrink")
def tanhshrink(input: Tensor) -> Tensor:
    return input - input.tanh()


@operation("F.tanh")
def tanh(input: Tensor) -> Tensor:
    return input.tanh()


@operation("F.sigmoid")
def sigmoid(input: Tensor) -> Tensor:
    return input.sigmoid()


@operation("F.glu")
@in_floats
def glu(input: Tensor, dim: int = -1) -> Tensor:
    if not input.ndim or input.shape[dim := axis(dim, input.ndim)] % 2:
        raise RuntimeError(f"glu cannot halve dimension {dim} of the shape {list(input.shape)}")
    values, gates = input.split([input.shape[dim] // 2] * 2, dim)
    return values * gates.sigmoid()

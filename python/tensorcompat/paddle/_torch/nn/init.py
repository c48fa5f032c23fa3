"""`torch.nn.init`: filling a tensor with its first values."""

import functools
import math
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.random.values import in_order, memory_order

__builtins__ = PORTED

Fill = TypeVar("Fill", bound=Callable[..., Tensor])

_GAINS: dict[str, float] = {
    **{f"conv{kind}{rank}d": 1 for kind in ("", "_transpose") for rank in (1, 2, 3)},
    **{"linear": 1, "sigmoid": 1, "tanh": 5 / 3, "relu": math.sqrt(2), "selu": 3 / 4},
}
_OLD_NAMES = """constant dirac eye kaiming_normal kaiming_uniform normal orthogonal sparse uniform
    xavier_normal xavier_uniform"""


def _initialiser(fill: Fill) -> Fill:
    """Cover a fill, run outside autograd, and its old name without the underscore."""
    name = fill.__name__

    @functools.wraps(fill)
    def untracked(*args: Any, **kwargs: Any) -> Tensor:
        with torch.no_grad():
            return fill(*args, **kwargs)

    @functools.wraps(fill)
    def deprecated(*args: Any, **kwargs: Any) -> Tensor:
        warnings.warn(f"nn.init.{name[:-1]} is deprecated: use {name}", FutureWarning, stacklevel=2)
        return untracked(*args, **kwargs)

    define(f"nn.init.{name}", untracked)
    if name[:-1] in _OLD_NAMES.split():
        define(f"nn.init.{name[:-1]}", deprecated)
    return untracked  # type: ignore[return-value]


def _check_rank(tensor: Tensor, name: str, least: int, most: float = math.inf) -> None:
    if not least <= tensor.dim() <= most:
        raise ValueError(f"{name} cannot fill a tensor of {tensor.dim()} dimensions")


@covers("nn.init.calculate_gain")
def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    if nonlinearity in _GAINS:
        return _GAINS[nonlinearity]
    if nonlinearity != "leaky_relu":
        raise ValueError(f"no gain is known for {nonlinearity!r}: use leaky_relu or {list(_GAINS)}")
    slope = 0.01 if param is None else param
    if isinstance(slope, bool) or not isinstance(slope, int | float):
        raise ValueError(f"the negative slope must be a number, not {slope!r}")
    return math.sqrt(2 / (1 + slope**2))


@covers("nn.init._calculate_fan_in_and_fan_out")
def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    _check_rank(tensor, "an initialiser that needs fan in and fan out", 2)
    outputs, inputs, *window = tensor.shape
    return inputs * math.prod(window), outputs * math.prod(window)


@covers("nn.init._calculate_correct_fan")
def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    if mode.lower() not in ("fan_in", "fan_out"):
        raise ValueError(f"mode is 'fan_in' or 'fan_out', not {mode!r}")
    return _calculate_fan_in_and_fan_out(tensor)[mode.lower() == "fan_out"]


@_initialiser
def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Any = None) -> Tensor:
    return tensor.uniform_(a, b, generator=generator)


@_initialiser
def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Any = None) -> Tensor:
    return tensor.normal_(mean, std, generator=generator)


def _laid_out_like(tensor: Tensor) -> Tensor:
    return in_order(memory_order(tensor), tensor.new_empty, tensor.shape)


@_initialiser
def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Any = None,
) -> Tensor:
    if tensor.is_meta:
        return tensor
    below_a, below_b = (math.erfc((mean - edge) / (std * math.sqrt(2))) / 2 for edge in (a, b))
    if not a - 2 * std <= mean <= b + 2 * std:
        warnings.warn("trunc_normal_: the mean is more than 2 std from [a, b]", stacklevel=3)
    if a > b:
        raise RuntimeError(f"trunc_normal_ needs a <= b, not a={a} and b={b}")
    low, high = torch.tensor([a, b], dtype=tensor.dtype, device="cpu").tolist()
    peak = (min(max(mean, a), b) - mean) / std

    def propose(into: Tensor) -> Tensor:
        """Fill a tensor with candidates, and say which of them are rejected."""
        if below_b - below_a > 0.3:
            into.normal_(mean, std, generator=generator)
            return (into < low) | (into > high)
        into.uniform_(a, b, generator=generator)
        heights = _laid_out_like(into).uniform_(generator=generator)
        return heights.log() > ((into - mean) / std) ** 2 * -0.5 + peak**2 / 2

    # As in PyTorch, each round draws a candidate for every element.
    pending, candidates = propose(tensor), _laid_out_like(tensor)
    while pending.any():
        rejected = propose(candidates)
        tensor.copy_(torch.where(pending, candidates, tensor))
        pending &= rejected
    return tensor


@_initialiser
def constant_(tensor: Tensor, val: float) -> Tensor:
    return tensor.fill_(val)


@_initialiser
def ones_(tensor: Tensor) -> Tensor:
    return tensor.fill_(1)


@_initialiser
def zeros_(tensor: Tensor) -> Tensor:
    return tensor.zero_()


@_initialiser
def eye_(tensor: Tensor) -> Tensor:
    _check_rank(tensor, "eye_", 2, 2)
    return tensor.copy_(torch.eye(*tensor.shape, device=tensor.device))


@_initialiser
def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    _check_rank(tensor, "dirac_", 3, 5)
    outputs, inputs, *window = tensor.shape
    if outputs % groups:
        raise ValueError(f"{outputs} output channels cannot be split into {groups} groups")
    centre = (..., *(size // 2 for size in window))
    identity = torch.eye(outputs // groups, inputs, dtype=tensor.dtype, device=tensor.device)
    tensor.zero_()[centre] = identity.repeat(groups, 1)
    return tensor


def _xavier_deviation(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / sum(_calculate_fan_in_and_fan_out(tensor)))


def _kaiming_deviation(tensor: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    fan = _calculate_correct_fan(tensor, mode) if tensor.numel() else 1
    return calculate_gain(nonlinearity, a) / math.sqrt(fan)


def _uniform_with(tensor: Tensor, deviation: float, generator: Any) -> Tensor:
    bound = math.sqrt(3) * deviation
    return tensor.uniform_(-bound, bound, generator=generator)


@_initialiser
def xavier_uniform_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    return _uniform_with(tensor, _xavier_deviation(tensor, gain), generator)


@_initialiser
def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    return tensor.normal_(0.0, _xavier_deviation(tensor, gain), generator=generator)


@_initialiser
def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Any = None,
) -> Tensor:
    return _uniform_with(tensor, _kaiming_deviation(tensor, a, mode, nonlinearity), generator)


@_initialiser
def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Any = None,
) -> Tensor:
    deviation = _kaiming_deviation(tensor, a, mode, nonlinearity)
    return tensor.normal_(0.0, deviation, generator=generator)


@_initialiser
def orthogonal_(tensor: Tensor, gain: float = 1, generator: Any = None) -> Tensor:
    _check_rank(tensor, "orthogonal_", 2)
    if not tensor.numel() or tensor.is_meta:
        return tensor
    rows, columns = len(tensor), tensor.numel() // len(tensor)
    drawn = tensor.new_empty(rows, columns).normal_(generator=generator)
    q, r = torch.linalg.qr(drawn.t() if rows < columns else drawn)
    q = q * r.diagonal().sign() * gain  # the signs make every orthogonal matrix equally likely
    return tensor.copy_((q.t() if rows < columns else q).reshape(tensor.shape))


@_initialiser
def sparse_(tensor: Tensor, sparsity: float, std: float = 0.01, generator: Any = None) -> Tensor:
    _check_rank(tensor, "sparse_", 2, 2)
    if tensor.is_meta:
        return tensor
    rows, columns = tensor.shape
    tensor.normal_(0.0, std, generator=generator)
    for column in range(columns):  # PyTorch chooses the zeros by the default generator
        tensor[torch.randperm(rows, device=tensor.device)[: math.ceil(sparsity * rows)], column] = 0
    return tensor


def symmetric_uniform_(tensors: Iterable[Tensor | None], fan_in: int) -> None:
    """The first values of most layers: uniform, within one over the root of `fan_in`."""
    bound = 1 / math.sqrt(fan_in) if fan_in else 0.0
    for tensor in tensors:
        if tensor is not None:
            uniform_(tensor, -bound, bound)


def fan_in_uniform_(weight: Tensor, bias: Tensor | None) -> None:
    """The first values of linear and convolution layers."""
    if 0 not in weight.shape:  # a lazy layer draws nothing until it knows its size
        symmetric_uniform_([weight, bias], _calculate_fan_in_and_fan_out(weight)[0])
    elif bias is not None:
        zeros_(bias)

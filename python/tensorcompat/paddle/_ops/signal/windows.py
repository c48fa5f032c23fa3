"""Tensors made from a length: window functions, and the frequencies of Fourier transforms.

The functions of `torch` are periodic by default, and those of `torch.signal.windows` symmetric.
"""

import math
from collections.abc import Callable, Iterable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Default, Kind, as_dtype, info
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ..rules.factory import factory
from ..rules.operation import operation

__builtins__ = PORTED

# The values of a window at distances from its middle, given the length of its symmetric form.
Shape = Callable[[Tensor, int], Tensor]


def _sample(count: int, formula: Callable[[Tensor], Tensor], dtype: Any, device: Any) -> Tensor:
    """A formula at 0, 1, 2 and so on, computed in float64."""
    dtype = as_dtype(dtype, Default.dtype)
    if integer(count) < 0 or info(dtype).kind < Kind.FLOAT:
        raise RuntimeError(f"expected a length of 0 or more and a float dtype: {count}, {dtype}")
    return formula(torch.arange(integer(count), dtype=torch.float64, device=device)).to(dtype)


def _window(length: int, sym: bool, shape: Shape, dtype: Any, device: Any) -> Tensor:
    span = length if sym or length == 1 else length + 1
    return _sample(length, lambda steps: shape(steps - (span - 1) / 2, span), dtype, device)


def _tapered(curve: Callable[[Tensor], Tensor]) -> Shape:
    """A shape from a curve over -1 to 1. A window of one point is 1 whatever the curve."""
    return lambda x, span: curve(2 * x / (span - 1)) if span > 1 else torch.ones_like(x)


def _cosines(*weights: float) -> Shape:
    return _tapered(
        lambda x: sum(
            (weight * (math.pi * at * x).cos() for at, weight in enumerate(weights)), x * 0
        )
    )


def _kaiser(beta: float) -> Shape:
    def curve(x: Tensor) -> Tensor:
        return (beta * (1 - x * x).clamp(min=0).sqrt()).i0() / x.new_tensor(beta).i0()

    return _tapered(curve)


def _signal_window(M: int, sym: bool, shape: Shape, dtype: Any, device: Any) -> Tensor:
    if M < 0 or as_dtype(dtype, Default.dtype) not in (torch.float32, torch.float64):
        raise ValueError("a window needs a length of 0 or more, and dtype float32 or float64")
    return _window(M, sym, shape, dtype, device)


def _cover(name: str, shape: Shape, periodic_name: str = "") -> None:
    @operation(f"torch.signal.windows.{name}")
    @factory
    def symmetric(M: int, *, sym: bool = True, dtype: Any = None, device: Any = None) -> Tensor:
        return _signal_window(M, sym, shape, dtype, device)

    def periodic(
        window_length: int, periodic: bool = True, *, dtype: Any = None, device: Any = None
    ) -> Tensor:
        return _window(window_length, not periodic, shape, dtype, device)

    if periodic_name:
        operation(periodic_name)(factory(periodic))


_cover("bartlett", _tapered(lambda x: 1 - x.abs()), "torch.bartlett_window")
_cover("blackman", _cosines(0.42, 0.5, 0.08), "torch.blackman_window")
_cover("cosine", lambda x, span: (math.pi * x / span).cos())
_cover("hamming", _cosines(0.54, 0.46))
_cover("hann", _cosines(0.5, 0.5), "torch.hann_window")
_cover("nuttall", _cosines(0.3635819, 0.4891775, 0.1365995, 0.0106411))


@operation("torch.hamming_window")
@factory
def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: Any = None,
    device: Any = None,
) -> Tensor:
    return _window(window_length, not periodic, _cosines(alpha, beta), dtype, device)


@operation("torch.kaiser_window")
@factory
def kaiser_window(
    window_length: int,
    periodic: bool = True,
    beta: float = 12.0,
    *,
    dtype: Any = None,
    device: Any = None,
) -> Tensor:
    return _window(window_length, not periodic, _kaiser(beta), dtype, device)


@operation("torch.signal.windows.kaiser")
@factory
def kaiser(
    M: int, *, beta: float = 12.0, sym: bool = True, dtype: Any = None, device: Any = None
) -> Tensor:
    if beta < 0:
        raise ValueError(f"beta must not be negative, but is {beta}")
    return _signal_window(M, sym, _kaiser(beta), dtype, device)


@operation("torch.signal.windows.general_cosine")
@factory
def general_cosine(
    M: int, *, a: Iterable[float], sym: bool = True, dtype: Any = None, device: Any = None
) -> Tensor:
    if not (weights := list(a)):
        raise ValueError("a must hold at least one coefficient")
    return _signal_window(M, sym, _cosines(*weights), dtype, device)


@operation("torch.signal.windows.general_hamming")
@factory
def general_hamming(
    M: int, *, alpha: float = 0.54, sym: bool = True, dtype: Any = None, device: Any = None
) -> Tensor:
    return _signal_window(M, sym, _cosines(alpha, 1 - alpha), dtype, device)


@operation("torch.signal.windows.gaussian")
@factory
def gaussian(
    M: int, *, std: float = 1.0, sym: bool = True, dtype: Any = None, device: Any = None
) -> Tensor:
    if std <= 0:
        raise ValueError(f"std must be positive, not {std}")
    return _signal_window(M, sym, lambda x, _: (-((x / std) ** 2) / 2).exp(), dtype, device)


@operation("torch.signal.windows.exponential")
@factory
def exponential(
    M: int,
    *,
    center: float | None = None,
    tau: float = 1.0,
    sym: bool = True,
    dtype: Any = None,
    device: Any = None,
) -> Tensor:
    if tau <= 0 or (sym and center is not None):
        raise ValueError("tau must be positive, and a symmetric window takes no center")

    def shape(x: Tensor, span: int) -> Tensor:
        return (-(x if center is None else x + (span - 1) / 2 - center).abs() / tau).exp()

    return _signal_window(M, sym, shape, dtype, device)


@operation("torch.fft.fftfreq")
@factory
def fftfreq(n: int, d: float = 1.0, *, dtype: Any = None, device: Any = None) -> Tensor:
    return _sample(
        n, lambda steps: torch.where(2 * steps < n, steps, steps - n) / (n * d), dtype, device
    )


@operation("torch.fft.rfftfreq")
@factory
def rfftfreq(n: int, d: float = 1.0, *, dtype: Any = None, device: Any = None) -> Tensor:
    return _sample(n // 2 + 1 if n >= 0 else n, lambda steps: steps / (n * d), dtype, device)

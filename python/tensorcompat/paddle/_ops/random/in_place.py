"""The methods that fill a tensor with draws from a distribution."""

import functools
import math
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import broadcast_shape, integer
from tensorcompat.paddle._base.dtypes import Kind, float32, float64, info, int64, kind
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import draws, strides, writing
from tensorcompat.paddle._kernels.comparisons import refuse

from ..rules.operation import operation
from ..rules.promotion import number
from ..tensor.limits import finfo
from . import values
from .values import require

__builtins__ = PORTED


def _drawn_for(self: Tensor, draw: values.Draw, dtype: Any, generator: Any, *args: Any) -> Tensor:
    """Values for the elements of `self`. A write that would fail uses none of the stream."""
    writing.check_distinct(self)
    if writing.is_recorded(self):
        writing.check_writable(self)
    order = values.memory_order(self)
    return values.in_order(order, draw, self.shape, dtype, self.device, generator, *args)


def _fill(self: Tensor, draw: values.Draw, generator: Any, *args: Any) -> Tensor:
    return writing.write(self, _drawn_for(self, draw, self.dtype, generator, *args))


def _is_plain(self: Tensor) -> bool:
    """Whether a kernel can draw straight into the tensor, as it can for a layer's weights."""
    wide = self.dtype is float32 or self.dtype is float64
    return wide and strides.is_contiguous(self) and not writing.is_recorded(self)


def _takes_from(method: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """`from` is PyTorch's name for a parameter, and no Python parameter can have it."""

    @functools.wraps(method)
    def call(*args: Any, **kwargs: Any) -> Tensor:
        if "from" in kwargs:
            return method(*args, from_=kwargs.pop("from"), **kwargs)
        return method(*args, **kwargs)

    return call


@operation("Tensor.uniform_")
@_takes_from
def uniform_(self: Tensor, from_: Any = 0.0, to: Any = 1.0, *, generator: Any = None) -> Tensor:
    low, high = number(from_), number(to)
    values.check_inexact(self.dtype)
    largest = finfo(self.dtype).max
    if not (-largest <= low <= high <= largest and high - low <= largest):
        raise RuntimeError(
            f"expected from <= to, within what {self.dtype} holds: got {low}, {high}"
        )
    if _is_plain(self):
        return draws.refill_(self, draws.uniform, generator, low, high)
    return _fill(self, values.uniform, generator, low, high)


@operation("Tensor.normal_")
def normal_(self: Tensor, mean: Any = 0.0, std: Any = 1.0, *, generator: Any = None) -> Tensor:
    mean, std = number(mean), number(std)
    if _is_plain(self) and std >= 0:
        return draws.refill_(self, draws.normal, generator, mean, std, True, False)
    return _fill(self, values.normal, generator, mean, std, strides.is_contiguous(self))


@operation("Tensor.log_normal_")
def log_normal_(self: Tensor, mean: Any = 1.0, std: Any = 2.0, *, generator: Any = None) -> Tensor:
    require(kind(self) == Kind.FLOAT, "a floating point tensor")
    require(std > 0, f"std > 0, not {std}")
    logs = _drawn_for(self, values.normal, float64, generator, number(mean), number(std), False)
    return writing.write(self, logs.exp())


@operation("Tensor.exponential_")
def exponential_(self: Tensor, lambd: Any = 1.0, *, generator: Any = None) -> Tensor:
    require(kind(self) == Kind.FLOAT, "a floating point tensor")
    require(lambd > 0, f"lambd > 0, not {lambd}")
    return _fill(self, values.exponential, generator, number(lambd))


@operation("Tensor.cauchy_")
def cauchy_(self: Tensor, median: Any = 0.0, sigma: Any = 1.0, *, generator: Any = None) -> Tensor:
    require(kind(self) == Kind.FLOAT, "a floating point tensor")
    require(sigma > 0, f"sigma > 0, not {sigma}")
    angles = _drawn_for(self, values.uniform, float64, generator, -math.pi / 2, math.pi / 2)
    return writing.write(self, angles.tan() * number(sigma) + number(median))


@operation("Tensor.geometric_")
def geometric_(self: Tensor, p: Any, *, generator: Any = None) -> Tensor:
    require(Kind.BOOL < kind(self) < Kind.COMPLEX, "a tensor of real numbers")
    require(0 < p < 1, f"0 < p < 1, not {p}")
    unit = _drawn_for(self, values.uniform, float64, generator)
    return writing.write(self, (unit.log() / math.log1p(-number(p))).ceil())


@operation("Tensor.random_")
@_takes_from
def random_(self: Tensor, *args: Any, generator: Any = None, **bounds: Any) -> Tensor:
    names = ("to",) if len(args) + len(bounds) == 1 and "from_" not in bounds else ("from_", "to")
    free = [name for name in names if name not in bounds]
    if len(args) > len(free) or bounds.keys() - names:
        raise TypeError("Tensor.random_ takes no bounds, or to, or from and to")
    bounds.update(zip(free, args, strict=False))
    low, high = integer(bounds.get("from_", 0)), bounds.get("to")
    greatest = values.exact_range(self.dtype)[1]
    if not bounds:  # the dtype, not the range, then decides how many words make a value
        two_words = info(self.dtype).itemsize == 8
        drawn = _drawn_for(self, draws.integers, int64, generator, 0, greatest, two_words)
        return writing.write(self, drawn)
    high = greatest + 1 if high is None else integer(high)
    return _fill(self, values.integers, generator, low, high)


@operation("Tensor.bernoulli_")
def bernoulli_(self: Tensor, p: Any = 0.5, *, generator: Any = None) -> Tensor:
    if not isinstance(p, Tensor):
        require(0 <= number(p) <= 1, f"a probability between 0 and 1, not {p}")
        return _fill(self, values.bernoulli, generator, number(p))
    values.check_inexact(p.dtype)
    fits = tuple(broadcast_shape(p.shape, self.shape)) == self.shape
    require(fits, f"probabilities that broadcast to the shape {list(self.shape)}")
    dtype = float64 if p.dtype is float64 else float32
    p = p.detach().to(dtype)
    refuse(~((p >= 0) & (p <= 1)), "expected probabilities between 0 and 1")
    return writing.write(self, _drawn_for(self, values.uniform, dtype, generator) < p)

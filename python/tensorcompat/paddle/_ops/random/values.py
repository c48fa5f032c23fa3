"""Random values in every dtype and layout, for the factories and the in-place draws alike.

Each function takes a shape, a dtype, a device and a generator first, as the kernels do.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dtypes import Kind, bool_, float32, float64, info, int64, real_of
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import complex_numbers, draws, strides, views
from tensorcompat.paddle._kernels.casts import cast

__builtins__ = PORTED

Shape = Sequence[int]
Draw = Callable[..., Tensor]

DIGITS = {  # of the significand, in bits
    "float8_e4m3fn": 4,
    "float8_e5m2": 3,
    "float16": 11,
    "bfloat16": 8,
    "float32": 24,
    "float64": 53,
    "complex64": 24,
    "complex128": 53,
}
_TWO_WORDS = 2**28  # PyTorch takes two words for a range of at least this many integers


def require(holds: Any, what: str) -> None:
    if not holds:
        raise RuntimeError(f"expected {what}")


def check_inexact(dtype: DType) -> None:
    if info(dtype).kind < Kind.FLOAT:
        raise NotImplementedError(f"this distribution has no {info(dtype).name} values")


def memory_order(tensor: Tensor) -> list[int] | None:
    """The dimensions from the largest stride to the smallest, or None if they stand so already."""
    if strides.is_contiguous(tensor) or tensor.is_meta:  # named strides may have no order
        return None
    steps, order = strides.strides_of(tensor), list(range(tensor.ndim))
    moving = [dim for dim in order if steps[dim] and tensor.shape[dim] > 1]
    for at, dim in zip(moving, sorted(moving, key=lambda dim: -steps[dim]), strict=True):
        order[at] = dim
    return None if order == sorted(order) else order


def in_order(order: list[int] | None, draw: Draw, shape: Shape, *args: Any) -> Tensor:
    """`draw(shape, *args)`, laid out in this order: PyTorch fills memory from start to end."""
    if order is None:
        return draw(shape, *args)
    drawn = draw([shape[dim] for dim in order], *args)
    return views.permute(drawn, [order.index(dim) for dim in range(len(order))])


def _complex(draw: Draw, shape: Shape, dtype: DType, *args: Any) -> Tensor:
    return complex_numbers.from_parts(*draw([*shape, 2], real_of(dtype), *args).unbind(-1))


def uniform(
    shape: Shape, dtype: DType, where: Any, generator: Any, low: float = 0.0, high: float = 1.0
) -> Tensor:
    if dtype is float32 or dtype is float64:
        return draws.uniform(shape, dtype, where, generator, low, high)
    check_inexact(dtype)
    if info(dtype).kind == Kind.COMPLEX:
        return _complex(uniform, shape, dtype, where, generator, low, high)
    # Rounding can reach the upper bound, which is not in the range.
    rounded = cast(draws.uniform(shape, float32, where, generator, low, high), dtype)
    return torch.where(rounded == rounded.new_full((), high), rounded.new_full((), low), rounded)


def normal(
    shape: Shape,
    dtype: DType,
    where: Any,
    generator: Any,
    mean: float = 0.0,
    std: float = 1.0,
    contiguous: bool = True,
) -> Tensor:
    if not std >= 0:
        raise RuntimeError(f"expected std >= 0, not {std}")
    if dtype is float32 or dtype is float64:
        return draws.normal(shape, dtype, where, generator, mean, std, contiguous, False)
    check_inexact(dtype)
    if info(dtype).kind == Kind.COMPLEX:
        spread = std / math.sqrt(2)
        return _complex(normal, shape, dtype, where, generator, mean, spread, contiguous)
    return cast(draws.normal(shape, float32, where, generator, mean, std, contiguous, True), dtype)


def bernoulli(
    shape: Shape, dtype: DType, where: Any, generator: Any, p: float, success: float = 1.0
) -> Tensor:
    wide = float64 if dtype is float64 else float32
    return cast(draws.bernoulli(shape, wide, where, generator, p, success), dtype)


def exponential(shape: Shape, dtype: DType, where: Any, generator: Any, rate: float) -> Tensor:
    return cast(draws.exponential(shape, info(dtype).wide, where, generator, rate), dtype)


def exact_range(dtype: DType) -> tuple[int, int]:
    """The least and the greatest of the run of integers that a dtype holds."""
    found = info(dtype)
    if found.kind >= Kind.FLOAT:
        return -(2 ** DIGITS[found.name]), 2 ** DIGITS[found.name]
    if dtype is bool_ or found.name == "uint8":
        return 0, 1 if dtype is bool_ else 255
    return -(2 ** (8 * found.itemsize - 1)), 2 ** (8 * found.itemsize - 1) - 1


def check_exact(low: int, high: int, dtype: DType) -> None:
    least, greatest = exact_range(dtype)
    if low < least or high > greatest:
        raise RuntimeError(f"{info(dtype).name} cannot hold the integers from {low} to {high}")


def _rounded(value: int, dtype: DType) -> tuple[int, int]:
    """The nearest float of a dtype, and the gap between the floats there."""
    gap = 1 << max(abs(value).bit_length() - DIGITS[info(dtype).name], 0)
    return round(Fraction(value, gap)) * gap, gap


def integers(shape: Shape, dtype: DType, where: Any, generator: Any, low: int, high: int) -> Tensor:
    """Uniform in [low, high)."""
    is_float = info(dtype).kind >= Kind.FLOAT
    if is_float:  # narrow the range, so that no value is rounded out of it
        (first, first_gap), (last, last_gap) = _rounded(low + 1, dtype), _rounded(high - 1, dtype)
        low = first + first_gap if first < low else low
        high = last - last_gap if last >= high else high
    if low >= high:
        raise RuntimeError(f"the lower bound {low} must be less than the upper bound {high}")
    check_exact(low, high - 1, int64 if is_float else dtype)
    two_words = high - low >= _TWO_WORDS
    return cast(draws.integers(shape, int64, where, generator, low, high - 1, two_words), dtype)

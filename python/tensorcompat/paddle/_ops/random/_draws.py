"""The plain random draws from which all others are computed."""

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import Kind, info
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.places import CPU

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
_INT32 = 2**31


def check_inexact(dtype: paddle.dtype) -> None:
    if info(dtype).kind < Kind.FLOAT:
        raise NotImplementedError(f"this distribution has no {info(dtype).name} values")


def unit_uniform(shape: list[int], dtype: paddle.dtype) -> Tensor:
    """Uniform in [0, 1)."""
    check_inexact(dtype)
    if info(dtype).wide is dtype:
        return _C_ops.uniform(shape, dtype, 0.0, 1.0, 0, CPU)
    # A float32 draw could be rounded up to 1.
    steps = 2 ** DIGITS[info(dtype).name]
    return cast(
        cast(_C_ops.randint(0, steps, shape, paddle.int32, CPU), paddle.float32) / steps, dtype
    )


def standard_normal(shape: list[int], dtype: paddle.dtype) -> Tensor:
    check_inexact(dtype)
    return cast(_C_ops.gaussian(shape, 0.0, 1.0, 0, info(dtype).wide, CPU), dtype)


def exact_range(dtype: paddle.dtype) -> tuple[int, int]:
    """The least and the greatest of the run of integers that a dtype holds."""
    found = info(dtype)
    if found.kind >= Kind.FLOAT:
        return -(2 ** DIGITS[found.name]), 2 ** DIGITS[found.name]
    if dtype is paddle.bool or dtype is paddle.uint8:
        return 0, 1 if dtype is paddle.bool else 255
    return -(2 ** (8 * found.itemsize - 1)), 2 ** (8 * found.itemsize - 1) - 1


def check_exact(low: int, high: int, dtype: paddle.dtype) -> None:
    least, greatest = exact_range(dtype)
    if low < least or high > greatest:
        raise RuntimeError(f"{info(dtype).name} cannot hold the integers from {low} to {high}")


def integers_between(shape: list[int], low: int, high: int, dtype: paddle.dtype) -> Tensor:
    """Uniform in [low, high)."""
    if low >= high:
        raise RuntimeError(f"the lower bound {low} must be less than the upper bound {high}")
    check_exact(low, high - 1, dtype if info(dtype).kind < Kind.FLOAT else paddle.int64)
    if low >= -_INT32 and high < _INT32:
        return cast(_C_ops.randint(low, high, shape, paddle.int64, CPU), dtype)
    # Paddle's bounds are 32-bit: take 64 random bits, and draw again those that fall outside.
    mask = 2 ** (high - low - 1).bit_length() - 1

    def draw() -> Tensor:
        bits = _C_ops.randint(0, 2**16, [*shape, 4], paddle.int32, CPU)
        words = _C_ops.view_dtype(cast(bits, paddle.int16), paddle.int64).reshape(shape)
        return _C_ops.add(_C_ops.bitwise_and(words, _wrapped(mask)), _wrapped(low))

    if 0 in shape:
        return _C_ops.full(shape, 0, dtype, CPU)
    result = draw()
    while (outside := (result < _wrapped(low)) | (result > _wrapped(high - 1))).any():
        result = _C_ops.where(outside, draw(), result)
    return cast(result, dtype)


def _wrapped(value: int) -> Tensor:
    return _C_ops.full([], value if value < 2**63 else value - 2**64, paddle.int64, CPU)

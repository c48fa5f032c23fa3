"""New tensors of a given shape: constant, empty or a pattern."""

from collections.abc import Callable
from typing import Any

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dims import integers
from tensorcompat.paddle._base.dtypes import Default, info
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.places import CPU

from ..rules.factory import factory
from ..rules.layouts import in_format
from ..rules.operation import operation
from ..rules.promotion import number_dtype
from ._reading import filled, number, sizes


def _constant(name: str, value: int) -> None:
    def make(*shape: Any, size: Any = None, dtype: Any = None, memory_format: Any = None) -> Tensor:
        tensor = _C_ops.full(sizes(shape, size), value, dtype or Default.dtype, CPU)
        return tensor if memory_format is None else in_format(tensor, memory_format)

    def like(input: Tensor, *, dtype: Any = None, memory_format: Any = None) -> Tensor:
        return make(input.shape, dtype=dtype or input.dtype, memory_format=memory_format)

    def new(self: Tensor, *shape: Any, size: Any = None, dtype: Any = None) -> Tensor:
        return make(*shape, size=size, dtype=dtype or self.dtype)

    forms: dict[str, Callable[..., Tensor]] = {
        f"torch.{name}": make,
        f"torch.{name}_like": like,
        f"Tensor.new_{name}": new,
    }
    for path, function in forms.items():
        function.__name__ = function.__qualname__ = path.partition(".")[2]
        operation(path)(factory(function))


_constant("zeros", 0)
_constant("ones", 1)
_constant("empty", 0)  # Paddle's own leaves bools that are neither true nor false


@covers("torch.full")
@factory
def full(size: Any, fill_value: Any, *, dtype: Any = None) -> Tensor:
    value = number(fill_value)
    return filled(sizes((size,)), value, dtype or number_dtype(value))


@operation("torch.full_like")
@factory
def full_like(
    input: Tensor, fill_value: Any, *, dtype: Any = None, memory_format: Any = None
) -> Tensor:
    return in_format(filled(input.shape, number(fill_value), dtype or input.dtype), memory_format)


@covers("Tensor.new_full")
@factory
def new_full(self: Tensor, size: Any, fill_value: Any, *, dtype: Any = None) -> Tensor:
    return filled(sizes((size,)), number(fill_value), dtype or self.dtype)


@covers("torch.scalar_tensor")
@factory
def scalar_tensor(s: Any, *, dtype: Any = None) -> Tensor:
    return filled([], number(s), dtype or Default.dtype)


@covers("torch.empty_strided")
@factory
def empty_strided(size: Any, stride: Any, *, dtype: Any = None) -> Tensor:
    shape, strides = sizes((size,)), integers(stride)
    if len(shape) != len(strides) or min(strides, default=0) < 0:
        raise RuntimeError(f"{strides} are not the strides of a tensor of shape {shape}")
    if 0 in shape or not shape:
        return _C_ops.full(shape, 0, dtype or Default.dtype, CPU)
    length = 1 + sum((n - 1) * step for n, step in zip(shape, strides, strict=True))
    return _C_ops.as_strided(
        _C_ops.full([length], 0, dtype or Default.dtype, CPU), shape, strides, 0
    )


@covers("Tensor.new_empty_strided")
def new_empty_strided(
    self: Tensor, size: Any, stride: Any, *, dtype: Any = None, **options: Any
) -> Tensor:
    return empty_strided(size, stride, dtype=dtype or self.dtype, **options)


@covers("torch.eye")
@factory
def eye(n: int, m: int | None = None, *, dtype: Any = None) -> Tensor:
    rows, columns = sizes((n, n if m is None else m))
    dtype = dtype or Default.dtype
    if not rows * columns:
        return _C_ops.full([rows, columns], 0, dtype, CPU)
    return cast(_C_ops.eye(rows, columns, info(dtype).wide, CPU), dtype)

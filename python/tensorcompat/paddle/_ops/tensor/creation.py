"""New tensors of a given shape: constant, empty or a pattern."""

from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.devices import default_device
from tensorcompat.paddle._base.dims import any_negative, extent, integers
from tensorcompat.paddle._base.dtypes import Default
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import creation
from tensorcompat.paddle._kernels.casts import cast

from ..rules.factory import factory, sizes
from ..rules.layouts import in_format
from ..rules.operation import operation
from ..rules.promotion import number_dtype
from ._reading import filled, number

__builtins__ = PORTED


def _constant(names: str, value: int) -> None:
    """Cover the three forms: with a size, like a tensor, and as a method."""

    def make(
        *shape: Any,
        size: Any = None,
        dtype: Any = None,
        device: Any = None,
        memory_format: Any = None,
    ) -> Tensor:
        where = device or default_device()
        tensor = creation.full(sizes(shape, size), value, dtype or Default.dtype, where)
        return tensor if memory_format is None else in_format(tensor, memory_format)

    def like(
        input: Tensor, *, dtype: Any = None, device: Any = None, memory_format: Any = None
    ) -> Tensor:
        tensor = creation.full(input.shape, value, dtype or input.dtype, device or input.device)
        return tensor if memory_format is None else in_format(tensor, memory_format)

    def new(
        self: Tensor, *shape: Any, size: Any = None, dtype: Any = None, device: Any = None
    ) -> Tensor:
        return creation.full(sizes(shape, size), value, dtype or self.dtype, device or self.device)

    forms: list[Callable[..., Tensor]] = [make, like, new]
    for path, function in zip(names.split(), forms, strict=True):
        function.__name__ = function.__qualname__ = path.partition(".")[2]
        operation(path)(factory(function))


_constant("torch.zeros torch.zeros_like Tensor.new_zeros", 0)
_constant("torch.ones torch.ones_like Tensor.new_ones", 1)
# Paddle's own `empty` leaves bools that are neither true nor false.
_constant("torch.empty torch.empty_like Tensor.new_empty", 0)


@covers("torch.full")
@factory
def full(size: Any, fill_value: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
    value = number(fill_value)
    return filled(sizes((size,)), value, dtype or number_dtype(value), device or default_device())


@operation("torch.full_like")
@factory
def full_like(
    input: Tensor,
    fill_value: Any,
    *,
    dtype: Any = None,
    device: Any = None,
    memory_format: Any = None,
) -> Tensor:
    tensor = filled(input.shape, number(fill_value), dtype or input.dtype, device or input.device)
    return in_format(tensor, memory_format)


@covers("Tensor.new_full")
@factory
def new_full(
    self: Tensor, size: Any, fill_value: Any, *, dtype: Any = None, device: Any = None
) -> Tensor:
    return filled(sizes((size,)), number(fill_value), dtype or self.dtype, device or self.device)


@covers("torch.scalar_tensor")
@factory
def scalar_tensor(s: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
    return filled([], number(s), dtype or Default.dtype, device or default_device())


@covers("torch.empty_strided")
@factory
def empty_strided(size: Any, stride: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
    shape, strides = sizes((size,)), integers(stride)
    if len(shape) != len(strides) or any_negative(strides):
        raise RuntimeError(f"{strides} are not the strides of a tensor of shape {shape}")
    if 0 in shape or not shape:
        return torch.zeros(shape, dtype=dtype, device=device)
    memory = torch.zeros(extent(shape, strides), dtype=dtype, device=device)
    return memory.as_strided(shape, strides).detach()


@covers("Tensor.new_empty_strided")
def new_empty_strided(
    self: Tensor, size: Any, stride: Any, *, dtype: Any = None, device: Any = None, **options: Any
) -> Tensor:
    device = self.device if device is None else device
    return empty_strided(size, stride, dtype=dtype or self.dtype, device=device, **options)


@covers("torch.eye")
@factory
def eye(n: int, m: int | None = None, *, dtype: Any = None, device: Any = None) -> Tensor:
    where = device or default_device()
    rows, columns = (
        creation.arange(0, size, 1, where) for size in sizes((n, n if m is None else m))
    )
    return cast(rows.unsqueeze(1) == columns, dtype or Default.dtype)

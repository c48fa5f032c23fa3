"""Random tensors of a given shape, or like another."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.devices import default_device
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Default, int64
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import draws
from tensorcompat.paddle._kernels.casts import cast

from ..rules.factory import factory, sizes
from ..rules.operation import operation
from ..rules.promotion import number
from . import values

__builtins__ = PORTED


def _order_like(input: Tensor, memory_format: Any) -> list[int] | None:
    if memory_format is None or memory_format is torch.preserve_format:
        return values.memory_order(input)
    return values.memory_order(input.detach().contiguous(memory_format=memory_format))


@covers("torch.rand")
@factory
def rand(
    *shape: Any, size: Any = None, generator: Any = None, dtype: Any = None, device: Any = None
) -> Tensor:
    where = device or default_device()
    return values.uniform(sizes(shape, size), dtype or Default.dtype, where, generator)


@covers("torch.randn")
@factory
def randn(
    *shape: Any, size: Any = None, generator: Any = None, dtype: Any = None, device: Any = None
) -> Tensor:
    where = device or default_device()
    return values.normal(sizes(shape, size), dtype or Default.dtype, where, generator)


@operation("torch.rand_like")
@factory
def rand_like(
    input: Tensor,
    *,
    generator: Any = None,
    dtype: Any = None,
    device: Any = None,
    memory_format: Any = None,
) -> Tensor:
    form = input.shape, dtype or input.dtype, device or input.device
    return values.in_order(_order_like(input, memory_format), values.uniform, *form, generator)


@operation("torch.randn_like")
@factory
def randn_like(
    input: Tensor,
    *,
    generator: Any = None,
    dtype: Any = None,
    device: Any = None,
    memory_format: Any = None,
) -> Tensor:
    form = input.shape, dtype or input.dtype, device or input.device
    order = _order_like(input, memory_format)
    return values.in_order(order, values.normal, *form, generator, 0.0, 1.0, order is None)


def _low_is_optional(args: tuple[Any, ...], named: dict[str, Any]) -> list[Any]:
    """The values of `low` and the parameters after it, which `args` may begin with or without."""
    missing = [name for name, value in named.items() if value is None]
    if "low" in missing and len(args) < len(missing):
        args = (0, *args)
    if len(args) != len(missing):
        raise TypeError(f"expected the arguments {', '.join(named)}, of which low is optional")
    return list({**named, **dict(zip(missing, args, strict=True))}.values())


@covers("torch.randint")
@factory
def randint(
    *args: Any,
    low: Any = None,
    high: Any = None,
    size: Any = None,
    generator: Any = None,
    dtype: Any = None,
    device: Any = None,
) -> Tensor:
    low, high, size = _low_is_optional(args, {"low": low, "high": high, "size": size})
    if isinstance(size, int):
        raise TypeError(f"torch.randint: size must be a tuple of integers, not {size}")
    form = sizes((size,)), dtype or int64, device or default_device()
    return values.integers(*form, generator, integer(low), integer(high))


@operation("torch.randint_like")
@factory
def randint_like(
    input: Tensor,
    *args: Any,
    low: Any = None,
    high: Any = None,
    generator: Any = None,
    dtype: Any = None,
    device: Any = None,
    memory_format: Any = None,
) -> Tensor:
    low, high = _low_is_optional(args, {"low": low, "high": high})
    high = int(number(high).real) if isinstance(high, Tensor) else high
    form = input.shape, dtype or input.dtype, device or input.device
    order = _order_like(input, memory_format)
    return values.in_order(order, values.integers, *form, generator, integer(low), integer(high))


@covers("torch.randperm")
@factory
def randperm(n: int, *, generator: Any = None, dtype: Any = None, device: Any = None) -> Tensor:
    shape, dtype = sizes((integer(n),)), dtype or int64
    values.check_exact(0, shape[0] - 1, dtype)
    return cast(draws.permutation(shape, int64, device or default_device(), generator), dtype)

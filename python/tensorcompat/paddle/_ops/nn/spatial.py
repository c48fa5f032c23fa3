"""Arguments that have a value for each spatial dimension, and inputs that may lack a batch."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integers
from tensorcompat.paddle._base.dtypes import Kind, float32, float64, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.casts import cast

__builtins__ = PORTED

Sizes: TypeAlias = int | Sequence[int]


def per_axis(value: Any, rank: int, name: str, least: int = 1) -> list[int]:
    """One integer for each of `rank` dimensions, from one for all or a sequence."""
    if type(value) is int and value >= least:
        return [value] * rank
    found = integers(value)
    if len(found) != rank:
        if len(found) != 1:
            raise RuntimeError(f"{name} must be one integer or {rank} of them, not {value}")
        found *= rank
    if any_below(found, least):
        raise RuntimeError(f"{name} must be at least {least}, not {value}")
    return found


def any_below(sizes: Sequence[Any], least: int) -> bool:
    """Whether a size is known to be too small, which a symbolic one is not."""
    return any(type(size) is int and size < least for size in sizes)


def repeater(count: int, name: str = "parse") -> Callable[[Any], tuple[Any, ...]]:
    """A function that makes a tuple of a sequence, or of `count` times a single value."""

    def parse(x: Any) -> tuple[Any, ...]:
        return tuple(x) if isinstance(x, Iterable) else (x,) * count

    parse.__name__ = name
    return parse


def spatial_shape(input: Tensor, rank: int) -> list[int]:
    """The last `rank` sizes of an input that has channels, and perhaps a batch, before them."""
    shape = list(input.shape)
    if len(shape) - rank not in (1, 2):
        raise RuntimeError(
            f"expected an input of {rank + 1} dimensions, or {rank + 2} with a batch, "
            f"not one of shape {shape}"
        )
    return shape[-rank:]


def run_batched(kernel: Callable[..., Tensor], input: Tensor, rank: int, *args: Any) -> Tensor:
    """Run a kernel that needs a batch, and float32, float64 or int64, on any input.

    The kernel must treat the parts of a complex input alike and apart.
    """
    if input.ndim == rank + 1:
        return run_batched(kernel, input.unsqueeze(0), rank, *args).squeeze(0)
    if input.dtype is float32 or input.dtype is float64:
        return kernel(input, *args)
    if input.is_complex():
        return torch.complex(kernel(input.real, *args), kernel(input.imag, *args))
    wide = input.long() if kind(input) is Kind.INTEGER else input.float()
    return cast(kernel(wide, *args), input.dtype)

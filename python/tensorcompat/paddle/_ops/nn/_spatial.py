"""Arguments that have a value for each spatial dimension, and inputs that may lack a batch."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import integers
from tensorcompat.paddle._kernels.memory import from_array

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
    if min(found) < least:
        raise RuntimeError(f"{name} must be at least {least}, not {value}")
    return found


def repeater(count: int, name: str = "parse") -> Callable[[Any], tuple[Any, ...]]:
    """A function that makes a tuple of a sequence, or of `count` times a single value."""

    def parse(x: Any) -> tuple[Any, ...]:
        return tuple(x) if isinstance(x, Iterable) else (x,) * count

    parse.__name__ = name
    return parse


def spatial_shape(input: Tensor, rank: int) -> list[int]:
    """The last `rank` sizes of an input that has channels, and perhaps a batch, before them."""
    shape = input.shape
    if len(shape) - rank not in (1, 2):
        raise RuntimeError(
            f"expected an input of {rank + 1} dimensions, or {rank + 2} with a batch, "
            f"not one of shape {list(shape)}"
        )
    return list(shape)[-rank:]


def on_images(kernel: Callable[[Tensor], Tensor], input: Tensor, rank: int) -> Tensor:
    """Run a kernel that needs a batch and two or three spatial dimensions, on any such input."""
    missing = [0] * (input.ndim == rank + 1)
    if rank == 1:
        missing.append(2)
    if not missing:
        return kernel(input)
    return _C_ops.squeeze(kernel(_C_ops.unsqueeze(input, missing)), missing)


def indices(positions: Any) -> Tensor:
    return from_array(np.array(positions, np.int64))


def taken(input: Tensor, positions: Any, dim: int) -> Tensor:
    """The slices of one dimension at a flat list of positions."""
    return _C_ops.index_select(input, indices(positions), dim % input.ndim)

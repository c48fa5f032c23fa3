"""The memory of a CPU tensor, lent to NumPy or to a compiled loop for the length of one kernel."""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from tensorcompat._core import lend
from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE
from tensorcompat.paddle._base.dtypes import DTYPES, info

from . import creation, views

Array: TypeAlias = np.ndarray[Any, Any]


def _format(name: str, itemsize: int) -> tuple[str, int]:
    """bfloat16 is lent as its bits, and float8 as bytes, which no loop takes for numbers."""
    dtype = "u2" if name == "bfloat16" else "S1" if name.startswith("float8") else name
    return np.empty(0, dtype).data.format, itemsize


_FORMATS = {id(dtype): _format(name, info(dtype).itemsize) for name, dtype in DTYPES.items()}
# buffer_of(x, owner=None) is valid while the tensor has this memory, or `owner` keeps that.
buffer_of = partial(lend, _FORMATS)


def array_of(x: Tensor) -> Array:
    """`buffer_of` as an array, at a fraction of the cost of `memory.to_array`."""
    return np.asarray(buffer_of(x))


def blank(shape: Sequence[int], dtype: DType) -> Tensor:
    """A new tensor for a result to be written to."""
    return creation.empty.function(shape, dtype, CPU_DEVICE)


def dense(x: Tensor) -> Tensor:
    """The tensor itself, or else a copy that is contiguous."""
    return x if x.is_contiguous() else views.clone(x)

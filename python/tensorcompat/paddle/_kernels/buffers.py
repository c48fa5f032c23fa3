"""The memory of a CPU tensor, lent to NumPy or to a compiled loop for the length of one kernel."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from tensorcompat._core import Buffer
from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE
from tensorcompat.paddle._base.dtypes import DTYPES, info

from . import creation, views

Array: TypeAlias = np.ndarray[Any, Any]


def _format(name: str, itemsize: int) -> tuple[str, int]:
    """The floats that NumPy lacks are lent as their bits."""
    dtype = f"u{itemsize}" if name.startswith(("bfloat", "float8")) else name
    return np.empty(0, dtype).data.format, itemsize


_FORMATS = {id(dtype): _format(name, info(dtype).itemsize) for name, dtype in DTYPES.items()}


def buffer_of(x: Tensor, owner: object = None) -> Any:
    """For a tensor that has elements. Valid while it has this memory, or `owner` keeps that."""
    return Buffer(
        x if owner is None else owner, x.data_ptr(), x.shape, x.strides, *_FORMATS[id(x.dtype)]
    )


def array_of(x: Tensor) -> Array:
    """`buffer_of` as an array, at a fraction of the cost of `memory.to_array`."""
    return np.asarray(buffer_of(x))


def blank(shape: Sequence[int], dtype: DType) -> Tensor:
    """A new tensor for a result to be written to."""
    return creation.empty.function(shape, dtype, CPU_DEVICE)


def dense(x: Tensor) -> Tensor:
    """The tensor itself, or else a copy that is contiguous."""
    return x if x.is_contiguous() else views.clone(x)

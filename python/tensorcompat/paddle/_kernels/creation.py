"""New tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from paddle import _C_ops

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE, device
from tensorcompat.paddle._base.dtypes import from_numpy_dtype, int64

from .kernel import kernel, on_cpu
from .places import device_of, place_of


@kernel
def empty(shape: Sequence[int], dtype: DType, where: device) -> Tensor:
    return _C_ops.empty(shape, dtype, place_of(where))


@kernel
def full(shape: Sequence[int], value: complex, dtype: DType, where: device) -> Tensor:
    return _C_ops.full(shape, value, dtype, place_of(where))


def scalar(value: complex, like: Tensor) -> Tensor:
    """A 0-d tensor with the dtype and device of another."""
    return full([], value, like.dtype, device_of(like))


@kernel
def from_host(array: np.ndarray[Any, Any], where: device) -> Tensor:
    """A contiguous copy of an array in native byte order."""
    dtype = from_numpy_dtype(array.dtype)
    if not array.size:
        return empty.portable(array.shape, dtype, where)
    tensor = empty.portable([0], dtype, where)  # a seventh of the cost of Tensor()
    tensor.get_tensor().set(array, place_of(where))
    return tensor


@kernel
def arange(start: int, stop: int, step: int, where: device) -> Tensor:
    """The int64 values of `range(start, stop, step)`. `stop` is not behind `start`."""
    bounds = [full([1], bound, int64, CPU_DEVICE) for bound in (start, stop, step)]
    return _C_ops.arange(*bounds, int64, place_of(where))


@on_cpu(arange)
def _arange_on_cpu(start: int, stop: int, step: int, where: device) -> Tensor:
    """Paddle's takes its bounds as three tensors, which cost more than a short range."""
    if (stop - start) // step > 4096:
        return arange.portable(start, stop, step, where)
    return from_host.portable(np.arange(start, stop, step, dtype=np.int64), where)

"""NumPy on the memory of CPU tensors, for the corrections under `on_cpu`. Nothing is recorded."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE
from tensorcompat.paddle._base.dtypes import float32

from . import buffers, creation
from .places import CPU

LARGE = 32768  # elements, from which NumPy's loops repay the cost of calling them
_FEW_BYTES = 16384  # are copied sooner than shared


def read(x: Any) -> Any:
    """The values of a tensor whose dtype NumPy has, not to be written to. A number stays one."""
    if not isinstance(x, Tensor):
        return x
    return x.numpy() if x._holder_size() <= _FEW_BYTES else _lent(x)


def _lent(x: Tensor) -> Any:
    return x.numpy() if 0 in x.shape else buffers.array_of(x)


def tensor_of(array: Any) -> Tensor:
    """A copy of an array or a NumPy scalar."""
    result = creation.empty.portable([0], float32, CPU_DEVICE)
    result.get_tensor().set(np.asarray(array, order="C"), CPU)
    return result


def overwrite(result: Tensor, ufunc: Any, *operands: Any) -> Tensor:
    """Give a new tensor the values of a NumPy function. Its gradient stays as it is."""
    with np.errstate(all="ignore"):
        if result._holder_size() <= _FEW_BYTES:
            values = np.asarray(ufunc(*map(read, operands)), order="C")
            result.get_tensor().set(values, CPU)
        else:
            ufunc(*map(read, operands), out=_lent(result))
    return result


def compute(ufunc: Any, shape: Sequence[int], dtype: DType, *operands: Any) -> Tensor:
    """The result of a NumPy function, which has this shape and dtype."""
    return overwrite(creation.empty(shape, dtype, CPU_DEVICE), ufunc, *operands)

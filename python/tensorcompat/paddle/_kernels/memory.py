"""Tensors over memory that is already there: another tensor's, or a NumPy array's."""

from typing import Any

import numpy as np
import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import DTYPES, info
from tensorcompat.paddle._base.errors import unsupported

from .places import CPU

_from_capsule = paddle.base.core.from_dlpack


def alias(tensor: Tensor) -> Tensor:
    """The same memory, with no history and with a shape and version counter of its own."""
    if 0 in tensor.shape:
        return _C_ops.empty(tensor.shape, tensor.dtype, CPU)
    return _over(tensor.get_tensor())


def from_array(array: np.ndarray[Any, Any]) -> Tensor:
    """A tensor over the memory of a writable array with forward strides, in native byte order."""
    dtype = dtype_of(array.dtype)
    if not array.size:
        return _C_ops.empty(list(array.shape), dtype, CPU)
    return _over(_from_capsule(array.__dlpack__()))


def to_array(tensor: Tensor) -> np.ndarray[Any, Any]:
    """An array over the memory of a tensor."""
    found = info(tensor.dtype)
    if found.name.startswith(("bfloat", "float8")):
        raise TypeError(f"NumPy has no {found.name}: convert the tensor first, as with .float()")
    if 0 in tensor.shape:
        return np.empty(tensor.shape, found.name)
    return np.asarray(_Exported(alias(tensor), found.name))


def dtype_of(dtype: np.dtype[Any]) -> paddle.dtype:
    if dtype.name in DTYPES:
        return DTYPES[dtype.name]
    if dtype.kind == "u":
        raise unsupported("torch.tensor", "uint16, uint32 or uint64", "Paddle has only uint8")
    raise TypeError(f"an array of {dtype} cannot become a tensor: it must hold numbers or bools")


class _Exported:
    """Keeps a tensor's memory alive under an array. DLPack would be read-only before NumPy 2.2."""

    def __init__(self, tensor: Tensor, name: str) -> None:
        dtype = np.dtype(name)
        self.tensor = tensor
        self.__array_interface__ = {
            "version": 3,
            "shape": tuple(tensor.shape),
            "typestr": dtype.str,
            "data": (tensor.data_ptr(), False),
            "strides": tuple(stride * dtype.itemsize for stride in tensor.strides),
        }


def _over(dense: Any) -> Tensor:
    tensor = _C_ops.empty([0], paddle.float32, CPU)  # a tenth of the cost of Tensor()
    tensor.get_tensor()._share_data_with(dense)
    return tensor

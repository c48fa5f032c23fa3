"""Tensors over memory that is already there: another tensor's, or a NumPy array's."""

from typing import Any, NoReturn

import numpy as np
import paddle

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE
from tensorcompat.paddle._base.dtypes import NUMPY_DTYPES, float32, from_numpy_dtype, info

from .buffers import buffer_of
from .creation import empty
from .kernel import kernel, on_accelerator
from .places import device_of
from .strides import restride, span

_CPU = paddle.CPUPlace()
_Dense = paddle.base.core.DenseTensor


@kernel
def alias(tensor: Tensor) -> Tensor:
    """The same memory, with no history and with a shape and version counter of its own."""
    if 0 in tensor.shape:
        return empty(tensor.shape, tensor.dtype, device_of(tensor))
    return _over(tensor.get_tensor())


def from_array(array: np.ndarray[Any, Any]) -> Tensor:
    """A tensor over the memory of a writable array with forward strides, in native byte order."""
    dtype = from_numpy_dtype(array.dtype)
    if not array.size:
        return empty(array.shape, dtype, CPU_DEVICE)
    if not array.flags.c_contiguous:
        steps = [stride // array.itemsize for stride in array.strides]
        whole = np.lib.stride_tricks.as_strided(array, [span(array.shape, steps)], [array.itemsize])
        return alias(restride(from_array(whole), array.shape, steps, 0))
    # Not through DLPack: Paddle frees such memory under a lock, and so hangs if the array's own
    # memory came that way. It also never frees the first of two imports of one address.
    dense = _Dense()
    dense.set(array, _CPU, True)
    return _over(dense)


@kernel
def to_array(tensor: Tensor) -> np.ndarray[Any, Any]:
    """An array over the memory of a tensor on the CPU."""
    dtype = NUMPY_DTYPES.get(id(tensor.dtype))
    if dtype is None:
        name = info(tensor.dtype).name
        raise TypeError(f"NumPy has no {name}: convert the tensor first, as with .float()")
    if 0 in tensor.shape:
        return np.empty(tensor.shape, dtype)
    owner = _Dense()  # keeps the memory, even if the tensor is given another
    owner._share_data_with(tensor.get_tensor())
    return np.asarray(buffer_of(tensor, owner))


@on_accelerator(to_array)
def _no_array(tensor: Tensor) -> NoReturn:
    raise TypeError(f"NumPy cannot reach a tensor on {device_of(tensor)}: call .cpu() first")


def from_dlpack(source: Any) -> Tensor:
    """A tensor over the memory of a capsule, or of an object that gives one."""
    return paddle.from_dlpack(source)


@kernel
def to_dlpack(tensor: Tensor, **options: Any) -> Any:
    return alias(tensor).__dlpack__(**options)


def dlpack_device(tensor: Tensor) -> tuple[int, int]:
    kind, index = tensor.__dlpack_device__()
    return kind, index or 0


@kernel
def address(tensor: Tensor) -> int:
    """Where the first element lies, or 0 if there is none."""
    return 0 if 0 in tensor.shape else tensor.data_ptr()


@kernel
def storage_address(tensor: Tensor) -> int:
    """Where the memory begins that a tensor lies in: the same for a base and its views."""
    return 0 if 0 in tensor.shape else tensor.data_ptr() - tensor.offset


def version(tensor: Tensor) -> int:
    """How often the memory has been written to."""
    return tensor.inplace_version


@kernel
def storage_length(tensor: Tensor) -> int:
    """How many elements fit in the memory that a tensor lies in."""
    return 0 if 0 in tensor.shape else tensor._holder_size() // tensor.element_size()


def _over(dense: Any) -> Tensor:
    tensor = empty.portable([0], float32, CPU_DEVICE)  # a seventh of the cost of Tensor()
    tensor.get_tensor()._share_data_with(dense)
    return tensor

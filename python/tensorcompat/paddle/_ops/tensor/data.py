"""Tensors from data: sequences, NumPy arrays, buffers and DLPack."""

import warnings
from typing import Any

import numpy as np

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.devices import CPU_DEVICE, as_device, check_device, default_device
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import (
    DTYPES,
    Default,
    as_dtype,
    from_numpy_dtype,
    info,
    uint8,
)
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import memory
from tensorcompat.paddle._kernels.casts import cast, on_device
from tensorcompat.paddle._kernels.grads import detach, set_requires_grad
from tensorcompat.paddle._kernels.memory import from_array

from ..rules.factory import factory
from ._reading import read
from .storages import is_storage

__builtins__ = PORTED


def _chosen_default() -> Any:
    """The default device, if one was chosen. Else a tensor stays where it is."""
    return None if (where := default_device()) is CPU_DEVICE else where


@covers("torch.tensor")
@factory
def tensor(data: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
    return read(data, dtype, device or _chosen_default())


@covers("Tensor.new_tensor")
@factory
def new_tensor(self: Tensor, data: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
    return read(data, dtype or self.dtype, device or self.device)


@covers("torch.from_numpy")
def from_numpy(ndarray: Any, /) -> Tensor:
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"torch.from_numpy takes a NumPy array, not {type(ndarray).__name__}")
    from_numpy_dtype(ndarray.dtype)
    if not ndarray.dtype.isnative:
        raise ValueError("an array in another byte order cannot be shared: convert it first")
    if any(stride < 0 or stride % ndarray.itemsize for stride in ndarray.strides):
        raise ValueError("an array with negative or uneven strides cannot be shared: copy() it")
    if not ndarray.flags.writeable:
        warnings.warn("the array is not writable, so the tensor is a copy of it", stacklevel=2)
        return read(ndarray)
    return from_array(ndarray)


@covers("torch.as_tensor")
def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    where = as_device("torch.as_tensor", device) or _chosen_default()
    dtype = as_dtype(dtype)
    if isinstance(data, np.ndarray) and data.dtype.name in DTYPES:
        data = from_numpy(data)
    if not isinstance(data, Tensor):
        return read(data, dtype, where)
    return on_device(cast(data, dtype or data.dtype), where)


@covers("torch.asarray")
def asarray(
    obj: Any,
    *,
    dtype: Any = None,
    device: Any = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
) -> Tensor:
    where = as_device("torch.asarray", device) or _chosen_default()
    dtype = as_dtype(dtype)
    shared = _shared(obj, dtype)
    result: Tensor = read(obj, dtype, where) if shared is None else as_tensor(shared, dtype, where)
    if result is not shared and copy is not None and not copy:
        raise ValueError("torch.asarray: this object cannot become such a tensor without a copy")
    if copy and shared is not None and result is shared:
        result = result.clone()
    if requires_grad is not None and (requires_grad or result.is_leaf):
        set_requires_grad(result, requires_grad)
    elif requires_grad is not None:
        result = detach(result)
    return result


def _shared(obj: Any, dtype: DType) -> Tensor | None:
    if isinstance(obj, Tensor):
        return obj
    if isinstance(obj, np.ndarray):
        return from_numpy(obj)
    if is_storage(obj):
        return obj.elements(dtype)
    if type(obj).__name__ == "PyCapsule":
        return from_dlpack(obj)
    if isinstance(obj, np.generic):
        return None
    try:
        buffer = memoryview(obj)
    except TypeError:
        return None
    return frombuffer(buffer, dtype=dtype or Default.dtype)


@covers("torch.frombuffer")
def frombuffer(
    buffer: Any, *, dtype: Any, count: int = -1, offset: int = 0, requires_grad: bool = False
) -> Tensor:
    data, size = np.frombuffer(buffer, np.uint8), info(dtype).itemsize
    count, offset = integer(count), integer(offset)
    length = len(data) - offset if count < 0 else count * size
    if offset < 0 or length <= 0 or length % size or offset + length > len(data):
        raise ValueError(
            f"torch.frombuffer: {len(data)} bytes do not hold count={count} elements of "
            f"{size} bytes at offset={offset}"
        )
    data = data[offset : offset + length]
    result = from_array(data if data.flags.writeable else data.copy())
    if as_dtype(dtype) is not uint8:
        result = result.view(as_dtype(dtype)).detach()
    set_requires_grad(result, requires_grad)
    return result


@covers("torch.from_dlpack torch.utils.dlpack.from_dlpack")
def from_dlpack(ext_tensor: Any, *, device: Any = None, copy: bool | None = None) -> Tensor:
    check_device("torch.from_dlpack", device)
    if isinstance(ext_tensor, np.ndarray):
        result = from_numpy(ext_tensor)
    elif isinstance(ext_tensor, Tensor):
        result = memory.from_dlpack(_capsule(ext_tensor))
    else:
        result = memory.from_dlpack(ext_tensor)
    result = on_device(result, as_device("torch.from_dlpack", device))
    return result.clone() if copy else result


@covers("torch.to_dlpack torch.utils.dlpack.to_dlpack")
def to_dlpack(tensor: Tensor) -> Any:
    return memory.to_dlpack(tensor)


@covers("Tensor.__dlpack__")
def _capsule(self: Tensor, **options: Any) -> Any:
    if self.requires_grad:
        raise BufferError("a tensor that requires grad cannot be exported: use tensor.detach()")
    return memory.to_dlpack(self, **options)


define("Tensor.__dlpack_device__", memory.dlpack_device)

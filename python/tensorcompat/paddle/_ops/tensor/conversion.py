"""A tensor in another dtype or on another device, or as Python and NumPy values."""

import math
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base import devices
from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.dtypes import DTYPES, Kind, as_dtype, kind, uint8
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import host
from tensorcompat.paddle._kernels.aliasing import base_of
from tensorcompat.paddle._kernels.casts import cast, convert, on_device
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.memory import to_array

from ..rules.factory import PINNED, pinned
from ..rules.layouts import in_format, layout
from ..rules.operation import operation
from ._reading import item, read

__builtins__ = PORTED

_METHODS = {
    "Tensor.bool": "bool",
    "Tensor.byte": "uint8",
    "Tensor.char": "int8",
    "Tensor.short": "int16",
    "Tensor.int": "int32",
    "Tensor.long": "int64",
    "Tensor.half": "float16",
    "Tensor.bfloat16": "bfloat16",
    "Tensor.float": "float32",
    "Tensor.double": "float64",
    "Tensor.cfloat": "complex64",
    "Tensor.cdouble": "complex128",
}


def _caster(dtype: DType) -> Callable[..., Tensor]:
    def method(self: Tensor, *, memory_format: Any = None) -> Tensor:
        result = self if self.dtype is dtype else convert(self, dtype)
        return result if memory_format is None else in_format(result, memory_format)

    return method


for path, name in _METHODS.items():
    operation(path)(_caster(DTYPES[name]))


@covers("Tensor.to")
def to(self: Tensor, *args: Any, memory_format: Any = None, **kwargs: Any) -> Tensor:
    first = args[0] if args else None
    if len(args) == 1 and not kwargs and memory_format is None:
        if type(first) is DType:
            return cast(self, as_dtype(first))
        if first is self.device:
            return self
    where, dtype, copy = read_destination(*args, **kwargs)
    result = on_device(self, where)
    result = in_format(result if dtype is None else cast(result, dtype), memory_format)
    return self.clone() if copy and result is self else result


def read_destination(*args: Any, **kwargs: Any) -> tuple[Any, DType, bool]:
    """The device, dtype and `copy` in the arguments of `to`. The first two may be None."""
    first = args[0] if args else None
    if isinstance(first, Tensor) or "tensor" in kwargs:
        return _to_tensor(*args, **kwargs)
    if isinstance(first, DType | type):
        return _to_device(None, *args, **kwargs)
    return _to_device(*args, **kwargs)


def _to_device(
    device: Any = None, dtype: Any = None, non_blocking: bool = False, copy: bool = False
) -> tuple[Any, DType, bool]:
    return devices.as_device("Tensor.to", device), as_dtype(dtype), copy


def _to_tensor(
    tensor: Tensor, non_blocking: bool = False, copy: bool = False
) -> tuple[Any, DType, bool]:
    return tensor.device, tensor.dtype, copy


_to_device.__qualname__ = _to_tensor.__qualname__ = "to"


@operation("Tensor.type_as")
def type_as(self: Tensor, other: Tensor) -> Tensor:
    return on_device(cast(self, other.dtype), other.device)


@covers("Tensor.cpu")
def cpu(self: Tensor, memory_format: Any = None) -> Tensor:
    return in_format(on_device(self, devices.CPU_DEVICE), memory_format)


@covers("Tensor.cuda")
def cuda(
    self: Tensor, device: Any = None, non_blocking: bool = False, memory_format: Any = None
) -> Tensor:
    where = devices.as_device("Tensor.cuda", "cuda" if device is None else device)
    if where not in devices.ACCELERATORS:
        raise RuntimeError(f"Tensor.cuda takes a cuda device, not {device!r}")
    return self.to(where, memory_format=memory_format)


@covers("Tensor.pin_memory")
def pin_memory(self: Tensor, device: Any = None) -> Tensor:
    return self if is_pinned(self) else pinned("Tensor.pin_memory", self.clone())


@covers("Tensor.is_pinned")
def is_pinned(self: Tensor, device: Any = None) -> bool:
    return PINNED in vars(base_of(self))


@covers("Tensor.numpy")
def numpy(self: Tensor, *, force: bool = False) -> Any:
    if tracked(self) and not force:
        raise RuntimeError("a tensor that requires grad has no numpy(): use detach().numpy()")
    if self.layout is not layout.strided:
        raise TypeError("a sparse tensor has no numpy(): use to_dense().numpy()")
    return to_array(self.cpu() if force and self.is_cuda else self)


@covers("Tensor.__array__")
def _array(self: Tensor, dtype: Any = None, copy: bool | None = None) -> Any:
    array = numpy(self)
    return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))


@covers("Tensor.__array_wrap__")
def _array_wrap(self: Tensor, array: Any, context: Any = None, scalar: bool = False) -> Tensor:
    return read(array, uint8 if array.dtype == bool else None)


@covers("Tensor.tolist")
def tolist(self: Tensor) -> Any:
    return host.values(self).tolist()


define("Tensor.item", item)


def _python_number(cls: type) -> Callable[[Tensor], Any]:
    def convert(self: Tensor) -> Any:
        if math.prod(self.shape) != 1:
            raise ValueError("only a tensor of one element can be converted to a Python number")
        value = host.item(self)
        if cls is not complex and type(value) is complex:
            if value.imag:
                raise RuntimeError(f"{value} cannot be converted to {cls.__name__}")
            value = value.real
        return cls(value)

    return convert


define("Tensor.__int__", _python_number(int))
define("Tensor.__float__", _python_number(float))
define("Tensor.__complex__", _python_number(complex))


@covers("Tensor.__index__")
def _index(self: Tensor) -> int:
    if math.prod(self.shape) != 1 or kind(self) > Kind.INTEGER:
        raise TypeError("only an integer tensor of one element can be converted to an index")
    return int(host.item(self))


@operation("Tensor.__bool__ Tensor.is_nonzero torch.is_nonzero")
def is_nonzero(input: Tensor) -> bool:
    if (count := math.prod(input.shape)) != 1:
        raise RuntimeError(f"the truth of a tensor with {count} elements is ambiguous")
    return bool(host.item(input))


@covers("Tensor.__len__")
def _length(self: Tensor) -> int:
    if not (shape := self.shape):
        raise TypeError("len() of a 0-d tensor")
    if type(shape[0]) is not int:
        raise TypeError(f"len() cannot give the named size {shape[0]}: use size(0)")
    return shape[0]

"""A tensor in another dtype, or as Python and NumPy values."""

import math
from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base import devices
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.dtypes import DTYPES, Kind, as_dtype, kind
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.memory import to_array

from ..rules.layouts import in_format
from ..rules.operation import operation
from ._reading import item, read, values_of

_METHODS = {
    "bool": "bool",
    "byte": "uint8",
    "char": "int8",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "half": "float16",
    "bfloat16": "bfloat16",
    "float": "float32",
    "double": "float64",
    "cfloat": "complex64",
    "cdouble": "complex128",
}


def converted(tensor: Tensor, dtype: paddle.dtype) -> Tensor:
    """`cast`, for sparse tensors too."""
    if tensor.dtype is dtype or tensor.is_dense():
        return cast(tensor, dtype)
    return paddle.sparse.cast(tensor, value_dtype=dtype)


def _caster(dtype: paddle.dtype) -> Callable[..., Tensor]:
    def convert(self: Tensor, *, memory_format: Any = None) -> Tensor:
        return in_format(converted(self, dtype), memory_format)

    return convert


for method, name in _METHODS.items():
    operation(f"Tensor.{method}")(_caster(DTYPES[name]))


@covers("Tensor.to")
def to(self: Tensor, *args: Any, memory_format: Any = None, **kwargs: Any) -> Tensor:
    first = args[0] if args else None
    if isinstance(first, Tensor) or "tensor" in kwargs:
        dtype, copy = _to_tensor(*args, **kwargs)
    elif isinstance(first, paddle.dtype | type):
        dtype, copy = _to_device(None, *args, **kwargs)
    else:
        dtype, copy = _to_device(*args, **kwargs)
    result = in_format(self if dtype is None else converted(self, dtype), memory_format)
    return _C_ops.assign(self) if copy and result is self else result


def _to_device(
    device: Any = None, dtype: Any = None, non_blocking: bool = False, copy: bool = False
) -> tuple[paddle.dtype, bool]:
    devices.check_device("Tensor.to", device)
    return as_dtype(dtype), copy


def _to_tensor(
    tensor: Tensor, non_blocking: bool = False, copy: bool = False
) -> tuple[paddle.dtype, bool]:
    return tensor.dtype, copy


_to_device.__qualname__ = _to_tensor.__qualname__ = "to"


@operation("Tensor.type_as")
def type_as(self: Tensor, other: Tensor) -> Tensor:
    return converted(self, other.dtype)


@covers("Tensor.cpu")
def cpu(self: Tensor, memory_format: Any = None) -> Tensor:
    return in_format(self, memory_format)


@covers("Tensor.cuda")
def cuda(self: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    raise unsupported("Tensor.cuda", "any arguments", "ported code runs on the CPU only")


@covers("Tensor.pin_memory")
def pin_memory(self: Tensor, device: Any = None) -> Tensor:
    raise RuntimeError("Tensor.pin_memory needs an accelerator, and there is none")


@covers("Tensor.numpy")
def numpy(self: Tensor, *, force: bool = False) -> Any:
    if tracked(self) and not force:
        raise RuntimeError("a tensor that requires grad has no numpy(): use detach().numpy()")
    if not self.is_dense():
        raise TypeError("a sparse tensor has no numpy(): use to_dense().numpy()")
    return to_array(self)


@covers("Tensor.__array__")
def _array(self: Tensor, dtype: Any = None, copy: bool | None = None) -> Any:
    array = numpy(self)
    return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))


@covers("Tensor.__array_wrap__")
def _array_wrap(self: Tensor, array: Any, context: Any = None, scalar: bool = False) -> Tensor:
    return read(array, paddle.uint8 if array.dtype == bool else None)


@covers("Tensor.tolist")
def tolist(self: Tensor) -> Any:
    return values_of(self).tolist()


define("Tensor.item", item)


def _python_number(cls: type) -> Callable[[Tensor], Any]:
    def convert(self: Tensor) -> Any:
        if math.prod(self.shape) != 1:
            raise ValueError("only a tensor of one element can be converted to a Python number")
        value = item(self)
        if cls is not complex and type(value) is complex:
            if value.imag:
                raise RuntimeError(f"{value} cannot be converted to {cls.__name__}")
            value = value.real
        return cls(value)

    return convert


for cls in (int, float, complex):
    define(f"Tensor.__{cls.__name__}__", _python_number(cls))


@covers("Tensor.__index__")
def _index(self: Tensor) -> int:
    if math.prod(self.shape) != 1 or kind(self) > Kind.INTEGER:
        raise TypeError("only an integer tensor of one element can be converted to an index")
    return int(item(self))


@operation("Tensor.__bool__ Tensor.is_nonzero torch.is_nonzero")
def is_nonzero(input: Tensor) -> bool:
    if (count := math.prod(input.shape)) != 1:
        raise RuntimeError(f"the truth of a tensor with {count} elements is ambiguous")
    return bool(item(input))


@covers("Tensor.__len__")
def _length(self: Tensor) -> int:
    if not self.shape:
        raise TypeError("len() of a 0-d tensor")
    return int(self.shape[0])

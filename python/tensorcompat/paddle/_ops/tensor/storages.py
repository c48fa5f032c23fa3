"""Storages: all of the memory that a tensor lies in, held as a vector of bytes."""

import os
import sys
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.dims import extent, integer
from tensorcompat.paddle._base.dtypes import DTYPES, WORDS, Default, as_dtype, info, real_of, uint8
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import memory, strides

__builtins__ = PORTED


class _Storage:
    """What typed and untyped storages share."""

    _bytes: Tensor
    _dtype: DType = uint8
    is_sparse = False

    @classmethod
    def _over(cls, data: Tensor, dtype: DType = uint8) -> Any:
        made = object.__new__(cls)
        made._bytes, made._dtype = data, dtype
        return made

    def _make(self, given: Any, device: Any) -> None:
        """From a count or from the elements."""
        make = torch.zeros if hasattr(given, "__index__") else torch.tensor
        self._bytes = bytes_of(make(given, dtype=self._dtype, device=device))

    def elements(self, dtype: DType = None) -> Tensor:
        """A vector over the memory, of as many elements of the dtype as fit."""
        dtype = self._dtype if dtype is None else dtype
        if not (count := self.nbytes() // info(dtype).itemsize):
            return self._bytes.new_empty(0, dtype=dtype)
        return self._bytes[: count * info(dtype).itemsize].view(dtype).detach()

    @property
    def device(self) -> Any:
        return self._bytes.device

    @property
    def is_cuda(self) -> bool:
        return self._bytes.is_cuda

    def nbytes(self) -> int:
        return self._bytes.numel()

    def element_size(self) -> int:
        return info(self._dtype).itemsize

    def size(self) -> int:
        return self.nbytes() // self.element_size()

    __len__ = size

    def data_ptr(self) -> int:
        return self._bytes.data_ptr()

    @property
    def _cdata(self) -> int:
        """The same number for all storages over one memory, on the meta device too."""
        return memory.storage_address(self._bytes)

    def is_shared(self) -> bool:
        return self._bytes.is_shared()

    def is_pinned(self, device: Any = "cuda") -> bool:
        return self._bytes.is_pinned()

    def tolist(self) -> list[Any]:
        return self.elements().tolist()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return self.elements()[integer(index)].item()
        if index.step not in (None, 1):
            raise RuntimeError(f"a slice of a storage has a step of 1, not {index.step}")
        part = self.elements()[index]
        if part.is_cpu and part.numel():  # as memory of its own, whose offsets start at 0
            part = memory.from_array(memory.to_array(part.view(uint8)))
        return self._over(part.view(uint8), self._dtype)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.elements()[index] = value

    def fill_(self, value: Any) -> Any:
        self.elements().fill_(value)
        return self

    def copy_(self, source: "_Storage", non_blocking: bool = False) -> Any:
        if source.nbytes() != self.nbytes():
            raise RuntimeError(f"cannot copy {source.nbytes()} bytes over {self.nbytes()}")
        self._bytes.copy_(source._bytes)
        return self

    def clone(self) -> Any:
        return self._over(self._bytes.clone(), self._dtype)

    __copy__ = clone

    def to(self, *, device: Any, non_blocking: bool = False) -> Any:
        moved = self._bytes.to(device=device)
        return self if moved is self._bytes else self._over(moved, self._dtype)

    def cpu(self) -> Any:
        return self.to(device="cpu")

    def cuda(self, device: Any = None, non_blocking: bool = False) -> Any:
        return self.to(device="cuda" if device is None else device)

    def untyped(self) -> "UntypedStorage":
        return self if isinstance(self, UntypedStorage) else UntypedStorage._over(self._bytes)

    def __repr__(self) -> str:
        return f"[{torch.typename(self)}(device={self.device}) of size {len(self)}]"


@covers("torch.storage.UntypedStorage torch.UntypedStorage")
class UntypedStorage(_Storage):
    def __init__(self, given: Any = 0, /, *, device: Any = None) -> None:
        self._make(given, device)

    @staticmethod
    def from_file(filename: Any, shared: bool = False, nbytes: int = 0) -> "UntypedStorage":
        """Maps the file. With `shared`, writes reach it, and it is made as long as is needed."""
        if shared:
            with open(filename, "ab") as file:
                file.truncate(max(nbytes, file.tell()))
        if not os.path.isfile(filename) or os.path.getsize(filename) < nbytes:
            raise RuntimeError(f"{os.fspath(filename)!r} is not a file of {nbytes} bytes or more")
        mode: Any = "r+" if shared else "c"
        data = np.memmap(filename, np.uint8, mode, shape=nbytes) if nbytes else np.empty(0, "u1")
        return UntypedStorage._over(memory.from_array(data))

    @staticmethod
    def from_buffer(
        buffer: Any, byte_order: str | None = None, count: int = -1, offset: int = 0, *, dtype: Any
    ) -> "UntypedStorage":
        """A copy, in this machine's byte order."""
        size = info(dtype).itemsize
        if byte_order not in ("native", "little", "big") and (size > 1 or byte_order is not None):
            raise RuntimeError(f"byte_order is 'native', 'little' or 'big', not {byte_order!r}")
        data = np.frombuffer(buffer, f"V{size}", count, offset).view(np.uint8).copy()
        made: UntypedStorage = UntypedStorage._over(memory.from_array(data))
        if byte_order not in (None, "native", sys.byteorder):
            made.byteswap(dtype)
        return made

    def byteswap(self, dtype: DType) -> None:
        size = info(real_of(as_dtype(dtype))).itemsize
        memory.to_array(self._bytes).view(f"u{size}").byteswap(inplace=True)


@covers("torch.storage.TypedStorage torch.TypedStorage")
class TypedStorage(_Storage):
    def __init__(
        self,
        given: Any = 0,
        /,
        *,
        device: Any = None,
        dtype: Any = None,
        wrap_storage: UntypedStorage | None = None,
        _internal: bool = False,
    ) -> None:
        self._dtype = as_dtype(dtype, Default.dtype)
        if wrap_storage is None:
            self._make(given, device)
        else:
            self._bytes = wrap_storage._bytes

    @property
    def dtype(self) -> DType:
        return self._dtype

    _untyped_storage = property(_Storage.untyped)


class _OfOneDtype(type):
    """The metaclass of `torch.FloatStorage` and its like, whose instances are TypedStorages."""

    dtype: ClassVar[DType]

    def __call__(
        cls, *args: Any, wrap_storage: Any = None, dtype: Any = None, device: Any = None
    ) -> TypedStorage:
        if dtype is not None or device is not None:
            raise RuntimeError(f"{cls.__name__} fixes the dtype and the device: use TypedStorage")
        return TypedStorage(*args, dtype=cls.dtype, wrap_storage=wrap_storage)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, TypedStorage) and instance.dtype is cls.dtype

    def from_buffer(cls, *args: Any, **kwargs: Any) -> TypedStorage:
        return cls(wrap_storage=UntypedStorage.from_buffer(*args, dtype=cls.dtype, **kwargs))

    def from_file(cls, filename: Any, shared: bool = False, size: int = 0) -> TypedStorage:
        nbytes = size * info(cls.dtype).itemsize
        return cls(wrap_storage=UntypedStorage.from_file(filename, shared, nbytes))


_NAMES = """BoolStorage ByteStorage CharStorage ShortStorage IntStorage LongStorage HalfStorage
    BFloat16Storage FloatStorage DoubleStorage ComplexFloatStorage ComplexDoubleStorage"""
# By the name of the dtype. The dtypes without a class lie in untyped storages.
STORAGE_CLASSES: dict[str, Any] = {}
for _dtype, _name in zip(WORDS, _NAMES.split(), strict=True):
    STORAGE_CLASSES[_dtype] = _OfOneDtype(_name, (), {"dtype": DTYPES[_dtype]})
    define(f"torch.{_name}", STORAGE_CLASSES[_dtype])
define("torch.Storage", STORAGE_CLASSES["float32"])


@covers("torch.is_storage")
def is_storage(obj: Any, /) -> bool:
    return isinstance(obj, _Storage)


def bytes_of(tensor: Tensor) -> Tensor:
    """All of the memory that a tensor lies in."""
    if tensor.layout is not torch.strided:
        raise NotImplementedError("a sparse tensor has no storage: ask its indices and values")
    if not tensor.numel():
        return tensor.new_empty(0, dtype=uint8)
    offset = tensor.storage_offset()
    length = max(memory.storage_length(tensor), offset + extent(tensor.shape, tensor.stride()))
    return strides.restride(tensor, [length], [1], -offset).view(uint8).detach()


@covers("Tensor.untyped_storage")
def untyped_storage(self: Tensor) -> UntypedStorage:
    return UntypedStorage._over(bytes_of(self))


@covers("Tensor.storage Tensor._typed_storage")
def storage(self: Tensor) -> TypedStorage:
    return TypedStorage._over(bytes_of(self), self.dtype)


def elements_of(given: _Storage, dtype: DType) -> Tensor:
    """A storage as the data of a tensor of this dtype."""
    if isinstance(given, TypedStorage) and given.dtype is not dtype:
        raise RuntimeError(f"a storage of {given.dtype} cannot hold a tensor of {dtype}")
    return given.elements(dtype)

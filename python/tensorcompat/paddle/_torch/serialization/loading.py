"""`torch.load`."""

import contextlib
import io
import math
import os
import pickle
import struct
import sys
import zipfile
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.devices import CPU_DEVICE, check_device
from tensorcompat.paddle._base.dtypes import DTYPES, bool_, info, uint8
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import creation
from tensorcompat.paddle._kernels.grads import set_requires_grad
from tensorcompat.paddle._kernels.memory import from_array

from ._checkpoints import MOST_DIMENSIONS, STORAGES, UNTYPED, CheckpointError
from ._unpickler import Internal, Name, Unpickler, expect

__builtins__ = PORTED

_DTYPE_OF = {UNTYPED: uint8, **{path: DTYPES[name] for name, path in STORAGES.items()}}
_LEGACY_MARK = bytes.fromhex("8a0a6cfc9c46f9206aa85019")
_CHUNK = 1 << 20
# What zipfile, pickletools and the builders raise for bytes that make no sense.
_DAMAGE = (
    zipfile.BadZipFile,
    struct.error,
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass(eq=False)
class _Storage(Internal):
    data: Tensor  # bytes
    dtype: DType
    location: str
    flats: dict[tuple[int, bool, bool], Tensor] = field(default_factory=dict)

    def cpu(self) -> "_Storage":
        """For a `map_location` that is a function."""
        return self

    def flat(self, dtype: DType, conj: bool, neg: bool) -> Tensor:
        """All of the elements. PyTorch may have put off conjugating or negating them."""
        key = id(dtype), conj, neg
        if key not in self.flats:
            expect(self.data.numel() % info(dtype).itemsize == 0, "whole elements")
            flat = self.data if dtype is uint8 else self.data.view(dtype)
            flat = flat.conj() if conj and flat.is_complex() else flat
            self.flats[key] = torch.neg(flat) if neg else flat
        return self.flats[key]


class _Archive:
    def __init__(self, file: IO[bytes]) -> None:
        start = file.tell()
        if _LEGACY_MARK in file.read(32):
            raise CheckpointError(
                "it has the format of PyTorch before 1.6: load it and save it again in PyTorch"
            )
        self.unread = file.seek(0, io.SEEK_END) - start
        self.zip = zipfile.ZipFile(file)
        self.names = self.zip.namelist()
        self.folder = self.names[0].partition("/")[0]
        self.storages: dict[str, _Storage] = {}

    def load(self) -> Any:
        if f"{self.folder}/constants.pkl" in self.names:
            raise CheckpointError("it is a TorchScript program, not a checkpoint")
        if f"{self.folder}/byteorder" in self.names:
            order = self.entry("byteorder").tobytes()
            expect(order == sys.byteorder.encode(), f"{sys.byteorder}-endian numbers")
        return Unpickler(_BUILDERS, self.storage).read(self.entry("data.pkl").tobytes())

    def entry(self, name: str) -> Any:
        """The bytes of one record. All that are read must fit into the file together."""
        record = self.zip.getinfo(f"{self.folder}/{name}")
        expect(record.compress_type == zipfile.ZIP_STORED, "records that are not compressed")
        self.unread -= record.file_size
        expect(self.unread >= 0, "records that fit into the file")
        expect(record.compress_size == record.file_size, "one length for a record")
        data = np.empty(record.file_size, np.uint8)
        with self.zip.open(record) as source:
            for start in range(0, len(data), _CHUNK):
                chunk = np.frombuffer(source.read(_CHUNK), np.uint8)
                expect(len(chunk) == min(_CHUNK, len(data) - start), "a longer record")
                data[start : start + _CHUNK] = chunk
        return data

    def storage(self, reference: Any) -> _Storage:
        expect(type(reference) is tuple and len(reference) == 5, "a reference to a storage")
        expect(list(map(type, reference)) == [str, Name, str, str, int], "a storage's description")
        word, cls, name, location, count = reference
        expect(word == "storage" and cls.path in _DTYPE_OF, "a class of storage")
        dtype = _DTYPE_OF[cls.path]
        if name not in self.storages:
            data = self.entry(f"data/{name}")
            expect(dtype is not bool_ or data.max(initial=0) <= 1, "bools that are 0 or 1")
            self.storages[name] = _Storage(from_array(data), dtype, location)
        storage = self.storages[name]
        expect(storage.data.numel() == count * info(dtype).itemsize, f"other contents in {name!r}")
        expect(storage.dtype is dtype or not count, "one dtype for a storage")
        return storage if count else _Storage(storage.data, dtype, location)


def _counts(values: Any) -> list[int]:
    expect(isinstance(values, tuple) and len(values) <= MOST_DIMENSIONS, "at most 9 dimensions")
    expect(all(type(n) is int and 0 <= n < 2**56 for n in values), "sizes that are not negative")
    return list(values)


def _typed_tensor(
    storage: Any,
    offset: Any,
    size: Any,
    stride: Any,
    requires_grad: Any,
    hooks: Any,
    dtype: Any,
    flags: Any = None,
) -> Tensor:
    expect(type(storage) is _Storage and isinstance(dtype, DType), "a storage and a dtype")
    expect(dtype is storage.dtype or info(dtype).name not in STORAGES, "the storage's dtype")
    shape, strides, (offset,) = _counts(size), _counts(stride), _counts((offset,))
    expect(len(shape) == len(strides), "a stride for each dimension")
    expect(math.prod(filter(None, shape)) < 2**56, "fewer elements")
    flags = {} if flags is None else flags
    expect(type(flags) is dict and flags.keys() <= {"conj", "neg"}, "the flags conj and neg")
    if 0 in shape:
        expect(max(shape) < 2**31, "an empty tensor of a smaller shape")
        tensor = creation.empty(shape, dtype, CPU_DEVICE)
    else:
        itemsize = info(dtype).itemsize
        last = offset + sum((n - 1) * step for n, step in zip(shape, strides, strict=True))
        expect(
            (last + 1) * itemsize <= storage.data.numel(), "a tensor that lies within its storage"
        )
        flat = storage.flat(dtype, flags.get("conj") is True, flags.get("neg") is True)
        tensor = flat.as_strided(shape, strides, offset).detach()
    _check_hooks(hooks)
    set_requires_grad(tensor, requires_grad)
    return tensor


def _check_hooks(hooks: Any) -> None:
    expect(hooks is None or (type(hooks) is OrderedDict and not hooks), "no hooks")


def _tensor(storage: Any, *args: Any) -> Tensor:
    expect(type(storage) is _Storage and len(args) in (5, 6), "the parts of a tensor")
    return _typed_tensor(storage, *args[:5], storage.dtype, *args[5:])  # type: ignore[call-arg]


def _with_attributes(tensor: Tensor, state: Any) -> Tensor:
    expect(type(state) is dict and all(type(name) is str for name in state), "named attributes")
    # Private names, methods and what Paddle keeps on a parameter are not the file's to set.
    for name, value in state.items():
        if not name.startswith("_") and not callable(getattr(Tensor, name, None)):
            vars(tensor).setdefault(name, value)
    return tensor


def _parameter(data: Any, requires_grad: Any, hooks: Any, state: Any = None) -> Tensor:
    expect(isinstance(data, Tensor) and type(requires_grad) is bool, "the parts of a parameter")
    expect(max(data.shape, default=0) < 2**31, "a parameter with shorter dimensions")
    _check_hooks(hooks)
    return _with_attributes(torch.nn.Parameter(data, requires_grad), {} if state is None else state)


def _from_type(maker: Any, cls: Any, args: Any, state: Any) -> Tensor:
    expect(type(cls) is Name and cls.path == "torch.Tensor", "a plain tensor")
    expect(type(maker) is Name and maker.path in _TENSORS and type(args) is tuple, "a tensor")
    return _with_attributes(_TENSORS[maker.path](*args), state)


_TENSORS: dict[str, Any] = {
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch._utils._rebuild_tensor_v3": _typed_tensor,
}
_BUILDERS = {
    **dict.fromkeys([*_DTYPE_OF, "torch.Tensor"]),
    **_TENSORS,
    "torch._utils._rebuild_parameter": _parameter,
    "torch._utils._rebuild_parameter_with_state": _parameter,
    "torch._tensor._rebuild_from_type_v2": _from_type,
}


def _check_place(storage: _Storage, map_location: Any) -> None:
    place = storage.location
    if callable(map_location):
        place = place if map_location(storage, place) is None else "cpu"
    elif isinstance(map_location, dict):
        place = map_location.get(place, place)
    elif map_location is not None:
        return
    if str(place).partition(":")[0] != "cpu":
        raise CheckpointError(
            f"torch.load: a tensor was saved on {str(place)[:40]!r}, and ported code runs on the "
            "CPU only: give map_location='cpu'"
        )


def check_pickle_module(api: str, pickle_module: Any) -> None:
    if pickle_module is not None and pickle_module is not pickle:
        raise unsupported(api, "pickle_module", "checkpoints hold plain data only")


@covers("torch.load torch.serialization.load")
def load(
    f: Any,
    map_location: Any = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    encoding: str = "utf-8",
    errors: str = "strict",
) -> Any:
    """A file is always read whole, and as data only. Only Python 2's text needs an encoding."""
    check_pickle_module("torch.load", pickle_module)
    if not callable(map_location) and not isinstance(map_location, dict):
        check_device("torch.load", map_location)
    is_path = isinstance(f, str | os.PathLike)
    if not is_path and (isinstance(f, io.TextIOBase) or not hasattr(f, "seek")):
        raise TypeError(
            f"torch.load takes a path or a seekable binary file, not {type(f).__name__}"
        )
    with open(f, "rb") if is_path else contextlib.nullcontext(f) as file:
        failure = f"torch.load cannot open {repr(os.fspath(f)) if is_path else 'the file'}"
        try:
            archive = _Archive(file)
            result = archive.load()
        except CheckpointError as error:
            raise CheckpointError(f"{failure}: {error}") from None
        except _DAMAGE as error:
            raise CheckpointError(
                f"{failure}: it is truncated or damaged, or not a checkpoint ({error!s:.200})"
            ) from error
    for storage in archive.storages.values():
        _check_place(storage, map_location)
    return result

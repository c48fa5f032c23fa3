"""`torch.load`."""

import contextlib
import io
import os
import pickle
import struct
import sys
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.devices import as_device
from tensorcompat.paddle._base.dtypes import bool_, info
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.memory import from_array
from tensorcompat.paddle._ops.tensor.storages import TypedStorage

from ._archives import LegacyArchive, ZipArchive, described, is_class_reference, open_archive
from ._checkpoints import CheckpointError, expect
from ._unpickler import Scanner, Unpickler
from .allowed import NAMES, users_names

__builtins__ = PORTED

# What zipfile, pickletools and the builders raise for bytes that make no sense.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


class _Storages:
    """Gives the storage for each reference in the pickle."""

    def __init__(self, archive: ZipArchive | LegacyArchive, map_location: Any) -> None:
        self.archive, self.map_location = archive, map_location
        self.loaded: dict[str, TypedStorage] = {}

    def __call__(self, reference: Any) -> Any:
        if is_class_reference(reference):
            return reference[1]
        name, dtype, location, count = described(reference)
        size = info(dtype).itemsize
        if name not in self.loaded:
            data = self.archive.data(name)
            expect(len(data) == count * size, f"other contents in {name[:40]!r}")
            expect(dtype is not bool_ or data.max(initial=0) <= 1, "bools that are 0 or 1")
            untyped = from_array(data).untyped_storage()
            if self.archive.byte_order != sys.byteorder:
                untyped.byteswap(dtype)
            self.loaded[name] = TypedStorage(
                wrap_storage=self._moved(untyped, location).untyped(), dtype=dtype
            )
        storage = self.loaded[name]
        expect(storage.nbytes() == count * size, f"other contents in {name[:40]!r}")
        expect(storage.dtype is dtype or not count, "one dtype for a storage")
        if reference[5:] and reference[5] is not None:  # a part of it, before PyTorch 0.4
            _, start, length = reference[5]
            return storage[start : start + length]
        return storage if count else TypedStorage(wrap_storage=storage.untyped(), dtype=dtype)

    def _moved(self, storage: Any, location: str) -> Any:
        target = self.map_location
        if callable(target):
            if (moved := target(storage, location)) is not None:
                return moved
            target = location
        elif target is None or isinstance(target, dict):
            target = (target or {}).get(location, location)
        try:
            as_device("torch.load", target)
        except (RuntimeError, AssertionError):
            raise CheckpointError(
                f"a tensor was saved on {str(target)[:40]!r}, and there is no such device here: "
                "give map_location='cpu'"
            ) from None
        return storage.to(device=target)


@contextlib.contextmanager
def _opened(f: Any) -> Iterator[ZipArchive | LegacyArchive]:
    is_path = isinstance(f, str | os.PathLike)
    if not is_path and (isinstance(f, io.TextIOBase) or not hasattr(f, "seek")):
        raise TypeError(
            f"torch.load takes a path or a seekable binary file, not {type(f).__name__}"
        )
    with open(f, "rb") if is_path else contextlib.nullcontext(f) as file:
        failure = f"torch.load cannot open {repr(os.fspath(f)) if is_path else 'the file'}"
        try:
            yield open_archive(file)
        except CheckpointError as error:
            raise CheckpointError(f"{failure}: {error}") from None
        except _DAMAGE as error:
            raise CheckpointError(
                f"{failure}: it is truncated or damaged, or not a checkpoint ({error!s:.200})"
            ) from error


def _unpickle_anything(data: bytes, storages: _Storages, pickle_module: Any, **text: str) -> Any:
    class AnyUnpickler(pickle_module.Unpickler):
        def persistent_load(self, reference: Any) -> Any:
            return storages(reference)

        def find_class(self, module: str, name: str) -> Any:
            # PyTorch names its built-in functions by where its C++ keeps them.
            if (module, name) == ("torch._C", "_VariableFunctionsClass"):
                return torch
            if module.startswith("torch") and f"{module}.{name}" in NAMES:
                return NAMES[f"{module}.{name}"]
            module = "torch.nn.functional" if module == "torch._C._nn" else module
            return super().find_class(module, name)

    return AnyUnpickler(io.BytesIO(data), **text).load()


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
    """A file is always read whole. It runs code only if asked to, and only in a whole process."""
    is_trusted = weights_only is not None and not weights_only and sys.modules.get("torch") is torch
    if pickle_module not in (None, pickle) and not is_trusted:
        raise unsupported(
            "torch.load", "pickle_module", "give weights_only=False, under `tensorcompat run`"
        )
    if not callable(map_location) and not isinstance(map_location, dict):
        as_device("torch.load", map_location)
    with _opened(f) as archive:
        storages, text = _Storages(archive, map_location), {"encoding": encoding, "errors": errors}
        if is_trusted:
            return _unpickle_anything(archive.pickle, storages, pickle_module or pickle, **text)
        return Unpickler(storages, **text).load(archive.pickle)


@covers("torch.serialization.get_unsafe_globals_in_checkpoint")
def get_unsafe_globals_in_checkpoint(f: Any) -> list[str]:
    with _opened(f) as archive:
        (scanner := Scanner()).read(io.BytesIO(archive.pickle))
    return sorted(scanner.paths - NAMES.keys() - users_names().keys())

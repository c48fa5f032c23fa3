"""`torch.save`."""

import io
import itertools
import os
import pickle
import secrets
import shutil
import sys
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dtypes import bool_, uint8
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.tensor.storages import TypedStorage

from ._checkpoints import LEGACY_MAGIC, LEGACY_VERSION
from ._pickler import pickled

__builtins__ = PORTED

_ALIGNMENT = 64  # PyTorch maps records into memory, and its kernels need them aligned


def _bytes(storage: TypedStorage) -> Any:
    data = storage.cpu().elements(uint8).numpy()
    return np.minimum(data, 1) if storage.dtype is bool_ and data.max(initial=0) > 1 else data


def _write_zip(pickle_data: bytes, storages: dict[str, TypedStorage], file: IO[bytes]) -> None:
    records = itertools.chain(
        [("data.pkl", pickle_data), ("byteorder", sys.byteorder.encode())],
        ((f"data/{name}", _bytes(storage)) for name, storage in storages.items()),
        [("version", b"3\n")],
    )
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in records:
            record = zipfile.ZipInfo(f"archive/{name}")  # undated: equal contents give equal files
            record.file_size = record.compress_size = len(data)
            record.CRC, is_large = 0, len(data) > zipfile.ZIP64_LIMIT // 2
            padding = -(archive.start_dir + len(record.FileHeader(is_large)) + 4) % _ALIGNMENT
            record.extra = b"FB" + padding.to_bytes(2, "little") + bytes(padding)
            with archive.open(record, "w", force_zip64=is_large) as target:
                target.write(memoryview(data))


def _write_legacy(pickle_data: bytes, storages: dict[str, TypedStorage], file: IO[bytes]) -> None:
    machine = {"protocol_version": LEGACY_VERSION, "little_endian": True}
    for value in (LEGACY_MAGIC, LEGACY_VERSION, machine):
        pickle.dump(value, file, 2)
    file.write(pickle_data)
    pickle.dump(list(storages), file, 2)
    for storage in storages.values():
        file.write(len(storage).to_bytes(8, "little"))
        file.write(memoryview(_bytes(storage)))


def _write_path(path: Path, write: Callable[[IO[bytes]], None]) -> None:
    """A crash or a full disk leaves the file that was there."""
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        with path.open("wb") as file:
            write(file)
        return
    path = path.resolve()
    if not path.parent.is_dir():
        raise RuntimeError(f"torch.save: the folder {str(path.parent)!r} does not exist")
    if path.exists() and not os.access(path, os.W_OK):  # renaming over it would succeed
        raise PermissionError(f"torch.save: {str(path)!r} is read-only")
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            write(file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@covers("torch.save torch.serialization.save")
def save(
    obj: object,
    f: Any,
    pickle_module: Any = pickle,
    pickle_protocol: int = 2,
    _use_new_zipfile_serialization: bool = True,
) -> None:
    is_path, is_legacy = isinstance(f, str | os.PathLike), not _use_new_zipfile_serialization
    if not is_path and (isinstance(f, io.TextIOBase) or not hasattr(f, "write")):
        raise TypeError(f"torch.save takes a path or a binary file, not {type(f).__name__}")
    # Protocol 0 cannot refer to a storage. All that can read it can read protocol 2.
    contents = pickled(obj, pickle_module or pickle, pickle_protocol or 2, is_legacy)
    write = partial(_write_legacy if is_legacy else _write_zip, *contents)
    if is_path:
        _write_path(Path(f), write)
    else:
        write(f)

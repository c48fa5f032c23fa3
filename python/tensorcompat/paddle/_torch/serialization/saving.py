"""`torch.save`."""

import io
import os
import pickle
import secrets
import shutil
import sys
import zipfile
from pathlib import Path
from typing import IO, Any

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED

from ._pickler import Pickler
from .loading import check_pickle_module

__builtins__ = PORTED


def _write(file: IO[bytes], pickler: Pickler) -> None:
    records = {
        "data.pkl": pickler.data,
        "byteorder": sys.byteorder.encode(),
        **{f"data/{storage.name}": storage.data() for storage in pickler.storages.values()},
        "version": b"3\n",
    }
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in records.items():  # undated, so that equal contents give equal files
            archive.writestr(zipfile.ZipInfo(f"archive/{name}"), data)


def _write_path(path: Path, pickler: Pickler) -> None:
    """A crash or a full disk leaves the file that was there."""
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        with path.open("wb") as file:
            _write(file, pickler)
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
            _write(file, pickler)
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
    """Every protocol from 2 on can read the codes of protocol 2, which are all that is written."""
    check_pickle_module("torch.save", pickle_module)
    if pickle_protocol in (0, 1) or not _use_new_zipfile_serialization:
        raise unsupported(
            "torch.save",
            "_use_new_zipfile_serialization=False, or a pickle_protocol below 2",
            "only the zip format of PyTorch 1.6 and later is written",
        )
    if isinstance(f, str | os.PathLike):
        _write_path(Path(f), Pickler(obj))
    elif isinstance(f, io.TextIOBase) or not hasattr(f, "write"):
        raise TypeError(f"torch.save takes a path or a binary file, not {type(f).__name__}")
    else:
        _write(f, Pickler(obj))

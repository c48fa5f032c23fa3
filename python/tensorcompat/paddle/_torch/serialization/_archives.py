"""The two formats of a checkpoint. Each gives its pickle, and the bytes of each storage."""

import io
import zipfile
from typing import IO, Any

import numpy as np

from tensorcompat.paddle._base.classes import DType
from tensorcompat.paddle._base.dtypes import info, uint8
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.tensor.storages import STORAGE_CLASSES, UntypedStorage

from ._checkpoints import LEGACY_MAGIC, LEGACY_VERSION, CheckpointError, expect
from ._unpickler import Scanner, Unpickler

__builtins__ = PORTED

_CHUNK = 1 << 20
# Compressed records may hold this much, and so many times the size of the file besides.
_INFLATED_BYTES, _INFLATED_TIMES = 1 << 27, 100


def open_archive(file: IO[bytes]) -> "ZipArchive | LegacyArchive":
    start, head = file.tell(), file.read(512)
    if head[257:262] == b"ustar" and not head.startswith((b"PK", b"\x80")):
        raise CheckpointError("it is a tar file, as from before PyTorch 0.2: save it again there")
    size = file.seek(0, io.SEEK_END) - start
    file.seek(start)
    is_legacy = LEGACY_MAGIC.to_bytes(10, "little") in head[:32]
    return LegacyArchive(file, size) if is_legacy else ZipArchive(file, size)


def described(reference: Any) -> tuple[str, DType, str, int]:
    """The name, dtype, device and count of elements in a pickle's reference to a storage."""
    expect(type(reference) is tuple and len(reference) in (5, 6), "a reference to a storage")
    word, cls, name, location, count = reference[:5]
    expect(all(type(part) is str for part in (word, name, location)), "a storage's description")
    is_typed = any(cls is known for known in STORAGE_CLASSES.values())
    expect(word == "storage" and (is_typed or cls is UntypedStorage), "a class of storage")
    expect(type(count) is int and count >= 0, "a count of elements")
    return name, cls.dtype if is_typed else uint8, location, count


def _read(source: IO[bytes], size: int) -> Any:
    data = np.empty(size, np.uint8)
    for start in range(0, size, _CHUNK):
        part = data[start : start + _CHUNK]
        chunk = source.read(len(part))
        expect(len(chunk) == len(part), "a longer record")
        part[:] = np.frombuffer(chunk, np.uint8)
    return data


class ZipArchive:
    def __init__(self, file: IO[bytes], size: int) -> None:
        self.unread, self.uninflated = size, _INFLATED_BYTES + _INFLATED_TIMES * size
        self.zip = zipfile.ZipFile(file)
        names = self.zip.namelist()
        self.folder = names[0].partition("/")[0]
        if f"{self.folder}/constants.pkl" in names:
            raise CheckpointError("it is a TorchScript program, not a checkpoint")
        has_order = f"{self.folder}/byteorder" in names
        self.byte_order = self._record("byteorder").tobytes().decode() if has_order else "little"
        expect(self.byte_order in ("little", "big"), "little-endian or big-endian numbers")
        self.pickle: bytes = self._record("data.pkl").tobytes()

    def data(self, name: str) -> Any:
        return self._record(f"data/{name}")

    def _record(self, name: str) -> Any:
        """All the records that are read must fit into the file together."""
        record = self.zip.getinfo(f"{self.folder}/{name}")
        self.unread -= record.compress_size
        expect(self.unread >= 0, "records that fit into the file")
        if record.compress_type == zipfile.ZIP_STORED:
            expect(record.compress_size == record.file_size, "one length for a record")
        else:
            expect(record.compress_type == zipfile.ZIP_DEFLATED, "stored or deflated records")
            expect(record.file_size <= 1032 * record.compress_size, "a length that deflate allows")
            self.uninflated -= record.file_size
            if self.uninflated < 0:
                raise CheckpointError(
                    f"it unpacks to over {_INFLATED_TIMES} times its size: if you trust it, pack "
                    "it again without compression"
                )
        if not record.CRC:  # PyTorch can be told to leave checksums out
            record.CRC = None  # type: ignore[assignment]
        with self.zip.open(record) as source:
            return _read(source, record.file_size)


class _Bounded:
    """A file whose `read` never asks for more than there is, as Python allocates that first."""

    def __init__(self, file: IO[bytes], end: int) -> None:
        self.file, self.end, self.readline = file, end, file.readline

    def read(self, count: int) -> bytes:
        return self.file.read(min(count, self.end - self.file.tell()))


class LegacyArchive:
    byte_order = "little"

    def __init__(self, file: IO[bytes], size: int) -> None:
        self.file, self.end = file, file.tell() + size
        _, version, _ = (self._plain() for _ in range(3))
        expect(version == LEGACY_VERSION, f"version {LEGACY_VERSION} of the format before 1.6")
        self.pickle, scanner = self._next_pickle()
        # The data follow with only their counts, so their dtypes must be known beforehand.
        references = (each for each in scanner.references if not is_class_reference(each))
        dtypes = {name: dtype for name, dtype, _, _ in map(described, references)}
        self.records = {}
        names = self._plain()
        expect(type(names) is list and all(type(name) is str for name in names), "names")
        for name in names:
            count = int.from_bytes(_read(file, 8).tobytes(), "little")
            length = count * info(dtypes[name]).itemsize
            expect(length <= self.end - file.tell(), "storages that fit into the file")
            self.records[name] = _read(file, length)

    def data(self, name: str) -> Any:
        return self.records.pop(name)

    def _next_pickle(self) -> tuple[bytes, Scanner]:
        start, scanner = self.file.tell(), Scanner()
        scanner.read(_Bounded(self.file, self.end))  # type: ignore[arg-type]
        length = self.file.tell() - start
        self.file.seek(start)
        return self.file.read(length), scanner

    def _plain(self) -> Any:
        return Unpickler(lambda _: expect(False, "no storage here")).load(self._next_pickle()[0])


def is_class_reference(reference: Any) -> bool:
    """The old format names the class of a layer so, beside its source."""
    return type(reference) is tuple and len(reference) == 4 and type(reference[0]) is str

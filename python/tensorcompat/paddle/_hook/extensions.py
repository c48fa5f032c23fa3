"""Refusing compiled extensions of PyTorch, which would fail obscurely or crash."""

import io
import re
import struct
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from types import ModuleType

from . import changes

_TORCH_LIBRARY = re.compile(rb"\0lib(torch|c10)(_cpu|_cuda|_python)?\.so")
_DYNAMIC_SECTION = 6


def refuse_torch_extensions() -> None:
    create = ExtensionFileLoader.create_module

    def create_module(self: ExtensionFileLoader, spec: ModuleSpec) -> ModuleType:
        if _TORCH_LIBRARY.search(_linked_names(self.path)):
            raise ImportError(
                f"{spec.name} is a compiled PyTorch extension ({self.path}), which cannot run on "
                "Paddle: use the library's pure Python fallback, or run it on a real torch",
                name=spec.name,
                path=self.path,
            )
        return create(self, spec)

    changes.replace(ExtensionFileLoader, "create_module", create_module)


def _linked_names(path: str) -> bytes:
    """The libraries and symbols that a 64-bit ELF file names. Nothing for any other file."""
    try:
        with io.FileIO(path) as file:
            header = file.read(64)
            if not header.startswith(b"\x7fELF\x02\x01"):
                return b""
            start, count = struct.unpack_from("<Q12xH", header, 40)
            file.seek(start)
            # For each section: its type, its offset and size, and the section that it links to.
            sections = list(struct.iter_unpack("<4xI16xQQI20x", file.read(64 * count)))
            link = next(link for kind, _, _, link in sections if kind == _DYNAMIC_SECTION)
            _, offset, size, _ = sections[link]
            file.seek(offset)
            return file.read(size)
    except (OSError, struct.error, StopIteration, IndexError):
        return b""  # Python's loader says what is wrong with it

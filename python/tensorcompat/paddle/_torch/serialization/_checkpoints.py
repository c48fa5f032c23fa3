"""What the reader and the writer of checkpoints agree on.

A checkpoint is a zip archive of one folder. In it, `data.pkl` is a pickle whose tensors name their
storages, and `data/<name>` holds the bytes of each. Before PyTorch 1.6 it was five pickles in a
row (LEGACY_MAGIC, LEGACY_VERSION, facts about the machine, the value, and the names of the
storages), and then each storage as its count of elements in 8 bytes and its little-endian data.
"""

import pickle

from tensorcompat.paddle._base.paths import PREFIX
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

LEGACY_MAGIC, LEGACY_VERSION = 0x1950A86A20F9469CFC6C, 1001


class CheckpointError(pickle.UnpicklingError, RuntimeError):
    """PyTorch raises the one for a class that is not allowed, and the other for a bad archive."""


def expect(holds: object, what: str) -> None:
    if not holds:
        raise CheckpointError(f"it is damaged: expected {what}")


def module_in_pytorch(module: str) -> str:
    """The name by which a checkpoint knows a module, so that PyTorch can open it too."""
    return module.removeprefix(PREFIX) if module.startswith(f"{PREFIX}torch") else module

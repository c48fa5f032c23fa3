"""What the reader and the writer of checkpoints agree on.

A checkpoint is a zip archive of one folder. In it, `data.pkl` is a pickle whose tensors name their
storages, and `data/<name>` holds the bytes of each.
"""

import pickle

from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.tensor.classes import WORDS

__builtins__ = PORTED

MOST_DIMENSIONS = 9  # Paddle's limit
CONTENTS = "tensors, parameters, dtypes, sizes, devices, numbers, text and plain containers"
# The storage class of each dtype. The dtypes without one lie in untyped storages of bytes.
STORAGES = {name: f"torch.{word}Storage" for name, word in WORDS.items()}
UNTYPED = "torch.storage.UntypedStorage"


class CheckpointError(pickle.UnpicklingError, RuntimeError):
    """PyTorch raises the one for a class that is not allowed, and the other for a bad archive."""


def is_modest(key: object) -> bool:
    """Whether a key is safe to hash: shared or deep tuples could take for ever, or the stack."""
    waiting, left = [key], 256
    while waiting and left >= 0:
        if isinstance(item := waiting.pop(), tuple):
            left -= len(item)
            waiting += item[:256]
    return left >= 0

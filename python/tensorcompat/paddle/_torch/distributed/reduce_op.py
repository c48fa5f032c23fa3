"""The ways in which a collective combines values."""

import enum
from typing import Any

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED


@covers("torch.distributed.ReduceOp")
class ReduceOp(enum.Enum):
    SUM = 0
    AVG = 1
    PRODUCT = 2
    MIN = 3
    MAX = 4
    BAND = 5
    BOR = 6
    BXOR = 7


# PyTorch has a class for the members, and one that wraps them.
_class: Any = ReduceOp
_class.RedOpType = ReduceOp

"""`FlopCounterMode`, which trainers make for a summary of the model, and seldom enter."""

from typing import Any, NoReturn

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED


@covers("torch.utils.flop_counter.FlopCounterMode")
class FlopCounterMode:
    def __init__(
        self, mods: Any = None, depth: int = 2, display: bool = True, custom_mapping: Any = None
    ) -> None:
        self.depth, self.display = depth, display

    def get_total_flops(self) -> int:
        return 0

    def get_flop_counts(self) -> dict[str, dict[Any, int]]:
        return {}

    def __enter__(self) -> NoReturn:
        raise unsupported(
            "torch.utils.flop_counter.FlopCounterMode",
            "a block to count",
            "PyTorch's operators are not run here: turn off the summary that counts them",
        )

    def __exit__(self, *error: object) -> None:
        pass

"""How a loss is reduced to one number."""

import warnings

from tensorcompat.decorators._losses import legacy_reduction
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

REDUCTIONS = ("none", "mean", "sum")

Flag = bool | None


def chosen(size_average: Flag, reduce: Flag, reduction: str) -> str:
    """The reduction that a call asks for: either of the older flags overrides its name."""
    if size_average is None and reduce is None:
        return reduction
    reduction = str(legacy_reduction(size_average, reduce, reduction))
    message = f"size_average and reduce are deprecated: use reduction={reduction!r}"
    warnings.warn(message, UserWarning, stacklevel=3)
    return reduction


def number_of(reduction: str) -> int:
    name = "mean" if reduction == "elementwise_mean" else reduction
    if name not in REDUCTIONS:
        raise ValueError(f"reduction must be 'none', 'mean' or 'sum', not {reduction!r}")
    return REDUCTIONS.index(name)


def reduced(loss: Tensor, reduction: str, count: Tensor | None = None) -> Tensor:
    """`count` is what a weighted mean divides by."""
    name = REDUCTIONS[number_of(reduction)]
    if name == "mean":
        return loss.mean() if count is None else loss.sum() / count
    return loss.sum() if name == "sum" else loss


def check_shapes(api: str, input: Tensor, other: Tensor, name: str = "target") -> None:
    if other.shape != input.shape:
        raise ValueError(
            f"{api}: {name} has shape {list(other.shape)}, but input has {list(input.shape)}"
        )

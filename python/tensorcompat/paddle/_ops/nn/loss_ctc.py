"""Connectionist temporal classification."""

from typing import Any

from paddle import Tensor

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dims import integers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ..rules.losses import reduced

__builtins__ = PORTED

# Stands for log(0), whose gradients would be NaN.
_IMPOSSIBLE = -1e30


def _padded(targets: Tensor, lengths: list[int], blank: int) -> Tensor:
    """Each target with a blank before, between and after its labels, and blanks to fill."""
    rows = targets.split(lengths) if targets.ndim == 1 else targets.unbind()
    paths = [[blank] * (2 * max(lengths) + 1) for _ in lengths]
    for path, row, length in zip(paths, rows, lengths, strict=True):
        path[1 : 2 * length : 2] = row.long().tolist()[:length]
    return torch.tensor(paths)


@covers("F.ctc_loss")
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    logs = log_probs if log_probs.ndim == 3 else log_probs.unsqueeze(1)
    frames, lengths = torch.tensor(integers(input_lengths)), integers(target_lengths)
    if frames.max() > len(logs) or not len(frames) == len(lengths) == logs.shape[1]:
        raise RuntimeError("ctc_loss: give one input and target length a sequence, within its size")
    paths = _padded(targets, lengths, blank)
    width = paths.shape[1]

    def shifted(values: Tensor, by: int, fill: float) -> Tensor:
        return torch.cat([values.new_full((len(values), by), fill), values], 1)[:, :width]

    may_skip = paths != shifted(paths, 2, blank)
    emitted = logs.gather(2, paths.expand(len(logs), -1, -1)).clamp(min=_IMPOSSIBLE)
    # The log probability of each place in the path, after the frames so far.
    reached = torch.where(torch.arange(width) == 0, logs.new_zeros(paths.shape), _IMPOSSIBLE)
    for frame, emission in enumerate(emitted.unbind()):
        skipped = torch.where(may_skip, shifted(reached, 2, _IMPOSSIBLE), _IMPOSSIBLE)
        ways = torch.stack([reached, shifted(reached, 1, _IMPOSSIBLE), skipped]).logsumexp(0)
        reached = torch.where((frame < frames)[:, None], ways + emission, reached)
    sizes = torch.tensor(lengths)
    to_go = 2 * sizes[:, None] - torch.arange(width)
    loss = -torch.where((to_go == 0) | (to_go == 1), reached, _IMPOSSIBLE).logsumexp(1)
    # PyTorch's gradient has this term too, which a log_softmax before the loss cancels.
    mass = torch.where(torch.arange(len(logs))[:, None] < frames, logs.exp().sum(2), 0).sum(0)
    loss = loss + (mass - mass.detach())
    loss = torch.where(loss < -_IMPOSSIBLE / 2, loss, 0 if zero_infinity else torch.inf)
    loss = loss / sizes.clamp(min=1) if reduction == "mean" else loss
    return reduced(loss if log_probs.ndim == 3 else loss[0], reduction)

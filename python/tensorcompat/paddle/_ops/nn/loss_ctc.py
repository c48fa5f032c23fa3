"""Connectionist temporal classification."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integers
from tensorcompat.paddle._base.dtypes import (
    float32,
    float64,
)
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.embedding import check_indices
from tensorcompat.paddle._kernels.likelihood import IMPOSSIBLE, sum_paths

from ..rules.losses import reduced
from ..rules.operation import operation

__builtins__ = PORTED


def _paths(targets: Tensor, sizes: Tensor, lengths: list[int], blank: int) -> Tensor:
    """Each target with a blank before, between and after its labels, and blanks to fill."""
    places = torch.arange(max(lengths), device=sizes.device)
    if targets.ndim == 1 and targets.shape[0] == sum(lengths):
        targets = targets[((sizes.cumsum(0) - sizes)[:, None] + places).clamp(max=len(targets) - 1)]
    elif targets.ndim != 2 or targets.shape[0] != len(lengths) or targets.shape[1] < max(lengths):
        raise RuntimeError(f"targets of shape {list(targets.shape)} lack the lengths {lengths}")
    labels = torch.where(places < sizes[:, None], targets[:, : max(lengths)].long(), blank)
    paths = labels.new_full((len(lengths), 2 * max(lengths) + 1), blank)
    paths[:, 1::2] = labels
    return paths


@operation("F.ctc_loss")
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    logs = log_probs.unsqueeze(1) if log_probs.ndim == 2 else log_probs
    if logs.ndim != 3 or not logs.numel() or logs.dtype not in (float32, float64):
        raise RuntimeError("ctc_loss takes float32 or float64 values by frame, sequence and class")
    (steps, batch, classes), device = logs.shape, logs.device
    durations, lengths = integers(input_lengths), integers(target_lengths)
    fits = len(durations) == len(lengths) == batch and max(durations) <= steps
    if not fits or min(durations + lengths) < 0:
        raise RuntimeError(
            f"ctc_loss: expected {batch} input lengths from 0 to {steps}, and as many target "
            f"lengths of at least 0, not {durations} and {lengths}"
        )
    if not 0 <= blank < classes:
        raise RuntimeError(f"ctc_loss: blank is {blank}, which is none of the {classes} classes")
    frames, sizes = (torch.tensor(counts, device=device) for counts in (durations, lengths))
    paths = _paths(targets.to(device), sizes, lengths, blank)
    check_indices(paths, classes, "classes")
    # Frames past the end of a sequence may hold anything.
    active = (torch.arange(steps, device=device)[:, None] < frames)[..., None]
    logs = torch.where(active, logs, IMPOSSIBLE)
    emitted = logs.gather(2, paths.expand(steps, -1, -1)).clamp(min=IMPOSSIBLE)
    skips = torch.where(paths == paths.roll(2, 1), IMPOSSIBLE, logs.new_zeros(()))
    reached = sum_paths(emitted, skips)[frames, torch.arange(batch, device=device)]
    to_go = 2 * sizes[:, None] - torch.arange(paths.shape[1], device=device)
    loss = -torch.where((to_go == 0) | (to_go == 1), reached, IMPOSSIBLE).logsumexp(1)
    # PyTorch's gradient has this term too, which a log_softmax before the loss cancels.
    mass = logs.exp().sum((0, 2))
    loss = loss + (mass - mass.detach())
    impossible = loss > -IMPOSSIBLE / 2
    if zero_infinity:
        loss = loss.masked_fill(impossible, 0)
    else:  # An infinite loss has no gradient: NaN.
        loss = loss * torch.where(impossible, torch.inf, 1.0)
    loss = loss / sizes.clamp(min=1) if reduction == "mean" else loss
    return reduced(loss if log_probs.ndim == 3 else loss[0], reduction)

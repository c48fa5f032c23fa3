"""Losses that ask for a margin between scores or distances."""

from collections.abc import Callable
from functools import partial

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.comparisons import refuse

from ..rules.losses import Flag, check_shapes, chosen, reduced
from ..rules.operation import operation
from .distance import pairwise_distance

__builtins__ = PORTED


def _same_rank(api: str, *tensors: Tensor) -> None:
    ranks = [tensor.ndim for tensor in tensors]
    if len(set(ranks)) > 1:
        raise RuntimeError(f"{api}: the tensors must have one rank, but have {ranks}")


@operation("F.soft_margin_loss")
def soft_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    loss = -torch.nn.functional.logsigmoid(input * target.expand_as(input)).to(input.dtype)
    return reduced(loss, chosen(size_average, reduce, reduction))


@operation("F.margin_ranking_loss")
def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    _same_rank("margin_ranking_loss", input1, input2, target)
    loss = (-target * (input1 - input2) + float(margin)).clamp(min=0)
    return reduced(loss, chosen(size_average, reduce, reduction))


@operation("F.hinge_embedding_loss")
def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    apart = torch.where(target != 1, (float(margin) - input).clamp(min=0), 0)
    loss = apart + torch.where(target != -1, input, 0)
    return reduced(loss, chosen(size_average, reduce, reduction))


@operation("F.cosine_embedding_loss")
def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    if not input1.ndim == input2.ndim == target.ndim + 1 <= 2:
        raise RuntimeError(
            "cosine_embedding_loss takes 1-d or 2-d inputs, and a target for each row"
        )
    first, second = ((each * each).sum(-1) + 1e-12 for each in (input1, input2))
    cosine = (input1 * input2).sum(-1) / (first * second).sqrt()
    apart = torch.where(target == -1, (cosine - margin).clamp(min=0), 0)
    loss = torch.where(target == 1, 1 - cosine, apart)
    return reduced(loss, chosen(size_average, reduce, reduction))


@operation("F.triplet_margin_with_distance_loss")
def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    if margin <= 0:
        raise ValueError(f"the margin must be positive, but is {margin}")
    _same_rank("a triplet loss", anchor, positive, negative)
    distance = distance_function or pairwise_distance
    near, far = distance(anchor, positive), distance(anchor, negative)
    if swap:
        far = torch.minimum(far, distance(positive, negative))
    return reduced((margin + near - far).clamp(min=0), reduction)


@operation("F.triplet_margin_loss")
def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    return triplet_margin_with_distance_loss(
        anchor,
        positive,
        negative,
        distance_function=partial(pairwise_distance, p=p, eps=eps),
        margin=margin,
        swap=swap,
        reduction=chosen(size_average, reduce, reduction),
    )


def _rows(api: str, input: Tensor, target: Tensor, lowest: int) -> Tensor:
    rows = torch.atleast_2d(input)
    if rows.ndim > 2 or target.dtype is not torch.int64:
        raise RuntimeError(f"{api} takes an input of at most two dimensions and an int64 target")
    message = f"{api}: a target is out of range for {rows.shape[1]} classes"
    refuse((target < lowest) | (target >= rows.shape[1]), message)
    return rows


@operation("F.multi_margin_loss")
def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    if p not in (1, 2):
        raise ValueError(f"multi_margin_loss: p must be 1 or 2, but is {p}")
    rows = _rows("multi_margin_loss", input, target, 0)
    right = target.reshape(rows.shape[0], 1)
    shortfall = (margin - rows.gather(1, right) + rows).relu() ** p
    loss = torch.where(torch.arange(rows.shape[1], device=rows.device) == right, 0, shortfall).mean(
        1
    )
    loss = loss if weight is None else loss * weight[right[:, 0]]
    return reduced(loss.reshape(target.shape), chosen(size_average, reduce, reduction))


@operation("F.multilabel_margin_loss")
def multilabel_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    rows = _rows("multilabel_margin_loss", input, target, -1)
    if input.ndim:
        check_shapes("multilabel_margin_loss", input, target)
    labels = target.reshape(rows.shape)
    listed = (labels < 0).cumsum(1) == 0  # a row's labels end at its first -1
    labels = labels.clamp(min=0)
    is_label = torch.zeros_like(labels).scatter_add(1, labels, listed.long()) > 0
    counted = listed[:, :, None] & ~is_label[:, None]  # by row, label and class
    shortfall = (1 - rows.gather(1, labels)[:, :, None] + rows[:, None]).relu()
    loss = torch.where(counted, shortfall, 0).sum(1).mean(1)
    return reduced(loss.reshape(input.shape[:-1]), chosen(size_average, reduce, reduction))

"""Losses on class probabilities."""

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.memory import to_array

from ..rules.losses import Flag, check_shapes, chosen, reduced
from ._likelihood import usual_loss

__builtins__ = PORTED

F = torch.nn.functional


def _class_dim(api: str, input: Tensor, weight: Tensor | None) -> int:
    dim = min(input.ndim - 1, 1)
    if dim < 0:
        raise ValueError(f"{api}: input needs a dimension for the classes")
    if weight is not None and weight.shape != (input.shape[dim],):
        raise RuntimeError(f"{api}: weight needs one value for each of {input.shape[dim]} classes")
    return dim


def _by_class(values: Tensor, weight: Tensor | None, dim: int) -> Tensor:
    return values if weight is None else values * weight.view(-1, *[1] * (values.ndim - dim - 1))


@covers("F.nll_loss")
def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Flag = None,
    ignore_index: int = -100,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    reduction = chosen(size_average, reduce, reduction)
    if weight is None:
        loss = usual_loss(input, target, ignore_index, reduction, logits=False)
        if loss is not None:
            return loss
    shape, dim = input.shape, _class_dim("nll_loss", input, weight)
    expected = shape[:dim] + shape[dim + 1 :]
    if target.dtype is not paddle.int64 and target.dtype is not paddle.uint8:
        raise RuntimeError(f"class indices must be int64, not {target.dtype}")
    if target.shape != expected and (dim or target.shape != (1,)):
        raise ValueError(
            f"an input of shape {list(shape)} needs a target of shape {list(expected)}, "
            f"not {list(target.shape)}"
        )
    target = cast(target if dim else target.reshape(()), paddle.int64)
    kept = None if ignore_index not in to_array(target) else target != ignore_index
    classes = target if kept is None else target * kept
    loss, count = -input.gather(dim, classes.unsqueeze(dim)).squeeze(dim), kept
    if weight is not None:
        weights = weight.detach()[classes]
        loss, count = loss * weights, weights if kept is None else weights * kept
    loss = loss if kept is None else torch.where(kept, loss, 0)
    return reduced(loss, reduction, None if count is None else count.sum())


@covers("F.cross_entropy")
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Flag = None,
    ignore_index: int = -100,
    reduce: Flag = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    reduction = chosen(size_average, reduce, reduction)
    if weight is None and label_smoothing <= 0:
        loss = usual_loss(input, target, ignore_index, reduction, logits=True)
        if loss is not None:
            return loss
    if label_smoothing > 1:
        raise RuntimeError(f"label_smoothing must be between 0 and 1, but is {label_smoothing}")
    dim = _class_dim("cross_entropy", input, weight)
    logs, classes = input.log_softmax(dim), input.shape[dim]
    if target.shape == input.shape and target.is_floating_point():
        if ignore_index >= 0:
            raise RuntimeError("cross_entropy: ignore_index needs class indices as the target")
        if label_smoothing > 0:
            target = target * (1 - label_smoothing) + label_smoothing / classes
        return reduced(-_by_class(logs * target, weight, dim).sum(dim), reduction)
    loss = nll_loss(logs, target, weight, None, ignore_index, None, reduction)
    if label_smoothing <= 0:
        return loss
    kept = target != ignore_index
    uniform = torch.where(kept, -_by_class(logs, weight, dim).sum(dim), 0)
    count = kept.sum() if weight is None else weight[target[kept].long()].sum()
    smooth = reduced(uniform, reduction, count).reshape(loss.shape)
    return loss * (1 - label_smoothing) + smooth * (label_smoothing / classes)


@covers("F.binary_cross_entropy")
def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    check_shapes("binary_cross_entropy", input, target)
    if input.dtype is not target.dtype:
        raise RuntimeError(f"binary_cross_entropy: {input.dtype} input, but {target.dtype} target")
    if not all(((values >= 0) & (values <= 1)).all() for values in (input, target)):
        raise RuntimeError("binary_cross_entropy: input and target must be between 0 and 1")
    loss = input
    if input.numel():
        loss = cast(_C_ops.bce_loss(widen(input), widen(target.detach())), input.dtype)
    if target.requires_grad:  # the kernel has no gradient for it
        loss = loss - (target - target.detach()) * input.detach().logit().clamp(-100, 100)
    loss = loss if weight is None else loss * weight.expand_as(loss)
    return reduced(loss, chosen(size_average, reduce, reduction))


@covers("F.binary_cross_entropy_with_logits")
def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    check_shapes("binary_cross_entropy_with_logits", input, target)
    if not target.is_floating_point():
        raise RuntimeError(f"binary_cross_entropy_with_logits: target is {target.dtype}, not float")
    likely = F.logsigmoid(input)
    if pos_weight is not None:
        likely = likely * ((pos_weight - 1) * target + 1)
    loss = (1 - target) * input - likely
    loss = loss if weight is None else loss * weight.expand_as(loss)
    return reduced(loss.to(target.dtype), chosen(size_average, reduce, reduction))


@covers("F.multilabel_soft_margin_loss")
def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    loss = (target - 1) * F.logsigmoid(-input) - target * F.logsigmoid(input)
    loss = loss if weight is None else loss * weight
    return reduced(loss.mean(-1), chosen(size_average, reduce, reduction))

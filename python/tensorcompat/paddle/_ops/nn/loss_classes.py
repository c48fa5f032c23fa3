"""Losses on class probabilities."""

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import float32, int64, uint8
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import likelihood
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.comparisons import refuse
from tensorcompat.paddle._kernels.embedding import check_indices
from tensorcompat.paddle._kernels.pointwise import with_formulas

from ..rules.losses import Flag, check_shapes, chosen, reduced
from ..rules.operation import operation
from ..rules.promotion import promoted
from ._arguments import check_floating, check_same_dtype
from .activations import logsigmoid
from .softmax import log_softmax

__builtins__ = PORTED


def _class_dim(api: str, input: Tensor, weight: Tensor | None) -> int:
    dim = min(input.ndim - 1, 1)
    if dim < 0:
        raise ValueError(f"{api}: input needs a dimension for the classes")
    if weight is not None and weight.shape != (input.shape[dim],):
        raise RuntimeError(f"{api}: weight needs one value for each of {input.shape[dim]} classes")
    return dim


def _by_class(values: Tensor, weight: Tensor | None, dim: int) -> Tensor:
    return values if weight is None else values * weight.view(-1, *[1] * (values.ndim - dim - 1))


def _is_usual(input: Tensor, target: Tensor, reduction: str) -> bool:
    """Whether the kernel takes the call: one number from float32 rows and their classes."""
    shape = input.shape
    fits = len(shape) == 2 and 0 not in shape and target.shape == (shape[0],)
    return (
        fits and input.dtype is float32 and target.dtype is int64 and reduction in ("mean", "sum")
    )


@operation("F.nll_loss")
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
    if weight is None and _is_usual(input, target, reduction):
        return likelihood.nll_loss(input, target, integer(ignore_index), reduction == "mean", False)
    shape, dtype, classes = input.shape, input.dtype, target.shape
    check_floating(input, "nll_loss")
    check_same_dtype(input, weight)
    dim = _class_dim("nll_loss", input, weight)
    expected = shape[:dim] + shape[dim + 1 :]
    if target.dtype is not int64 and target.dtype is not uint8:
        raise RuntimeError(f"class indices must be int64, not {target.dtype}")
    if classes != expected and (dim or classes != (1,)):
        raise ValueError(
            f"an input of shape {list(shape)} needs a target of shape {list(expected)}, "
            f"not {list(classes)}"
        )
    target = cast(target if dim else target.reshape(()), int64)
    kept = target != ignore_index
    check_indices(target := target * kept, shape[dim], "classes")
    loss, count = -widen(input.gather(dim, target.unsqueeze(dim)).squeeze(dim)), kept
    if weight is not None:
        count = widen(weight.detach())[target] * kept
        loss = loss * count
    return cast(reduced(torch.where(kept, loss, 0), reduction, count.sum()), dtype)


@operation("F.cross_entropy")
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
    if weight is None and label_smoothing <= 0 and _is_usual(input, target, reduction):
        return likelihood.nll_loss(input, target, integer(ignore_index), reduction == "mean", True)
    if label_smoothing > 1:
        raise RuntimeError(f"label_smoothing must be between 0 and 1, but is {label_smoothing}")
    dim = _class_dim("cross_entropy", input, weight)
    logs, classes = log_softmax(input, dim), input.shape[dim]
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
    count = kept.sum() if weight is None else (weight[target.long() * kept] * kept).sum()
    smooth = reduced(uniform, reduction, count).reshape(loss.shape)
    return loss * (1 - label_smoothing) + smooth * (label_smoothing / classes)


def _binary_entropy(p: Tensor, target: Tensor) -> Tensor:
    return (target - 1) * p.neg().log1p().clamp(min=-100) - target * p.log().clamp(min=-100)


# The floors keep the loss and its gradient finite at 0 and 1.
_binary_cross_entropy = with_formulas(
    _binary_entropy,
    lambda grad, p, target: grad * (p - target) / ((1 - p) * p).clamp(min=1e-12),
    lambda grad, p, target: -grad * p.logit(),
)


# These forms lose nothing to cancellation, near 0 or in either tail.
_binary_cross_entropy_with_logits = with_formulas(
    lambda x, y: x.clamp(min=0) - x * y + x.abs().neg().exp().log1p(),
    lambda grad, x, y: grad * (x.sigmoid() - y),
    lambda grad, x, y: -grad * x,
)


@operation("F.binary_cross_entropy")
def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    check_shapes("binary_cross_entropy", input, target)
    check_floating(input, "binary_cross_entropy")
    check_same_dtype(input, target)
    for values in (input.detach(), target.detach()):
        refuse(~((values >= 0) & (values <= 1)), "input and target must be between 0 and 1")
    loss = _binary_cross_entropy(widen(input), widen(target))
    loss = loss if weight is None else loss * weight.expand_as(loss)
    return cast(reduced(loss, chosen(size_average, reduce, reduction)), input.dtype)


@operation("F.binary_cross_entropy_with_logits")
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
    check_floating(input, "binary_cross_entropy_with_logits")
    x, y = promoted(widen(input), widen(target))
    if pos_weight is None:
        loss = _binary_cross_entropy_with_logits(x, y)
    else:
        loss = (y - 1) * logsigmoid(-x) - y * pos_weight.expand_as(y) * logsigmoid(x)
    loss = loss if weight is None else loss * weight.expand_as(loss)
    return cast(reduced(loss, chosen(size_average, reduce, reduction)), target.dtype)


@operation("F.multilabel_soft_margin_loss")
def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Flag = None,
    reduce: Flag = None,
    reduction: str = "mean",
) -> Tensor:
    loss = -(target * logsigmoid(input) + (1 - target) * logsigmoid(-input))
    loss = loss if weight is None else loss * weight
    return reduced(loss.mean(-1), chosen(size_average, reduce, reduction))

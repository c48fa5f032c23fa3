"""The losses as layers."""

from collections.abc import Callable

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.nn import (
    loss_classes,
    loss_ctc,
    loss_margins,
    loss_regression,
)
from tensorcompat.paddle._ops.rules.losses import Flag, chosen

from ._layers import Settings, layer
from .module import Module

__builtins__ = PORTED


@covers("nn.modules.loss._Loss")
class _Loss(Module):
    def __init__(
        self, size_average: Flag = None, reduce: Flag = None, reduction: str = "mean"
    ) -> None:
        super().__init__()
        self.reduction = chosen(size_average, reduce, reduction)


@covers("nn.modules.loss._WeightedLoss")
class _WeightedLoss(_Loss):
    def __init__(
        self,
        weight: Tensor | None = None,
        size_average: Flag = None,
        reduce: Flag = None,
        reduction: str = "mean",
    ) -> None:
        super().__init__(size_average, reduce, reduction)
        self.register_buffer("weight", weight)


def _fold_flags(settings: Settings) -> None:
    flags = settings.get("size_average"), settings.get("reduce")
    settings["reduction"] = chosen(*flags, settings["reduction"])
    settings.update({name: None for name in ("size_average", "reduce") if name in settings})


_FLAGS = "size_average=None, reduce=None, reduction='mean'"
_INDEXED = "weight=None, size_average=None, ignore_index=-100, reduce=None, reduction='mean'"
_LOSSES: dict[str, tuple[Callable[..., Tensor], str]] = {
    "BCELoss": (loss_classes.binary_cross_entropy, f"weight=None, {_FLAGS}"),
    "BCEWithLogitsLoss": (
        loss_classes.binary_cross_entropy_with_logits,
        f"weight=None, {_FLAGS}, pos_weight=None",
    ),
    "CTCLoss": (loss_ctc.ctc_loss, "blank=0, reduction='mean', zero_infinity=False"),
    "CosineEmbeddingLoss": (loss_margins.cosine_embedding_loss, f"margin=0.0, {_FLAGS}"),
    "CrossEntropyLoss": (loss_classes.cross_entropy, f"{_INDEXED}, label_smoothing=0.0"),
    "GaussianNLLLoss": (
        loss_regression.gaussian_nll_loss,
        "*, full=False, eps=1e-6, reduction='mean'",
    ),
    "HingeEmbeddingLoss": (loss_margins.hinge_embedding_loss, f"margin=1.0, {_FLAGS}"),
    "HuberLoss": (loss_regression.huber_loss, "reduction='mean', delta=1.0"),
    "KLDivLoss": (loss_regression.kl_div, f"{_FLAGS}, log_target=False"),
    "L1Loss": (loss_regression.l1_loss, _FLAGS),
    "MSELoss": (loss_regression.mse_loss, _FLAGS),
    "MarginRankingLoss": (loss_margins.margin_ranking_loss, f"margin=0.0, {_FLAGS}"),
    "MultiLabelMarginLoss": (loss_margins.multilabel_margin_loss, _FLAGS),
    "MultiLabelSoftMarginLoss": (
        loss_classes.multilabel_soft_margin_loss,
        f"weight=None, {_FLAGS}",
    ),
    "MultiMarginLoss": (loss_margins.multi_margin_loss, f"p=1, margin=1.0, weight=None, {_FLAGS}"),
    "NLLLoss": (loss_classes.nll_loss, _INDEXED),
    "NLLLoss2d": (loss_classes.nll_loss, _INDEXED),
    "PoissonNLLLoss": (
        loss_regression.poisson_nll_loss,
        "log_input=True, full=False, size_average=None, eps=1e-8, reduce=None, reduction='mean'",
    ),
    "SmoothL1Loss": (loss_regression.smooth_l1_loss, f"{_FLAGS}, beta=1.0"),
    "SoftMarginLoss": (loss_margins.soft_margin_loss, _FLAGS),
    "TripletMarginLoss": (
        loss_margins.triplet_margin_loss,
        f"margin=1.0, p=2.0, eps=1e-6, swap=False, {_FLAGS}",
    ),
    "TripletMarginWithDistanceLoss": (
        loss_margins.triplet_margin_with_distance_loss,
        "*, distance_function=None, margin=1.0, swap=False, reduction='mean'",
    ),
}

for name, (function, signature) in _LOSSES.items():
    weights = tuple(weight for weight in ("weight", "pos_weight") if f"{weight}=" in signature)
    base = _WeightedLoss if weights else _Loss
    layer(name, function, signature, base=base, shows="", prepare=_fold_flags, buffers=weights)

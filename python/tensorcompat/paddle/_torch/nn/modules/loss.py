"""The losses as layers."""

import numbers
from collections.abc import Callable

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.rules.losses import Flag, chosen

from ._layers import Settings, layer
from .module import Module

__builtins__ = PORTED

F = torch.nn.functional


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


def _prepare(settings: Settings) -> None:
    if not isinstance(delta := settings.get("delta", 1), numbers.Real):
        raise TypeError(f"delta must be a real number, not {delta!r}")
    if settings.get("distance_function", True) is None:
        settings["distance_function"] = torch.nn.PairwiseDistance()
    flags = settings.pop("size_average", None), settings.pop("reduce", None)
    settings["reduction"] = chosen(*flags, settings["reduction"])


_FLAGS = "size_average=None, reduce=None, reduction='mean'"
_INDEXED = "weight=None, size_average=None, ignore_index=-100, reduce=None, reduction='mean'"
_LOSSES: dict[str, tuple[Callable[..., Tensor], str]] = {
    "BCELoss": (F.binary_cross_entropy, f"weight=None, {_FLAGS}"),
    "BCEWithLogitsLoss": (
        F.binary_cross_entropy_with_logits,
        f"weight=None, {_FLAGS}, pos_weight=None",
    ),
    "CTCLoss": (F.ctc_loss, "blank=0, reduction='mean', zero_infinity=False"),
    "CosineEmbeddingLoss": (F.cosine_embedding_loss, f"margin=0.0, {_FLAGS}"),
    "CrossEntropyLoss": (F.cross_entropy, f"{_INDEXED}, label_smoothing=0.0"),
    "GaussianNLLLoss": (F.gaussian_nll_loss, "*, full=False, eps=1e-6, reduction='mean'"),
    "HingeEmbeddingLoss": (F.hinge_embedding_loss, f"margin=1.0, {_FLAGS}"),
    "HuberLoss": (F.huber_loss, "reduction='mean', delta=1.0"),
    "KLDivLoss": (F.kl_div, f"{_FLAGS}, log_target=False"),
    "L1Loss": (F.l1_loss, _FLAGS),
    "MSELoss": (F.mse_loss, _FLAGS),
    "MarginRankingLoss": (F.margin_ranking_loss, f"margin=0.0, {_FLAGS}"),
    "MultiLabelMarginLoss": (F.multilabel_margin_loss, _FLAGS),
    "MultiLabelSoftMarginLoss": (F.multilabel_soft_margin_loss, f"weight=None, {_FLAGS}"),
    "MultiMarginLoss": (F.multi_margin_loss, f"p=1, margin=1.0, weight=None, {_FLAGS}"),
    "NLLLoss": (F.nll_loss, _INDEXED),
    "NLLLoss2d": (F.nll_loss, _INDEXED),
    "PoissonNLLLoss": (
        F.poisson_nll_loss,
        "log_input=True, full=False, size_average=None, eps=1e-8, reduce=None, reduction='mean'",
    ),
    "SmoothL1Loss": (F.smooth_l1_loss, f"{_FLAGS}, beta=1.0"),
    "SoftMarginLoss": (F.soft_margin_loss, _FLAGS),
    "TripletMarginLoss": (
        F.triplet_margin_loss,
        f"margin=1.0, p=2.0, eps=1e-6, swap=False, {_FLAGS}",
    ),
    "TripletMarginWithDistanceLoss": (
        F.triplet_margin_with_distance_loss,
        "*, distance_function=None, margin=1.0, swap=False, reduction='mean'",
    ),
}

for name, (function, signature) in _LOSSES.items():
    weights = tuple(weight for weight in ("weight", "pos_weight") if f"{weight}=" in signature)
    base = _WeightedLoss if weights else _Loss
    layer(name, function, signature, base=base, shows="", prepare=_prepare, buffers=weights)


def _restore_distance(self: Module, state: Settings) -> None:
    """Older pickles have None for the default distance."""
    Module.__setstate__(self, state)
    if self.distance_function is None:
        self.distance_function = torch.nn.PairwiseDistance()


globals()["TripletMarginWithDistanceLoss"].__setstate__ = _restore_distance

"""The dropout layers."""

from collections.abc import Callable

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.nn.dropout import (
    alpha_dropout,
    dropout,
    dropout1d,
    dropout2d,
    dropout3d,
    feature_alpha_dropout,
    probability,
)

from ._layers import Settings, layer

__builtins__ = PORTED


def _check(settings: Settings) -> None:
    probability(settings["p"])


def _never_in_place(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """PyTorch's alpha dropout layers store `inplace`, and leave their input alone."""
    return lambda input, p, training: function(input, p, training)


_DropoutNd = layer(
    "_DropoutNd", None, "p=0.5, inplace=False", shows="p={p}, inplace={inplace}", prepare=_check
)
define("torch.nn.modules.dropout._DropoutNd", _DropoutNd)
layer("Dropout", dropout, base=_DropoutNd)
layer("Dropout1d", dropout1d, base=_DropoutNd)
layer("Dropout2d", dropout2d, base=_DropoutNd)
layer("Dropout3d", dropout3d, base=_DropoutNd)
layer("AlphaDropout", _never_in_place(alpha_dropout), base=_DropoutNd)
layer("FeatureAlphaDropout", _never_in_place(feature_alpha_dropout), base=_DropoutNd)

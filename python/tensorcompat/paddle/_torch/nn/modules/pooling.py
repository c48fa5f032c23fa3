"""Pooling layers."""

from collections.abc import Callable
from functools import partial

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.nn.spatial import repeater

from ._layers import Settings, layer

__builtins__ = PORTED

F = torch.nn.functional


def _default_stride(settings: Settings) -> None:
    if settings["stride"] is None:
        settings["stride"] = settings["kernel_size"]


def _as_tuples(rank: int) -> Callable[[Settings], None]:
    def prepare(settings: Settings) -> None:
        _default_stride(settings)
        for name in ("kernel_size", "stride", "padding"):
            settings[name] = repeater(rank)(settings[name])

    return prepare


def _indices_then_size(unpool: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The order in which the layer is called."""
    return lambda input, indices, output_size=None, *, kernel_size, stride, padding: unpool(
        input, indices, kernel_size, stride, padding, output_size
    )


def _fractional(rank: int) -> Callable[[Settings], None]:
    def prepare(settings: Settings) -> None:
        if (settings["output_size"] is None) == (settings["output_ratio"] is None):
            raise ValueError("give either output_size or output_ratio")
        for name in ("kernel_size", "output_size", "output_ratio"):
            if settings[name] is not None:
                settings[name] = repeater(rank)(settings[name])
        if not all(0 < ratio < 1 for ratio in settings["output_ratio"] or ()):
            raise ValueError(f"output_ratio must be between 0 and 1: {settings['output_ratio']}")

    return prepare


_MaxPoolNd = layer(
    "_MaxPoolNd",
    None,
    "kernel_size, stride=None, padding=0, dilation=1, return_indices=False, ceil_mode=False",
    shows="kernel_size={kernel_size}, stride={stride}, padding={padding}, dilation={dilation}, "
    "ceil_mode={ceil_mode}",
    prepare=_default_stride,
)
_AdaptiveMaxPoolNd = layer(
    "_AdaptiveMaxPoolNd",
    None,
    "output_size, return_indices=False",
    shows="output_size={output_size}",
)
_AvgPoolNd = layer("_AvgPoolNd", None)
_AdaptiveAvgPoolNd = layer("_AdaptiveAvgPoolNd", None, "output_size")
_LPPoolNd = layer("_LPPoolNd", None, "norm_type, kernel_size, stride=None, ceil_mode=False")
define("torch.nn.modules.pooling._MaxPoolNd", _MaxPoolNd)
define("torch.nn.modules.pooling._AdaptiveMaxPoolNd", _AdaptiveMaxPoolNd)
define("torch.nn.modules.pooling._AvgPoolNd", _AvgPoolNd)
define("torch.nn.modules.pooling._AdaptiveAvgPoolNd", _AdaptiveAvgPoolNd)
define("torch.nn.modules.pooling._LPPoolNd", _LPPoolNd)

layer("MaxPool1d", F.max_pool1d, base=_MaxPoolNd)
layer("MaxPool2d", F.max_pool2d, base=_MaxPoolNd)
layer("MaxPool3d", F.max_pool3d, base=_MaxPoolNd)
layer("AdaptiveMaxPool1d", F.adaptive_max_pool1d, base=_AdaptiveMaxPoolNd)
layer("AdaptiveMaxPool2d", F.adaptive_max_pool2d, base=_AdaptiveMaxPoolNd)
layer("AdaptiveMaxPool3d", F.adaptive_max_pool3d, base=_AdaptiveMaxPoolNd)
layer("AdaptiveAvgPool1d", F.adaptive_avg_pool1d, base=_AdaptiveAvgPoolNd)
layer("AdaptiveAvgPool2d", F.adaptive_avg_pool2d, base=_AdaptiveAvgPoolNd)
layer("AdaptiveAvgPool3d", F.adaptive_avg_pool3d, base=_AdaptiveAvgPoolNd)
layer("LPPool1d", F.lp_pool1d, base=_LPPoolNd)
layer("LPPool2d", F.lp_pool2d, base=_LPPoolNd)
layer("LPPool3d", F.lp_pool3d, base=_LPPoolNd)

_SLIDING = "kernel_size, stride=None, padding=0"
_AVERAGE = f"{_SLIDING}, ceil_mode=False, count_include_pad=True"
_average = partial(
    layer, base=_AvgPoolNd, shows="kernel_size={kernel_size}, stride={stride}, padding={padding}"
)
_average("AvgPool1d", F.avg_pool1d, _AVERAGE, prepare=_as_tuples(1))
_average("AvgPool2d", F.avg_pool2d, f"{_AVERAGE}, divisor_override=None", prepare=_default_stride)
_average("AvgPool3d", F.avg_pool3d, f"{_AVERAGE}, divisor_override=None", prepare=_default_stride)

layer("MaxUnpool1d", _indices_then_size(F.max_unpool1d), _SLIDING, prepare=_as_tuples(1))
layer("MaxUnpool2d", _indices_then_size(F.max_unpool2d), _SLIDING, prepare=_as_tuples(2))
layer("MaxUnpool3d", _indices_then_size(F.max_unpool3d), _SLIDING, prepare=_as_tuples(3))

_FRACTIONAL = (
    "kernel_size, output_size=None, output_ratio=None, return_indices=False, _random_samples=None"
)
_sampled = partial(layer, signature=_FRACTIONAL, shows="", buffers=("_random_samples",))
_sampled("FractionalMaxPool2d", F.fractional_max_pool2d, prepare=_fractional(2))
_sampled("FractionalMaxPool3d", F.fractional_max_pool3d, prepare=_fractional(3))

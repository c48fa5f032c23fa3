"""Layers, and their functional forms."""

from __future__ import annotations

from .._engine import accepts
from ._ready_made import Stack

_CEIL_MODE = (
    "A bool after stride is read as ceil_mode, as in PyTorch, and not as padding. "
    "Pass it as ceil_mode=."
)
_LP_POOL = "norm_type, kernel_size, stride, ceil_mode: bool, /"

lp_pool_layer_decorator = accepts(f"self, {_LP_POOL}").warns(_CEIL_MODE, UserWarning)
lp_pool_function_decorator = Stack(
    accepts(x="input"), accepts(f"input, {_LP_POOL}").warns(_CEIL_MODE, UserWarning)
)

_MAX_POOL = "kernel_size, stride=None, padding=0, dilation: int | list | tuple = 1"

maxpool_decorator = accepts(
    f"input, {_MAX_POOL}, ceil_mode=False, return_indices=False",
    x="input",
    return_mask="return_indices",
)
maxpool_layer_decorator = accepts(
    f"self, {_MAX_POOL}, return_indices=False, ceil_mode=False", return_mask="return_indices"
)

conv_transpose_layer_decorator = accepts(
    "self, in_channels, out_channels, kernel_size, stride=1, padding=0, output_padding=0, "
    "groups=1, bias: bool = True, dilation=1, padding_mode='zeros', device=None, dtype=None"
)

gru_decorator = accepts(
    "self, input_size, hidden_size, num_layers=1, bias: bool = True, batch_first=False, "
    "dropout=0.0, bidirectional=False, device=None, dtype=None",
    direction=lambda bidirectional: "bidirectional" if bidirectional else "forward",
    time_major=lambda batch_first: not batch_first,
)

# Natively the fourth place has an axis and the fifth a name, so either may give PyTorch away.
_GUMBEL = {"x": "logits", "temperature": "tau", "axis": "dim"}
gumbel_softmax_decorator = Stack(
    accepts("logits, tau=..., hard=False, eps: float = 1e-10, dim=-1", **_GUMBEL).ignoring("eps"),
    accepts("logits, tau=..., hard=False, eps=1e-10, dim: int = -1", **_GUMBEL).ignoring("eps"),
)

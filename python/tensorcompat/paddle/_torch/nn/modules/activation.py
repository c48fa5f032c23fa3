"""Activations as layers, and multi-head attention."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from .. import init
from ..parameter import empty_parameter
from ._layers import Settings, layer
from .linear import NonDynamicallyQuantizableLinear
from .module import Module

__builtins__ = PORTED

F = torch.nn.functional


def _softmax_over_channels(input: Tensor) -> Tensor:
    if input.ndim not in (3, 4):
        raise ValueError(f"Softmax2d takes 3 or 4 dimensions, not {input.ndim}")
    return input.softmax(-3)


def _limits(settings: Settings) -> None:
    for name in ("min", "max"):
        if (deprecated := settings.pop(f"{name}_value")) is not None:
            settings[f"{name}_val"] = deprecated
    if settings["max_val"] <= settings["min_val"]:
        raise AssertionError("max_val must be greater than min_val")


def _zero_to_six(settings: Settings) -> None:
    settings.update(min_val=0.0, max_val=6.0)


layer("CELU", F.celu, "alpha=1.0, inplace=False")
layer("ELU", F.elu, "alpha=1.0, inplace=False")
layer("GELU", F.gelu, "approximate='none'", shows="approximate={approximate!r}")
layer("GLU", F.glu, "dim=-1")
layer("Hardshrink", F.hardshrink, "lambd=0.5", shows="{lambd}")
layer("Hardsigmoid", F.hardsigmoid, "inplace=False", shows="")
layer("Hardswish", F.hardswish, "inplace=False", shows="")
Hardtanh = layer(
    "Hardtanh",
    F.hardtanh,
    "min_val=-1.0, max_val=1.0, inplace=False, min_value=None, max_value=None",
    prepare=_limits,
)
layer("LeakyReLU", F.leaky_relu, "negative_slope=0.01, inplace=False")
layer("LogSigmoid", F.logsigmoid, "")
layer("Mish", F.mish, "inplace=False")
layer("ReLU", F.relu, "inplace=False")
layer("ReLU6", None, "inplace=False", base=Hardtanh, prepare=_zero_to_six)
layer("RReLU", F.rrelu, f"lower={1 / 8}, upper={1 / 3}, inplace=False")
layer("SELU", F.selu, "inplace=False")
layer("Sigmoid", F.sigmoid, "")
layer("SiLU", F.silu, "inplace=False")
layer("Softplus", F.softplus, "beta=1.0, threshold=20.0")
layer("Softshrink", F.softshrink, "lambd=0.5", shows="{lambd}")
layer("Softsign", F.softsign, "")
layer("Tanh", F.tanh, "")
layer("Tanhshrink", F.tanhshrink, "")
layer("Threshold", F.threshold, "threshold, value, inplace=False")
layer("LogSoftmax", F.log_softmax, "dim=None")
layer("Softmax", F.softmax, "dim=None")
layer("Softmax2d", _softmax_over_channels, "")
layer("Softmin", F.softmin, "dim=None")


@covers("nn.PReLU")
class PReLU(Module):
    def __init__(
        self, num_parameters: int = 1, init: float = 0.25, device: Any = None, dtype: Any = None
    ) -> None:
        super().__init__()
        self.num_parameters, self.init = num_parameters, init
        self.weight = empty_parameter(num_parameters, device, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init.constant_(self.weight, self.init)

    def forward(self, input: Tensor) -> Tensor:
        return F.prelu(input, self.weight)

    def extra_repr(self) -> str:
        return f"num_parameters={self.num_parameters}"


_WEIGHTS = ("in_proj_weight", "q_proj_weight", "k_proj_weight", "v_proj_weight")


@covers("nn.MultiheadAttention")
class MultiheadAttention(Module):
    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if embed_dim <= 0 or num_heads <= 0:
            raise ValueError(f"embed_dim {embed_dim} and num_heads {num_heads} must be positive")
        if embed_dim % num_heads:
            raise AssertionError(f"embed_dim {embed_dim} is not divisible by {num_heads} heads")
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim, self.vdim = (embed_dim if size is None else size for size in (kdim, vdim))
        self.dropout, self.batch_first, self.add_zero_attn = dropout, batch_first, add_zero_attn
        self._qkv_same_embed_dim = joint = self.kdim == self.vdim == embed_dim
        for name, wanted, shape in [
            ("in_proj_weight", joint, (3 * embed_dim, embed_dim)),
            ("q_proj_weight", not joint, (embed_dim, embed_dim)),
            ("k_proj_weight", not joint, (embed_dim, self.kdim)),
            ("v_proj_weight", not joint, (embed_dim, self.vdim)),
            ("in_proj_bias", bias, (3 * embed_dim,)),
            ("bias_k", add_bias_kv, (1, 1, embed_dim)),
            ("bias_v", add_bias_kv, (1, 1, embed_dim)),
        ]:
            self.register_parameter(name, empty_parameter(shape, device, dtype) if wanted else None)
        self.out_proj = NonDynamicallyQuantizableLinear(embed_dim, embed_dim, bias, device, dtype)
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for fill, tensors in [
            (init.xavier_uniform_, [getattr(self, name) for name in _WEIGHTS]),
            (init.zeros_, [self.in_proj_bias, self.out_proj.bias]),
            (init.xavier_normal_, [self.bias_k, self.bias_v]),
        ]:
            for tensor in tensors:
                if tensor is not None:
                    fill(tensor)

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        return F.multi_head_attention_forward(
            *(query, key, value, self.embed_dim, self.num_heads),
            *(self.in_proj_weight, self.in_proj_bias, self.bias_k, self.bias_v),
            *(self.add_zero_attn, self.dropout, self.out_proj.weight, self.out_proj.bias),
            *(self.training, key_padding_mask, need_weights, attn_mask),
            *(not self._qkv_same_embed_dim, self.q_proj_weight, self.k_proj_weight),
            v_proj_weight=self.v_proj_weight,
            average_attn_weights=average_attn_weights,
            is_causal=is_causal,
            _batch_first=self.batch_first,
        )

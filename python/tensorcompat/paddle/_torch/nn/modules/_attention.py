"""The multi-head attention layer."""

from typing import Any

from paddle import Tensor

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.nn.attention import multi_head_attention_forward

from .. import init
from ..parameter import empty_parameter
from .linear import NonDynamicallyQuantizableLinear
from .module import Module

__builtins__ = PORTED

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
        return multi_head_attention_forward(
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

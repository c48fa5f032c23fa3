"""One layer of a transformer's encoder or decoder."""

from collections.abc import Callable
from typing import Any

from paddle import Tensor

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ._attention import MultiheadAttention
from .linear import Linear
from .module import Module

__builtins__ = PORTED

Activation = Callable[[Tensor], Tensor]


@covers("nn.modules.transformer._get_activation_fn")
def _get_activation_fn(activation: str) -> Activation:
    if activation not in ("relu", "gelu"):
        raise RuntimeError(f"activation is 'relu', 'gelu' or a function, not {activation!r}")
    return getattr(torch.nn.functional, activation)


class _Layer(Module):
    """Blocks of attention and then a feed-forward block, each with a norm and a dropout."""

    _attentions: tuple[str, ...]

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str | Activation = "relu",
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        shared = {"bias": bias, "device": device, "dtype": dtype}
        for name in self._attentions:
            attention = MultiheadAttention(
                d_model, nhead, dropout, batch_first=batch_first, **shared
            )
            self.add_module(name, attention)
        self.linear1 = Linear(d_model, dim_feedforward, **shared)
        self.dropout = torch.nn.Dropout(dropout)
        self.linear2 = Linear(dim_feedforward, d_model, **shared)
        blocks = range(1, len(self._attentions) + 2)
        for block in blocks:
            self.add_module(f"norm{block}", torch.nn.LayerNorm(d_model, layer_norm_eps, **shared))
        for block in blocks:
            self.add_module(f"dropout{block}", torch.nn.Dropout(dropout))
        self.norm_first = norm_first
        self.activation = (
            _get_activation_fn(activation) if isinstance(activation, str) else activation
        )

    def _residual(
        self, x: Tensor, norm: Module, block: Callable[..., Tensor], *args: Any
    ) -> Tensor:
        return x + block(norm(x), *args) if self.norm_first else norm(x + block(x, *args))

    # Subclasses call and override the blocks by these names.
    def _sa_block(
        self,
        x: Tensor,
        attn_mask: Tensor | None,
        key_padding_mask: Tensor | None,
        is_causal: bool = False,
    ) -> Tensor:
        return self.dropout1(_attend(self.self_attn, x, x, attn_mask, key_padding_mask, is_causal))

    def _feed_forward(self, x: Tensor) -> Tensor:
        return self.linear2(self.dropout(self.activation(self.linear1(x))))


def _attend(
    attention: Module, x: Tensor, memory: Tensor, mask: Any, padding: Any, is_causal: bool
) -> Tensor:
    masks = {"attn_mask": mask, "key_padding_mask": padding, "is_causal": is_causal}
    return attention(x, memory, memory, need_weights=False, **masks)[0]


@covers("nn.TransformerEncoderLayer")
class TransformerEncoderLayer(_Layer):
    _attentions = ("self_attn",)

    @property
    def activation_relu_or_gelu(self) -> int:
        nn, activation = torch.nn, self.activation
        if activation is nn.functional.relu or isinstance(activation, nn.ReLU):
            return 1
        return 2 if activation is nn.functional.gelu or isinstance(activation, nn.GELU) else 0

    def forward(
        self,
        src: Tensor,
        src_mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        is_causal: bool = False,
    ) -> Tensor:
        x = self._residual(
            src, self.norm1, self._sa_block, src_mask, src_key_padding_mask, is_causal
        )
        return self._residual(x, self.norm2, self._ff_block)

    def _ff_block(self, x: Tensor) -> Tensor:
        return self.dropout2(self._feed_forward(x))


@covers("nn.TransformerDecoderLayer")
class TransformerDecoderLayer(_Layer):
    _attentions = ("self_attn", "multihead_attn")

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
        tgt_is_causal: bool = False,
        memory_is_causal: bool = False,
    ) -> Tensor:
        own = tgt_mask, tgt_key_padding_mask, tgt_is_causal
        other = memory, memory_mask, memory_key_padding_mask, memory_is_causal
        x = self._residual(tgt, self.norm1, self._sa_block, *own)
        x = self._residual(x, self.norm2, self._mha_block, *other)
        return self._residual(x, self.norm3, self._ff_block)

    def _mha_block(
        self,
        x: Tensor,
        mem: Tensor,
        attn_mask: Tensor | None,
        key_padding_mask: Tensor | None,
        is_causal: bool = False,
    ) -> Tensor:
        masks = attn_mask, key_padding_mask, is_causal
        return self.dropout2(_attend(self.multihead_attn, x, mem, *masks))

    def _ff_block(self, x: Tensor) -> Tensor:
        return self.dropout3(self._feed_forward(x))

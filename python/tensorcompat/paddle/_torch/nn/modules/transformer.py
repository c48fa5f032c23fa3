"""The layers of a transformer, and stacks of them."""

import copy
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from .. import init
from .activation import MultiheadAttention
from .container import ModuleList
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


@covers("nn.modules.transformer._get_clones")
def _get_clones(module: Module, N: int) -> ModuleList:
    return ModuleList(copy.deepcopy(module) for _ in range(N))


def _can_skip_padding(layer: Any) -> bool:
    """Whether PyTorch has a fused form of this layer, which leaves padded positions out."""
    if not isinstance(layer, TransformerEncoderLayer) or layer.norm_first:
        return False
    attention = layer.self_attn
    plain = attention.batch_first and attention._qkv_same_embed_dim and attention.num_heads % 2 == 0
    alike = layer.activation_relu_or_gelu and layer.norm1.eps == layer.norm2.eps
    return bool(plain and alike and attention.in_proj_bias is not None)


@covers("nn.TransformerEncoder")
class TransformerEncoder(Module):
    def __init__(
        self,
        encoder_layer: Module,
        num_layers: int,
        norm: Module | None = None,
        enable_nested_tensor: bool = True,
        mask_check: bool = True,
    ) -> None:
        super().__init__()
        self.layers = _get_clones(encoder_layer, num_layers)
        self.num_layers, self.norm = num_layers, norm
        self.enable_nested_tensor, self.mask_check = enable_nested_tensor, mask_check
        self.use_nested_tensor = enable_nested_tensor and _can_skip_padding(encoder_layer)

    def forward(
        self,
        src: Tensor,
        mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        is_causal: bool | None = None,
    ) -> Tensor:
        skipped = self._skipped(src, src_key_padding_mask) if mask is None else None
        padding = src_key_padding_mask if skipped is None else skipped
        for layer in self.layers:
            src = layer(src, src_mask=mask, is_causal=bool(is_causal), src_key_padding_mask=padding)
        if skipped is not None:
            src = src.masked_fill(skipped.unsqueeze(-1), 0)
        return src if self.norm is None else self.norm(src)

    def _skipped(self, src: Tensor, padding: Tensor | None) -> Tensor | None:
        """In inference PyTorch leaves out the padding that ends each row, and returns 0 there."""
        first = self.layers[0]
        if padding is None or not self.use_nested_tensor or first.training or src.dim() != 3:
            return None
        if torch.is_grad_enabled() and any(t.requires_grad for t in (src, *first.parameters())):
            return None
        tails = padding.bool().cumsum(1) > 0
        return tails if not self.mask_check or tails.equal(padding.bool()) else None


@covers("nn.TransformerDecoder")
class TransformerDecoder(Module):
    def __init__(self, decoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        super().__init__()
        self.layers = _get_clones(decoder_layer, num_layers)
        self.num_layers, self.norm = num_layers, norm

    def forward(
        self,
        tgt: Tensor,
        memory: Tensor,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
        tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> Tensor:
        for layer in self.layers:
            tgt = layer(
                tgt,
                memory,
                tgt_mask=tgt_mask,
                memory_mask=memory_mask,
                tgt_key_padding_mask=tgt_key_padding_mask,
                memory_key_padding_mask=memory_key_padding_mask,
                tgt_is_causal=bool(tgt_is_causal),
                memory_is_causal=memory_is_causal,
            )
        return tgt if self.norm is None else self.norm(tgt)


@covers("nn.Transformer")
class Transformer(Module):
    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: str | Activation = "relu",
        custom_encoder: Any = None,
        custom_decoder: Any = None,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()

        def stack(cls: Any, layer_cls: Any, count: int) -> Module:
            sizes = d_model, nhead, dim_feedforward
            settings = dropout, activation, layer_norm_eps, batch_first, norm_first
            norm = torch.nn.LayerNorm(d_model, layer_norm_eps, True, bias, device, dtype)
            return cls(layer_cls(*sizes, *settings, bias, device, dtype), count, norm)

        if custom_encoder is None:
            custom_encoder = stack(TransformerEncoder, TransformerEncoderLayer, num_encoder_layers)
        if custom_decoder is None:
            custom_decoder = stack(TransformerDecoder, TransformerDecoderLayer, num_decoder_layers)
        self.encoder, self.decoder = custom_encoder, custom_decoder
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for parameter in self.parameters():
            if parameter.dim() > 1:
                init.xavier_uniform_(parameter)

    def forward(
        self,
        src: Tensor,
        tgt: Tensor,
        src_mask: Tensor | None = None,
        tgt_mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        src_key_padding_mask: Tensor | None = None,
        tgt_key_padding_mask: Tensor | None = None,
        memory_key_padding_mask: Tensor | None = None,
        src_is_causal: bool | None = None,
        tgt_is_causal: bool | None = None,
        memory_is_causal: bool = False,
    ) -> Tensor:
        batch = 0 if self.batch_first else 1
        unequal = src.dim() == 3 and src.shape[batch] != tgt.shape[batch]
        if unequal or not src.shape[-1] == tgt.shape[-1] == self.d_model:
            raise RuntimeError(
                f"src and tgt need one batch size and {self.d_model} features: got shapes "
                f"{src.shape} and {tgt.shape}"
            )
        memory = self.encoder(
            src, mask=src_mask, src_key_padding_mask=src_key_padding_mask, is_causal=src_is_causal
        )
        return self.decoder(
            tgt,
            memory,
            tgt_mask=tgt_mask,
            memory_mask=memory_mask,
            tgt_key_padding_mask=tgt_key_padding_mask,
            memory_key_padding_mask=memory_key_padding_mask,
            tgt_is_causal=tgt_is_causal,
            memory_is_causal=memory_is_causal,
        )

    @staticmethod
    def generate_square_subsequent_mask(sz: int, device: Any = None, dtype: Any = None) -> Tensor:
        return torch.full((sz, sz), -torch.inf, dtype=dtype, device=device).triu(1)

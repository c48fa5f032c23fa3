"""Stacks of transformer layers."""

import copy
from typing import Any

from paddle import Tensor

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.devices import check_device
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.nn.attention import causal_mask

from .. import init
from ._transformer_layers import Activation, TransformerDecoderLayer, TransformerEncoderLayer
from .container import ModuleList
from .module import Module

__builtins__ = PORTED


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
        check_device("torch.nn.Transformer.generate_square_subsequent_mask", device)
        return causal_mask(sz, sz, dtype)

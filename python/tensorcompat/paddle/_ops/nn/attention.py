"""Scaled dot-product and multi-head attention."""

import math
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from .linear import linear

__builtins__ = PORTED


def _additive(mask: Tensor | None, dtype: paddle.dtype, name: str) -> Tensor | None:
    """A mask as terms to add to the scores; a bool mask forbids where it is true."""
    if mask is None or mask.is_floating_point():
        return mask
    if mask.dtype is not paddle.bool:
        raise AssertionError(f"{name} must be of bool or a floating point dtype, not {mask.dtype}")
    return _forbidding(mask, dtype)


def _forbidding(mask: Tensor, dtype: paddle.dtype) -> Tensor:
    return torch.zeros(mask.shape, dtype=dtype).masked_fill(mask, -math.inf)


def causal_mask(rows: int, columns: int, dtype: paddle.dtype) -> Tensor:
    return torch.full((rows, columns), -math.inf, dtype=dtype).triu(1)


def _weights(
    query: Tensor, key: Tensor, mask: Tensor | None, scale: float | None, dropout_p: float
) -> Tensor:
    scale = 1 / math.sqrt(query.shape[-1] or 1) if scale is None else scale
    if (
        query.dtype is paddle.float32
        and query.shape[:-2] == key.shape[:-2]
        and key.numel()
        and query.numel()
    ):
        scores = _C_ops.matmul(query * scale, key, False, True)
    else:
        scores = (query * scale) @ key.transpose(-2, -1)
    masked = scores if mask is None else scores + mask
    if mask is not None and masked.shape != scores.shape:
        raise RuntimeError(f"a mask of shape {mask.shape} does not fit scores of {scores.shape}")
    weights = masked.softmax(-1)
    return torch.nn.functional.dropout(weights, dropout_p) if dropout_p else weights


@covers("F.scaled_dot_product_attention")
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    dtype = query.dtype
    if not (dtype is key.dtype is value.dtype and query.is_floating_point()):
        raise RuntimeError(
            f"query, key and value must have one floating point dtype: got {dtype}, {key.dtype} "
            f"and {value.dtype}"
        )
    if dtype is paddle.float16 or dtype is paddle.bfloat16:
        query, key, value = query.float(), key.float(), value.float()
    if enable_gqa:
        key, value = (_for_each_head(shared, query.shape[-3]) for shared in (key, value))
    mask = causal_mask(query.shape[-2], key.shape[-2], query.dtype) if is_causal else None
    if attn_mask is None:
        return (_weights(query, key, mask, scale, dropout_p) @ value).to(dtype)
    if attn_mask.dtype is paddle.bool:
        attn_mask = _forbidding(~attn_mask, query.dtype)
    elif attn_mask.dtype is not dtype and attn_mask.dtype is not paddle.float32:
        raise RuntimeError(f"attn_mask must be bool, float32 or {dtype}, not {attn_mask.dtype}")
    mask = attn_mask.to(query.dtype) if mask is None else attn_mask + mask
    # A query that may attend to nothing gets zeros, where a softmax would give NaN.
    blind = (mask == -math.inf).all(-1, keepdim=True)
    if not blind.any():
        return (_weights(query, key, mask, scale, dropout_p) @ value).to(dtype)
    weights = _weights(query, key, mask.masked_fill(blind, 0), scale, dropout_p)
    return (weights.masked_fill(blind, 0) @ value).to(dtype)


def _for_each_head(shared: Tensor, heads: int) -> Tensor:
    if heads % shared.shape[-3]:
        raise RuntimeError(f"{shared.shape[-3]} heads of keys or values do not divide {heads}")
    return shared.repeat_interleave(heads // shared.shape[-3], -3)


def _merged_mask(
    attn_mask: Tensor | None, padding: Tensor | None, dtype: paddle.dtype, shape: tuple[int, ...]
) -> Tensor | None:
    """Both masks as one, which broadcasts to `shape`: (batch, heads, targets, sources)."""
    batch, heads, targets, sources = shape
    mask = _additive(attn_mask, dtype, "attn_mask")
    if mask is not None:
        fits = [(targets, sources), (batch * heads, targets, sources)]
        if mask.shape not in fits:
            raise RuntimeError(f"attn_mask has shape {mask.shape}: expected one of {fits}")
        mask = mask.reshape(shape) if mask.dim() == 3 else mask
    padding = _additive(padding, dtype, "key_padding_mask")
    if padding is None:
        return mask
    if padding.shape != (batch, sources):
        raise AssertionError(f"key_padding_mask has shape {padding.shape}, not {(batch, sources)}")
    padding = padding.reshape(batch, 1, 1, sources)
    return padding if mask is None else mask + padding


@covers("F.multi_head_attention_forward")
def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
    *,
    _batch_first: bool = False,
) -> tuple[Tensor, Tensor | None]:
    batched = query.dim() == 3
    across = int(not _batch_first)  # the dimension of the batch
    if (
        query.dim() not in (2, 3)
        or query.shape[-1] != embed_dim_to_check
        or key.shape[:-1] != value.shape[:-1]
        or key.dim() != query.dim()
        or (batched and key.shape[across] != query.shape[across])
    ):
        raise AssertionError(
            f"attention of width {embed_dim_to_check} cannot take a query, key and value of shapes "
            f"{query.shape}, {key.shape} and {value.shape}"
        )
    if is_causal and attn_mask is None:
        raise RuntimeError("is_causal only describes attn_mask, which must be given as well")
    if (bias_k is None) != (bias_v is None) or (
        bias_k is not None and (static_k is not None or static_v is not None)
    ):
        raise AssertionError("bias_k and bias_v go together, and not with static keys or values")
    batch, width = query.shape[across] if batched else 1, embed_dim_to_check
    batch_first = _batch_first or not batched

    def by_head(rows: Tensor) -> Tensor:
        length = rows.shape[-2 if batch_first else 0]
        sizes = [batch, length] if batch_first else [length, batch]
        rows = _C_ops.reshape(rows, [*sizes, num_heads, width // num_heads])
        return _C_ops.transpose(rows, [0, 2, 1, 3] if batch_first else [1, 2, 0, 3])

    weights = [q_proj_weight, k_proj_weight, v_proj_weight]
    weights = weights if use_separate_proj_weight else _C_ops.split_with_num(in_proj_weight, 3, 0)
    biases = [None] * 3 if in_proj_bias is None else _C_ops.split_with_num(in_proj_bias, 3, 0)
    q, k, v = map(by_head, map(linear, (query, key, value), weights, biases))
    k, v = (
        own if static is None else static.unflatten(0, (batch, num_heads))
        for own, static in ((k, static_k), (v, static_v))
    )

    if key_padding_mask is not None and not batched:
        key_padding_mask = key_padding_mask.unsqueeze(0)
    is_causal = is_causal and key_padding_mask is None and not need_weights
    shape = (*q.shape[:3], k.shape[2])
    mask = None if is_causal else _merged_mask(attn_mask, key_padding_mask, q.dtype, shape)
    # Further positions, which no mask hides.
    extra: list[Any] = [] if bias_k is None else [(bias_k, bias_v)]
    for more in extra + ([(q.new_zeros(1, 1, width),) * 2] if add_zero_attn else []):
        k, v = (
            torch.cat([rows, row.reshape(num_heads, 1, -1).expand(batch, -1, -1, -1)], 2)
            for rows, row in zip((k, v), more, strict=True)
        )
        mask = None if mask is None else torch.nn.functional.pad(mask, (0, 1))

    dropout_p = dropout_p if training else 0.0
    if need_weights:
        attention = _weights(q, k, mask, None, dropout_p)
        mixed = attention @ v
        attention = attention.mean(1) if average_attn_weights else attention
        attention = attention if batched else attention.squeeze(0)
    else:
        attention, mixed = None, scaled_dot_product_attention(q, k, v, mask, dropout_p, is_causal)
    mixed = _C_ops.transpose(mixed, [0, 2, 1, 3] if batch_first else [2, 0, 1, 3])
    return linear(mixed.reshape(query.shape), out_proj_weight, out_proj_bias), attention

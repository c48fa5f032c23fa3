"""Scaled dot-product and multi-head attention."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dims import broadcast_shape
from tensorcompat.paddle._base.dtypes import (
    bool_,
    float32,
    info,
)
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.attention import attention, attention_weights
from tensorcompat.paddle._kernels.casts import cast, widen

from ..rules.operation import operation

__builtins__ = PORTED

F = torch.nn.functional


def _additive(mask: Tensor | None, dtype: DType, name: str) -> Tensor | None:
    """A mask as terms to add to the scores; a bool mask forbids where it is true."""
    if mask is None or mask.is_floating_point():
        return mask
    if mask.dtype is not bool_:
        raise AssertionError(f"{name} must be of bool or a floating point dtype, not {mask.dtype}")
    return _forbidding(mask, dtype)


def _forbidding(mask: Tensor, dtype: DType) -> Tensor:
    return torch.where(mask, -math.inf, mask.new_zeros((), dtype=dtype))


def _dropped(weights: Tensor, dropout_p: float) -> Tensor:
    return F.dropout(weights, dropout_p) if dropout_p else weights


@operation("F.scaled_dot_product_attention")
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
    if dtype is not float32:
        query, key, value = widen(query), widen(key), widen(value)
    if enable_gqa:
        key, value = (_for_each_head(shared, query.shape[-3]) for shared in (key, value))
    q, k, v = query.shape, key.shape, value.shape
    if min(len(q), len(k), len(v)) < 2 or q[-1] != k[-1] or k[-2] != v[-2]:
        raise RuntimeError(f"a query, key and value of shapes {q}, {k} and {v} do not fit")
    if (mask := attn_mask) is not None:
        if mask.dtype is bool_:
            mask = _forbidding(~mask, query.dtype)
        elif mask.dtype is not dtype and mask.dtype is not float32:
            raise RuntimeError(f"attn_mask must be bool, float32 or {dtype}, not {mask.dtype}")
        scores, mask = [*broadcast_shape(q[:-2], k[:-2]), q[-2], k[-2]], cast(mask, query.dtype)
        if broadcast_shape(mask.shape, scores) != scores:
            raise RuntimeError(
                f"a mask of shape {list(mask.shape)} does not fit scores of {scores}"
            )
    scale = 1 / math.sqrt(q[-1] or 1) if scale is None else float(scale)
    if dropout_p or 0 in q or 0 in k or 0 in v:
        weights = attention_weights(query, key, mask, bool(is_causal), scale)
        return cast(_dropped(weights, dropout_p) @ value, dtype)
    return cast(attention(query, key, value, mask, bool(is_causal), scale), dtype)


def _for_each_head(shared: Tensor, heads: int) -> Tensor:
    if heads % shared.shape[-3]:
        raise RuntimeError(f"{shared.shape[-3]} heads of keys or values do not divide {heads}")
    *batch, groups, length, width = shared.shape
    spread = shared.unsqueeze(-3).expand(*batch, groups, heads // groups, length, width)
    return spread.flatten(-4, -3)


def _merged_mask(
    attn_mask: Tensor | None, padding: Tensor | None, dtype: DType, shape: tuple[int, ...]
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


@operation("F.multi_head_attention_forward")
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
        rows = rows.reshape(*sizes, num_heads, width // num_heads)
        return rows.permute((0, 2, 1, 3) if batch_first else (1, 2, 0, 3))

    joint: Any = in_proj_weight
    if query is key is value and not use_separate_proj_weight:
        projected = F.linear(query, joint, in_proj_bias).chunk(3, -1)
    else:
        separate = q_proj_weight, k_proj_weight, v_proj_weight
        weights = separate if use_separate_proj_weight else joint.chunk(3)
        biases = [None] * 3 if in_proj_bias is None else in_proj_bias.chunk(3)
        projected = map(F.linear, (query, key, value), weights, biases)
    q, k, v = map(by_head, projected)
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
        mask = None if mask is None else F.pad(mask, (0, 1))

    dropout_p = dropout_p if training else 0.0
    shares = None
    if need_weights:
        scale, mask = q.shape[-1] ** -0.5, None if mask is None else cast(mask, info(q.dtype).wide)
        shares = attention_weights(widen(q), widen(k), mask, False, scale, masked=False)
        shares = _dropped(cast(shares, q.dtype), dropout_p)
        mixed = shares @ v
        shares = shares.mean(1) if average_attn_weights else shares
        shares = shares if batched else shares.squeeze(0)
    else:
        mixed = F.scaled_dot_product_attention(q, k, v, mask, dropout_p, is_causal)
    # In training PyTorch's result lies time first in memory, the order that dropout draws in.
    turned = batched and batch_first and training
    mixed = mixed.permute((0, 2, 1, 3) if batch_first and not turned else (2, 0, 1, 3))
    mixed = mixed.flatten(2) if turned else mixed.reshape(query.shape)
    output = F.linear(mixed, out_proj_weight, out_proj_bias)
    return output.transpose(0, 1) if turned else output, shares

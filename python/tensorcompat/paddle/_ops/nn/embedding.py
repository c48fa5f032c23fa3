"""Looking rows up in a table."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Kind, float32, info, int32, int64, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import embedding as kernels
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.comparisons import refuse
from tensorcompat.paddle._kernels.pointwise import with_formulas

from ..rules.operation import operation
from ._arguments import check_floating, check_same_dtype
from .sparse_rows import note_rows

__builtins__ = PORTED


def padding_row(padding_idx: Any, rows: int) -> int | None:
    if padding_idx is None:
        return None
    if not -rows <= integer(padding_idx) < rows:
        raise AssertionError(f"padding_idx {padding_idx} is not within the {rows} embeddings")
    return integer(padding_idx) % rows


def _look_up(input: Tensor, weight: Tensor, padding_idx: int | None = None) -> Tensor:
    if input.dtype is not int64 and input.dtype is not int32:
        raise RuntimeError(f"the indices of an embedding are int64 or int32, not {input.dtype}")
    if weight.ndim != 2:
        raise RuntimeError(f"the weight of an embedding is a matrix, not of shape {weight.shape}")
    return kernels.embedding(input, weight, padding_idx)


@operation("torch.embedding_renorm_")
def embedding_renorm_(input: Tensor, indices: Tensor, max_norm: float, norm_type: float) -> Tensor:
    indices = indices.flatten()  # One that repeats writes the same row again.
    rows = _look_up(indices, input)
    norms = torch.linalg.vector_norm(rows, norm_type, dim=1, keepdim=True)
    rows = torch.where(norms > max_norm, rows * (max_norm / (norms + 1e-7)), rows)
    return input.index_copy_(0, indices.long(), rows)


@operation("F.embedding")
def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """With `sparse` the gradient has PyTorch's values, but is stored densely."""
    if padding_idx is not None:
        padding_idx = padding_row(padding_idx, weight.shape[0])
    if max_norm is not None and input.numel():
        embedding_renorm_(weight.detach(), input, max_norm, norm_type)
    rows = _look_up(input, weight, padding_idx)
    if sparse:
        note_rows(rows, weight, input, padding_idx)
    if scale_grad_by_freq and rows.requires_grad:
        flat = input.flatten()
        counts = flat.new_zeros(weight.shape[0]).index_add(0, flat, torch.ones_like(flat))
        return with_formulas(torch.clone, lambda grad, _: grad / counts[input].unsqueeze(-1))(rows)
    return rows


@operation("torch.embedding")
def _embedding(
    weight: Tensor,
    indices: Tensor,
    padding_idx: int = -1,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    padding = padding_idx if padding_idx >= 0 else None
    return embedding(indices, weight, padding, None, 2.0, scale_grad_by_freq, sparse)


def _bags(input: Tensor, offsets: Tensor | None, include_last_offset: bool) -> tuple[Tensor, int]:
    """The bag of each index, and how many there are. An index in none gets that number."""
    places = torch.arange(input.numel(), device=input.device)
    if input.ndim == 2 and offsets is None:
        return places // (input.shape[1] or 1), input.shape[0]
    if input.ndim != 1 or offsets is None or offsets.ndim != 1:
        raise ValueError("embedding_bag takes a matrix of indices, or a vector and its offsets")
    if kind(offsets) is not Kind.INTEGER or (include_last_offset and not offsets.numel()):
        raise RuntimeError("offsets must be integers, and at least one with include_last_offset")
    size, count, offsets = input.shape[0], offsets.shape[0], offsets.long()
    if not count:
        return torch.zeros_like(places), 0
    message = f"offsets must rise from 0 to at most {size}"
    refuse((offsets[0] != 0) | (offsets > size) | (offsets.diff() < 0).any(), message)
    starts = places.new_zeros(size + 1).index_add(0, offsets[1:], offsets.new_ones(count - 1))
    return starts[:size].cumsum(0), count - bool(include_last_offset)


def _largest(rows: Tensor, bags: Tensor, count: int) -> Tensor:
    """The gradient goes to the first of equal values, and an empty bag gives zeros."""
    (size, width), values = rows.shape, rows.detach()
    index = bags.unsqueeze(1).expand(size, width)
    top = values.new_full((count, width), -math.inf).scatter_reduce(0, index, values, "amax")
    places = torch.arange(size, device=rows.device).unsqueeze(1)
    places = torch.where(values < top[bags], size, places)
    first = bags.new_full((count, width), size).scatter_reduce(0, index, places, "amin")
    return torch.cat([rows, rows.new_zeros(1, width)]).gather(0, first)


@operation("F.embedding_bag")
def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    if weight.dtype is int64 and input.is_floating_point():  # the order of old versions
        input, weight = weight, input
    if mode not in ("sum", "mean", "max") or (mode == "max" and (scale_grad_by_freq or sparse)):
        raise ValueError(
            f"mode is 'sum', 'mean' or, with plain gradients only, 'max': got {mode!r}"
        )
    if per_sample_weights is not None and (mode, per_sample_weights.shape) != ("sum", input.shape):
        raise ValueError("per_sample_weights needs mode='sum', and the shape of the input")
    check_floating(weight, "embedding_bag")
    check_same_dtype(weight, per_sample_weights)
    (bags, count), indices = _bags(input, offsets, include_last_offset), input.flatten()
    indices = indices if info(indices.dtype).itemsize > 2 else indices.long()
    if padding_idx is not None:
        bags = bags.masked_fill(indices == padding_row(padding_idx, weight.shape[0]), count)
    plain = per_sample_weights is None and max_norm is None and not (scale_grad_by_freq or sparse)
    plain = plain and weight.dtype is float32 and weight.ndim == 2 and indices.dtype is int64
    if plain and mode != "max" and 0 not in (*weight.shape, *indices.shape):
        pooled = kernels.pool_rows(weight, indices, bags, count + 1)
    else:
        options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
        rows = widen(embedding(indices, weight, *options))
        if per_sample_weights is not None:
            rows = rows * per_sample_weights.reshape(-1, 1)
        if mode == "max":
            pooled = _largest(rows, bags, count + 1)
        else:
            pooled = kernels.add_rows(bags, rows, count + 1)
    if mode == "mean":
        sizes = kernels.add_rows(bags, pooled.new_ones(*bags.shape, 1), count + 1)
        pooled = pooled / sizes.clamp(min=1)
    return cast(pooled[:count].clone(), weight.dtype)


@operation("F.one_hot")
def one_hot(input: Tensor, num_classes: int = -1) -> Tensor:
    if input.dtype is not int64:
        raise RuntimeError(f"one_hot takes int64 class indices, not {input.dtype}")
    classes = integer(num_classes)
    if classes <= 0 and not input.numel():
        raise RuntimeError("the number of classes cannot be told from an empty tensor")
    classes = input.max().item() + 1 if classes == -1 else classes
    refuse((input < 0) | (input >= classes), f"class indices must be in [0, {classes})")
    return input.new_zeros(*input.shape, classes).scatter_(-1, input.unsqueeze(-1), 1)

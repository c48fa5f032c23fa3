"""Looking rows up in a table."""

import itertools
from typing import Any

import paddle
from paddle import Tensor

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.embedding import rows_by_kernel

from ..rules.operation import operation

__builtins__ = PORTED


def padding_row(padding_idx: Any, rows: int) -> int | None:
    if padding_idx is None:
        return None
    if not -rows <= integer(padding_idx) < rows:
        raise AssertionError(f"padding_idx {padding_idx} is not within the {rows} embeddings")
    return integer(padding_idx) % rows


def _look_up(input: Tensor, weight: Tensor) -> Tensor:
    if (rows := rows_by_kernel(input, weight)) is not None:
        return rows
    if input.dtype is not paddle.int64 and input.dtype is not paddle.int32:
        raise RuntimeError(f"the indices of an embedding are int64 or int32, not {input.dtype}")
    if weight.dim() != 2:
        raise RuntimeError(f"the weight of an embedding is a matrix, not of shape {weight.shape}")
    if input.numel() and not 0 <= input.min() <= input.max() < len(weight):
        raise IndexError(f"an index is outside the {len(weight)} embeddings")
    return weight.index_select(0, input.flatten()).reshape(*input.shape, weight.shape[1])


@operation("torch.embedding_renorm_")
def embedding_renorm_(input: Tensor, indices: Tensor, max_norm: float, norm_type: float) -> Tensor:
    indices = indices.unique().long()
    rows = _look_up(indices, input)
    norms = torch.linalg.vector_norm(rows, norm_type, dim=1, keepdim=True)
    rows = torch.where(norms > max_norm, rows * (max_norm / (norms + 1e-7)), rows)
    return input.index_copy_(0, indices, rows)


@covers("F.embedding")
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
        padding_idx = padding_row(padding_idx, len(weight))
    if max_norm is not None and input.numel():
        embedding_renorm_(weight.detach(), input, max_norm, norm_type)
    if not scale_grad_by_freq and (rows := rows_by_kernel(input, weight, padding_idx)) is not None:
        return rows
    rows = _look_up(input, weight)
    if scale_grad_by_freq and rows.requires_grad and input.numel():
        counts = torch.bincount(input.flatten())[input].unsqueeze(-1)
        rows = rows.detach() + (rows - rows.detach()) / counts
    if padding_idx is not None and rows.requires_grad:
        rows = torch.where((input == padding_idx).unsqueeze(-1), rows.detach(), rows)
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


def _bag_sizes(input: Tensor, offsets: Tensor | None, include_last_offset: bool) -> list[int]:
    if input.dim() == 2 and offsets is None:
        return [input.shape[1]] * len(input)
    if input.dim() != 1 or offsets is None or offsets.dim() != 1:
        raise ValueError("embedding_bag takes a matrix of indices, or a vector and its offsets")
    edges = offsets.tolist() + [len(input)] * (not include_last_offset)
    if edges != sorted(edges) or (len(offsets) and edges[0]) or edges[-1] > len(input):
        raise RuntimeError(f"offsets must rise from 0 to at most {len(input)}: {offsets.tolist()}")
    return [end - start for start, end in itertools.pairwise(edges)]


@covers("F.embedding_bag")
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
    if weight.dtype is paddle.int64 and input.is_floating_point():  # the order of old versions
        input, weight = weight, input
    if mode not in ("sum", "mean", "max") or (mode == "max" and (scale_grad_by_freq or sparse)):
        raise ValueError(
            f"mode is 'sum', 'mean' or, with plain gradients only, 'max': got {mode!r}"
        )
    if per_sample_weights is not None and (mode, per_sample_weights.shape) != ("sum", input.shape):
        raise ValueError("per_sample_weights needs mode='sum', and the shape of the input")
    sizes = _bag_sizes(input, offsets, include_last_offset)
    padding_idx = padding_row(padding_idx, len(weight))
    indices = input.flatten()
    rows = embedding(indices, weight, None, max_norm, norm_type, scale_grad_by_freq, sparse)
    if per_sample_weights is not None:
        rows = rows * per_sample_weights.reshape(-1, 1)
    # Each bag lists its rows, and is filled up with one more row that changes no result.
    starts, listed = itertools.accumulate(sizes, initial=0), indices.tolist()
    bags = [
        [place for place in range(start, start + size) if listed[place] != padding_idx]
        for start, size in zip(starts, sizes, strict=False)
    ]
    width = max([1, *map(len, bags)])
    places = [bag + [len(rows)] * (width - len(bag)) for bag in bags]
    places = torch.tensor(places, dtype=paddle.int64).reshape(len(bags), width)
    filler = rows.new_full((1, rows.shape[1]), -torch.inf if mode == "max" else 0)
    gathered = _look_up(places, torch.cat([rows, filler]))
    counts = (places < len(rows)).sum(1, keepdim=True)
    if mode == "max":
        return gathered.max(1).values.masked_fill(counts == 0, 0)
    return gathered.sum(1) / counts.clamp(min=1) if mode == "mean" else gathered.sum(1)


@operation("F.one_hot")
def one_hot(input: Tensor, num_classes: int = -1) -> Tensor:
    if input.dtype is not paddle.int64:
        raise RuntimeError(f"one_hot takes int64 class indices, not {input.dtype}")
    classes = integer(num_classes)
    if input.numel():
        low, high = input.min().item(), input.max().item()
        classes = high + 1 if classes == -1 else classes
        if low < 0 or high >= classes:
            raise RuntimeError(f"class indices must be in [0, {classes}): got {low} to {high}")
    elif classes <= 0:
        raise RuntimeError("the number of classes cannot be told from an empty tensor")
    return (input.unsqueeze(-1) == torch.arange(classes)).long()

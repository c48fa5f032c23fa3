"""Scaled dot-product attention, for float32 and float64 tensors with elements."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from tensorcompat import _core
from tensorcompat.paddle._base.classes import Tensor

from . import arithmetic, creation, indexing
from .buffers import Array, array_of, blank
from .gradients import with_gradient
from .grads import grad_enabled, tracked
from .kernel import kernel, on_cpu
from .places import device_of
from .products import matmul, matrices_of
from .softmax import softmax, softmax_gradient

# The scores of so many queries, and about so many in all, stay in the processor's cache.
_BLOCK_ROWS, _BLOCK_SIZE = 128, 2**18


def attention_weights(
    query: Tensor, key: Tensor, mask: Tensor | None, causal: bool, scale: float, masked: bool = True
) -> Tensor:
    """`mask` is added to the scores. `masked` is that of `softmax`."""
    scores = matmul(arithmetic.scale(query, scale), key, False, True)
    shape = scores.shape
    if 0 in shape:
        return scores
    if causal:
        future = creation.full(shape[-2:], -math.inf, scores.dtype, device_of(scores))
        scores = arithmetic.add(scores, indexing.triangle(future, 1, True))
    scores = scores if mask is None else arithmetic.add(scores, mask)
    return softmax(scores, len(shape) - 1, masked and mask is not None)


@kernel
def attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, causal: bool, scale: float
) -> Tensor:
    return matmul(attention_weights(query, key, mask, causal, scale), value)


def _blocks(
    q: Array, k: Array, mask: Tensor | None, causal: bool, scale: float
) -> Iterator[tuple[Any, Any, Array]]:
    """The indices of some queries and of the keys that they see, and their weights."""
    batch, length, keys = q.shape[:-2], q.shape[-2], k.shape[-2]
    terms = None if mask is None else np.broadcast_to(array_of(mask), (*batch, length, keys))
    outer, area = 0, min(length, _BLOCK_ROWS) * keys
    while outer < len(batch) and math.prod(batch[outer:]) * area > _BLOCK_SIZE:
        outer += 1
    for *at, start in itertools.product(*map(range, batch[:outer]), range(0, length, _BLOCK_ROWS)):
        stop = min(start + _BLOCK_ROWS, length)
        rows: Any = (*at, ..., slice(start, stop), slice(None))
        seen: Any = (*at, ..., slice(stop if causal else None), slice(None))
        scores = np.matmul(q[rows] * scale, k[seen].swapaxes(-1, -2), order="C")
        if terms is not None:
            scores += terms[rows][..., : scores.shape[-1]]
        _core.softmax(scores, scores, True, start + 1 if causal else 0)
        yield rows, seen, scores


@on_cpu(attention)
def _attention_on_cpu(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, causal: bool, scale: float
) -> Tensor:
    """In blocks, so that the weights are never held whole. The gradient computes them again."""
    shape, sizes = query.shape, value.shape
    if not shape[:-2] == key.shape[:-2] == sizes[:-2] or (mask is not None and tracked(mask)):
        return attention.portable(query, key, value, mask, causal, scale)
    result = blank([*shape[:-1], sizes[-1]], query.dtype)
    q, k, v, mixed = matrices_of(query), matrices_of(key), matrices_of(value), array_of(result)
    with np.errstate(all="ignore"):
        for rows, seen, weights in _blocks(q, k, mask, causal, scale):
            np.matmul(weights, v[seen], mixed[rows])

    def scaled_dot_product(grad: Tensor, needed: list[bool], *saved: Any) -> list[Tensor]:
        return (_gradients if grad_enabled() else _gradients_in_blocks)(grad, *saved)

    saved = query, key, value, mask, causal, scale
    return with_gradient(result, saved[:3], scaled_dot_product, *saved)


def _gradients(
    grad: Tensor, query: Tensor, key: Tensor, value: Tensor, mask: Any, causal: bool, scale: float
) -> list[Tensor]:
    weights = attention_weights(query, key, mask, causal, scale)
    scores = softmax_gradient(weights, matmul(grad, value, False, True), len(grad.shape) - 1, False)
    scores = arithmetic.scale(scores, scale)
    return [matmul(scores, key), matmul(scores, query, True), matmul(weights, grad, True)]


def _gradients_in_blocks(
    grad: Tensor, query: Tensor, key: Tensor, value: Tensor, mask: Any, causal: bool, scale: float
) -> list[Tensor]:
    found = [creation.full(x.shape, 0, x.dtype, device_of(x)) for x in (query, key, value)]
    g, q, k, v, q_grad, k_grad, v_grad = map(matrices_of, (grad, query, key, value, *found))
    with np.errstate(all="ignore"):
        for rows, seen, weights in _blocks(q, k, mask, causal, scale):
            v_grad[seen] += weights.swapaxes(-1, -2) @ g[rows]
            scores = np.matmul(g[rows] * scale, v[seen].swapaxes(-1, -2), order="C")
            _core.softmax_gradient(weights, scores, scores, False)
            np.matmul(scores, k[seen], q_grad[rows])
            k_grad[seen] += scores.swapaxes(-1, -2) @ q[rows]
    return found

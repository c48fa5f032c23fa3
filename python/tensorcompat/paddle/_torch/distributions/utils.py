"""Helpers for writing distributions: `torch.distributions.utils`."""

import functools
import math
import numbers
from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED


def public(value: Any) -> Any:
    """Cover a class or a function of `torch.distributions` under its own name."""
    return covers(f"torch.distributions.{value.__name__}")(value)


@covers("torch.distributions.utils.lazy_property")
class lazy_property(functools.cached_property[Any]):
    """An attribute that is computed once, with gradients even if first read under `no_grad`."""

    def __init__(self, wrapped: Any) -> None:
        super().__init__(wrapped)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        with torch.enable_grad():
            return super().__get__(instance, owner)


@covers("torch.distributions.utils.broadcast_all")
def broadcast_all(*values: Any) -> tuple[Tensor, ...]:
    """Tensors of one shape, from tensors and numbers. Numbers take the first tensor's dtype."""
    tensors = [value for value in values if isinstance(value, Tensor)]
    if not all(isinstance(value, Tensor | numbers.Number) for value in values):
        raise ValueError("the parameters of a distribution must be tensors or numbers")
    dtype = tensors[0].dtype if tensors else torch.get_default_dtype()
    made = (x if isinstance(x, Tensor) else torch.tensor(x, dtype=dtype) for x in values)
    return tuple(torch.broadcast_tensors(*made))


@covers("torch.distributions.utils._sum_rightmost")
def sum_rightmost(value: Tensor, dim: int) -> Tensor:
    return value.flatten(-dim).sum(-1) if dim else value


@covers("torch.distributions.utils._standard_normal")
def standard_normal(shape: Sequence[int], dtype: Any, device: Any = None) -> Tensor:
    return torch.randn(shape, dtype=dtype, device=device)


@covers("torch.distributions.utils.clamp_probs")
def clamp_probs(probs: Tensor) -> Tensor:
    eps = torch.finfo(probs.dtype).eps
    return probs.clamp(eps, 1 - eps)


@covers("torch.distributions.utils.logits_to_probs")
def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    return logits.sigmoid() if is_binary else logits.softmax(-1)


@covers("torch.distributions.utils.probs_to_logits")
def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    probs = clamp_probs(probs)
    return probs.log() - (-probs).log1p() if is_binary else probs.log()


def _triangle(size: int, diag: int) -> Tensor:
    """The places, counted row by row, of a lower triangle's elements."""
    if not -size <= diag < size:
        raise ValueError(f"diag must be from {-size} to {size - 1}, not {diag}")
    rows, columns = torch.tril_indices(size, size, diag)
    return rows * size + columns


@covers("torch.distributions.utils.tril_matrix_to_vec")
def tril_matrix_to_vec(mat: Tensor, diag: int = 0) -> Tensor:
    return mat.flatten(-2).index_select(-1, _triangle(mat.shape[-1], diag))


@covers("torch.distributions.utils.vec_to_tril_matrix")
def vec_to_tril_matrix(vec: Tensor, diag: int = 0) -> Tensor:
    count = vec.shape[-1]
    size = triangle_side(count + max(diag, 0) * (diag + 1)) - diag
    places = _triangle(size, diag)
    if len(places) != count:
        raise ValueError(f"{count} elements do not fill the lower triangle of a matrix")
    blank = vec.new_zeros((*vec.shape[:-1], size * size))
    return blank.index_add(-1, places, vec).unflatten(-1, (size, size))


def triangle_side(count: int) -> int:
    """The side of the largest triangle of at most `count` elements."""
    return (math.isqrt(8 * count + 1) - 1) // 2


def softplus(x: Tensor) -> Tensor:
    """`log(1 + exp(x))`, without the threshold of `F.softplus`."""
    return -torch.nn.functional.logsigmoid(-x)


def log_beta(a: Tensor, b: Tensor) -> Tensor:
    return a.lgamma() + b.lgamma() - (a + b).lgamma()

"""Distances between points."""

import math
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import broadcast_shape
from tensorcompat.paddle._base.dtypes import Kind, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.gradients import constant, with_gradient

from ..products.matrices import check_ranks, common_dtype
from ..rules.operation import operation
from ..rules.pointwise import tensor_argument
from .norms import norm_over, power, vector_norm

__builtins__ = PORTED

_COMPUTE_MODES = (
    "use_mm_for_euclid_dist_if_necessary",
    "use_mm_for_euclid_dist",
    "donot_use_mm_for_euclid_dist",
)
# How many differences of coordinates are held at once.
_BLOCK = 1 << 18


@operation("torch.dist Tensor.dist")
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    return vector_norm(tensor_argument(input) - tensor_argument(other), p)


def _check_metric(api: str, points: Tensor, p: float) -> None:
    if kind(points) is not Kind.FLOAT or p < 0:
        raise RuntimeError(f"{api}: expected floating point tensors, and a p that is not negative")


def _in_blocks(x2: Tensor, *by_row: Tensor) -> Any:
    """Tensors with a row for each point, cut into runs whose differences from `x2` are few."""
    if not isinstance(by_row[0].numel() * x2.numel(), int):  # a size is known only by name
        return [by_row]
    return zip(*(x.split(max(_BLOCK // x2.numel(), 1), -2) for x in by_row), strict=True)


def _derivatives(differences: Tensor, lengths: Tensor, p: float) -> Tensor:
    """Of the length of a vector by each coordinate. Each of several largest ones counts in full."""
    sizes, signs = differences.abs(), differences.sign()
    if p in (0, 1):
        return signs * p
    if p == math.inf:
        return signs * (sizes == lengths)
    return where((sizes == 0) | (lengths == 0), 0, signs * (sizes / lengths) ** (p - 1))


def _distances(x1: Tensor, x2: Tensor, p: float) -> Tensor:
    """From the differences of coordinates, for two sets of points with the same batch."""

    def cdist(grad: Tensor, needed: Any, x1: Tensor, x2: Tensor, result: Tensor) -> Any:
        first, second = [], torch.zeros_like(x2)
        for points, lengths, weights in _in_blocks(x2, x1, result, grad):
            differences = points.unsqueeze(-2) - x2.unsqueeze(-3)
            terms = _derivatives(differences, lengths.unsqueeze(-1), p) * weights.unsqueeze(-1)
            first.append(terms.sum(-2))
            second = second - terms.sum(-3)
        return torch.cat(first, -2), second

    others = x2.detach().unsqueeze(-3)
    blocks = _in_blocks(x2, x1.detach())
    rows = [norm_over(points.unsqueeze(-2) - others, p, [x1.ndim], False) for (points,) in blocks]
    result = torch.cat(rows, -2)
    return with_gradient(result, [x1, x2], cdist, x1, x2, result)


@operation("torch.cdist")
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = _COMPUTE_MODES[0]) -> Tensor:
    dtype, left, right = common_dtype("cdist", x1, x2), x1.shape, x2.shape
    if compute_mode not in _COMPUTE_MODES:
        raise ValueError(f"cdist: compute_mode must be one of {_COMPUTE_MODES}")
    if len(left) < 2 or len(right) < 2 or left[-1] != right[-1]:
        raise RuntimeError(f"cdist: expected rows of equal length, not shapes {left} and {right}")
    _check_metric("cdist", x1, p)
    batch = broadcast_shape(left[:-2], right[:-2])
    if 0 in left or 0 in right:
        return constant([*batch, left[-2], right[-2]], 0, dtype, x1, x2)
    x1, x2 = widen(x1), widen(x2)
    few = all(isinstance(count, int) and count <= 25 for count in (left[-2], right[-2]))
    if p != 2 or compute_mode == _COMPUTE_MODES[2] or (few and compute_mode == _COMPUTE_MODES[0]):
        return cast(_distances(x1.expand(*batch, -1, -1), x2.expand(*batch, -1, -1), p), dtype)
    squares = (x1 * x1).sum(-1).unsqueeze(-1) + (x2 * x2).sum(-1).unsqueeze(-2) - 2 * x1 @ x2.mT
    return cast(power(squares.relu(), 0.5), dtype)


@operation("torch.pdist F.pdist")
def pdist(input: Tensor, p: float = 2) -> Tensor:
    check_ranks("pdist", (2,), input)
    _check_metric("pdist", input, p)
    count = input.shape[0]
    first, second = torch.triu_indices(count, count, 1, device=input.device)
    return cdist(input, input, p, _COMPUTE_MODES[2])[first, second]

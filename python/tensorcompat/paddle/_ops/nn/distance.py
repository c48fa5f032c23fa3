"""Distances and directions of vectors."""

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import Dims
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ..rules.operation import operation
from ..rules.writing import store

__builtins__ = PORTED


@operation("torch.pairwise_distance F.pairwise_distance")
def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    return torch.linalg.vector_norm(x1 - x2 + float(eps), p, -1, keepdim)


@operation("torch.cosine_similarity F.cosine_similarity")
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    dtype = torch.result_type(x1, x2)

    def direction(vectors: Tensor) -> Tensor:
        length = torch.linalg.vector_norm(vectors.to(dtype), 2, dim, True)
        # The floor at eps changes the value, and lets the gradient through.
        return vectors / (length - length.detach() + length.detach().clamp(min=eps))

    first, second = map(direction, torch.broadcast_tensors(x1, x2))
    return (first * second).sum(dim)


@operation("F.normalize")
def normalize(
    input: Tensor, p: float = 2.0, dim: Dims = 1, eps: float = 1e-12, out: Tensor | None = None
) -> Tensor:
    result = input / input.norm(p, dim, keepdim=True).clamp(min=eps)
    return result if out is None else store(result, out, "torch.nn.functional.normalize")

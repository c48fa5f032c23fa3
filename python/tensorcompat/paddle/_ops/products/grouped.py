"""Products of matrices in groups, as a mixture of experts makes them."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ..rules.operation import operation

__builtins__ = PORTED


@operation("torch._grouped_mm")
def _grouped_mm(
    input: Tensor, mat2: Tensor, offs: Tensor | None = None, bias: Any = None, out_dtype: Any = None
) -> Tensor:
    """A 3-d operand has a matrix for each group. A 2-d one is cut where `offs` ends each group."""
    ranks = input.dim(), mat2.dim()
    if not set(ranks) <= {2, 3}:
        raise RuntimeError(f"grouped_mm takes tensors of 2 or 3 dimensions, not {ranks}")
    if bias is not None or out_dtype not in (None, input.dtype):
        raise RuntimeError("grouped_mm takes no bias, and no out_dtype but that of its operands")
    if (offs is None) != (ranks == (3, 3)):
        raise RuntimeError("grouped_mm needs offs if an operand has 2 dimensions, and only then")
    if offs is None:
        return torch.bmm(input, mat2)
    if offs.dim() != 1 or offs.dtype is not torch.int32:
        raise RuntimeError(f"offs must be 1-d and int32, not {offs.dim()}-d and {offs.dtype}")
    ends = offs.tolist()
    if ranks == (2, 2):
        return torch.stack(_products(_cut(input, ends, 1)[0], _cut(mat2, ends, 0)[0]))
    # What lies past the last group is not computed. PyTorch leaves it unset, and here it is zero.
    if ranks == (2, 3):
        groups, rest = _cut(input, ends, 0)
        return torch.cat([*_products(groups, mat2.unbind()), input.new_zeros(rest, mat2.shape[2])])
    groups, rest = _cut(mat2, ends, 1)
    return torch.cat([*_products(input.unbind(), groups), input.new_zeros(input.shape[1], rest)], 1)


@operation("F.grouped_mm")
def grouped_mm(
    mat_a: Tensor,
    mat_b: Tensor,
    *,
    offs: Tensor | None = None,
    bias: Any = None,
    out_dtype: Any = None,
) -> Tensor:
    return _grouped_mm(mat_a, mat_b, offs, bias, out_dtype)


def _cut(matrix: Tensor, ends: list[int], dim: int) -> tuple[list[Tensor], int]:
    """The groups, and the size of what is left."""
    sizes = [end - start for start, end in zip([0, *ends], [*ends, matrix.shape[dim]], strict=True)]
    if min(sizes) < 0:
        raise RuntimeError(f"offs must rise from 0 to at most {matrix.shape[dim]}, not as {ends}")
    return list(matrix.split(sizes, dim)[:-1]), sizes[-1]


def _products(left: Any, right: Any) -> list[Tensor]:
    if len(left) != len(right):
        raise RuntimeError(f"the operands have {len(left)} and {len(right)} groups")
    return list(map(torch.mm, left, right))

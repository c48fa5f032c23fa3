"""Products of vectors and matrices."""

from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dtypes import (
    bool_,
    info,
)
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import products
from tensorcompat.paddle._kernels.casts import cast

from ..rules.operation import operation
from ..rules.promotion import operand

__builtins__ = PORTED


def common_dtype(api: str, first: Tensor, *others: Tensor) -> DType:
    if any(other.dtype is not first.dtype for other in others):
        names = ", ".join(info(x.dtype).name for x in (first, *others))
        raise RuntimeError(f"{api}: the tensors must have one dtype, but have {names}")
    return first.dtype


def check_ranks(api: str, ranks: Sequence[int], *tensors: Tensor) -> None:
    if (found := [x.ndim for x in tensors]) != list(ranks):
        raise RuntimeError(f"{api}: expected tensors of {list(ranks)} dimensions, not {found}")


@operation("torch.matmul Tensor.matmul", out=True)
def matmul(input: Tensor, other: Tensor) -> Tensor:
    if not (isinstance(input, Tensor) and isinstance(other, Tensor)):
        names = f"{type(input).__name__} and {type(other).__name__}"
        raise TypeError(f"matmul: expected two tensors, not {names}")
    if input.is_sparse or other.is_sparse:
        return torch.spmm(input, other)
    left, right, dtype = input.shape, other.shape, input.dtype
    if not left or not right or left[-1] != right[-2 if len(right) > 1 else 0]:
        raise RuntimeError(f"tensors of shapes {list(left)} and {list(right)} cannot be multiplied")
    if other.dtype is not dtype or dtype is bool_:
        common_dtype("matmul", input, other)
        raise RuntimeError("matrix products are not defined for bool tensors")
    return products.matmul(input, other)


@operation("Tensor.__matmul__")
def _matmul_operator(self: Tensor, other: Any) -> Any:
    if isinstance(other, Tensor):
        return matmul(self, other)
    return matmul(self, operand(other)) if hasattr(other, "__array__") else NotImplemented


@operation("Tensor.__rmatmul__")
def _reflected_matmul(self: Tensor, other: Any) -> Any:
    return matmul(other, self) if isinstance(other, Tensor) else NotImplemented


@operation("torch.mm Tensor.mm", out=True)
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    check_ranks("mm", (2, 2), input, mat2)
    return matmul(input, mat2)


@operation("torch.bmm Tensor.bmm", out=True)
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    left, right = input.shape, mat2.shape
    if len(left) != 3 or len(right) != 3 or left[0] != right[0]:
        raise RuntimeError(f"bmm: expected two batches of as many matrices, not {left} and {right}")
    return matmul(input, mat2)


@operation("torch.mv Tensor.mv", out=True)
def mv(input: Tensor, vec: Tensor) -> Tensor:
    check_ranks("mv", (2, 1), input, vec)
    return matmul(input, vec)


@operation("torch.dot Tensor.dot", out=True)
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    check_ranks("dot", (1, 1), input, tensor)
    return matmul(input, tensor)


@operation("torch.vdot Tensor.vdot", out=True)
def vdot(input: Tensor, other: Tensor) -> Tensor:
    return dot(input.conj(), other)


@operation("torch.outer torch.ger Tensor.outer Tensor.ger", out=True)
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    check_ranks("outer", (1, 1), input, vec2)
    return input.unsqueeze(1) * vec2


@operation("torch.kron Tensor.kron", out=True)
def kron(input: Tensor, other: Tensor) -> Tensor:
    rank, dtype = max(input.ndim, other.ndim), torch.result_type(input, other)
    left, right = ([1] * (rank - x.ndim) + list(x.shape) for x in (input, other))
    sizes = list(zip(left, right, strict=True))
    # Paddle's kernels take few dimensions, so leave out those that are 1 on both sides.
    pairs = [pair for m, n in sizes for pair in ((m, 1), (1, n)) if pair != (1, 1)]
    blocks = input.reshape([m for m, _ in pairs]), other.reshape([n for _, n in pairs])
    return (cast(blocks[0], dtype) * cast(blocks[1], dtype)).reshape([m * n for m, n in sizes])


@operation("torch.chain_matmul", out=True)
def chain_matmul(*matrices: Tensor) -> Tensor:
    check_ranks("chain_matmul", [2] * len(matrices), *matrices)
    return matrices[0].clone() if len(matrices) == 1 else torch.linalg.multi_dot(matrices)


@operation("torch.cross Tensor.cross", out=True)
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    if dim is None and 3 not in input.shape:
        raise RuntimeError(f"cross: no dimension of {input.shape} has size 3")
    return torch.linalg.cross(input, other, dim=input.shape.index(3) if dim is None else dim)


@operation("torch.trace Tensor.trace")
def trace(input: Tensor) -> Tensor:
    check_ranks("trace", (2,), input)
    return input.diagonal().sum()

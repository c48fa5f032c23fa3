"""Products of vectors and matrices."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import axis, broadcast_shape
from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._kernels.casts import cast, widen

from ..rules.operation import operation
from ..rules.pointwise import SAME, compute
from ..rules.promotion import operand, promoted
from ._basics import check_inexact, check_ranks, conj, constant, expand, reshape, same_dtype, total

float32 = paddle.float32
_is_sparse = Tensor.is_sparse
_PLAIN = (Tensor, paddle.base.framework.EagerParamBase)


def _with_shortcut(general: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Hand plain float32 matrices, which need no broadcasting, straight to the kernel."""

    def product(input: Any, other: Any) -> Any:
        if type(input) in _PLAIN and type(other) in _PLAIN:
            left, right = input.shape, other.shape
            if (
                (len(right) == 2 or (len(right) > 2 and left[:-2] == right[:-2]))
                and left
                and left[-1] == right[-2]
                and 0 not in left
                and 0 not in right
                and input.dtype is other.dtype is float32
            ):
                if other.is_contiguous() or other.strides[-2] != 1:
                    return _C_ops.matmul(input, other, False, False)
                # As in `q @ k.mT`: the kernel transposes for free, but copies a transposed view.
                rank = len(right)
                untransposed = _C_ops.transpose(other, [*range(rank - 2), rank - 1, rank - 2])
                return _C_ops.matmul(input, untransposed, False, True)
        return general(input, other)

    return product


@operation("torch.matmul torch.linalg.matmul Tensor.matmul", out=True)
@_with_shortcut
def matmul(input: Tensor, other: Tensor) -> Tensor:
    if _is_sparse(input) or _is_sparse(other):
        return torch.spmm(input, other)
    dtype = same_dtype("matmul", input, other)
    left, right = input.shape, other.shape
    if not left or not right or left[-1] != right[-min(len(right), 2)]:
        raise RuntimeError(f"tensors of shapes {left} and {right} cannot be multiplied")
    if dtype is paddle.bool:
        raise RuntimeError("matrix products are not defined for bool tensors")
    batch = broadcast_shape(left[:-2], right[:-2])
    shape = batch + left[-2:-1] + right[1:][-1:]
    if 0 in left + right:
        return constant(shape, 0, dtype, input, other)
    x, y = widen(input), widen(other)
    if len(right) > 2:  # Paddle's backward pass fails on some batches that it has to broadcast
        x, y = expand(x, batch + [1, *left][-2:]), expand(y, batch + right[-2:])
    return cast(reshape(_C_ops.matmul(x, y, False, False), shape), dtype)


@operation("Tensor.__matmul__")
@_with_shortcut
def _matmul_operator(self: Tensor, other: Any) -> Any:
    if isinstance(other, Tensor):
        return matmul(self, other)
    return matmul(self, operand(other)) if hasattr(other, "__array__") else NotImplemented


@operation("Tensor.__rmatmul__")
def _reflected_matmul(self: Tensor, other: Any) -> Any:
    return matmul(other, self) if isinstance(other, Tensor) else NotImplemented


@operation("torch.mm Tensor.mm", out=True)
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    if _is_sparse(input) or _is_sparse(mat2):
        return torch.spmm(input, mat2)
    if len(input.shape) != 2 or len(mat2.shape) != 2:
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
    return dot(conj(input), other)


@operation("torch.linalg.vecdot", out=True)
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    dtype = same_dtype("linalg.vecdot", x, y)
    check_inexact("linalg.vecdot", x)
    terms = _C_ops.multiply(conj(widen(x)), widen(y))
    return cast(total(terms, [axis(dim, len(terms.shape))]), dtype)


def multiply(x: Tensor, y: Tensor) -> Tensor:
    return compute(_C_ops.multiply, SAME, x, y)


@operation("torch.outer torch.ger Tensor.outer Tensor.ger", out=True)
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    check_ranks("outer", (1, 1), input, vec2)
    return multiply(reshape(input, [*input.shape, 1]), vec2)


@operation("torch.kron Tensor.kron", out=True)
def kron(input: Tensor, other: Tensor) -> Tensor:
    input, other = promoted(input, other) if input.shape and other.shape else (input, other)
    rank = max(len(input.shape), len(other.shape))
    left, right = ([1] * (rank - len(x.shape)) + x.shape for x in (input, other))
    shape = [m * n for m, n in zip(left, right, strict=True)]
    # Paddle's kernels take few dimensions, so leave out those that are 1 on both sides.
    pairs = [pair for m, n in zip(left, right, strict=True) for pair in ((m, 1), (1, n))]
    pairs = [pair for pair in pairs if pair != (1, 1)] or pairs[:1]
    blocks = reshape(input, [m for m, _ in pairs]), reshape(other, [n for _, n in pairs])
    return reshape(multiply(*blocks), shape)


@operation("torch.linalg.multi_dot", out=True)
def multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    shapes = [tensor.shape for tensor in tensors]
    if len(shapes) < 2:
        raise RuntimeError(f"multi_dot: expected at least 2 tensors, not {len(shapes)}")
    ends = len(shapes[0]), len(shapes[-1])
    if not set(ends) <= {1, 2} or any(len(shape) != 2 for shape in shapes[1:-1]):
        raise RuntimeError(f"multi_dot: expected matrices, or vectors at the ends, not {shapes}")
    sizes = [
        math.prod(shapes[0][:-1]),
        *(shape[0] for shape in shapes[1:]),
        math.prod(shapes[-1][1:]),
    ]

    @cache
    def cheapest(start: int, stop: int) -> tuple[int, int]:
        """The fewest multiplications for a run of the tensors, and where to cut it for that."""
        work = sizes[start] * sizes[stop]
        options = (
            (cheapest(start, cut)[0] + cheapest(cut, stop)[0] + work * sizes[cut], cut)
            for cut in range(start + 1, stop)
        )
        return min(options, default=(0, start))

    def product(start: int, stop: int) -> Tensor:
        cut = cheapest(start, stop)[1]
        return tensors[start] if cut == start else matmul(product(start, cut), product(cut, stop))

    return product(0, len(tensors))


@operation("torch.chain_matmul", out=True)
def chain_matmul(*matrices: Tensor) -> Tensor:
    check_ranks("chain_matmul", [2] * len(matrices), *matrices)
    return _C_ops.assign(matrices[0]) if len(matrices) == 1 else multi_dot(matrices)


@operation("torch.linalg.cross", out=True)
def linalg_cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    dtype, rank = same_dtype("cross", input, other), len(input.shape)
    dim = axis(dim, rank)
    if not 0 < rank == len(other.shape) or not input.shape[dim] == other.shape[dim] == 3:
        raise RuntimeError(
            f"cross: expected tensors of equal rank and of size 3 in dimension {dim}, "
            f"not of shapes {input.shape} and {other.shape}"
        )
    shape = broadcast_shape(input.shape, other.shape)
    if 0 in shape:
        return constant(shape, 0, dtype, input, other)
    return cast(_C_ops.cross(expand(widen(input), shape), expand(widen(other), shape), dim), dtype)


@operation("torch.cross Tensor.cross", out=True)
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    if dim is None and 3 not in input.shape:
        raise RuntimeError(f"cross: no dimension of {input.shape} has size 3")
    return linalg_cross(input, other, dim=input.shape.index(3) if dim is None else dim)


@operation("torch.trace Tensor.trace")
def trace(input: Tensor) -> Tensor:
    check_ranks("trace", (2,), input)
    dtype = input.dtype if kind(input) >= Kind.FLOAT else paddle.int64
    if 0 in input.shape:
        return constant([], 0, dtype, input)
    return cast(total(_C_ops.diagonal(cast(input, info(dtype).wide), 0, 0, 1), [0]), dtype)

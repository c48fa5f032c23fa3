"""The products of `torch.linalg`."""

import math
from collections.abc import Sequence
from functools import cache

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import axis
from tensorcompat.paddle._base.dtypes import (
    Kind,
    bool_,
    info,
    kind,
)
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.casts import cast, widen

from ..products.matrices import common_dtype, matmul
from ..rules.operation import operation

__builtins__ = PORTED

operation("torch.linalg.matmul", out=True)(matmul)


@operation("torch.linalg.vecdot", out=True)
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    dtype = common_dtype("linalg.vecdot", x, y)
    if kind(x) < Kind.FLOAT:
        raise RuntimeError(f"linalg.vecdot takes floats or complex numbers, not {info(dtype).name}")
    return cast((widen(x).conj() * widen(y)).sum(dim), dtype)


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


@operation("torch.linalg.cross", out=True)
def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    dtype, dim = common_dtype("cross", input, other), axis(dim, input.ndim)
    if not 0 < input.ndim == other.ndim or not input.shape[dim] == other.shape[dim] == 3:
        raise RuntimeError(
            f"cross: expected tensors of equal rank and of size 3 in dimension {dim}, "
            f"not of shapes {input.shape} and {other.shape}"
        )
    x, y = (input, other) if dtype is bool_ else (widen(input), widen(other))
    return cast((x * y.roll(-1, dim) - x.roll(-1, dim) * y).roll(-1, dim), dtype)

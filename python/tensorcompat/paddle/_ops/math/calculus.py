"""Differences, numerical derivatives and integrals along a dimension."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import axes, axis, integer
from tensorcompat.paddle._base.dtypes import bool_, uint8
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ..rules.operation import operation
from ..rules.pointwise import tensor_argument
from ..rules.promotion import Number, number

__builtins__ = PORTED


def _neighbours(x: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    """All but the last along `dim`, and all but the first."""
    size = x.shape[dim]
    length = max(size - 1, 0)
    return x.narrow(dim, 0, length), x.narrow(dim, size - length, length)


def _steps(x: Tensor, dim: int) -> Tensor:
    earlier, later = _neighbours(x, dim)
    return later ^ earlier if x.dtype is bool_ else later - earlier


def _axis(x: Tensor, dim: int) -> int:
    if not tensor_argument(x).shape:
        raise RuntimeError("expected a tensor with at least one dimension")
    return axis(dim, x.ndim)


@operation("diff", out=True)
def diff(
    input: Tensor,
    n: int = 1,
    dim: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    n, dim = integer(n), _axis(input, dim)
    if n < 0:
        raise RuntimeError(f"the order of a difference cannot be negative: got n={n}")
    if n == 0:
        return input.clone()
    parts = [part for part in (prepend, input, append) if part is not None]
    x = torch.cat(parts, dim) if len(parts) > 1 else input
    for _ in range(n):
        x = _steps(x, dim)
    return x


def _areas(y: Tensor, x: Tensor | None, dx: Number | None, dim: int) -> tuple[Tensor, int]:
    """The area of each trapezoid, and the axis that they lie along."""
    dim = _axis(y, dim)
    if y.dtype is bool_ or (x is not None and tensor_argument(x).dtype is bool_):
        raise RuntimeError("bool tensors cannot be integrated")
    if x is None:
        widths = 1 if dx is None else number(dx)
    elif dx is not None:
        raise TypeError("give either x or dx, not both")
    elif x.ndim == 1:
        if x.shape[0] != y.shape[dim]:
            raise RuntimeError(f"x has {x.shape[0]} points for {y.shape[dim]} values of y")
        widths = _steps(_laid_along(x, dim, y), dim)
    else:
        widths = _steps(x.reshape([1] * (y.ndim - x.ndim) + list(x.shape)), dim)
    return torch.add(*_neighbours(y, dim)) * widths / 2, dim


def _laid_along(line: Tensor, dim: int, like: Tensor) -> Tensor:
    return line.reshape([size if at == dim else 1 for at, size in enumerate(like.shape)])


@operation("torch.trapezoid torch.trapz")
def trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: Number | None = None, dim: int = -1
) -> Tensor:
    return torch.sum(*_areas(y, x, dx, dim))


@operation("torch.cumulative_trapezoid")
def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: Number | None = None, dim: int = -1
) -> Tensor:
    return torch.cumsum(*_areas(y, x, dx, dim))


def _derivative(y: Tensor, spacing: Any, dim: int, edge_order: int) -> Tensor:
    size = y.shape[dim]
    if size <= edge_order:
        raise RuntimeError(f"edge_order={edge_order} needs more than {size} points along {dim}")
    if isinstance(spacing, Tensor) and spacing.shape:
        if spacing.shape != (size,):
            raise RuntimeError(f"expected {size} coordinates, not the shape {list(spacing.shape)}")
        widths = _steps(_laid_along(spacing, dim, y), dim)
    else:
        widths = _neighbours(_laid_along(y.new_ones(size), dim, y) * number(spacing), dim)[0]
    slopes = _steps(y, dim) / widths

    def ends(x: Tensor) -> tuple[Tensor, Tensor]:
        return x.narrow(dim, 0, 1), x.narrow(dim, -1, 1)

    # The slope of the parabola through each three points, at the middle one and at the ends.
    bend = _steps(slopes, dim) / torch.add(*_neighbours(widths, dim))
    inner = _neighbours(slopes, dim)[0] + bend * _neighbours(widths, dim)[0]
    first, last = ends(slopes)
    if edge_order == 2:
        before, after = map(torch.mul, ends(bend), ends(widths))
        first, last = first - before, last + after
    return torch.cat([first, inner, last], dim)


@operation("torch.gradient")
def gradient(
    input: Tensor, *, spacing: Any = 1, dim: Any = None, edge_order: int = 1
) -> tuple[Tensor, ...]:
    if edge_order not in (1, 2):
        raise RuntimeError(f"edge_order must be 1 or 2, not {edge_order}")
    if tensor_argument(input).dtype is uint8:
        raise RuntimeError("gradient takes no uint8 tensors, whose differences would wrap around")
    dims = range(input.ndim) if dim is None else axes(dim, input.ndim)
    if not isinstance(spacing, list | tuple):
        spacing = [1 if spacing is None else spacing] * len(dims)
    if len(spacing) != len(dims):
        raise RuntimeError(f"spacing has {len(spacing)} items for {len(dims)} dimensions")
    pairs = zip(spacing, dims, strict=True)
    return tuple(_derivative(input, step, along, edge_order) for step, along in pairs)

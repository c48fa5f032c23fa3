"""Views with their dimensions in another order."""

from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.dims import Dims, axes, axis, packed
from tensorcompat.paddle._base.dtypes import Kind, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import complex_numbers, views
from tensorcompat.paddle._kernels.aliasing import link

from ..rules.operation import operation

__builtins__ = PORTED


@operation("torch.permute")
def permute(input: Tensor, dims: Sequence[int]) -> Tensor:
    rank = len(input.shape)
    order = axes(dims, rank)
    if len(order) != rank:
        raise RuntimeError(f"permute: {len(order)} dimensions were given for a tensor of {rank}")
    return link(views.permute(input, order), input)


@operation("Tensor.permute")
def _permute(input: Tensor, *order: Any, dims: Any = None) -> Tensor:
    return permute(input, packed(order, dims))


@operation("torch.transpose Tensor.transpose torch.swapdims Tensor.swapdims")
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    rank = len(input.shape)
    order, first, second = list(range(rank)), axis(dim0, rank), axis(dim1, rank)
    if rank:
        order[first], order[second] = second, first
    return link(views.permute(input, order), input)


@operation("torch.swapaxes Tensor.swapaxes")
def swapaxes(input: Tensor, axis0: int, axis1: int) -> Tensor:
    return transpose(input, axis0, axis1)


@operation("torch.t Tensor.t")
def t(input: Tensor) -> Tensor:
    if input.ndim > 2:
        raise RuntimeError(f"t() takes at most 2 dimensions, but the tensor has {input.ndim}")
    return _reversed(input)


@operation("torch.movedim Tensor.movedim torch.moveaxis Tensor.moveaxis")
def movedim(input: Tensor, source: Dims, destination: Dims) -> Tensor:
    rank = len(input.shape)
    sources, places = axes(source, rank), axes(destination, rank)
    if len(sources) != len(places):
        raise RuntimeError(f"movedim: {source} and {destination} differ in length")
    placed = dict(zip(places, sources, strict=True))
    others = (dim for dim in range(rank) if dim not in sources)
    return permute(input, [placed[dim] if dim in placed else next(others) for dim in range(rank)])


def _reversed(input: Tensor) -> Tensor:
    return torch.permute(input, range(input.ndim - 1, -1, -1))


def _matrix_transpose(input: Tensor) -> Tensor:
    if input.ndim == 1:
        raise RuntimeError("expected a matrix or a batch of matrices, not a 1-d tensor")
    return torch.transpose(input, -2, -1) if input.ndim else input


@operation("torch.adjoint Tensor.adjoint")
def adjoint(input: Tensor) -> Tensor:
    return _matrix_transpose(complex_numbers.conj(input) if kind(input) == Kind.COMPLEX else input)


def _hermitian(input: Tensor) -> Tensor:
    if input.ndim > 2:
        raise RuntimeError("H is for matrices: use mH for a batch of them")
    return adjoint(input)


define("Tensor.T", property(_reversed))
define("Tensor.mT", property(_matrix_transpose))
define("Tensor.H", property(_hermitian))
define("Tensor.mH", property(adjoint))

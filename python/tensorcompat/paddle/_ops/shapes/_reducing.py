"""Scattering that combines the values which meet in one element."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, int32, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import creation, gradients, indexing, views, writing
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.writing import is_recorded, write

__builtins__ = PORTED


def reduce_into(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, include_self: bool
) -> None:
    """`scatter_reduce_`, for checked arguments with `src` of the index's shape."""
    reduce = {"max": "amax", "min": "amin"}.get(reduce, reduce)
    if reduce not in ("sum", "prod", "mean", "amax", "amin"):
        raise RuntimeError(f"reduce must be sum, prod, mean, amax or amin, not {reduce!r}")
    if reduce in ("amax", "amin") and kind(input) == Kind.COMPLEX:
        raise RuntimeError(f"{reduce} is not defined for complex tensors")
    if reduce in ("sum", "mean"):
        _add_into(input, dim, index, src, reduce == "mean", include_self)
    elif is_recorded(input, src):
        write(input, _with_gradient(views.clone(input), dim, index, src, reduce, include_self))
    else:
        writing.check_distinct(input)
        _combine(input, dim, index, src, reduce, include_self)


def _spread(value: int, like: Tensor) -> Tensor:
    return views.broadcast(creation.scalar(value, like), like.shape)


def _add_into(
    input: Tensor, dim: int, index: Tensor, src: Tensor, mean: bool, include_self: bool
) -> None:
    if not include_self:
        indexing.scatter_in_place(input, dim, index, _spread(0, src), "write")
    indexing.scatter_in_place(input, dim, index, src, "sum")
    if mean:
        counts = input.new_full(input.shape, int(include_self), dtype=int32)
        counts.scatter_(dim, index, 1, reduce="add")
        rounding = "floor" if kind(input) < Kind.FLOAT else None
        write(input, torch.div(input, counts.clamp(min=1), rounding_mode=rounding))


def _combine(
    table: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, include_self: bool
) -> None:
    if not include_self:  # an extreme may start from any one of its values
        indexing.scatter_(table, dim, index, _spread(1, src) if reduce == "prod" else src, "write")
    indexing.scatter_(table, dim, index, src, reduce)


def _with_gradient(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, include_self: bool
) -> Tensor:
    def product(input: Tensor, src: Tensor) -> Tensor:
        return input.scatter_reduce(dim, index, src, "prod", include_self=include_self)

    def product_gradients(grad: Tensor, input: Tensor, src: Tensor, result: Tensor) -> list[Tensor]:
        """Each factor's is the product of the others, found by division unless it is zero."""
        zero = src == 0
        zeros = torch.zeros_like(input, dtype=int32).scatter_add(dim, index, zero.int())
        only_zero = zero & (zeros.gather(dim, index) == 1)
        others = torch.where(
            only_zero,
            product(input, src.masked_fill(only_zero, 1)).gather(dim, index),
            result.gather(dim, index) / src.masked_fill(zero, 1),
        )
        own = product(torch.ones_like(input), src)
        return [grad * own.conj(), grad.gather(dim, index) * others.conj()]

    def extreme_gradients(grad: Tensor, input: Tensor, src: Tensor, result: Tensor) -> list[Tensor]:
        """Ties share it, in PyTorch even with an element of the input that took no part."""
        own = cast(input == result, grad.dtype)
        wins = cast(src == result.gather(dim, index), grad.dtype)
        share = grad / own.scatter_add(dim, index, wins)
        return [own * share, wins * share.gather(dim, index)]

    def scatter_reduce(grad: Tensor, needed: Any, index: Tensor, *saved: Tensor) -> list[Tensor]:
        own, given = (product_gradients if reduce == "prod" else extreme_gradients)(grad, *saved)
        return [own if include_self else own.scatter(dim, index, 0), given]

    result = views.clone(input.detach())
    _combine(result, dim, index, src, reduce, include_self)
    return gradients.with_gradient(result, [input, src], scatter_reduce, index, input, src, result)

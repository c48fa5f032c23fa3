"""Pointwise operations on sparse tensors, and between them and dense ones."""

from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import broadcast_shape
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.registry import TENSOR
from tensorcompat.paddle._kernels.sparse import is_dense

from ..rules.layouts import layout
from ._storage import SPARSE, Parts, parts_of, refusal, sparse

__builtins__ = PORTED


def _is_sparse(value: Any) -> bool:
    return isinstance(value, Tensor) and not is_dense(value)


def _on_values(name: str, linear: bool) -> Callable[..., Tensor]:
    """A method that takes zero to zero. Unless it is `linear`, repeated entries are added first."""

    def apply(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        others = (*args, *kwargs.values())
        if is_dense(input) or any(isinstance(x, Tensor) and x.ndim for x in others):
            raise refusal()
        parts = parts_of(input, name) if linear else parts_of(input, name).merged()
        values = TENSOR[name](parts.values, *args, **kwargs)
        if values is parts.values:
            return input
        return sparse(parts._replace(indices=parts.indices.to(values.device), values=values))

    return apply


def _same_places(left: Parts, right: Parts, api: str) -> None:
    if (left.shape, left.rank, left.layout) != (right.shape, right.rank, right.layout):
        raise RuntimeError(f"{api}: two sparse tensors need one shape, sparse_dim and layout")


def _dense_addend(dense: Tensor, other: Tensor) -> Tensor:
    if dense.shape != other.shape:
        raise RuntimeError(f"a sparse tensor of {other.shape} does not broadcast to {dense.shape}")
    return other.to_dense()


def _add(input: Tensor, other: Any, *, alpha: Any = 1) -> Tensor:
    if not _is_sparse(input):
        return torch.add(input, _dense_addend(input, other), alpha=alpha)
    left = parts_of(input, "add")
    if not _is_sparse(other):
        if left.layout is layout.sparse_coo or not isinstance(other, Tensor):
            raise RuntimeError(
                "only a sparse tensor is added to a sparse one: write dense + sparse"
            )
        return torch.add(_dense_addend(other, input), other, alpha=alpha)
    right = parts_of(other, "add")
    _same_places(left, right, "add")
    indices = torch.cat([left.indices, right.indices], 1)
    values = torch.cat([left.values, torch.zeros_like(right.values).add(right.values, alpha=alpha)])
    return sparse(left._replace(indices=indices, values=values, coalesced=False).merged())


def _add_(input: Tensor, other: Tensor, *, alpha: Any = 1) -> Tensor:
    if _is_sparse(input):
        raise refusal()
    return input.add_(_dense_addend(input, other), alpha=alpha)


def _mul(input: Any, other: Any) -> Tensor:
    if not _is_sparse(input):
        input, other = other, input
    parts = parts_of(input, "mul")
    if _is_sparse(other):
        parts, right = parts.merged(), parts_of(other, "mul").merged()
        _same_places(parts, right, "mul")
        mine, theirs = parts.positions(), right.positions()
        shared = torch.isin(mine, theirs)
        values = parts.values[shared] * right.values[torch.isin(theirs, mine)]
        return sparse(parts._replace(indices=parts.indices[:, shared], values=values))
    if isinstance(other, Tensor) and other.ndim:
        if broadcast_shape(parts.shape, other.shape) != list(parts.shape):
            raise refusal()
        other = parts.taken_from(other.expand(parts.shape))
    return sparse(parts._replace(values=parts.values * other))


for _name in ("clone", "cpu", "cuda", "detach", "div", "double", "float", "neg", "to"):
    SPARSE[_name] = _on_values(_name, linear=True)
for _name in ("abs", "expm1", "log1p", "relu", "sign", "sin", "sqrt", "square", "tanh"):
    SPARSE[_name] = _on_values(_name, linear=False)
SPARSE.update(
    add=_add,
    add_=_add_,
    sub=lambda input, other, *, alpha=1: _add(input, other, alpha=-alpha),
    sub_=lambda input, other, *, alpha=1: _add_(input, other, alpha=-alpha),
    mul=_mul,
)
_OPERATORS = {"add": "add", "iadd": "add_", "sub": "sub", "isub": "sub_", "mul": "mul"}
_OPERATORS |= {"rmul": "mul", "truediv": "div", "neg": "neg", "abs": "abs"}
SPARSE.update({f"__{operator}__": SPARSE[name] for operator, name in _OPERATORS.items()})

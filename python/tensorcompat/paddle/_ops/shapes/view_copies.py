"""Views without the sharing: `*_copy` reads one into a new tensor, `*_scatter` writes one in."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import axis, numel
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._kernels.aliasing import extent
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from . import broadcasting, complex_views, diagonals, permuting, reshaping, splitting, striding
from ._layout import unchanged
from .indexing import getitem
from .storage import clone, contiguous, copy_


def _slice(
    input: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    return getitem(input, (*[slice(None)] * axis(dim, input.ndim), slice(start, end, step)))


def _split(input: Tensor, split_size: int, dim: int = 0) -> tuple[Tensor, ...]:
    return splitting.split(input, split_size, dim)


def _expand(input: Tensor, size: Sequence[int], *, implicit: bool = False) -> Tensor:
    return broadcasting.expand(input, size, implicit=implicit)


def _view(input: Tensor, size: Any = None, *, dtype: Any = None) -> Tensor:
    return reshaping.view(contiguous(input), *([] if size is None else [size]), dtype=dtype)


def _copying(view: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(view)
    def apply(*args: Any, **kwargs: Any) -> Any:
        found = view(*args, **kwargs)
        if isinstance(found, Tensor):
            return _C_ops.assign(found)
        return tuple(map(_C_ops.assign, found))

    return apply


_VIEWS: dict[str, Callable[..., Any]] = {
    "as_strided": striding.as_strided,
    "diagonal": diagonals.diagonal,
    "expand": _expand,
    "narrow": splitting.narrow,
    "permute": permuting.permute,
    "select": splitting.select,
    "slice": _slice,
    "split": _split,
    "split_with_sizes": splitting.split_with_sizes,
    "squeeze": reshaping.squeeze,
    "t": permuting.t,
    "transpose": permuting.transpose,
    "unbind": splitting.unbind,
    "unfold": striding.unfold,
    "unsqueeze": reshaping.unsqueeze,
    "view": _view,
    "view_as_complex": complex_views.view_as_complex,
    "view_as_real": complex_views.view_as_real,
}
for _name, _function in _VIEWS.items():
    operation(f"torch.{_name}_copy", out=True)(_copying(_function))

operation("Tensor.narrow_copy")(_copying(splitting.narrow))


def _embedded(input: Tensor, src: Tensor, view: Callable[..., Tensor], *args: Any) -> Tensor:
    result = clone(input)
    part = view(result, *args)
    if src.shape != part.shape:
        raise RuntimeError(f"expected src of shape {list(part.shape)}, not {list(src.shape)}")
    if not numel(part):
        return unchanged(input, src)
    copy_(part, src)
    return result


@operation("torch.select_scatter Tensor.select_scatter", out=True)
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    return _embedded(input, src, splitting.select, dim, index)


@operation("torch.slice_scatter Tensor.slice_scatter", out=True)
def slice_scatter(
    input: Tensor,
    src: Tensor,
    dim: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Tensor:
    return _embedded(input, src, _slice, dim, start, end, step)


@operation("torch.diagonal_scatter Tensor.diagonal_scatter", out=True)
def diagonal_scatter(
    input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    return _embedded(input, src, diagonals.diagonal, offset, dim1, dim2)


@operation("torch.as_strided_scatter Tensor.as_strided_scatter", out=True)
def as_strided_scatter(
    input: Tensor,
    src: Tensor,
    size: Sequence[int],
    stride: Sequence[int],
    storage_offset: int | None = None,
) -> Tensor:
    if input.offset or extent(input) > numel(input):
        raise unsupported(
            "torch.as_strided_scatter", "a part of a larger tensor", "clone() the input first"
        )
    if tracked(input):
        raise unsupported(
            "torch.as_strided_scatter",
            "an input that requires grad",
            "PyTorch's gradient for it is not the derivative",
        )
    return _embedded(input, src, striding.as_strided, size, stride, storage_offset)

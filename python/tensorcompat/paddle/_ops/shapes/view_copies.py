"""Views without the sharing: `*_copy` reads one into a new tensor, `*_scatter` writes one in."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import axis
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import strides, views
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ..rules.writing import with_out
from . import broadcasting, complex_views, diagonals, permuting, reshaping, splitting, striding
from .indexing import assign, getitem
from .storage import clone, contiguous

__builtins__ = PORTED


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
            return views.clone(found)
        return tuple(map(views.clone, found))

    return apply


_VIEWS: dict[str, Callable[..., Any]] = {
    "torch.as_strided_copy": striding.as_strided,
    "torch.diagonal_copy": diagonals.diagonal,
    "torch.expand_copy": _expand,
    "narrow_copy": splitting.narrow,
    "torch.permute_copy": permuting.permute,
    "torch.select_copy": splitting.select,
    "torch.slice_copy": _slice,
    "torch.squeeze_copy": reshaping.squeeze,
    "torch.t_copy": permuting.t,
    "torch.transpose_copy": permuting.transpose,
    "torch.unfold_copy": striding.unfold,
    "torch.unsqueeze_copy": reshaping.unsqueeze,
    "torch.view_copy": _view,
    "torch.view_as_complex_copy": complex_views.view_as_complex,
    "torch.view_as_real_copy": complex_views.view_as_real,
}
for _name, _function in _VIEWS.items():
    operation(_name, out=True)(_copying(_function))


def _copying_pieces(name: str, pieces: Callable[..., Any]) -> None:
    """With `out=`, these return nothing."""
    copies = with_out(_copying(pieces), name)

    @operation(name)
    @functools.wraps(copies)
    def apply(*args: Any, **kwargs: Any) -> Any:
        found = copies(*args, **kwargs)
        return found if kwargs.get("out") is None else None


_copying_pieces("torch.split_copy", _split)
_copying_pieces("torch.split_with_sizes_copy", splitting.split_with_sizes)
_copying_pieces("torch.unbind_copy", splitting.unbind)


def _embedded(input: Tensor, src: Tensor, view: Callable[..., Tensor], *args: Any) -> Tensor:
    result = clone(input)
    part = view(result, *args)
    if src.shape != part.shape:
        raise RuntimeError(f"expected src of shape {list(part.shape)}, not {list(src.shape)}")
    assign(result, part, src)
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
    if input.storage_offset() or strides.span(input.shape, input.stride()) > input.numel():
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

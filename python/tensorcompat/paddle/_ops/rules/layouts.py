"""PyTorch's layouts and memory formats."""

from enum import Enum

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import strides, views

__builtins__ = PORTED


class _Constant(Enum):
    def __repr__(self) -> str:
        return f"torch.{self.name}"

    __str__ = __repr__


class layout(_Constant):
    strided = "strided"
    sparse_coo = "sparse_coo"
    sparse_csr = "sparse_csr"
    sparse_csc = "sparse_csc"
    sparse_bsr = "sparse_bsr"
    sparse_bsc = "sparse_bsc"
    jagged = "jagged"


class memory_format(_Constant):
    contiguous_format = "contiguous_format"
    preserve_format = "preserve_format"
    channels_last = "channels_last"
    channels_last_3d = "channels_last_3d"


_ORDERS = {
    memory_format.channels_last: [0, 2, 3, 1],
    memory_format.channels_last_3d: [0, 2, 3, 4, 1],
}


def order_of(format: memory_format | None, rank: int) -> list[int]:
    """The dimensions in a memory format, from the outermost to the innermost."""
    if format is None or format is memory_format.contiguous_format:
        return list(range(rank))
    _check(format)
    if len(_ORDERS.get(format, ())) != rank:
        raise RuntimeError(f"{format} is not for tensors of {rank} dimensions")
    return _ORDERS[format]


def has_format(tensor: Tensor, format: memory_format | None) -> bool:
    """Whether the elements lie in this order in memory."""
    _check(format)
    if format not in _ORDERS:
        return strides.is_contiguous(tensor)
    shape, steps, order = tensor.shape, strides.strides_of(tensor), _ORDERS[format]
    return len(shape) == len(order) and strides.is_dense(
        [shape[dim] for dim in order], [steps[dim] for dim in order]
    )


def in_format(tensor: Tensor, format: memory_format | None) -> Tensor:
    """Apply a `memory_format=` argument: the tensor itself if it is so laid out, or a copy."""
    if format is None or format is memory_format.preserve_format or has_format(tensor, format):
        return tensor
    return in_order(tensor, order_of(format, tensor.ndim))


def in_order(tensor: Tensor, order: list[int]) -> Tensor:
    """A copy whose dimensions lie in memory in this order, the outermost first."""
    if order == sorted(order):
        return views.clone(tensor)
    return views.permute(views.clone(views.permute(tensor, order)), inverse(order))


def inverse(order: list[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def _check(format: object) -> None:
    if format is not None and not isinstance(format, memory_format):
        raise TypeError(f"expected a memory format such as torch.channels_last, not {format!r}")

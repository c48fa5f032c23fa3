"""PyTorch's layouts and memory formats."""

from enum import Enum

from paddle import Tensor, _C_ops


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


_RANKS = {memory_format.channels_last: 4, memory_format.channels_last_3d: 5}


def has_format(tensor: Tensor, format: memory_format | None) -> bool:
    """Whether the elements lie in this order in memory."""
    _check(format)
    rank = len(tensor.shape)
    order = list(range(rank))
    if format in _RANKS:
        if rank != _RANKS[format]:
            return False
        order.append(order.pop(1))
    elif 0 in tensor.shape:
        return True
    shape, strides, step = tensor.shape, tensor.strides, 1
    for dim in reversed(order):
        if shape[dim] != 1 and strides[dim] != step:
            return False
        step *= shape[dim]
    return True


def in_format(tensor: Tensor, format: memory_format | None) -> Tensor:
    """Apply a `memory_format=` argument: the tensor itself if it is so laid out, or a copy."""
    if format is None or format is memory_format.preserve_format or has_format(tensor, format):
        return tensor
    if format is memory_format.contiguous_format:
        return _C_ops.assign(tensor)
    rank = _RANKS[format]
    if len(tensor.shape) != rank:
        raise RuntimeError(f"{format} needs a tensor of rank {rank}, not {len(tensor.shape)}")
    packed = _C_ops.assign(_C_ops.transpose(tensor, [0, *range(2, rank), 1]))
    return _C_ops.transpose(packed, [0, rank - 1, *range(1, rank - 1)])


def _check(format: object) -> None:
    if format is not None and not isinstance(format, memory_format):
        raise TypeError(f"expected a memory format such as torch.channels_last, not {format!r}")

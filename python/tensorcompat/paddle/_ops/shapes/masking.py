"""Elements chosen by a mask, or by not being zero."""

from typing import Any

import numpy as np
import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import broadcast_shape, integer, numel
from tensorcompat.paddle._base.dtypes import info
from tensorcompat.paddle._kernels.aliasing import index_tensor
from tensorcompat.paddle._kernels.casts import cast, widen

from ..rules.operation import operation
from ..rules.writing import store
from ._layout import fill_value, filled_out, reshaped, sliced, zeros
from ._positions import Indices, replaced, taken


def _check_mask(mask: Tensor, api: str) -> None:
    if not isinstance(mask, Tensor):
        raise TypeError(f"{api}: mask must be a tensor, not {type(mask).__name__}")
    if mask.dtype is not paddle.bool:
        raise RuntimeError(f"{api}: mask must be bool, not {info(mask.dtype).name}")


def _chosen(input: Tensor, mask: Tensor, api: str) -> tuple[Tensor, Indices]:
    """The input broadcast with the mask, and the flat positions where the mask is true."""
    _check_mask(mask, api)
    shape = broadcast_shape(input.shape, mask.shape)
    return filled_out(input, shape), np.flatnonzero(np.broadcast_to(mask.numpy(), shape))


@operation("torch.masked_fill Tensor.masked_fill Tensor.masked_fill_")
def masked_fill(input: Tensor, mask: Tensor, value: Any) -> Tensor:
    _check_mask(mask, "masked_fill")
    dtype, shape = input.dtype, input.shape
    value = fill_value(value, dtype, "masked_fill")
    if mask.shape != shape:
        shape = broadcast_shape(shape, mask.shape)
    if 0 in shape:
        return zeros(shape, dtype, input, value)
    input = filled_out(input, shape)
    if value.stop_gradient and shape:
        return _C_ops.masked_fill(input, mask, value)
    mask, value = filled_out(mask, shape), filled_out(widen(value), shape)
    return cast(_C_ops.where(mask, value, widen(input)), dtype)


@operation("torch.masked_select Tensor.masked_select", out=True)
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    input, positions = _chosen(input, mask, "masked_select")
    return taken(input, input.ndim, positions)


@operation("torch.masked_scatter Tensor.masked_scatter Tensor.masked_scatter_")
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    input, positions = _chosen(input, mask, "masked_scatter")
    if source.dtype is not input.dtype:
        raise RuntimeError("masked_scatter: the source must have the dtype of the tensor")
    if numel(source) < positions.size:
        raise RuntimeError(
            f"masked_scatter: the mask takes {positions.size} elements of only {numel(source)}"
        )
    if positions.size:
        source = sliced(reshaped(source, [numel(source)]), 0, 0, positions.size)
    return replaced(input, input.ndim, positions, source, False)


@operation("torch.argwhere Tensor.argwhere")
def argwhere(input: Tensor) -> Tensor:
    if numel(input) and input.ndim:
        return _C_ops.nonzero(cast(input.detach(), paddle.bool))
    return zeros([numel(input) and int(bool(input.item())), input.ndim], paddle.int64)


@operation("Tensor.nonzero")
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    if not as_tuple:
        return argwhere(input)
    found = argwhere(input if input.ndim else reshaped(input, [1]))
    return tuple(index_tensor(column) for column in found.numpy().T)


@operation("torch.nonzero")
def _nonzero(input: Tensor, *, out: Tensor | None = None, as_tuple: bool = False) -> Any:
    if out is None:
        return nonzero(input, as_tuple=as_tuple)
    if as_tuple:
        raise TypeError("nonzero takes either out or as_tuple=True, not both")
    return store(argwhere(input), out, "torch.nonzero")


@operation("torch.nonzero_static Tensor.nonzero_static", out=True)
def nonzero_static(input: Tensor, *, size: int, fill_value: int = -1) -> Tensor:
    if (size := integer(size)) < 0:
        raise RuntimeError(f"nonzero_static: size must not be negative, got {size}")
    found = argwhere(input).numpy()[:size]
    return index_tensor(np.vstack([found, np.full((size - len(found), input.ndim), fill_value)]))

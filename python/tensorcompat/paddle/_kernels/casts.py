"""Tensors in another dtype, or on another device."""

from paddle import _C_ops

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.devices import device
from tensorcompat.paddle._base.dtypes import Kind, info

from .kernel import kernel
from .places import device_of, place_of


@kernel
def convert(x: Tensor, dtype: DType) -> Tensor:
    """A new tensor of another dtype."""
    if not x.is_dense():
        return _C_ops.sparse_cast(x, None, dtype)
    if not x.stop_gradient and info(dtype).kind < Kind.FLOAT:
        x = x.detach()  # Paddle would have the integers require grad
    return _C_ops.cast(x, dtype)


def cast(x: Tensor, dtype: DType) -> Tensor:
    """The tensor itself if it has this dtype."""
    return x if x.dtype is dtype else convert(x, dtype)


def widen(x: Tensor) -> Tensor:
    """The tensor in a dtype that Paddle has kernels for. Cast the result back."""
    return cast(x, info(x.dtype).wide)


@kernel
def move(x: Tensor, where: device) -> Tensor:
    """A copy on another device."""
    return x._copy_to(place_of(where), True)


def on_device(x: Tensor, where: device | None) -> Tensor:
    """The tensor itself if it is there, or if no device is named."""
    return x if where is None or where is device_of(x) else move(x, where)

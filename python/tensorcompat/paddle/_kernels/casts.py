"""Tensors in another dtype, or on another device."""

from paddle import _C_ops

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.devices import ACCELERATORS, CPU_DEVICE, META_DEVICE, device
from tensorcompat.paddle._base.dtypes import Kind, info

from .kernel import kernel, spanning_devices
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


@spanning_devices
def move(x: Tensor, where: device) -> Tensor:
    """A contiguous copy on another device."""
    source = device_of(x)
    if where is CPU_DEVICE:
        faults.raise_pending(source)
    if 0 in x.shape:
        copy = creation.empty(x.shape, x.dtype, where)
    else:
        copy = views.contiguous(x.detach())._copy_to(place_of(where), True)
    if not grads.tracked(x):
        return copy

    def backward(grad: Tensor | None) -> list[Tensor | None]:
        return [grad if grad is None else move(grad, source)]

    # Not `with_gradient`, as Paddle lets no hook give a gradient another device.
    return python_steps.attach([x], [copy], backward, "ToCopy")[0]


def on_device(x: Tensor, where: device | None) -> Tensor:
    """The tensor itself if it is there, or if no device is named."""
    return x if where is None or where is device_of(x) else move(x, where)


def fetched(x: Tensor, like: Tensor) -> Tensor:
    """A source for a copy into `like`, which PyTorch takes from any device that holds data."""
    if ACCELERATORS and META_DEVICE not in (where := device_of(like), device_of(x)):
        return on_device(x, where)
    return x


# Last, since these modules need the functions above.
from . import creation, faults, grads, python_steps, views  # noqa: E402

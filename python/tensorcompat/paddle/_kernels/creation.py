"""New tensors."""

from collections.abc import Sequence

from paddle import _C_ops

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.devices import device

from .kernel import kernel
from .places import device_of, place_of


@kernel
def empty(shape: Sequence[int], dtype: DType, where: device) -> Tensor:
    return _C_ops.empty(shape, dtype, place_of(where))


@kernel
def full(shape: Sequence[int], value: complex, dtype: DType, where: device) -> Tensor:
    return _C_ops.full(shape, value, dtype, place_of(where))


def scalar(value: complex, like: Tensor) -> Tensor:
    """A 0-d tensor with the dtype and device of another."""
    return full([], value, like.dtype, device_of(like))

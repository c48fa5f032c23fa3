"""Discrete Fourier transforms of float32, float64 or complex tensors that are not empty.

`norm` is as in `torch.fft`. The gradient of each transform is another, so there are all orders.
"""

from collections.abc import Sequence
from typing import Any

from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor

from . import arithmetic, complex_numbers, creation, views
from .gradients import with_gradient
from .grads import detach
from .kernel import kernel
from .places import device_of

# The norm with which the transform in the other direction is the adjoint.
_ADJOINT = {"backward": "forward", "forward": "backward", "ortho": "ortho"}


def resized(x: Tensor, axis: int, length: int) -> Tensor:
    """Cut, or padded with zeros, to this length."""
    shape = list(x.shape)
    if shape[axis] >= length:
        return x if shape[axis] == length else views.narrow(x, axis, 0, length)
    shape[axis] = length - shape[axis]
    return views.concat([x, creation.full(shape, 0, x.dtype, device_of(x))], axis)


@kernel
def complex_to_complex(x: Tensor, axes: Sequence[int], norm: str, forward: bool) -> Tensor:
    def fft(grad: Tensor, needed: Any) -> list[Tensor]:
        return [complex_to_complex(grad, axes, _ADJOINT[norm], not forward)]

    result = _C_ops.fft_c2c(views.contiguous(detach(x)), axes, norm, forward)
    return with_gradient(result, [x], fft)


@kernel
def real_to_half(x: Tensor, axis: int, norm: str, forward: bool) -> Tensor:
    """The first `n // 2 + 1` frequencies, of which the others are the conjugates."""
    length = x.shape[axis]

    def rfft(grad: Tensor, needed: Any) -> list[Tensor]:
        whole = complex_to_complex(resized(grad, axis, length), [axis], _ADJOINT[norm], not forward)
        return [complex_numbers.real(whole)]

    result = _C_ops.fft_r2c(views.contiguous(detach(x)), [axis], norm, forward, True)
    return with_gradient(result, [x], rfft)


@kernel
def half_to_real(x: Tensor, axis: int, length: int, norm: str, forward: bool) -> Tensor:
    """`length` real numbers from `length // 2 + 1` frequencies."""

    def irfft(grad: Tensor, needed: Any) -> list[Tensor]:
        half = real_to_half(grad, axis, _ADJOINT[norm], not forward)
        if length < 3:
            return [half]
        # Each frequency but the first and the middle one also stands for its conjugate.
        twice = views.narrow(half, axis, 1, (length + 1) // 2)
        twice = views.concat([arithmetic.scale(views.narrow(half, axis, 0, 1), 0), twice], axis)
        return [arithmetic.add(half, resized(twice, axis, half.shape[axis]))]

    result = _C_ops.fft_c2r(views.contiguous(detach(x)), [axis], norm, forward, length)
    return with_gradient(result, [x], irfft)

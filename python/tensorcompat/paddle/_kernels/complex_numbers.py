"""Complex numbers from their parts, and copies of those parts."""

from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, kind

from . import creation
from .kernel import kernel
from .places import device_of
from .pointwise import broadcast_all, with_formulas


@kernel
def from_parts(real_part: Tensor, imag_part: Tensor) -> Tensor:
    parts = broadcast_all(real_part, imag_part)
    return with_formulas(_C_ops.complex, real, imag, saves=False)(*parts)


@kernel
def real(x: Tensor) -> Tensor:
    """A real tensor is returned itself, as by `conj`."""
    if kind(x) != Kind.COMPLEX:
        return x
    return with_formulas(_C_ops.real, lambda grad: from_parts(grad, _zeros(grad)), saves=False)(x)


@kernel
def imag(x: Tensor) -> Tensor:
    return with_formulas(_C_ops.imag, lambda grad: from_parts(_zeros(grad), grad), saves=False)(x)


def _zeros(like: Tensor) -> Tensor:
    return creation.full(like.shape, 0, like.dtype, device_of(like))


@kernel
def conj(x: Tensor) -> Tensor:
    return _C_ops.conj(x) if kind(x) == Kind.COMPLEX else x

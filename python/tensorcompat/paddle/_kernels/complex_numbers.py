"""Complex numbers from their parts, and copies of those parts."""

from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, kind

from .kernel import kernel
from .pointwise import broadcast_all, unwatched


@kernel
def from_parts(real: Tensor, imag: Tensor) -> Tensor:
    return _C_ops.complex(*map(unwatched, broadcast_all(real, imag)))


@kernel
def real(x: Tensor) -> Tensor:
    """A real tensor is returned itself, as by `conj`."""
    return _C_ops.real(x) if kind(x) == Kind.COMPLEX else x


@kernel
def imag(x: Tensor) -> Tensor:
    return _C_ops.imag(x)


@kernel
def conj(x: Tensor) -> Tensor:
    return _C_ops.conj(x) if kind(x) == Kind.COMPLEX else x

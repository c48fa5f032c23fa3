"""Complex tensors seen as real ones, and the other way round."""

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.dtypes import Kind, float16, float32, float64, info, kind
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import strided_views
from tensorcompat.paddle._kernels.aliasing import link

from ..rules.operation import operation
from .splitting import select
from .storage import copy_

__builtins__ = PORTED


@operation("torch.view_as_real")
def view_as_real(input: Tensor) -> Tensor:
    if kind(input) != Kind.COMPLEX:
        raise RuntimeError(f"expected a complex tensor, not a {info(input.dtype).name} one")
    return link(strided_views.as_real(input), input)


@operation("torch.view_as_complex")
def view_as_complex(input: Tensor) -> Tensor:
    if input.dtype is float16:
        raise unsupported("torch.view_as_complex", "float16", "Paddle has no complex32")
    if input.dtype is not float32 and input.dtype is not float64:
        raise RuntimeError(f"view_as_complex takes floats, not {info(input.dtype).name}")
    shape, steps = list(input.shape), input.stride()
    if shape[-1:] != [2]:
        raise RuntimeError(f"view_as_complex needs a last dimension of size 2, not shape {shape}")
    outer = [step for size, step in zip(shape[:-1], steps, strict=False) if size != 1]
    if 0 not in shape and (steps[-1] != 1 or any(n % 2 for n in (*outer, input.storage_offset()))):
        raise RuntimeError("view_as_complex needs aligned pairs in memory: use contiguous()")
    return link(strided_views.as_complex(input), input)


@operation("torch.real")
def real(input: Tensor) -> Tensor:
    return select(view_as_real(input), -1, 0) if kind(input) == Kind.COMPLEX else input


@operation("torch.imag")
def imag(input: Tensor) -> Tensor:
    return select(view_as_real(input), -1, 1)


define("Tensor.real", property(real, lambda self, value: copy_(real(self), value)))
define("Tensor.imag", property(imag, lambda self, value: copy_(imag(self), value)))

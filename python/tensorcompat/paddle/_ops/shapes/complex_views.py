"""Complex tensors seen as real ones, and the other way round."""

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import define
from tensorcompat.paddle._base.dims import numel
from tensorcompat.paddle._base.dtypes import Kind, complex_of, info, kind, real_of
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._kernels.aliasing import link

from ..rules.operation import operation
from ._layout import zeros
from .splitting import select
from .storage import copy_


@operation("torch.view_as_real")
def view_as_real(input: Tensor) -> Tensor:
    if kind(input) != Kind.COMPLEX:
        raise RuntimeError(f"expected a complex tensor, not a {info(input.dtype).name} one")
    if not numel(input):
        return zeros([*input.shape, 2], real_of(input.dtype), input)
    return link(_C_ops.as_real(input), input)


@operation("torch.view_as_complex")
def view_as_complex(input: Tensor) -> Tensor:
    if input.dtype is paddle.float16:
        raise unsupported("torch.view_as_complex", "float16", "Paddle has no complex32")
    if input.dtype is not paddle.float32 and input.dtype is not paddle.float64:
        raise RuntimeError(f"view_as_complex takes floats, not {info(input.dtype).name}")
    shape, strides = list(input.shape), input.strides
    if shape[-1:] != [2]:
        raise RuntimeError(f"view_as_complex needs a last dimension of size 2, not shape {shape}")
    if not numel(input):
        return zeros(shape[:-1], complex_of(input.dtype), input)
    steps = [step for size, step in zip(shape[:-1], strides, strict=False) if size > 1]
    if strides[-1] != 1 or any(n % 2 for n in (*steps, input.offset // input.element_size())):
        raise RuntimeError("view_as_complex needs aligned pairs in memory: use contiguous()")
    return link(_C_ops.as_complex(input), input)


@operation("torch.real")
def real(input: Tensor) -> Tensor:
    return select(view_as_real(input), -1, 0) if kind(input) == Kind.COMPLEX else input


@operation("torch.imag")
def imag(input: Tensor) -> Tensor:
    return select(view_as_real(input), -1, 1)


define("Tensor.real", property(real, lambda self, value: copy_(real(self), value)))
define("Tensor.imag", property(imag, lambda self, value: copy_(imag(self), value)))

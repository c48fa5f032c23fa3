"""Making and conjugating complex numbers."""

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import leave_out
from tensorcompat.paddle._base.dtypes import info
from tensorcompat.paddle._base.errors import unsupported

from ..rules.operation import operation
from ..rules.pointwise import broadcast, tensor_argument
from ..rules.spellings import every_form, pure


def _check_parts(api: str, first: Tensor, second: Tensor) -> None:
    dtype, other = tensor_argument(first).dtype, tensor_argument(second).dtype
    if dtype is other is paddle.float16:
        raise unsupported("torch.complex", "float16", "Paddle has no complex32")
    if dtype is not other or not (dtype is paddle.float32 or dtype is paddle.float64):
        names = f"{info(dtype).name} and {info(other).name}"
        raise RuntimeError(f"{api} takes two float32 or two float64 tensors, not {names}")


@operation("torch.complex", out=True)
def complex(real: Tensor, imag: Tensor) -> Tensor:
    _check_parts("complex", real, imag)
    return _C_ops.complex(*broadcast(real, imag))


@operation("torch.polar", out=True)
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    _check_parts("polar", abs, angle)
    return _C_ops.complex(abs * _C_ops.cos(angle), abs * _C_ops.sin(angle))


@operation(pure("conj"))
@operation(every_form("conj_physical"), out=True)
def conj(input: Tensor) -> Tensor:
    return _C_ops.conj(input) if tensor_argument(input).is_complex() else input


@operation(pure("resolve_conj resolve_neg"))
def resolve(input: Tensor) -> Tensor:
    return tensor_argument(input)


leave_out(pure("is_conj is_neg"), "Paddle conjugates at once, into a new tensor")

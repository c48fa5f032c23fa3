"""Making and conjugating complex numbers."""

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import leave_out
from tensorcompat.paddle._base.dtypes import float16, float32, float64, info
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import complex_numbers

from ..rules.operation import operation
from ..rules.pointwise import tensor_argument

__builtins__ = PORTED


def _check_parts(api: str, first: Tensor, second: Tensor) -> None:
    dtype, other = tensor_argument(first).dtype, tensor_argument(second).dtype
    if dtype is other is float16:
        raise unsupported("torch.complex", "float16", "Paddle has no complex32")
    if dtype is not other or not (dtype is float32 or dtype is float64):
        names = f"{info(dtype).name} and {info(other).name}"
        raise RuntimeError(f"{api} takes two float32 or two float64 tensors, not {names}")


@operation("torch.complex", out="exact")
def complex(real: Tensor, imag: Tensor) -> Tensor:
    _check_parts("complex", real, imag)
    return complex_numbers.from_parts(real, imag)


@operation("torch.polar", out="exact")
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    _check_parts("polar", abs, angle)
    return complex_numbers.from_parts(abs * angle.cos(), abs * angle.sin())


@operation("conj")
@operation("conj_physical conj_physical_", out=True)
def conj(input: Tensor) -> Tensor:
    return complex_numbers.conj(tensor_argument(input))


@operation("resolve_conj resolve_neg")
def resolve(input: Tensor) -> Tensor:
    return tensor_argument(input)


leave_out("is_conj is_neg", "Paddle conjugates at once, into a new tensor")

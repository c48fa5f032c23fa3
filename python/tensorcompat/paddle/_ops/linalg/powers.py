"""Powers and exponentials of matrices, and matrices of powers."""

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.gradients import constant

from ..rules.operation import operation
from ._matrices import (
    check_inexact,
    check_shape,
    identity,
)

__builtins__ = PORTED


# At a norm of 1 or less, the rest of the series is below float64's precision.
_TAYLOR_TERMS = 18


@operation("torch.linalg.matrix_power torch.matrix_power Tensor.matrix_power", out=True)
def matrix_power(input: Tensor, n: int) -> Tensor:
    check_shape("matrix_power", input, square=True)
    n = integer(n)
    if n == 0:
        return identity(input, *input.shape[-2:]) + constant([], 0, input.dtype, input)
    result = base = input.inverse() if n < 0 else input.clone()
    for digit in f"{abs(n):b}"[1:]:
        result = result @ result @ base if digit == "1" else result @ result
    return result


@operation("torch.linalg.matrix_exp torch.matrix_exp Tensor.matrix_exp")
def matrix_exp(input: Tensor) -> Tensor:
    check_shape("matrix_exp", input, square=True)
    check_inexact("matrix_exp", input)
    if input.shape[-1] == 1 or not input.numel():
        return input.exp()
    A = input.to(torch.promote_types(input.dtype, torch.float64))
    norms = torch.linalg.matrix_norm(A.detach(), 1, keepdim=True)
    halvings = norms.nan_to_num(1, 1).clamp(min=1).log2().ceil()
    A = A / 2**halvings
    result = one = identity(A, *A.shape[-2:])
    for term in range(_TAYLOR_TERMS, 0, -1):
        result = one + A @ result / term
    for done in range(0 if A.is_meta else int(halvings.max())):
        result = torch.where(halvings > done, result @ result, result)
    return result.to(input.dtype)


def _powers(x: Tensor, N: int | None) -> Tensor:
    """The powers of each element from 0 to N - 1, along a new last dimension."""
    count = x.shape[-1] if N is None else integer(N)
    if count < 0:
        raise RuntimeError(f"vander: N must not be negative, but is {count}")
    return torch.where(torch.arange(count, device=x.device) > 0, x.unsqueeze(-1), True).cumprod(-1)


@operation("torch.vander")
def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    if x.ndim != 1:
        raise RuntimeError(f"vander: expected one dimension, not shape {list(x.shape)}")
    return _powers(x, N) if increasing else _powers(x, N).flip(-1)


@operation("torch.linalg.vander")
def linalg_vander(x: Tensor, *, N: int | None = None) -> Tensor:
    powers = _powers(torch.atleast_1d(x), N)
    if powers.shape[-1] < 2 or x.dtype is torch.bool:
        raise RuntimeError("linalg.vander: expected numbers, and an N of 2 or more")
    return powers

"""Softmax and its relatives."""

from typing import Any

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dims import axis
from tensorcompat.paddle._base.dtypes import (
    as_dtype,
    float32,
)
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import softmax as kernels
from tensorcompat.paddle._kernels.casts import cast, widen

from ..rules.operation import operation
from ._arguments import check_floating

__builtins__ = PORTED


def _normalized(kernel: Any, input: Tensor, dim: int, dtype: DType) -> Tensor:
    input = input if dtype is None else cast(input, as_dtype(dtype))
    shape, dtype = input.shape, input.dtype
    dim = axis(dim, len(shape))
    if 0 in shape:
        return input.clone()
    if not shape:
        return _normalized(kernel, input.reshape(1), 0, None).reshape(())
    if dtype is float32:
        return kernel(input, dim)
    check_floating(input, kernel.__name__)
    return cast(kernel(widen(input), dim), dtype)


@operation("torch.softmax Tensor.softmax torch.special.softmax", out=True)
def softmax(input: Tensor, dim: int, dtype: DType = None) -> Tensor:
    return _normalized(kernels.softmax, input, dim, dtype)


@operation("torch.log_softmax Tensor.log_softmax torch.special.log_softmax", out=True)
def log_softmax(input: Tensor, dim: int, dtype: DType = None) -> Tensor:
    return _normalized(kernels.log_softmax, input, dim, dtype)


def _with_default_dim(name: str, function: Any) -> Any:
    """The form in `nn.functional`, which guesses the dimension of the classes."""

    def apply(
        input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DType = None
    ) -> Tensor:
        return function(input, int(input.ndim not in (0, 1, 3)) if dim is None else dim, dtype)

    return operation(name)(apply)


functional_softmax = _with_default_dim("F.softmax", softmax)
functional_log_softmax = _with_default_dim("F.log_softmax", log_softmax)
softmin = _with_default_dim("F.softmin", lambda input, dim, dtype: softmax(-input, dim, dtype))


@operation("F.gumbel_softmax")
def gumbel_softmax(
    logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> Tensor:
    """`eps` has no effect in PyTorch either."""
    check_floating(logits, "gumbel_softmax")
    soft = softmax((logits - logits.new_empty(logits.shape).exponential_().log()) / tau, dim)
    if not hard:
        return soft
    return torch.zeros_like(soft).scatter(dim, soft.argmax(dim, True), 1.0) - soft.detach() + soft

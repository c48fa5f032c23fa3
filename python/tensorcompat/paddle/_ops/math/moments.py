"""Variances and standard deviations."""

from collections.abc import Callable
from typing import Any

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dtypes import Kind, info, kind, real_of
from tensorcompat.paddle._kernels import exact
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ..rules.pointwise import select, tensor_argument
from ..rules.promotion import as_tensor
from ..rules.reduction import count, flag, reduced_axes
from ..rules.spellings import pure
from .reductions import mean, sum


def _root(variance: Tensor) -> Tensor:
    if not tracked(variance):
        return exact.sqrt(variance)
    # Equal elements get a gradient of 0, not NaN.
    zero = exact.zero(variance)
    return select(zero, 0, exact.sqrt(select(zero, 1, variance)))


def _spread(*, root: bool, with_mean: bool) -> Callable[..., Any]:
    def apply(
        input: Tensor,
        dim: Any = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = None,
    ) -> Any:
        if isinstance(dim, bool) and unbiased is None:
            dim, unbiased = None, dim
        if unbiased is not None and correction is not None:
            raise TypeError("give either unbiased or correction, not both")
        if correction is None:
            correction = unbiased is None or flag(unbiased, "unbiased")
        if kind(tensor_argument(input)) < Kind.FLOAT:
            raise RuntimeError(f"{info(input.dtype).name} tensors have no variance: use floats")
        x = widen(input)
        freedom = count(x, reduced_axes(dim, len(x.shape))) - float(correction)
        deviation = _C_ops.subtract(x, mean(x, dim, True))
        squares = _C_ops.square(_C_ops.abs(deviation) if x.is_complex() else deviation)
        result = sum(squares, dim, keepdim) / as_tensor(max(freedom, 0), squares.dtype)
        result = cast(_root(result) if root else result, real_of(input.dtype))
        return (result, mean(input, dim, keepdim)) if with_mean else result

    return apply


var = operation(pure("var"), out=True)(_spread(root=False, with_mean=False))
operation(pure("std"), out=True)(_spread(root=True, with_mean=False))
operation("torch.var_mean")(_spread(root=False, with_mean=True))
operation("torch.std_mean")(_spread(root=True, with_mean=True))

"""Variances and standard deviations."""

import math
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import Kind, info, kind, real_of
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import arithmetic, elementwise, reductions
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.comparisons import is_zero
from tensorcompat.paddle._kernels.grads import tracked
from tensorcompat.paddle._kernels.reductions import count

from ..rules.operation import operation
from ..rules.pointwise import tensor_argument
from ..rules.promotion import operand
from ..rules.reduction import flag, reduce, reduced_axes

__builtins__ = PORTED


def _root(variance: Tensor) -> Tensor:
    if not tracked(variance):
        return variance.sqrt()
    # Equal elements get a gradient of 0, not NaN.
    zero = is_zero(variance)
    return where(zero, 0, where(zero, 1, variance).sqrt())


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
        freedom: Any = operand(count(x.shape, reduced_axes(dim, x.ndim))) - float(correction)
        freedom = freedom.relu() if isinstance(freedom, Tensor) else max(freedom, 0)
        deviation = arithmetic.subtract(x, reduce(reductions.mean, x, dim, True, math.nan))
        squares = elementwise.square(deviation.abs() if kind(x) == Kind.COMPLEX else deviation)
        result = reduce(reductions.sum, squares, dim, keepdim, 0) / freedom
        result = cast(_root(result) if root else result, real_of(input.dtype))
        return (result, input.mean(dim, keepdim)) if with_mean else result

    return apply


operation("var", out=True)(_spread(root=False, with_mean=False))
operation("std", out=True)(_spread(root=True, with_mean=False))
operation("torch.var_mean")(_spread(root=False, with_mean=True))
operation("torch.std_mean")(_spread(root=True, with_mean=True))

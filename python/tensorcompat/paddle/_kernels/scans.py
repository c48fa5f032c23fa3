"""Running sums, products and extremes along an axis of a tensor that is not empty."""

import math

from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import float32, float64, info, int64

from . import (
    arithmetic,
    casts,
    comparisons,
    complex_numbers,
    creation,
    elementwise,
    gradients,
    views,
)
from .kernel import kernel, on_cpu
from .places import device_of
from .pointwise import untracked

_LONG_SCAN = 512  # PyTorch's CPU scans accumulate in float64, which shows from about this length


@kernel
def cumsum(x: Tensor, axis: int, reverse: bool = False) -> Tensor:
    found = _C_ops.cumsum(casts.widen(untracked(x)), axis, False, False, reverse)
    return gradients.with_gradient(
        casts.cast(found, x.dtype), [x], lambda grad, _: [cumsum(grad, axis, not reverse)]
    )


@on_cpu(cumsum)
def _cumsum_on_cpu(x: Tensor, axis: int, reverse: bool = False) -> Tensor:
    if x.shape[axis] > _LONG_SCAN and info(x.dtype).wide is float32:
        return casts.cast(cumsum.portable(casts.cast(x, float64), axis, reverse), x.dtype)
    return cumsum.portable(x, axis, reverse)


@kernel
def cumprod(x: Tensor, axis: int) -> Tensor:
    """Paddle's own gradient takes quadratic time."""

    def cumprod_gradient(grad: Tensor, needed: list[bool], x: Tensor) -> list[Tensor]:
        x = complex_numbers.conj(x)
        products = cumprod(x, axis)
        if not comparisons.may_hold(comparisons.is_zero(products)):
            return [arithmetic.divide(cumsum(arithmetic.multiply(grad, products), axis, True), x)]
        owed = _carried_back(grad, _shifted(x, axis, -1, 0), axis)  # with no division
        return [arithmetic.multiply(owed, _shifted(products, axis, 1, 1))]

    wide = casts.widen(x)
    found = _C_ops.cumprod(untracked(wide), axis, False, False)
    return casts.cast(gradients.with_gradient(found, [wide], cumprod_gradient, wide), x.dtype)


def _carried_back(terms: Tensor, factors: Tensor, axis: int) -> Tensor:
    """`total[i] = terms[i] + factors[i] * total[i + 1]`, over twice the reach in each round."""
    reach = 1
    while reach < terms.shape[axis]:
        later = _shifted(terms, axis, -reach, 0)
        terms = arithmetic.add(terms, arithmetic.multiply(factors, later))
        factors = arithmetic.multiply(factors, _shifted(factors, axis, -reach, 0))
        reach *= 2
    return terms


def _shifted(x: Tensor, axis: int, steps: int, fill: float) -> Tensor:
    """The elements moved towards the end of an axis, or with negative steps towards its start."""
    shape = list(x.shape)
    size, shape[axis] = shape[axis], abs(steps)
    padding = creation.full(shape, fill, x.dtype, device_of(x))
    if size == abs(steps):
        return padding
    if steps > 0:
        return views.concat([padding, views.narrow(x, axis, 0, size - steps)], axis)
    return views.concat([views.narrow(x, axis, -steps, size), padding], axis)


@kernel
def logcumsumexp(x: Tensor, axis: int) -> Tensor:
    """Of finite float32 or float64 numbers: Paddle mistakes all others."""

    def logcumsumexp_gradient(
        grad: Tensor, needed: list[bool], x: Tensor, y: Tensor
    ) -> list[Tensor]:
        shrinking = elementwise.exp(arithmetic.subtract(y, _shifted(y, axis, -1, math.inf)))
        share = elementwise.exp(arithmetic.subtract(x, y))
        return [arithmetic.multiply(share, _carried_back(grad, shrinking, axis))]

    found = _C_ops.logcumsumexp(untracked(x), axis, False, False, False)
    return gradients.with_gradient(found, [x], logcumsumexp_gradient, x, found)


@kernel
def running_extreme(x: Tensor, axis: int, largest: bool) -> Tensor:
    """Where the largest or smallest element so far is."""
    native = _C_ops.cummax if largest else _C_ops.cummin
    return native(casts.widen(untracked(x)), axis, int64)[1]

"""Normalization, in float32 or float64. No operand is empty, and weights and biases are vectors.

Each kind sees its input as (batch, groups, channels, span), has a weight for each channel of each
group, and takes its statistics over some of those axes. So they share one formula for the gradient.
Paddle's own gradients are slow or depend on which of them are asked for, and their own can crash.
"""

import math
from typing import Any

from paddle import _C_ops

from tensorcompat import _core
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import float32

from . import creation, elementwise, reductions, views
from .arithmetic import add, multiply, scale, subtract
from .buffers import blank, buffer_of, dense
from .gradients import with_gradient
from .grads import grad_enabled, tracked
from .kernel import kernel, on_cpu
from .places import device_of
from .planes import untracked

LARGEST_EPS = 1e-3  # that Paddle's kernels take
_FEW = 4096  # elements, up to which a call of Paddle's costs less than one of our loops
_GROUP, _BATCH = [2, 3], [0, 2, 3]

Layout = list[int]
Statistics = tuple[Tensor, Tensor]  # the mean and the biased variance


def _suits_paddle(x: Tensor, eps: float) -> bool:
    """Paddle holds `eps` in float32."""
    return x.dtype is float32 and 0 <= eps <= LARGEST_EPS


def _layout(x: Tensor, groups: int) -> Layout:
    batch, channels, *size = x.shape
    return [batch, groups, channels // groups, math.prod(size)]


def _row_layout(x: Tensor) -> Layout:
    *leading, width = x.shape
    return [math.prod(leading), 1, width, 1]


def _or_constant(vector: Tensor | None, value: int, x: Tensor, layout: Layout) -> Tensor:
    if vector is None:
        return creation.full([layout[1] * layout[2]], value, x.dtype, device_of(x))
    return vector


def _by_channel(vector: Tensor, layout: Layout) -> Tensor:
    return views.reshape(vector, [1, *layout[1:3], 1])


def _centred(x: Tensor, axes: list[int]) -> tuple[Tensor, Statistics]:
    centred = subtract(x, mean := reductions.mean(x, axes, True))
    return centred, (mean, reductions.mean(multiply(centred, centred), axes, True))


def _standardized(
    x: Tensor, layout: Layout, over: Any, eps: float
) -> tuple[Tensor, Tensor, Statistics]:
    """The result, the inverse deviation and the statistics. `over` is axes, or fixed statistics."""
    x = views.reshape(x, layout)
    if isinstance(over, tuple):
        mean, variance = (_by_channel(vector, layout) for vector in over)
        centred = subtract(x, mean)
    else:
        centred, (mean, variance) = _centred(x, over)
    inverse = elementwise.rsqrt(scale(variance, 1, eps))
    return multiply(centred, inverse), inverse, (mean, variance)


def _affine(x: Tensor, weight: Tensor | None, bias: Tensor | None, shape: list[int]) -> Tensor:
    """A standardized input, in its layout, to the result."""
    layout = list(x.shape)
    x = x if weight is None else multiply(x, _by_channel(weight, layout))
    return views.reshape(x if bias is None else add(x, _by_channel(bias, layout)), shape)


def _with_gradients(
    result: Tensor, operands: list[Any], layout: Layout, over: Any, eps: float, fused: Any = None
) -> Tensor:
    """`operands` are the input, the weight and the bias.

    `fused(grad, x, weight)` is a faster way to their gradients, which records nothing.
    """

    def normalization(grad: Tensor, needed: list[bool], x: Tensor, weight: Any) -> list[Tensor]:
        if fused and not grad_enabled():
            return list(fused(grad, x, weight))
        unit, inverse, _ = _standardized(x, layout, over, eps)
        grad = views.reshape(grad, layout)
        totals = [reductions.sum(terms, [0, 3], False) for terms in (multiply(grad, unit), grad)]
        if weight is not None:
            grad = multiply(grad, _by_channel(weight, layout))
        if not isinstance(over, tuple):
            along = multiply(unit, reductions.mean(multiply(grad, unit), over, True))
            grad = subtract(grad, add(along, reductions.mean(grad, over, True)))
        grad = views.reshape(multiply(grad, inverse), x.shape)
        return [grad, *(views.reshape(total, [-1]) for total in totals)]

    return with_gradient(result, operands, normalization, *operands[:2])


def _untracked(*tensors: Tensor | None) -> list[Any]:
    return [x if x is None else untracked(x) for x in tensors]


def _fused_layer_norm(x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float) -> Tensor:
    return _C_ops.layer_norm(x, weight, bias, eps, len(x.shape) - 1)


@kernel
def layer_norm(x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float) -> Tensor:
    """Over the last of two or more axes."""
    layout = _row_layout(x)
    if not _suits_paddle(x, eps):
        return _affine(_standardized(x, layout, _GROUP, eps)[0], weight, bias, x.shape)
    source, factors, shifts = _untracked(x, weight, bias)
    result = _fused_layer_norm(source, factors, shifts, eps)
    return _with_gradients(result, [x, weight, bias], layout, _GROUP, eps)


@on_cpu(layer_norm)
def _layer_norm_on_cpu(x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float) -> Tensor:
    recorded = grad_enabled() and any(y is not None and tracked(y) for y in (x, weight, bias))
    if not recorded and math.prod(x.shape) <= _FEW and _suits_paddle(x, eps):
        return _fused_layer_norm(x, weight, bias, eps)
    return _normalize_groups(x, weight, bias, _row_layout(x), eps)


@kernel
def group_norm(
    x: Tensor, groups: int, weight: Tensor | None, bias: Tensor | None, eps: float
) -> Tensor:
    """Not Paddle's own, which divides by the weight to find gradients."""
    layout = _layout(x, groups)
    rows = views.reshape(x, [layout[0] * groups, layout[2] * layout[3]])
    return _affine(views.reshape(layer_norm(rows, None, None, eps), layout), weight, bias, x.shape)


@on_cpu(group_norm)
def _group_norm_on_cpu(
    x: Tensor, groups: int, weight: Tensor | None, bias: Tensor | None, eps: float
) -> Tensor:
    return _normalize_groups(x, weight, bias, _layout(x, groups), eps)


def _lent(*tensors: Tensor | None) -> list[Any]:
    return [x if x is None else buffer_of(dense(x)) for x in tensors]


def _run(loop: Any, tensors: list[Any], *others: Any) -> None:
    loop(*_lent(*tensors), *others)


def _blank_gradients(x: Tensor, layout: Layout) -> list[Tensor]:
    channels = [layout[1] * layout[2]]
    return [blank(shape, x.dtype) for shape in (x.shape, channels, channels)]


def _normalize_groups(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, layout: Layout, eps: float
) -> Tensor:
    def fused(grad: Tensor, x: Tensor, weight: Tensor | None) -> list[Tensor]:
        grads = _blank_gradients(x, layout)
        _run(_core.group_norm_gradient, [x, weight, grad], _lent(*grads), layout, eps)
        return grads

    result = blank(x.shape, x.dtype)
    _run(_core.group_norm, [x, weight, bias, result], layout, eps)
    return _with_gradients(result, [x, weight, bias], layout, _GROUP, eps, fused)


def _batch_norm(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float, fixed: Statistics | None
) -> tuple[Tensor, Tensor, Tensor]:
    shape = x.shape
    layout, over = _layout(x, shape[1]), fixed or _BATCH
    if not _suits_paddle(x, eps) or len(shape) > 5 or (not fixed and layout[0] * layout[3] == 1):
        unit, _, statistics = _standardized(x, layout, over, eps)
        mean, variance = (views.reshape(vector.detach(), [-1]) for vector in statistics)
        return _affine(unit, weight, bias, shape), mean, variance
    # With a momentum of 0, Paddle replaces these running statistics, which are not used.
    mean, variance = fixed or (_or_constant(None, 0, x, layout) for _ in range(2))
    mean, variance = dense(mean), dense(variance)  # which it writes back as if they were dense
    factors, shifts = _or_constant(weight, 1, x, layout), _or_constant(bias, 0, x, layout)
    source, factors, shifts = _untracked(x, factors, shifts)
    options = 0.0, eps, "NCHW", bool(fixed), False
    result, _, _, *saved = _C_ops.batch_norm(
        source, mean, variance, factors, shifts, bool(fixed), *options
    )

    def fused(grad: Tensor, x: Tensor, weight: Tensor | None) -> Any:
        options = 0.0, eps, "NCHW", bool(fixed), bool(fixed), False
        return _C_ops.batch_norm_grad(x, factors, shifts, mean, variance, *saved, grad, *options)

    result = _with_gradients(result, [x, weight, bias], layout, over, eps, fused)
    if fixed:
        return result, *fixed
    # The variance that Paddle leaves is biased on the CPU, and under cuDNN it is not.
    statistics = _centred(views.reshape(source, layout), _BATCH)[1]
    return result, views.reshape(statistics[0], [-1]), views.reshape(statistics[1], [-1])


@kernel
def batch_norm(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
) -> Tensor:
    """With statistics that are given."""
    return _batch_norm(x, weight, bias, eps, (untracked(mean), untracked(variance)))[0]


@kernel
def batch_norm_training(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    """The result, then the batch's mean and biased variance, which have no gradient."""
    return _batch_norm(x, weight, bias, eps, None)


def _normalize_batch(
    x: Tensor, statistics: Statistics, weight: Any, bias: Any, eps: float, training: bool
) -> Tensor:
    """Paddle's takes twice as long, and more on small planes."""
    shape = x.shape
    layout, result = _layout(x, shape[1]), blank(shape, x.dtype)
    _run(_core.batch_norm, [x, *statistics, weight, bias, result], layout, eps)

    def fused(grad: Tensor, x: Tensor, weight: Tensor | None) -> list[Tensor]:
        grads, given = _blank_gradients(x, layout), [x, *statistics, weight, grad]
        _run(_core.batch_norm_gradient, given, _lent(*grads), layout, eps, training)
        return grads

    over = _BATCH if training else statistics
    return _with_gradients(result, [x, weight, bias], layout, over, eps, fused)


@on_cpu(batch_norm)
def _batch_norm_on_cpu(
    x: Tensor, mean: Tensor, variance: Tensor, weight: Any, bias: Any, eps: float
) -> Tensor:
    return _normalize_batch(x, (untracked(mean), untracked(variance)), weight, bias, eps, False)


@on_cpu(batch_norm_training)
def _batch_norm_training_on_cpu(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    x, channels = dense(x), x.shape[1]
    statistics = blank([channels], x.dtype), blank([channels], x.dtype)
    _run(_core.batch_statistics, [x, *statistics], _layout(x, channels))
    return _normalize_batch(x, statistics, weight, bias, eps, True), *statistics

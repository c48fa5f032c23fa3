"""A search along a line for a step that meets the strong Wolfe conditions.

It brackets such a step and then narrows the bracket (Nocedal and Wright, "Numerical Optimization",
algorithms 3.5 and 3.6), with PyTorch's constants and safeguards, so that it tries the same steps.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

_DECREASE, _CURVATURE, _NARROWEST = 1e-4, 0.9, 1e-9


class Point(NamedTuple):
    step: float
    loss: float
    grad: Tensor
    derivative: float  # of the loss, along the line


def strong_wolfe(
    evaluate: Callable[[float], Point], origin: Point, step: float, scale: float, budget: int
) -> Point:
    """`budget` bounds the evaluations after the first. `scale` is the length of a step of 1."""

    def fell_too_little(point: Point) -> bool:
        return point.loss > origin.loss + _DECREASE * point.step * origin.derivative

    def is_flat(point: Point) -> bool:
        return abs(point.derivative) <= -_CURVATURE * origin.derivative

    previous, point = origin, evaluate(step)
    for spent in range(budget):
        if fell_too_little(point) or (spent > 1 and point.loss >= previous.loss):
            break
        if is_flat(point):
            return point
        if point.derivative >= 0:
            break
        nearest = point.step + (point.step - previous.step) / 100
        previous, point = point, evaluate(_minimum(previous, point, nearest, 10 * point.step))
    else:
        return origin if origin.loss <= point.loss else point

    best, other = (previous, point) if previous.loss <= point.loss else (point, previous)
    was_near_an_end = False
    for _ in range(spent, budget):
        low, high = sorted((best.step, other.step))
        if (high - low) * scale < _NARROWEST:
            break
        step, margin = _minimum(best, other, low, high), (high - low) / 10
        is_near_an_end = min(high - step, step - low) < margin
        if is_near_an_end and (was_near_an_end or not low < step < high):
            step, is_near_an_end = min(max(step, low + margin), high - margin), False
        point, was_near_an_end = evaluate(step), is_near_an_end
        if fell_too_little(point) or point.loss >= best.loss:
            best, other = (best, point) if best.loss <= point.loss else (point, best)
        elif is_flat(point):
            return point
        else:
            best, other = point, best if point.derivative * (other.step - best.step) >= 0 else other
    return best


def _minimum(one: Point, other: Point, low: float, high: float) -> float:
    """Where the cubic through two points is least, within bounds; their middle if nowhere."""
    left, right = (one, other) if one.step <= other.step else (other, one)
    width = right.step - left.step
    try:
        bend = left.derivative + right.derivative - 3 * (right.loss - left.loss) / width
        root = math.sqrt(bend * bend - left.derivative * right.derivative)
        back = (right.derivative + root - bend) / (right.derivative - left.derivative + 2 * root)
    except (ValueError, ZeroDivisionError):
        back = math.nan
    return (low + high) / 2 if math.isnan(back) else min(max(right.step - width * back, low), high)

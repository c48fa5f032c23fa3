"""Which input positions each output position of an interpolation reads, and with what weights."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

# For each output position, its (input position, weight) pairs.
Taps = list[list[tuple[int, float]]]


def cubic_weights(t: Any, a: float = -0.75) -> list[Any]:
    """Keys' cubic convolution at the four positions round an offset `t`, a number or a tensor."""
    return [_far(t + 1, a), _near(t, a), _near(1 - t, a), _far(2 - t, a)]


def _near(x: Any, a: float) -> Any:
    return ((a + 2) * x - (a + 3)) * x * x + 1


def _far(x: Any, a: float) -> Any:
    return (((x - 5) * x + 8) * x - 4) * a


def _sinc(x: float) -> float:
    return math.sin(math.pi * x) / (math.pi * x) if x else 1.0


# The radius of each antialiasing filter, and its value at a distance within that.
FILTERS: dict[str, tuple[int, Callable[[float], float]]] = {
    "bilinear": (1, lambda x: 1 - x),
    "bicubic": (2, lambda x: (_near if x < 1 else _far)(x, -0.5)),
    "lanczos": (3, lambda x: _sinc(x) * _sinc(x / 3)),
}


def nearest(size: int, count: int, step: float, exact: bool) -> Any:
    """PyTorch finds these in float32, which decides the ties."""
    places = (np.arange(count) + 0.5 * exact) * float(np.float32(step))
    return np.minimum(places.astype(np.float32).astype(np.int64), size - 1)


def _place(at: int, step: float, align_corners: bool) -> float:
    return at * step if align_corners else (at + 0.5) * step - 0.5


def linear(size: int, count: int, step: float, align_corners: bool) -> Taps:
    taps = []
    for at in range(count):
        low, offset = divmod(max(_place(at, step, align_corners), 0), 1)
        taps.append([(min(int(low), size - 1), 1 - offset), (min(int(low) + 1, size - 1), offset)])
    return taps


def cubic(size: int, count: int, step: float, align_corners: bool) -> Taps:
    taps = []
    for at in range(count):
        low, offset = divmod(_place(at, step, align_corners), 1)
        weights = enumerate(cubic_weights(offset), int(low) - 1)
        taps.append([(min(max(source, 0), size - 1), weight) for source, weight in weights])
    return taps


def filtered(size: int, count: int, step: float, mode: str) -> Taps:
    """When shrinking, the filter widens so that every input position counts."""
    (radius, shape), stretch, taps = FILTERS[mode], max(step, 1), []
    for at in range(count):
        centre, reach = (at + 0.5) * step, radius * stretch
        sources = range(max(int(centre - reach + 0.5), 0), min(int(centre + reach + 0.5), size))
        distances = [abs(source + 0.5 - centre) / stretch for source in sources]
        weights = [shape(distance) if distance < radius else 0 for distance in distances]
        total = sum(weights) or 1
        taps.append([(s, w / total) for s, w in zip(sources, weights, strict=True)] or [(0, 0)])
    return taps

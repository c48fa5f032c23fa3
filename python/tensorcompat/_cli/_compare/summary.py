"""A tensor of any size in a few kilobytes: enough to estimate its difference from another."""

import math
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, Any]

_KEPT = 509  # a prime, so that it falls in step with no axis
_ROWS_AT_ONCE = 256


class Summary(NamedTuple):
    kind: str  # what must be equal: the dtype, the shape and the counts of what is not finite
    size: int
    sample: Array
    # The elements, folded into sums with alternating signs. Each element is in one, so that no
    # difference is missed; they are scaled to keep the size of an error in every element.
    sums: Array


def sample_of(flat: Array) -> Array:
    """A copy of evenly spread elements."""
    count = len(flat)
    positions = np.linspace(0, count - 1, min(count, _KEPT)).astype(np.int64)
    return flat[positions].astype(np.float64)


def summarize(values: Array, description: str) -> Summary:
    flat = values.reshape(-1)
    sums, unusual = np.zeros(_KEPT), np.zeros(3, int)
    signs = np.random.default_rng(0)
    for start in range(0, len(flat), _KEPT * _ROWS_AT_ONCE):
        part = flat[start : start + _KEPT * _ROWS_AT_ONCE].astype(np.float64)
        if not np.isfinite(part).all():
            unusual += [np.isnan(part).sum(), (part == np.inf).sum(), (part == -np.inf).sum()]
            part = _finite(part)
        rows = np.concatenate([part, np.zeros(-len(part) % _KEPT)]).reshape(-1, _KEPT)
        sums += (signs.integers(0, 2, len(rows)) * 2.0 - 1) @ rows
    if unusual.any():
        description += " with {} NaN, {} inf and {} -inf".format(*unusual)
    sums = sums[: len(flat)] / math.sqrt(max(1, len(flat) / _KEPT))
    return Summary(description, len(flat), _finite(sample_of(flat)), sums)


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, 0)


def size_of(values: Array) -> float:
    """The root mean square."""
    return math.sqrt(np.square(values).mean()) if len(values) else 0.0


class Difference(NamedTuple):
    relative: float  # the size of the difference over the size of the tensor
    typical: float  # the same, for what nine elements in ten stay below
    text: str


def difference(got: Summary, want: Summary, least_size: float = 0) -> Difference:
    if got.kind != want.kind:
        return Difference(math.inf, math.inf, f"it is {got.kind}, and on PyTorch {want.kind}")
    errors = np.abs(got.sample - want.sample)
    error = max(size_of(errors), size_of(got.sums - want.sums))
    if not error:
        return Difference(0, 0, "none")
    size = max(size_of(want.sample), size_of(want.sums), least_size) or error
    text = f"{error:.3g} in values of size {size:.3g}, or {error / size:.3g} relative"
    return Difference(error / size, float(np.quantile(errors, 0.9)) / size, text)

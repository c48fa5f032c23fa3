"""Telling whether two snapshots are the same.

The tolerance is relative, so that a wrong small value shows. Where large terms cancel, rounding
alone breaks a relative bound. Torch itself shows where: it runs again on inputs that are moved in
their last digits, and an element may be off by a multiple of how far those runs scatter.
"""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

TOLERANCE = {"float16": 2e-3, "bfloat16": 2e-2, "float64": 1e-7, "complex128": 1e-7}
USUAL_TOLERANCE = 1e-4
_SEEDS = (1, 2, 3, 4)
_SCATTERS = 16


class Snapshot(NamedTuple):
    dtype: str
    requires_grad: bool
    array: np.ndarray


class Reruns(NamedTuple):
    """Ways to take torch's snapshot again. They are used only if the relative bound fails."""

    jittered: Callable  # of a seed
    in_float64: Callable | None = None
    # Whether the jitter reaches all the numbers. If not, a tensor's largest element sets a floor.
    is_complete: bool = False
    terms: float = 0  # the size of the terms that are known to cancel
    in_doubles: float = 1e-9  # a bound that shows a constant that went through float32


def difference(got, want, tolerance=None, values=True, reruns=None):
    """How two snapshots differ, or None. Without `values`, all but the numbers must agree."""

    @functools.cache
    def again(function, *args):
        # Moved inputs may leave the operation's domain, and some operations have no float64.
        with contextlib.suppress(Exception):
            return {at: _array(leaf) for at, leaf, _ in _pairs(*[function(*args)] * 2)}
        return {}

    def alternatives(at, shape, function, *calls):
        found = (again(function, *args).get(at) for args in calls if function)
        return [_wide(array) for array in found if array is not None and array.shape == shape]

    def is_close(a, b, dtype, at):
        limit = relative = tolerance or TOLERANCE.get(dtype, USUAL_TOLERANCE)
        if reruns and reruns.is_complete and not tolerance and dtype in ("float64", "complex128"):
            relative = reruns.in_doubles
        smallest = 2**-24 if dtype == "float16" else np.finfo(b.dtype).tiny
        rounding = 4 * np.finfo(b.dtype).eps
        narrow, a, b = np.float16 if dtype == "float16" else b.dtype, _wide(a), _wide(b)
        same = np.isclose(a, b, relative, smallest, equal_nan=True)
        if same.all():
            return same
        scale = _largest(b)
        whole = max(_largest(_array(leaf)) for _, leaf, _ in _pairs(want, want))
        floor = limit * min(1, scale)
        if not reruns:  # A tensor may be all rounding, as the gradient of an idle bias is.
            floor = tolerance or max(floor, limit * min(1, whole) / 10)
            return same | np.isclose(a, b, relative, floor)
        if reruns.is_complete:  # An exact zero of torch's has no digits to compare.
            # A gradient such as 1 - tanh**2 comes from a rounded result, which no jitter moves.
            # A second derivative sums such terms, each as large as the tensor's other elements.
            size = max(1, scale) if "['second']" in at else "gradients" in at
            size = max(size, reruns.terms)
            floor = np.where(b == 0, limit * max(1, scale) / 10, rounding * size)
        else:
            floor = tolerance or max(floor, rounding * min(1, whole))
        runs = alternatives(at, b.shape, reruns.jittered, *zip(_SEEDS))
        exact = alternatives(at, b.shape, reruns.in_float64, ())
        scatter = functools.reduce(np.fmax, (abs(run - b) for run in runs + exact), 0)
        # At a tie or a step the runs scatter widely, and that must excuse nothing.
        slack = np.maximum(floor, np.minimum(_SCATTERS * scatter, limit * max(1, scale)))
        slack = slack + relative * abs(b) + smallest
        same = same | (np.isfinite(b) & (abs(a - b) <= slack))
        for truth in exact:  # To be nearer the truth than torch is no fault.
            same = same | (np.isfinite(b - truth) & (abs(a - truth) <= abs(b - truth)))
            rounded = _wide(truth.astype(narrow))  # infinite, if it is too large for the dtype
            is_true = np.isclose(a, rounded, 4 * limit, 0, equal_nan=True)
            same = same | (is_true & ~np.isfinite(b - truth))
        if "['second']" in at:  # At a pole, the order of the steps decides between inf, NaN and 0.
            same = same | ~(np.isfinite(a) | np.isfinite(b)) | (np.isnan(b) & (a == 0))
            if isinstance(value := want["value"], Snapshot) and np.isnan(value.array).all():
                same = same | np.isnan(a + b)  # and how far a NaN loss spreads
        return same

    with np.errstate(all="ignore"):
        for at, ours, theirs in _pairs(got, want):
            if problem := _leaf_difference(
                ours, theirs, values, functools.partial(is_close, at=at)
            ):
                return f"{at}: {problem}"
    return None


def _pairs(got, want, at="result"):
    """The matching leaves of two snapshots. Containers that differ in form are leaves."""
    if type(got) is type(want) and isinstance(want, dict) and list(got) == list(want):
        keys = list(want)
    elif type(got) is type(want) and _is_sequence(want) and len(got) == len(want):
        keys = range(len(want))
    else:
        yield at, got, want
        return
    for key in keys:
        yield from _pairs(got[key], want[key], f"{at}[{key!r}]")


def _is_sequence(value):
    return isinstance(value, Sequence) and not isinstance(value, str | bytes | Snapshot)


def _is_inexact(value):
    return isinstance(value, float | complex | np.inexact)


def _array(leaf):
    if isinstance(leaf, Snapshot):
        return leaf.array
    return np.asarray(leaf) if _is_inexact(leaf) else None


def _wide(array):
    return array.astype(np.promote_types(array.dtype, "float64"))


def _largest(array):
    if array is None or array.dtype.kind not in "fc":
        return 0
    return float(abs(array[np.isfinite(array)]).max(initial=0))


def _leaf_difference(got, want, values, is_close):
    if type(got) is not type(want):
        return f"{got!r:.200} for {want!r:.200}"
    if isinstance(want, dict):
        return f"keys {list(got)} for {list(want)}"
    if _is_sequence(want):
        return f"{len(got)} items for {len(want)}"
    if not isinstance(want, Snapshot):
        if _is_inexact(want):
            same = not values or is_close(_array(got), _array(want), "number")
        else:
            same = got == want
        return None if same else f"{got!r} for {want!r}"
    a, b = got.array, want.array
    if (*got[:2], a.shape) != (*want[:2], b.shape):
        return f"(dtype, requires_grad, shape) {(*got[:2], a.shape)} for {(*want[:2], b.shape)}"
    if not values or (same := np.asarray(a == b)).all():
        return None
    if b.dtype.kind in "fc" and (same := np.asarray(is_close(a, b, want.dtype))).all():
        return None
    return f"{a[~same][:4]} for {b[~same][:4]} ({(~same).sum()} of {same.size} differ)"

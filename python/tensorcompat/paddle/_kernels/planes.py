"""What the kernels on images share. An image is (batch, channels, *sizes), with up to 3 sizes."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from tensorcompat import _core
from tensorcompat.paddle._base.classes import Tensor

from . import views
from .buffers import Array, array_of, blank
from .gradients import with_gradient
from .grads import tracked
from .kernel import kernel

Map: TypeAlias = Callable[[Tensor], Tensor]
# For one axis, the position and the weight of each term of each result, as (terms, results).
# A position of -1 stands for no term.
Terms: TypeAlias = tuple[Array, Array]


def untracked(x: Tensor) -> Tensor:
    return x.detach() if tracked(x) else x


def dense_array(x: Tensor) -> Array:
    """The memory of a CPU tensor, or of a copy if it is strided. The loops take int64 unsigned."""
    array = array_of(x if x.is_contiguous() else views.clone(untracked(x)))
    return array.view(np.uint64) if array.dtype.kind == "i" else array


def linear_map(x: Tensor, forward: Map, adjoint: Map) -> Tensor:
    """`forward(x)` with derivatives of every order, as each map is the gradient of the other."""
    if not tracked(x):
        return forward(x)

    def linear(grad: Tensor, needed: list[bool]) -> list[Tensor]:
        return [linear_map(grad, adjoint, forward)]

    return with_gradient(forward(x.detach()), [x], linear)


def with_unit_axes(x: Tensor, rank: int) -> Tensor:
    """`x` with as many spatial axes as one of Paddle's kernels needs: the new ones come first."""
    shape = list(x.shape)
    missing = rank + 2 - len(shape)
    return views.reshape(x, [*shape[:2], *[1] * missing, *shape[2:]]) if missing > 0 else x


@kernel
def without_unit_axes(x: Tensor, rank: int) -> Tensor:
    shape = list(x.shape)
    return views.reshape(x, [*shape[:2], *shape[-rank:]]) if len(shape) > rank + 2 else x


def resample(x: Tensor, terms: dict[int, Terms]) -> Tensor:
    """On the CPU, weighted sums along each of some axes, of which there is at least one."""
    shape, forward, adjoint = x.shape, [], []
    for axis, (positions, weights) in terms.items():
        present = positions >= 0
        sources, targets = positions[present], np.flatnonzero(present) % positions.shape[1]
        forward.append((axis, positions.shape[1], sources, targets, weights[present]))
        adjoint.append((axis, shape[axis], targets, sources, weights[present]))
    return linear_map(x, lambda x: _sums(x, forward), lambda grad: _sums(grad, adjoint))


def _sums(x: Tensor, steps: Sequence[tuple[Any, ...]]) -> Tensor:
    # The last axis is not vectorized, so it has its turn when there are fewest elements.
    grows = steps[0][1] > x.shape[steps[0][0]]
    for axis, count, sources, targets, weights in steps[:: -1 if grows else 1]:
        shape, values = list(x.shape), dense_array(x)
        x = blank([*shape[:axis], count, *shape[axis + 1 :]], x.dtype)
        outer = math.prod(shape[:axis])
        values, result = (
            values.reshape(outer, shape[axis], -1),
            dense_array(x).reshape(outer, count, -1),
        )
        _core.resample_axis(values, result, sources, targets, weights.astype(values.dtype))
    return x

"""Likelihoods of classes and of paths, from float32 or float64 log probabilities."""

import math

import numpy as np
from paddle import _C_ops

from tensorcompat import _core
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE
from tensorcompat.paddle._base.errors import unsupported

from . import arithmetic, comparisons, creation, elementwise, indexing, reductions, views
from .buffers import array_of, blank, buffer_of, dense
from .casts import cast
from .gradients import with_gradient
from .grads import grad_enabled, tracked
from .kernel import kernel, on_accelerator, on_cpu
from .places import device_of
from .softmax import log_softmax

IMPOSSIBLE = -1e30  # stands for log(0), whose gradients would be NaN


@kernel
def nll_loss(x: Tensor, target: Tensor, ignore_index: int, mean: bool, logits: bool) -> Tensor:
    """The mean or the sum over the rows of a matrix with elements, whose classes are int64."""
    logs = log_softmax(x, 1) if logits else x
    kept = comparisons.not_equal(target, ignore_index)
    # Paddle's own ignore_index corrupts memory when it ignores every target.
    losses = _losses(logs, arithmetic.where(kept, target, 0))
    total = reductions.sum(arithmetic.where(kept, losses, 0), [0], False)
    count = reductions.sum(cast(kept, logs.dtype), [0], False)
    return arithmetic.divide(total, count) if mean else total


@kernel
def _losses(logs: Tensor, classes: Tensor) -> Tensor:
    return _C_ops.nll_loss(logs, classes, None, -1, "none")[0]


@on_accelerator(_losses)
def _losses_checked(logs: Tensor, classes: Tensor) -> Tensor:
    """This also has a second derivative."""
    picked = indexing.gather(logs, 1, views.reshape(classes, [-1, 1]))
    return arithmetic.negative(views.reshape(picked, [-1]))


@on_cpu(nll_loss)
def _nll_loss_on_cpu(
    x: Tensor, target: Tensor, ignore_index: int, mean: bool, logits: bool
) -> Tensor:
    """This ends most training steps, so it takes few calls, and has a second derivative."""
    if logits and tracked(x):
        x, logits = log_softmax(x, 1), False
    buffers = buffer_of(dense(x)), buffer_of(dense(target))
    total, count = _core.log_likelihood(*buffers, ignore_index, logits)
    shape, dtype = x.shape, x.dtype
    factor = -1.0 if not mean else -1 / count if count else math.nan
    loss = creation.full([], total * factor, dtype, CPU_DEVICE)
    if not tracked(x):
        return loss

    def nll_loss(grad: Tensor, needed: list[bool], target: Tensor) -> list[Tensor]:
        found, again = creation.full(shape, 0, dtype, CPU_DEVICE), grad_enabled()
        (rows,) = ((labels := array_of(target)) != ignore_index).nonzero()
        array_of(found)[rows, labels[rows]] = factor if again else factor * array_of(grad).item()
        return [arithmetic.multiply(found, grad) if again else found]

    return with_gradient(loss, [x], nll_loss, target)


@kernel
def sum_paths(emitted: Tensor, skips: Tensor) -> Tensor:
    """The forward pass of connectionist temporal classification.

    `emitted` holds log probabilities by frame, sequence and place. In each frame a path stays,
    moves on by a place, or by two at the cost in `skips`. The result says how likely it is to be at
    each place: first at the start, and then after each frame.
    """
    frames, batch, width = emitted.shape
    wall = creation.full([1, batch, width + 1], IMPOSSIBLE, emitted.dtype, device_of(emitted))
    first = creation.full([1, batch, 1], 0, emitted.dtype, device_of(emitted))
    reached = [views.narrow(views.concat([first, wall], 2), 2, 0, width)]
    for frame in range(frames):
        walled = views.concat([views.narrow(wall, 2, 0, 2), reached[-1]], 2)
        skipped, moved = (views.narrow(walled, 2, at, at + width) for at in (0, 1))
        ways = views.concat([reached[-1], moved, arithmetic.add(skipped, skips)], 0)
        best = reductions.amax(ways, [0], True)
        shares = reductions.sum(elementwise.exp(arithmetic.subtract(ways, best)), [0], True)
        total = arithmetic.add(best, elementwise.log(shares))
        reached.append(arithmetic.add(total, views.narrow(emitted, 0, frame, frame + 1)))
    return views.concat(reached, 0)


@on_cpu(sum_paths)
def _sum_paths_on_cpu(emitted: Tensor, skips: Tensor) -> Tensor:
    """The same loop, in calls that cost a tenth as much."""
    frames, batch, width = emitted.shape
    result, logs = blank([frames + 1, batch, width], emitted.dtype), array_of(emitted)
    reached, costs = array_of(result), array_of(skips)[:, 2:]
    reached[0], reached[0, :, 0] = IMPOSSIBLE, 0
    shares = np.full((frames, 3, batch, width), IMPOSSIBLE, logs.dtype)
    with np.errstate(all="ignore"):
        for ways, before, after, emission in zip(shares, reached, reached[1:], logs, strict=False):
            ways[0], ways[1, :, 1:], ways[2, :, 2:] = before, before[:, :-1], before[:, :-2] + costs
            ways -= (best := ways.max(0))
            np.exp(ways, ways)
            ways /= (total := ways.sum(0))
            np.add(best + np.log(total), emission, after)

    def ctc_loss(grad: Tensor, needed: list[bool]) -> list[Tensor]:
        if grad_enabled():
            return [with_gradient(first_derivative(grad), [emitted], _no_second_derivative)]
        return [first_derivative(grad)]

    def first_derivative(grad: Tensor) -> Tensor:
        found = blank([frames, batch, width], grad.dtype)
        flows = array_of(found)
        flows[...] = array_of(grad)[1:]
        with np.errstate(all="ignore"):
            for frame in range(frames - 1, 0, -1):
                stayed, moved, skipped = shares[frame] * flows[frame]
                stayed[:, :-1] += moved[:, 1:]
                stayed[:, :-2] += skipped[:, 2:]
                flows[frame - 1] += stayed
        return found

    return with_gradient(result, [emitted], ctc_loss)


def _no_second_derivative(grad: Tensor, needed: list[bool]) -> None:
    raise unsupported("F.ctc_loss", "a second derivative", "PyTorch has none either")

"""Convolution, and the sliding blocks that it is made of. No operand is empty.

A convolution relates an image, a weight and a result, and is linear in each. So its gradients, and
the transposed convolution, are the same relation solved for another of the three.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from paddle import _C_ops

from tensorcompat import _core
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import int64
from tensorcompat.paddle._base.errors import unsupported

from . import arithmetic, reductions, views
from .buffers import Array, blank
from .gradients import with_gradient
from .kernel import kernel, on_cpu
from .padding import pad_with_zeros
from .planes import dense_array, linear_map, with_unit_axes, without_unit_axes

IMAGE, WEIGHT, RESULT = range(3)
# Samples share a product of matrices until it has this many columns, where BLAS is at full speed.
_COLUMNS = 256


class Geometry(NamedTuple):
    """Each list has a value for each spatial axis."""

    stride: list[int]
    padding: list[int]
    dilation: list[int]
    groups: int = 1
    output_padding: list[int] | None = None  # None unless transposed

    def result_size(self, size: Sequence[int], kernel_size: Sequence[int]) -> list[int]:
        counts, extra = [], self.output_padding
        for at, (step, pad, gap) in enumerate(zip(*self[:3], strict=True)):
            border = gap * (kernel_size[at] - 1) + 1 - 2 * pad
            if extra is None:
                counts.append((size[at] - border) // step + 1)
            else:
                counts.append((size[at] - 1) * step + border + extra[at])
        return counts


def refuse_integers(x: Tensor) -> None:
    if x.dtype is int64:
        raise unsupported("a convolution or pooling", "integers off the CPU", "use .float()")


@kernel
def convolution(x: Tensor, weight: Tensor, bias: Tensor | None, geometry: Geometry) -> Tensor:
    """In float32 or float64, and on the CPU in int64 too."""
    stride, padding, dilation, groups, extra = geometry
    rank = len(stride)
    refuse_integers(x)
    if rank == 1:
        flat = Geometry([1, *stride], [0, *padding], [1, *dilation], groups, extra and [0, *extra])
        image = convolution(with_unit_axes(x, 2), with_unit_axes(weight, 2), bias, flat)
        return without_unit_axes(image, 1)
    if extra is None and rank == 2:
        result = _C_ops.conv2d(x, weight, stride, padding, "EXPLICIT", dilation, groups, "NCHW")
    elif extra is None:
        result = _C_ops.conv3d(x, weight, stride, padding, "EXPLICIT", groups, dilation, "NCDHW")
    elif all(more < step for more, step in zip(extra, stride, strict=True)):
        transposed = _C_ops.conv2d_transpose if rank == 2 else _C_ops.conv3d_transpose
        options: Any = extra, [], "EXPLICIT", groups, dilation, "NCHW"
        result = transposed(x, weight, stride, padding, *options)
    else:  # A dilation allows this much output padding, but Paddle does not.
        whole = Geometry(stride, [0] * rank, dilation, groups, [0] * rank)
        result = pad_with_zeros(convolution(x, weight, None, whole), [(0, more) for more in extra])
        for axis, pad in enumerate(padding, 2):
            result = views.narrow(result, axis, pad, result.shape[axis] - pad)
        result = views.clone(result)
    if bias is None:
        return result
    return arithmetic.add(result, views.reshape(bias, [bias.shape[0], *[1] * rank]))


@on_cpu(convolution)
def _convolution_on_cpu(
    x: Tensor, weight: Tensor, bias: Tensor | None, geometry: Geometry
) -> Tensor:
    """Paddle's takes 3 to 50 times PyTorch's time, and its second derivatives can crash."""
    (batch, _, *size), (filters, per_group, *kernel_size) = x.shape, weight.shape
    counts = geometry.result_size(size, kernel_size)
    if geometry.output_padding is None:
        return solve(RESULT, [x, weight, [batch, filters, *counts]], geometry, bias)
    return solve(IMAGE, [[batch, per_group * geometry.groups, *counts], weight, x], geometry, bias)


def solve(
    unknown: int, operands: list[Any], geometry: Geometry, bias: Tensor | None = None
) -> Tensor:
    """On the CPU, one operand from the other two. `operands` has its shape in its place."""
    known = [at for at in range(3) if at != unknown]
    first, second = operands[known[0]], operands[known[1]]
    found = blank(operands[unknown], first.dtype)
    arrays = [dense_array(found if at == unknown else x) for at, x in enumerate(operands)]
    with np.errstate(all="ignore"):
        _write_unknown(unknown, *arrays, geometry=geometry)
        if bias is not None:
            arrays[unknown] += dense_array(bias).reshape(-1, *[1] * len(geometry.stride))

    def convolution(grad: Tensor, needed: list[bool], *saved: Tensor) -> list[Tensor | None]:
        grads: list[Tensor | None] = [None] * 3
        for at in range(2):
            if needed[at]:
                given = [*saved[:at], saved[at].shape, *saved[at + 1 :]]
                given.insert(unknown, grad)
                grads[at] = solve(known[at], given, geometry)
        if needed[2]:
            grads[2] = reductions.sum(grad, [0, *range(2, len(grad.shape))], False)
        return grads

    return with_gradient(found, [first, second, bias], convolution, first, second)


def _write_unknown(
    unknown: int, image: Array, weight: Array, result: Array, *, geometry: Geometry
) -> None:
    stride, padding, dilation, groups, _ = geometry
    channels, (filters, _, *kernel_size) = image.shape[1], weight.shape
    if channels == filters == groups:
        _core.depthwise_convolution(image, weight, result, stride, padding, dilation, unknown)
        return
    if groups == 1 and 2 * result.size < image.size and max(stride) == 1:
        # Seen from the result, it is a convolution too, and one with fewer columns.
        sides = zip(kernel_size, dilation, padding, strict=True)
        mirrored = [gap * (width - 1) - pad for width, gap, pad in sides]
        if min(mirrored) >= 0 and max(kernel_size) > 1:
            view = np.flip(weight.swapaxes(0, 1), tuple(range(2, weight.ndim)))
            flipped = view.copy()
            _by_columns(2 - unknown, result, flipped, image, Geometry(stride, mirrored, dilation))
            if unknown == WEIGHT:
                view[...] = flipped
            return
    _by_columns(unknown, image, weight, result, geometry)


def _by_columns(
    unknown: int, image: Array, weight: Array, result: Array, geometry: Geometry
) -> None:
    """With each window of the image as a column, the result is the weight times the columns."""
    (batch, channels, *size), (_, filters, *counts) = image.shape, result.shape
    kernel_size, groups = weight.shape[2:], geometry.groups
    matrix = weight.reshape(groups, filters // groups, -1)
    # The image itself is then the columns of one sample.
    pointwise = size == counts and max(*kernel_size, *geometry.stride) == 1
    pointwise = pointwise and not any(geometry.padding)
    step = min(batch, -(-_COLUMNS // math.prod(counts)))
    scratch = np.empty(channels * math.prod([*kernel_size, step, *counts]), image.dtype)
    for start in range(0, batch, step):
        images, results = image[start : start + step], result[start : start + step]
        is_own_columns, samples = pointwise and len(images) == 1, len(images)
        windows = images if is_own_columns else scratch[: scratch.size // step * samples]
        windows = windows.reshape(channels, *kernel_size, samples, *counts)
        columns = windows.reshape(groups, matrix.shape[2], -1)
        if unknown != IMAGE and not is_own_columns:
            _core.unfold_windows(images, windows, *geometry[:3], False)
        if unknown == RESULT and samples == 1:
            np.matmul(matrix, columns, results.reshape(*matrix.shape[:2], -1))
        elif unknown == RESULT:
            results.swapaxes(0, 1)[...] = (matrix @ columns).reshape(filters, samples, *counts)
        else:
            rows = results.swapaxes(0, 1).reshape(*matrix.shape[:2], -1)
            if unknown == IMAGE:
                np.matmul(matrix.swapaxes(1, 2), rows, columns)
                if not is_own_columns:
                    _core.unfold_windows(images, windows, *geometry[:3], True)
            elif start:
                matrix += rows @ columns.swapaxes(1, 2)
            else:
                np.matmul(rows, columns.swapaxes(1, 2), matrix)


def _block_options(kernel_size: list[int], geometry: Geometry) -> tuple[list[int], ...]:
    return kernel_size, geometry.stride, geometry.padding * 2, geometry.dilation


@kernel
def unfold(x: Tensor, kernel_size: list[int], geometry: Geometry) -> Tensor:
    """The blocks of two-dimensional images, as (batch, channels * block, blocks)."""
    size, options = list(x.shape)[2:], _block_options(kernel_size, geometry)
    return linear_map(
        x, lambda x: _C_ops.unfold(x, *options), lambda x: fold(x, size, kernel_size, geometry)
    )


@kernel
def fold(x: Tensor, size: list[int], kernel_size: list[int], geometry: Geometry) -> Tensor:
    options = _block_options(kernel_size, geometry)
    return linear_map(
        x, lambda x: _C_ops.fold(x, size, *options), lambda x: unfold(x, kernel_size, geometry)
    )

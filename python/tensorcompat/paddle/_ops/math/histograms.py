"""Counting elements into bins."""

import math
from collections.abc import Sequence
from typing import Any

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Kind, info, kind
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ..rules.pointwise import select, tensor_argument
from ..rules.promotion import as_tensor
from ..rules.spellings import pure
from .comparison import everywhere
from .searching import searchsorted


@operation(pure("bincount"))
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    minlength, shape = integer(minlength), tensor_argument(input).shape
    if minlength < 0:
        raise RuntimeError(f"minlength cannot be negative: got {minlength}")
    if kind(input) != Kind.INTEGER or len(shape) != 1 or not everywhere(input >= 0):
        raise RuntimeError("bincount takes one dimension of integers that are not negative")
    if 0 in shape:
        return paddle.zeros([minlength], paddle.int64)
    if weights is not None:
        if weights.shape != shape:
            raise RuntimeError(f"weights must have the shape {list(shape)} of the input")
        weights = weights if weights.dtype is paddle.float32 else cast(weights, paddle.float64)
    return _C_ops.bincount(cast(input, paddle.int64), weights, minlength)


def _floats(input: Tensor) -> Tensor:
    if kind(tensor_argument(input)) != Kind.FLOAT:
        raise RuntimeError(f"a histogram needs floats, not {info(input.dtype).name}")
    return widen(input.detach())


def _limits(x: Tensor, given: Sequence[float] | None) -> tuple[float, float]:
    if given is None:
        given = (0, 1) if 0 in x.shape else (x.min().item(), x.max().item())
    low, high = map(float, given)
    if not -math.inf < low <= high < math.inf:
        raise RuntimeError(f"the range [{low}, {high}] must be finite and in order")
    return low, high


def _bin_count(bins: Any) -> int:
    if (count := integer(bins)) < 1:
        raise RuntimeError(f"there must be at least one bin, not {count}")
    return count


def _tally(index: Tensor, inside: Tensor, weight: Tensor | None, size: int) -> Tensor:
    """What is not inside goes to one more bin, which is dropped."""
    return bincount(select(inside, index, size), weight, size + 1)[:size].clone()


def _attached(result: Tensor, input: Tensor) -> Tensor:
    """In the dtype of the input and, as in PyTorch, requiring grad if that does."""
    result = cast(result, input.dtype)
    result.stop_gradient = not tracked(input)
    return result


@operation(pure("histc"), out=True)
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    x, bins = _floats(input).flatten(), _bin_count(bins)
    given = (float(min), float(max))
    low, high = _limits(x, None if given[0] == given[1] and 0 not in x.shape else given)
    if low == high:
        low, high = low - 1, high + 1
    start, end = as_tensor(low, x.dtype), as_tensor(high, x.dtype)
    index = cast((x - start) * bins / (end - start), paddle.int64)
    index = select(index >= bins, bins - 1, index)
    return _attached(_tally(index, (x >= start) & (x <= end), None, bins), input)


def _edges(x: Tensor, bins: Any, given: Sequence[float] | None, dtype: paddle.dtype) -> Tensor:
    if isinstance(bins, Tensor) and bins.shape:
        if bins.dtype is not dtype or len(bins.shape) > 1 or bins.shape[0] < 2:
            raise RuntimeError("bins must be one dimension of edges, in the dtype of the input")
        if given is not None:
            raise TypeError("give either the edges of the bins or a range, not both")
        return _C_ops.assign(bins.detach())
    low, high = _limits(x, given)
    if low == high:
        low, high = low - 0.5, high + 0.5
    # Rounded at the same points as PyTorch's, for an element that lies on an edge to fall alike.
    count, start, end = _bin_count(bins), as_tensor(low, x.dtype), as_tensor(high, x.dtype)
    step = (end - start) / as_tensor(count, x.dtype)
    start, end, step = (cast(value, paddle.float64) for value in (start, end, step))
    at = paddle.arange(count + 1, dtype=paddle.float64)
    return cast(select(at < (count + 1) // 2, start + step * at, end - step * (count - at)), dtype)


@operation("torch.histogramdd")
def histogramdd(
    input: Tensor,
    bins: Any,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Any:
    if len(tensor_argument(input).shape) < 2:
        raise RuntimeError("histogramdd takes points along the last of at least two dimensions")
    width = input.shape[-1]
    bins = bins if isinstance(bins, list | tuple) else [bins] * width
    if len(bins) != width or (range is not None and len(range) != 2 * width):
        raise RuntimeError(f"bins needs {width} items, and range {2 * width}")
    if weight is not None:
        if weight.dtype is not input.dtype or weight.shape != input.shape[:-1]:
            raise RuntimeError("weight needs one value for each point, in the dtype of the input")
        weight = widen(weight.detach()).flatten()
    points = _floats(input).flatten(0, -2)
    index = paddle.zeros(points.shape[:1], paddle.int64)
    inside, volume, all_edges = index == 0, paddle.ones([], points.dtype), []
    for column, wanted in enumerate(bins):
        x = points[:, column]
        limits = None if range is None else range[2 * column : 2 * column + 2]
        all_edges.append(_edges(x, wanted, limits, input.dtype))
        edges = widen(all_edges[-1])
        size = edges.shape[0] - 1
        place = searchsorted(edges, x, right=True) - 1
        index = index * size + select(place == size, size - 1, place)  # the last bin is closed
        inside = inside & (x >= edges[0]) & (x <= edges[-1])
        volume = volume.unsqueeze(-1) * (edges[1:] - edges[:-1])
    counts = cast(_tally(index, inside, weight, math.prod(volume.shape)), points.dtype)
    counts = _C_ops.reshape(counts, volume.shape)
    counts = counts / counts.sum() / volume if density else counts
    return named_result("histogramdd", "hist bin_edges")(
        _attached(counts, input), tuple(_attached(edges, input) for edges in all_edges)
    )


@operation(pure("histogram"), out=True)
def histogram(
    input: Tensor,
    bins: Any = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Any:
    points = tensor_argument(input).flatten().unsqueeze(1)
    weight = None if weight is None else weight.flatten()
    counts, (edges,) = histogramdd(points, [bins], range, weight, density)
    return named_result("histogram", "hist bin_edges")(counts, edges)

"""Counting elements into bins."""

from collections.abc import Sequence
from typing import Any

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import Kind, float32, float64, info, int64, kind
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._base.results import named_result
from tensorcompat.paddle._kernels import creation, sorting, views
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._kernels.comparisons import refuse
from tensorcompat.paddle._kernels.grads import tracked

from ..rules.operation import operation
from ..rules.pointwise import is_float, tensor_argument

__builtins__ = PORTED


@operation("bincount")
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    minlength, shape = integer(minlength), tensor_argument(input).shape
    if minlength < 0:
        raise RuntimeError(f"minlength cannot be negative: got {minlength}")
    usage = "bincount takes one dimension of integers that are not negative"
    if kind(input) != Kind.INTEGER or len(shape) != 1:
        raise RuntimeError(usage)
    if 0 in shape:
        return input.new_zeros(minlength, dtype=int64)
    refuse(input < 0, usage)
    if weights is not None:
        if weights.shape != shape:
            raise RuntimeError(f"weights must have the shape {list(shape)} of the input")
        weights = weights if weights.dtype is float32 else weights.double()
    return sorting.bincount(input, weights, minlength)


def _floats(input: Tensor) -> Tensor:
    if not is_float(tensor_argument(input)):
        raise RuntimeError(f"a histogram needs floats, not {info(input.dtype).name}")
    return widen(input.detach())


def _limits(x: Tensor, given: Sequence[float] | None, margin: float) -> tuple[Tensor, Tensor]:
    """The ends of the bins. Equal ones are moved apart by `margin`."""
    if given is None and 0 not in x.shape:
        low, high = x.aminmax()
    else:
        low, high = (creation.scalar(float(end), x) for end in ((0, 1) if given is None else given))
    refuse(
        ~(low.isfinite() & high.isfinite() & (low <= high)),
        "the range of a histogram must be finite and in order",
    )
    return where(low == high, low - margin, low), where(low == high, high + margin, high)


def _bin_count(bins: Any) -> int:
    if (count := integer(bins)) < 1:
        raise RuntimeError(f"there must be at least one bin, not {count}")
    return count


def _tally(index: Tensor, inside: Tensor, weight: Tensor | None, size: int) -> Tensor:
    """What is not inside goes to one more bin, which is dropped."""
    if index.is_meta:
        return (index if weight is None else weight).new_empty(size)
    return bincount(where(inside, index, size), weight, size + 1)[:size].clone()


def _attached(result: Tensor, input: Tensor) -> Tensor:
    """In the dtype of the input and, as in PyTorch, requiring grad if that does."""
    return cast(result, input.dtype).requires_grad_(tracked(input))


@operation("histc", out=True)
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    x, bins = _floats(input).flatten(), _bin_count(bins)
    given = (float(min), float(max))
    low, high = _limits(x, None if given[0] == given[1] and 0 not in x.shape else given, 1)
    index = ((x - low) * bins / (high - low)).long().clamp(max=bins - 1)
    return _attached(_tally(index, (x >= low) & (x <= high), None, bins), input)


def _edges(x: Tensor, bins: Any, given: Sequence[float] | None, dtype: DType) -> Tensor:
    if isinstance(bins, Tensor) and bins.shape:
        if bins.dtype is not dtype or bins.ndim > 1 or bins.shape[0] < 2:
            raise RuntimeError("bins must be one dimension of edges, in the dtype of the input")
        if given is not None:
            raise TypeError("give either the edges of the bins or a range, not both")
        return bins.detach().clone()
    # Rounded at the same points as PyTorch's, for an element that lies on an edge to fall alike.
    (low, high), count = _limits(x, given, 0.5), _bin_count(bins)
    step = (high - low) / count
    at = torch.arange(count + 1, dtype=float64, device=x.device)
    return cast(where(at < (count + 1) // 2, low + step * at, high - step * (count - at)), dtype)


@operation("torch.histogramdd")
def histogramdd(
    input: Tensor,
    bins: Any,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Any:
    if tensor_argument(input).ndim < 2:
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
    index = points.new_zeros(points.shape[:1], dtype=int64)
    inside, volume, all_edges = index == 0, points.new_ones(()), []
    for column, wanted in enumerate(bins):
        x = points[:, column]
        limits = None if range is None else range[2 * column : 2 * column + 2]
        all_edges.append(_edges(x, wanted, limits, input.dtype))
        edges = widen(all_edges[-1])
        size = edges.shape[0] - 1
        place = torch.searchsorted(edges, x, right=True) - 1
        index = index * size + place.clamp(max=size - 1)  # the last bin is closed
        inside = inside & (x >= edges[0]) & (x <= edges[-1])
        volume = volume.unsqueeze(-1) * edges.diff()
    counts = cast(_tally(index, inside, weight, volume.numel()), points.dtype)
    counts = views.reshape(counts, volume.shape)
    counts = counts / counts.sum() / volume if density else counts
    return named_result("histogramdd", "hist bin_edges")(
        _attached(counts, input), tuple(_attached(edges, input) for edges in all_edges)
    )


@operation("histogram", out=True)
def histogram(
    input: Tensor,
    bins: Any = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Any:
    if weight is not None and weight.shape != tensor_argument(input).shape:
        raise RuntimeError(f"weight must have the shape {list(input.shape)} of the input")
    points = tensor_argument(input).flatten().unsqueeze(1)
    weight = None if weight is None else weight.flatten()
    counts, (edges,) = histogramdd(points, [bins], range, weight, density)
    return named_result("histogram", "hist bin_edges")(counts, edges)

"""Finding values among others."""

import math

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import bool_, int32, int64
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import sorting, views
from tensorcompat.paddle._kernels.arithmetic import where
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.comparisons import may_hold, refuse

from ..rules.operation import operation
from ..rules.pointwise import is_float, tensor_argument
from ..rules.promotion import Operand, promoted
from ..rules.reduction import ordered

__builtins__ = PORTED


def _bisect(lines: Tensor, values: Tensor, right: bool) -> Tensor:
    """Where the values of each row of a matrix belong in that row of `lines`."""
    found = sorting.searchsorted(lines, values, right)
    if not is_float(values) or not may_hold(values.isinf()):
        return found
    # An infinity stands just beyond the last finite number on its side.
    largest = torch.finfo(values.dtype).max
    beyond = sorting.searchsorted(lines, values.clamp(-largest, largest), not right)
    if right:
        return where(values.isneginf(), beyond, found)
    return where(values.isneginf(), 0, where(values.isposinf(), beyond, found))


@operation("torch.searchsorted", out=True)
def searchsorted(
    sorted_sequence: Tensor,
    input: Operand,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    if side not in (None, "left", "right") or (right and side == "left"):
        raise RuntimeError(f"side must be 'left' or 'right' and agree with right, not {side!r}")
    lines, values = promoted(tensor_argument(sorted_sequence), input)
    lines, values, shape = ordered(lines.detach()), values.detach(), values.shape
    if not lines.shape or (lines.ndim > 1 and lines.shape[:-1] != shape[:-1]):
        raise RuntimeError(
            f"cannot search {list(lines.shape)} for {list(shape)}: the sorted tensor must have "
            "one dimension, or differ from the values in its last one only"
        )
    if sorter is not None and (sorter.shape != lines.shape or sorter.dtype is not int64):
        raise RuntimeError("sorter must be an int64 tensor with the shape of the sorted tensor")
    dtype = int32 if out_int32 else int64
    if 0 in shape or 0 in lines.shape:
        return values.new_zeros(shape, dtype=dtype)
    if sorter is not None:
        refuse((sorter < 0) | (sorter >= lines.shape[-1]), "an index of sorter is out of range")
        lines = lines.gather(-1, sorter)
    lines = lines.reshape(-1, lines.shape[-1])
    found = _bisect(lines, values.reshape(lines.shape[0], -1), bool(right) or side == "right")
    return cast(views.reshape(found, shape), dtype)


@operation("torch.bucketize", out=True)
def bucketize(
    input: Operand, boundaries: Tensor, *, out_int32: bool = False, right: bool = False
) -> Tensor:
    if tensor_argument(boundaries).ndim != 1:
        raise RuntimeError(f"boundaries must have one dimension, not {list(boundaries.shape)}")
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


@operation("torch.isin", out=True)
def isin(
    elements: Operand | None = None,
    test_elements: Operand | None = None,
    *,
    assume_unique: bool = False,  # only a hint
    invert: bool = False,
    element: Operand | None = None,
    test_element: Operand | None = None,
) -> Tensor:
    spellings = [(elements, element), (test_elements, test_element)]
    if any((many is None) == (one is None) for many, one in spellings):
        raise TypeError("isin takes elements and test_elements, once each")
    given = [one if many is None else many for many, one in spellings]
    values, pool = (tensor.detach() for tensor in promoted(*given))
    if 0 in pool.shape or 0 in values.shape:
        return values.new_full(values.shape, invert, dtype=bool_)
    pool = pool.flatten().sort().values
    # NaN is sorted last, where it would mislead the search.
    place = searchsorted(pool.nan_to_num(math.inf, math.inf, -math.inf), values)
    found = pool.take(place.clamp(max=len(pool) - 1)) == values
    return ~found if invert else found

"""Finding values among others."""

import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._kernels.casts import cast, widen

from ..rules.operation import operation
from ..rules.pointwise import select, tensor_argument
from ..rules.promotion import Operand, promoted
from .comparison import everywhere
from .sorting import sort


def _bisect(lines: Tensor, values: Tensor, right: bool) -> Tensor:
    """Where the values of each row of a matrix belong in that row of `lines`."""
    if everywhere(_C_ops.isfinite(values)) and everywhere(_C_ops.isfinite(lines)):
        return _C_ops.searchsorted(lines, values, False, right)
    # Paddle's search puts NaN and both infinities at the end.
    size = lines.shape[1]
    low, high = (paddle.full(values.shape, end, paddle.int64) for end in (0, size))
    for _ in range(size.bit_length()):
        middle, open_ = (low + high) // 2, low < high
        probe = _C_ops.take_along_axis(lines, select(open_, middle, 0), 1)
        before = (probe > values if right else probe >= values) | ~open_
        low, high = select(before, low, middle + 1), select(before, middle, high)
    return low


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
    lines, values, shape = widen(lines.detach()), widen(values.detach()), values.shape
    if not lines.shape or (len(lines.shape) > 1 and lines.shape[:-1] != shape[:-1]):
        raise RuntimeError(
            f"cannot search {list(lines.shape)} for {list(shape)}: the sorted tensor must have "
            "one dimension, or differ from the values in its last one only"
        )
    if sorter is not None and (sorter.shape != lines.shape or sorter.dtype is not paddle.int64):
        raise RuntimeError("sorter must be an int64 tensor with the shape of the sorted tensor")
    dtype = paddle.int32 if out_int32 else paddle.int64
    if 0 in shape or 0 in lines.shape:
        return paddle.zeros(shape, dtype)
    if sorter is not None:
        if not everywhere((sorter >= 0) & (sorter < lines.shape[-1])):
            raise RuntimeError("an index of sorter is out of range")
        lines = _C_ops.take_along_axis(lines, sorter, len(lines.shape) - 1)
    lines = _C_ops.reshape(lines, [-1, lines.shape[-1]])
    found = _bisect(lines, _C_ops.reshape(values, [lines.shape[0], -1]), right or side == "right")
    return cast(_C_ops.reshape(found, shape), dtype)


@operation("torch.bucketize", out=True)
def bucketize(
    input: Operand, boundaries: Tensor, *, out_int32: bool = False, right: bool = False
) -> Tensor:
    if len(tensor_argument(boundaries).shape) != 1:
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
    values, pool = (widen(tensor.detach()) for tensor in promoted(*given))
    if 0 not in pool.shape:
        pool = _C_ops.masked_select(pool, ~_C_ops.isnan(pool))
    if 0 in pool.shape or 0 in values.shape:
        return paddle.full(values.shape, invert, paddle.bool)
    pool = sort(pool).values
    found = searchsorted(pool, values) < searchsorted(pool, values, right=True)
    return ~found if invert else found

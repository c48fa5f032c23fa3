"""Paddle's kernel for embeddings, on the inputs for which it is right."""

import paddle
from paddle import Tensor, _C_ops

from .memory import to_array

float32, int32, int64 = paddle.float32, paddle.int32, paddle.int64


def rows_by_kernel(input: Tensor, weight: Tensor, padding_idx: int | None = None) -> Tensor | None:
    shape, sizes, dtype = input.shape, weight.shape, input.dtype
    plain = shape and len(sizes) == 2 and 0 not in shape and 0 not in sizes
    if not (plain and weight.dtype is float32 and (dtype is int64 or dtype is int32)):
        return None
    # Paddle's padding index also zeroes the result, where PyTorch's stops only the gradient.
    if padding_idx is not None and to_array(weight)[padding_idx].any():
        return None
    try:
        return _C_ops.embedding(input, weight, -1 if padding_idx is None else padding_idx, False)
    except ValueError as error:
        raise IndexError(f"an index is outside the {sizes[0]} embeddings") from error

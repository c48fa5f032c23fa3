"""Paddle's sparse tensors, as containers only: its kernels for them mishandle repeated indices."""

from collections.abc import Sequence

import paddle
from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import info
from tensorcompat.paddle._base.errors import unsupported

from .views import contiguous


def pack(target: Tensor, indices: Sequence[Tensor], values: Tensor, shape: Sequence[int]) -> None:
    """Make `target` a COO tensor with one tensor of indices, or a CSR tensor with two."""
    if info(values.dtype).name in ("bool", "int8", "bfloat16", "float8_e4m3fn", "float8_e5m2"):
        raise unsupported(
            "torch.sparse_coo_tensor", "bool, int8, bfloat16 or float8", "Paddle has no kernels"
        )
    indices, values = [contiguous(index) for index in indices], contiguous(values)
    if len(indices) == 1:
        packed = _C_ops.sparse_sparse_coo_tensor(values, *indices, list(shape))
    else:
        make = paddle.base.core.eager.sparse_csr_tensor
        packed = make(*indices, values, list(shape), values.stop_gradient)
    Tensor.reconstruct_from_(target, packed, False)


def unpack(x: Tensor) -> tuple[list[Tensor], Tensor, list[int], bool]:
    """The indices, values and shape of a tensor that Paddle code made, and if it is coalesced."""
    if x.is_sparse_coo():
        return [x.indices()], x.values(), list(x.shape), x.is_coalesced()
    return [x.crows(), x.cols()], x.values(), list(x.shape), False


def is_dense(x: Tensor) -> bool:
    return not Tensor.is_sparse(x)

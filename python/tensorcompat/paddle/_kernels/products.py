"""Products of matrices."""

from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor

from .kernel import kernel


@kernel
def matmul(x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False) -> Tensor:
    return _C_ops.matmul(x, y, transpose_x, transpose_y)

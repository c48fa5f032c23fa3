"""The usual case of the class losses in few kernels, as it ends most training steps.

Paddle's fused kernels will not do: that of cross entropy overwrites what a second backward pass
needs, and that of nll_loss corrupts memory when every target is ignored.
"""

import numpy as np
import paddle
from paddle import Tensor, _C_ops

from tensorcompat.paddle._kernels.aliasing import index_tensor

from .softmax import log_softmax


def usual_loss(
    rows: Tensor, target: Tensor, ignore_index: int, reduction: str, *, logits: bool
) -> Tensor | None:
    """The unweighted mean or sum over float32 rows; None for any other call, or a wrong one."""
    shape = rows.shape
    usual = len(shape) == 2 and rows.dtype is paddle.float32 and target.dtype is paddle.int64
    if not usual or reduction not in ("mean", "sum"):
        return None
    labels = target.numpy()
    if labels.shape != (shape[0],):
        return None
    (counted,) = (labels != ignore_index).nonzero()
    labels = labels[counted]
    if not labels.size or labels.view(np.uint64).max() >= shape[1]:  # as is a negative one
        return None
    flat = _C_ops.reshape(log_softmax(rows, 1) if logits else rows, [-1])
    total = _C_ops.sum(
        _C_ops.gather(flat, index_tensor(counted * shape[1] + labels), 0), [], None, False
    )
    return _C_ops.scale(total, -1 / labels.size if reduction == "mean" else -1.0, 0.0, True)

"""The usual case of `nll_loss` in four kernels, as it ends most training steps."""

import numpy as np
from paddle import Tensor, _C_ops

from .._rules.aliasing import index_tensor


def usual_nll(rows: Tensor, target: Tensor, ignore_index: int, mean: bool) -> Tensor | None:
    """The unweighted mean or sum over float32 rows; None if no label counts or one is wrong."""
    labels, classes = target.numpy(), rows.shape[1]
    counted = np.flatnonzero(labels != ignore_index)
    labels = labels[counted]
    if not labels.size or labels.min() < 0 or labels.max() >= classes:
        return None
    picked = _C_ops.gather(_C_ops.reshape(rows, [-1]), index_tensor(counted * classes + labels), 0)
    total = _C_ops.sum(picked, [], None, False)
    return _C_ops.scale(total, -1 / labels.size if mean else -1.0, 0.0, True)

"""Compiled loops for small float32 tensors on the CPU, when no gradient is recorded.

They do only what is exactly rounded, so a result is the same with and without a gradient.
"""

from typing import Any

import paddle
from paddle import _C_ops

from tensorcompat._core import small_floats
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import bool_, float32

from .kernel import Kernel
from .places import CPU

_READERS = "dtype shape stop_gradient is_contiguous data_ptr _bump_inplace_version"
# In the order of `Access` in csrc/cpu/small_floats.cpp.
_ACCESS = (
    Tensor,
    *(vars(Tensor)[name] for name in _READERS.split()),
    paddle.base.core._has_grad,
    _C_ops.empty_like,
    float32,
    bool_,
    CPU,
)


def speed_up(*kernels: Kernel[..., Any]) -> None:
    """Put the loop of each kernel's name before its CPU form, which takes all other operands."""
    for kernel in kernels:
        kernel.function = small_floats(kernel.__name__, kernel.function, _ACCESS)

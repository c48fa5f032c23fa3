"""Paddle's in-place kernels on an accelerator.

Where a device lacks one, Paddle runs the CPU's, and leaves the tensor on new memory with a new
version counter. Its views and its base would never see the write.
"""

from functools import partial
from typing import Any

from tensorcompat.paddle._base.classes import Tensor

from . import memory
from .kernel import Kernel


def keep_memory(*kernels: Kernel[..., Any]) -> None:
    """For kernels that change contiguous tensors, unrecorded, and return the first or None."""
    for kernel in kernels:
        kernel.accelerated = partial(through_aliases, kernel.portable)


def through_aliases(function: Any, *args: Any) -> Any:
    lent = [memory.alias.portable(x) if isinstance(x, Tensor) else x for x in args]
    result = function(*lent)
    for x, alias in zip(args, lent, strict=True):
        if isinstance(x, Tensor) and 0 not in x.shape and not alias._is_shared_buffer_with(x):
            memory.alias.portable(x).copy_(alias, False)
    args[0]._bump_inplace_version()
    return result if result is None else args[0]

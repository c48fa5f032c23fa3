"""The meta device, whose tensors have a shape, a dtype and strides, and no data.

A kernel that is given such a tensor, or the device itself, runs a rule in place of its body: one of
`results` if it makes a new tensor, of `memory` if it views, changes or asks about one, or of
`backward`. A kernel that is made of other kernels needs none.
"""

from . import backward, memory, results
from .dispatch import run_kernel
from .tensors import MetaParameter, MetaTensor, with_history

__all__ = [
    "MetaParameter",
    "MetaTensor",
    "backward",
    "memory",
    "results",
    "run_kernel",
    "with_history",
]

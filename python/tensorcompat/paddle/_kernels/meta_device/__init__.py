"""The meta device, whose tensors have a shape, a dtype and strides, and no data.

A kernel that is given such a tensor, or the device itself, runs a rule in place of its body: one of
`results` if it makes a new tensor, and one of `memory` if it views, changes or asks about one.
"""

from . import memory, results
from .dispatch import run_kernel
from .tensors import MetaParameter, MetaTensor, with_history

__all__ = ["MetaParameter", "MetaTensor", "memory", "results", "run_kernel", "with_history"]

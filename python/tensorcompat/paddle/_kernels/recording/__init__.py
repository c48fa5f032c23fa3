"""Recording calls of kernels into a program of Paddle's, for `export`.

A recorded tensor is described as on the meta device, and stands for a value of the program. Most
kernels are recorded by running their portable body while Paddle is in static mode. The others have
a rule: in `memory` if they view or change a tensor, and in `results` if they need a size.
"""

from . import memory, results
from .program import Program
from .recorder import Recorder
from .sizes import Assumption, Sizes, names_in, with_values
from .tensors import RecordedTensor

__all__ = [
    "Assumption",
    "Program",
    "RecordedTensor",
    "Recorder",
    "Sizes",
    "memory",
    "names_in",
    "results",
    "with_values",
]

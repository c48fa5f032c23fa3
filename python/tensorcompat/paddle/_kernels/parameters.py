"""Parameters, which are of Paddle's own class so that its optimizers and layers take them."""

from tensorcompat.paddle._base.attributes import MADE_BY_PORT
from tensorcompat.paddle._base.classes import ParameterBase, Tensor

from .grads import LEAVES
from .kernel import kernel

# What Paddle keeps in the `__dict__` of each parameter.
PADDLE_SETTINGS = (
    "optimize_attr",
    "regularizer",
    "do_model_average",
    "need_clip",
    "is_distributed",
)


@kernel
def parameter(data: Tensor, requires_grad: bool, cls: type[Tensor] = ParameterBase) -> Tensor:
    """A leaf on the memory of `data`."""
    made = ParameterBase.__new__(getattr(cls, "_class_with_data", cls))  # see MetaParameter
    ParameterBase.__init__(made, list(data.shape), data.dtype)
    made.get_tensor()._share_data_nocheck_with(data.get_tensor())
    made.stop_gradient = not requires_grad
    vars(made)[MADE_BY_PORT] = True
    LEAVES[id(made)] = made
    return made

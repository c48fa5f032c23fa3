"""Tensors of a user's class."""

from typing import Any

from tensorcompat.paddle._base.classes import ParameterBase, Tensor

from . import aliasing
from .meta_device.tensors import MetaTensor, class_without_data
from .parameters import parameter


def with_class(tensor: Tensor, cls: Any) -> Tensor:
    """What takes the place of a new tensor, with its memory and its history."""
    cls = getattr(cls, "_class_with_data", cls)
    if issubclass(cls, ParameterBase):
        made = parameter(tensor, False, cls)
    else:
        made = Tensor.__new__(class_without_data(cls) if isinstance(tensor, MetaTensor) else cls)
    made.reconstruct_from_(tensor, False)
    vars(made).update(vars(tensor))
    return aliasing.link(made, tensor) if aliasing.BASE in vars(tensor) else made

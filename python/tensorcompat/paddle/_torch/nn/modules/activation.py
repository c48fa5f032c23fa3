"""The activation layer that has parameters."""

from typing import Any

from paddle import Tensor

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.nn.activations import prelu

from ..init import constant_
from ..parameter import empty_parameter
from .module import Module

__builtins__ = PORTED


@covers("nn.PReLU")
class PReLU(Module):
    def __init__(
        self, num_parameters: int = 1, init: float = 0.25, device: Any = None, dtype: Any = None
    ) -> None:
        super().__init__()
        self.num_parameters, self.init = num_parameters, init
        self.weight = empty_parameter(num_parameters, device, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        constant_(self.weight, self.init)

    def forward(self, input: Tensor) -> Tensor:
        return prelu(input, self.weight)

    def extra_repr(self) -> str:
        return f"num_parameters={self.num_parameters}"

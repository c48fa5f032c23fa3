"""The activation layer that has parameters."""

from typing import Any

from paddle import Tensor

from .._builtins import PORTED
from .._declare import covers
from .activations import prelu
from .init import constant_
from .module import Module
from .parameter import empty_parameter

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

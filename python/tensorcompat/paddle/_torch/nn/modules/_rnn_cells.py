"""Layers that take one step of a recurrence."""

from typing import Any

from paddle import Tensor

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.nn._recurrence import State, Weights, check_input, first_state, step

from .. import init
from ..parameter import empty_parameter
from ._module_members import changed_settings
from .module import Module

__builtins__ = PORTED


@covers("nn.RNNCellBase")
class RNNCellBase(Module):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool,
        num_chunks: int,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.input_size, self.hidden_size, self.bias = input_size, hidden_size, bias
        gates = num_chunks * hidden_size
        self.weight_ih = empty_parameter((gates, input_size), device, dtype)
        self.weight_hh = empty_parameter((gates, hidden_size), device, dtype)
        for name in ("bias_ih", "bias_hh"):
            self.register_parameter(name, empty_parameter(gates, device, dtype) if bias else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init.symmetric_uniform_(self.parameters(), self.hidden_size)

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}" + changed_settings(self, bias=True)

    def _step(self, mode: str, input: Tensor, hx: Any) -> State:
        weights = Weights(self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh)
        check_input(input, self.input_size, weights.weight_ih.dtype, (1, 2))
        shapes = [(*input.shape[:-1], self.hidden_size)] * (2 if mode == "LSTM" else 1)
        return step(mode, input, first_state(hx, shapes, input), weights)


@covers("nn.RNNCell")
class RNNCell(RNNCellBase):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 1, device, dtype)
        self.nonlinearity = nonlinearity

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        if self.nonlinearity not in ("tanh", "relu"):
            raise RuntimeError(f"nonlinearity is 'tanh' or 'relu', not {self.nonlinearity!r}")
        return self._step(f"RNN_{self.nonlinearity.upper()}", input, hx)[0]

    def extra_repr(self) -> str:
        return super().extra_repr() + changed_settings(self, nonlinearity="tanh")


class _GatedCell(RNNCellBase):
    _gates: int

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, self._gates, device, dtype)


@covers("nn.LSTMCell")
class LSTMCell(_GatedCell):
    _gates = 4

    def forward(self, input: Tensor, hx: State | None = None) -> State:
        return self._step("LSTM", input, hx)


@covers("nn.GRUCell")
class GRUCell(_GatedCell):
    _gates = 3

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._step("GRU", input, hx)[0]

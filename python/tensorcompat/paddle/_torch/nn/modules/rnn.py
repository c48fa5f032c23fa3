"""Recurrent layers: stacks that run over whole sequences, and cells that take one step."""

import numbers
import warnings
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.recurrent import GATES, State
from tensorcompat.paddle._ops.nn.recurrence import check_state

from .. import init
from ..parameter import empty_parameter
from ..utils.rnn import PackedSequence
from ._module_members import changed_settings
from .module import Module

__builtins__ = PORTED


@covers("nn.RNNBase")
class RNNBase(Module):
    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: Any = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if mode not in GATES:
            raise ValueError(f"mode is one of {list(GATES)}, not {mode!r}")
        if (
            isinstance(dropout, bool)
            or not isinstance(dropout, numbers.Real)
            or not 0 <= float(dropout) <= 1
        ):
            raise ValueError(f"dropout is a probability, not {dropout!r}")
        if not (isinstance(bias, bool) and isinstance(batch_first, bool)):
            raise TypeError(f"bias and batch_first are bools, not {bias!r} and {batch_first!r}")
        if min(input_size, hidden_size, num_layers) <= 0 or not 0 <= proj_size < hidden_size:
            raise ValueError(
                f"input_size {input_size}, hidden_size {hidden_size} and num_layers {num_layers} "
                f"must be positive, and proj_size {proj_size} at least 0 and below hidden_size"
            )
        if dropout and num_layers == 1:
            warnings.warn("dropout acts between layers, so not with num_layers=1", stacklevel=3)
        self.mode: str = mode
        self.input_size: int = input_size
        self.hidden_size: int = hidden_size
        self.num_layers: int = num_layers
        self.bias: bool = bias
        self.batch_first: bool = batch_first
        self.dropout: float = float(dropout)
        self.bidirectional: bool = bidirectional
        self.proj_size: int = proj_size

        gates, width = GATES[mode] * hidden_size, proj_size or hidden_size
        directions = ("", "_reverse") if bidirectional else ("",)
        self._all_weights: list[list[str]] = []
        for layer in range(num_layers):
            features = width * len(directions) if layer else input_size
            shapes: dict[str, Any] = {"weight_ih": (gates, features), "weight_hh": (gates, width)}
            shapes |= {"bias_ih": gates, "bias_hh": gates} if bias else {}
            shapes |= {"weight_hr": (proj_size, hidden_size)} if proj_size else {}
            for direction in directions:
                self._all_weights.append([f"{kind}_l{layer}{direction}" for kind in shapes])
                for name, shape in zip(self._all_weights[-1], shapes.values(), strict=True):
                    self.register_parameter(name, empty_parameter(shape, device, dtype))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init.symmetric_uniform_(self.parameters(), self.hidden_size)

    def flatten_parameters(self) -> None:
        """Arranges memory for cuDNN, so on the CPU PyTorch does nothing either."""

    @property
    def all_weights(self) -> list[list[Tensor]]:
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    @property
    def _flat_weights_names(self) -> list[str]:
        return [name for names in self._all_weights for name in names]

    def extra_repr(self) -> str:
        sizes = changed_settings(self, proj_size=0, num_layers=1)
        rest = changed_settings(self, bias=True, batch_first=False, dropout=0, bidirectional=False)
        return f"{self.input_size}, {self.hidden_size}{sizes}{rest}"


class _Stack(RNNBase):
    def forward(self, input: Tensor | PackedSequence, hx: Any = None) -> tuple[Any, Any]:
        run = self._run_packed if isinstance(input, PackedSequence) else self._run_padded
        output, state = run(input, hx)
        return output, _as_hx(state)

    def _run_padded(self, input: Tensor, hx: Any) -> tuple[Tensor, State]:
        _check_rank(input, 2, 3)
        if input.dim() == 3:
            state = self._first_state(hx, [input.shape[not self.batch_first]], input)
            return self._layers([input], state, self.batch_first)
        state = [tensor.unsqueeze(1) for tensor in self._first_state(hx, [], input)]
        output, state = self._layers([input.unsqueeze(1)], state, False)
        return output.squeeze(1), [tensor.squeeze(1) for tensor in state]

    def _run_packed(self, input: PackedSequence, hx: Any) -> tuple[PackedSequence, State]:
        _check_rank(input.data, 2)
        state = self._first_state(hx, input.batch_sizes[:1].tolist(), input.data)
        data, state = self._layers(input[:2], _reordered(state, input.sorted_indices))
        return input._replace(data=data), _reordered(state, input.unsorted_indices)

    def _first_state(self, hx: Any, batch: Any, input: Tensor) -> State:
        widths = [self.proj_size or self.hidden_size] + [self.hidden_size] * (self.mode == "LSTM")
        return _first_state(hx, [(len(self._all_weights), *batch, size) for size in widths], input)

    def _layers(self, inputs: Any, state: State, *batch_first: bool) -> tuple[Tensor, State]:
        weights = [getattr(self, name) for name in self._flat_weights_names]
        settings = self.bias, self.num_layers, self.dropout, self.training, self.bidirectional
        run = getattr(torch, self.mode.lower())
        output, *state = run(*inputs, _as_hx(state), weights, *settings, *batch_first)
        return output, state


def _check_rank(input: Tensor, *ranks: int) -> None:
    if input.dim() not in ranks:
        expected = " or ".join(map(str, ranks))
        raise ValueError(f"expected an input of {expected} dimensions, not {input.dim()}")


def _first_state(hx: Any, shapes: list[tuple[int, ...]], input: Tensor) -> State:
    """The state that was given, checked against its shapes, or zeros."""
    if hx is None:
        return [input.new_zeros(shape) for shape in shapes]
    check_state(state := [hx] if len(shapes) == 1 else list(hx), shapes)
    return state


def _as_hx(state: State) -> Any:
    return tuple(state) if len(state) > 1 else state[0]


def _reordered(state: State, order: Tensor | None) -> State:
    return state if order is None else [tensor.index_select(1, order) for tensor in state]


def _refuse_projection(kwargs: dict[str, Any]) -> None:
    if "proj_size" in kwargs:
        raise ValueError("proj_size is for LSTM only")


@covers("nn.LSTM")
class LSTM(_Stack):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("LSTM", *args, **kwargs)


@covers("nn.GRU")
class GRU(_Stack):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        _refuse_projection(kwargs)
        super().__init__("GRU", *args, **kwargs)


@covers("nn.RNN")
class RNN(_Stack):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        _refuse_projection(kwargs)
        nonlinearity = args[3] if len(args) > 3 else kwargs.pop("nonlinearity", "tanh")
        if nonlinearity not in ("tanh", "relu"):
            raise ValueError(f"nonlinearity is 'tanh' or 'relu', not {nonlinearity!r}")
        super().__init__(f"RNN_{nonlinearity.upper()}", *args[:3], *args[4:], **kwargs)
        self.nonlinearity = nonlinearity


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

    def _step(self, mode: str, input: Tensor, hx: Any) -> Any:
        _check_rank(input, 1, 2)
        shapes = [(*input.shape[:-1], self.hidden_size)] * (2 if mode == "lstm" else 1)
        weights = self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh
        cell = getattr(torch, f"{mode}_cell")
        return cell(input, _as_hx(_first_state(hx, shapes, input)), *weights)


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
        return self._step(f"rnn_{self.nonlinearity}", input, hx)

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
        return self._step("lstm", input, hx)


@covers("nn.GRUCell")
class GRUCell(_GatedCell):
    _gates = 3

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._step("gru", input, hx)

"""Recurrent layers: stacks that run over whole sequences, and cells that take one step."""

import functools
import numbers
import warnings
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.recurrent import GATES, State
from tensorcompat.paddle._ops.nn._recurrence import (
    Weights,
    check_input,
    first_state,
    step,
    sweep,
    sweep_packed,
)

from .. import init
from ..parameter import empty_parameter
from ..utils.rnn import PackedSequence, checked_batch_sizes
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
        return output, tuple(state) if self.mode == "LSTM" else state[0]

    def _run_padded(self, input: Tensor, hx: Any) -> tuple[Tensor, State]:
        check_input(input, self.input_size, self.weight_ih_l0.dtype, (2, 3))
        turned = self.batch_first and input.dim() == 3
        input = input.transpose(0, 1) if turned else input
        if input.shape[0] == 0:
            raise RuntimeError("a recurrent layer needs a sequence of at least one step")
        state = self._first_state(hx, input.shape[1:-1], input)
        if input.dim() == 3:
            output, state = self._layers(sweep, input, state)
            return output.transpose(0, 1) if turned else output, state
        output, state = self._layers(sweep, input.unsqueeze(1), [t.unsqueeze(1) for t in state])
        return output.squeeze(1), [tensor.squeeze(1) for tensor in state]

    def _run_packed(self, input: PackedSequence, hx: Any) -> tuple[PackedSequence, State]:
        check_input(input.data, self.input_size, self.weight_ih_l0.dtype, (2,))
        sizes = checked_batch_sizes(input)
        state = _reordered(self._first_state(hx, sizes[:1], input.data), input.sorted_indices)
        data, state = self._layers(functools.partial(sweep_packed, sizes), input.data, state)
        return input._replace(data=data), _reordered(state, input.unsorted_indices)

    def _first_state(self, hx: Any, batch: Any, input: Tensor) -> State:
        widths = [self.proj_size or self.hidden_size] + [self.hidden_size] * (self.mode == "LSTM")
        return first_state(hx, [(len(self._all_weights), *batch, size) for size in widths], input)

    def _layers(self, run: Callable[..., Any], rows: Tensor, state: State) -> tuple[Tensor, State]:
        units = [
            Weights(*unit) if self.bias else Weights(unit[0], unit[1], None, None, *unit[2:])
            for unit in self.all_weights
        ]
        remaining = zip(units, *(tensor.unbind() for tensor in state), strict=True)
        finals = []
        for layer in range(self.num_layers):
            if layer and self.dropout and self.training:
                rows = torch.nn.functional.dropout(rows, self.dropout)
            outputs = []
            for reverse in (False, True) if self.bidirectional else (False,):
                weights, *first = next(remaining)
                output, last = run(self.mode, rows, first, weights, reverse)
                outputs.append(output)
                finals.append(last)
            rows = torch.cat(outputs, -1) if self.bidirectional else outputs[0]
        return rows, [torch.stack(tensors) for tensors in zip(*finals, strict=True)]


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

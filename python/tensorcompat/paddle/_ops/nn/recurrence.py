"""Recurrent cells, and stacks of recurrent layers."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import float32, float64, int64
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.recurrent import GATES, State, next_state, recurrence

from ..rules.operation import operation
from ._arguments import check_same_dtype
from .linear import linear

__builtins__ = PORTED


class Weights(NamedTuple):
    weight_ih: Tensor
    weight_hh: Tensor
    bias_ih: Tensor | None = None
    bias_hh: Tensor | None = None
    weight_hr: Tensor | None = None


def _step(mode: str, input: Tensor, state: State, weights: Weights) -> State:
    from_input = linear(input, weights.weight_ih, weights.bias_ih)
    state = next_state(
        mode, from_input, linear(state[0], weights.weight_hh, weights.bias_hh), state
    )
    return state if weights.weight_hr is None else (linear(state[0], weights.weight_hr), state[1])


def _sweep(
    mode: str, input: Tensor, state: State, weights: Weights, reverse: bool
) -> tuple[Tensor, State]:
    """Every hidden state for an input of shape (time, batch, features), and the last state."""
    if reverse:
        output, state = _sweep(mode, input.flip(0), state, weights, False)
        return output.flip(0), state
    # On a GPU the kernel has no second derivative, for which PyTorch's users turn cuDNN off.
    plain = input.dtype is float32 or input.dtype is float64
    if (
        plain
        and weights.weight_hr is None
        and 0 not in input.shape
        and torch.backends.cudnn.enabled
    ):
        output, *state = recurrence(mode, input, state, weights[:4])
        return output, state
    outputs = []
    for row in input.unbind():
        state = _step(mode, row, state, weights)
        outputs.append(state[0])
    return torch.stack(outputs), state


def _sweep_packed(
    batch_sizes: list[int], mode: str, data: Tensor, state: State, weights: Weights, reverse: bool
) -> tuple[Tensor, State]:
    """`_sweep` for packed data: once for each stretch of time in which no sequence ends."""
    shapes = [(len(list(run)), size) for size, run in itertools.groupby(batch_sizes)]
    stretches = list(zip(data.split([steps * size for steps, size in shapes]), shapes, strict=True))
    order, outputs = -1 if reverse else 1, []
    for rows, (steps, size) in stretches[::order]:
        running: State = [tensor[:size] for tensor in state]
        output, running = _sweep(mode, rows.unflatten(0, (steps, size)), running, weights, reverse)
        state = [torch.cat([new, old[size:]]) for new, old in zip(running, state, strict=True)]
        outputs.append(output.flatten(0, 1))
    return torch.cat(outputs[::order]), state


def checked_batch_sizes(data: Tensor, batch_sizes: Tensor) -> list[int]:
    sizes, rows = batch_sizes.tolist(), data.shape[0]
    if not sizes or sizes != sorted(sizes, reverse=True) or sizes[-1] < 0 or sum(sizes) > rows:
        raise RuntimeError(
            f"batch_sizes must not increase, and must add up to the {rows} rows of data: {sizes}"
        )
    return sizes


def check_state(state: State, shapes: list[tuple[int, ...]]) -> None:
    if (found := [tuple(tensor.shape) for tensor in state]) != shapes:
        raise RuntimeError(f"expected a hidden state of shapes {shapes}, not {found}")


def _check_layer(mode: str, input: Tensor, batch: Any, state: State, weights: Weights) -> None:
    rows, width = weights.weight_hh.shape
    if input.dtype is not weights.weight_ih.dtype:
        raise ValueError(f"expected a {weights.weight_ih.dtype} input, not a {input.dtype} one")
    if input.shape[-1] != (features := weights.weight_ih.shape[1]):
        raise RuntimeError(f"expected an input with {features} features, not {input.shape[-1]}")
    check_same_dtype(input, *state, *weights)
    cells = rows // GATES[mode]
    shapes = (rows, features), (GATES[mode] * cells, width), (rows,), (rows,), (width, cells)
    fit = all(w is None or w.shape == shape for w, shape in zip(weights, shapes, strict=True))
    if not fit or (weights.weight_hr is None and cells != width):
        raise RuntimeError(f"these are no weights for {mode}: {[w.shape for w in weights[:2]]}")
    check_state(state, [(*batch, size) for size in (width, cells)[: 1 + (mode == "LSTM")]])


def _cell(mode: str) -> Callable[..., Any]:
    def cell(
        input: Tensor, hx: Any, w_ih: Tensor, w_hh: Tensor, b_ih: Any = None, b_hh: Any = None
    ) -> Any:
        state, weights = hx if mode == "LSTM" else [hx], Weights(w_ih, w_hh, b_ih, b_hh)
        _check_layer(mode, input, input.shape[:-1], state, weights)
        state = _step(mode, input, state, weights)
        return tuple(state) if mode == "LSTM" else state[0]

    return cell


def _stack(mode: str) -> Callable[..., tuple[Tensor, ...]]:
    def layers(
        sweep: Callable[..., Any],
        rows: Tensor,
        batch: int,
        hx: Any,
        params: Sequence[Tensor],
        has_biases: bool,
        num_layers: int,
        dropout: float,
        train: bool,
        bidirectional: bool,
    ) -> tuple[Tensor, ...]:
        state, count = hx if mode == "LSTM" else [hx], num_layers * (2 if bidirectional else 1)
        each = len(params) // count
        if len(params) % count or each - 2 * has_biases not in (2, 2 + (mode == "LSTM")):
            raise RuntimeError(f"{len(params)} parameters do not make {count} layers of {mode}")
        check_state(state, [(count, *tensor.shape[1:]) for tensor in state])
        units = [params[at : at + each] for at in range(0, len(params), each)]
        remaining, finals = zip(units, *(tensor.unbind() for tensor in state), strict=True), []
        for layer in range(num_layers):
            if layer and dropout and train:
                rows = torch.nn.functional.dropout(rows, dropout)
            outputs = []
            for reverse in (False, True) if bidirectional else (False,):
                unit, *first = next(remaining)
                weights = Weights(*unit[:2], *([] if has_biases else [None, None]), *unit[2:])
                _check_layer(mode, rows, [batch], first, weights)
                output, last = sweep(mode, rows, first, weights, reverse)
                outputs.append(output)
                finals.append(last)
            rows = torch.cat(outputs, -1) if bidirectional else outputs[0]
        return rows, *(torch.stack(tensors) for tensors in zip(*finals, strict=True))

    def packed(data: Tensor, batch_sizes: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
        sizes = checked_batch_sizes(data, batch_sizes)
        return layers(functools.partial(_sweep_packed, sizes), data, sizes[0], *args, **kwargs)

    def padded(
        input: Tensor,
        hx: Any,
        params: Sequence[Tensor],
        has_biases: bool,
        num_layers: int,
        dropout: float,
        train: bool,
        bidirectional: bool,
        batch_first: bool,
    ) -> tuple[Tensor, ...]:
        if input.ndim != 3 or input.shape[bool(batch_first)] == 0:
            raise RuntimeError(f"expected a batch of sequences with steps, not {list(input.shape)}")
        input = input.transpose(0, 1) if batch_first else input
        settings = has_biases, num_layers, dropout, train, bidirectional
        output, *state = layers(_sweep, input, input.shape[1], hx, params, *settings)
        return output.transpose(0, 1) if batch_first else output, *state

    def stack(*args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
        sizes = args[1] if len(args) > 1 else kwargs.get("batch_sizes")
        is_packed = isinstance(sizes, Tensor) and sizes.dtype is int64
        return (packed if is_packed else padded)(*args, **kwargs)

    return stack


operation("torch.lstm")(_stack("LSTM"))
operation("torch.gru")(_stack("GRU"))
operation("torch.rnn_tanh")(_stack("RNN_TANH"))
operation("torch.rnn_relu")(_stack("RNN_RELU"))
operation("torch.lstm_cell")(_cell("LSTM"))
operation("torch.gru_cell")(_cell("GRU"))
operation("torch.rnn_tanh_cell")(_cell("RNN_TANH"))
operation("torch.rnn_relu_cell")(_cell("RNN_RELU"))

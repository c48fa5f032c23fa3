"""The arithmetic of recurrent layers: one step, and one direction of one layer."""

import itertools
from typing import Any, NamedTuple

from tensorcompat.paddle._base.classes import DType, Tensor
from tensorcompat.paddle._base.dtypes import (
    float32,
    float64,
)
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.recurrent import State, next_state, recurrence

from .linear import linear

__builtins__ = PORTED


class Weights(NamedTuple):
    weight_ih: Tensor
    weight_hh: Tensor
    bias_ih: Tensor | None = None
    bias_hh: Tensor | None = None
    weight_hr: Tensor | None = None


def step(mode: str, input: Tensor, state: State, weights: Weights) -> State:
    from_input = linear(input, weights.weight_ih, weights.bias_ih)
    state = next_state(mode, from_input, linear(state[0], weights.weight_hh, weights.bias_hh), state)
    return state if weights.weight_hr is None else (linear(state[0], weights.weight_hr), state[1])


def sweep(
    mode: str, input: Tensor, state: State, weights: Weights, reverse: bool
) -> tuple[Tensor, State]:
    """Every hidden state for an input of shape (time, batch, features), and the last state."""
    if reverse:
        output, state = sweep(mode, input.flip(0), state, weights, False)
        return output.flip(0), state
    # On a GPU the kernel has no second derivative, for which PyTorch's users turn cuDNN off.
    plain = input.dtype is float32 or input.dtype is float64
    if plain and weights.weight_hr is None and 0 not in input.shape and torch.backends.cudnn.enabled:
        output, *state = recurrence(mode, input, state, weights[:4])
        return output, state
    outputs = []
    for row in input.unbind():
        state = step(mode, row, state, weights)
        outputs.append(state[0])
    return torch.stack(outputs), state


def sweep_packed(
    batch_sizes: list[int], mode: str, data: Tensor, state: State, weights: Weights, reverse: bool
) -> tuple[Tensor, State]:
    """`sweep` for packed data: once for each stretch of time in which no sequence ends."""
    shapes = [(len(list(run)), size) for size, run in itertools.groupby(batch_sizes)]
    stretches = list(zip(data.split([steps * size for steps, size in shapes]), shapes, strict=True))
    order, outputs = -1 if reverse else 1, []
    for rows, (steps, size) in stretches[::order]:
        running: State = [tensor[:size] for tensor in state]
        output, running = sweep(mode, rows.unflatten(0, (steps, size)), running, weights, reverse)
        state = [torch.cat([new, old[size:]]) for new, old in zip(running, state, strict=True)]
        outputs.append(output.flatten(0, 1))
    return torch.cat(outputs[::order]), state


def check_input(input: Tensor, features: int, dtype: DType, ranks: tuple[int, ...]) -> None:
    if input.dim() not in ranks or input.dtype is not dtype:
        raise ValueError(
            f"expected a {dtype} input with {' or '.join(map(str, ranks))} dimensions, not a "
            f"{input.dtype} one with {input.dim()}"
        )
    if input.shape[-1] != features:
        raise RuntimeError(f"expected an input with {features} features, not {input.shape[-1]}")


def first_state(hx: Any, shapes: list[tuple[int, ...]], input: Tensor) -> State:
    """The state that was given, checked against its shapes, or zeros."""
    if hx is None:
        return [input.new_zeros(shape) for shape in shapes]
    state = [hx] if len(shapes) == 1 else list(hx)
    found = [(tuple(tensor.shape), tensor.dtype) for tensor in state]
    if found != [(shape, input.dtype) for shape in shapes]:
        raise RuntimeError(f"expected a {input.dtype} hidden state of shapes {shapes}, not {found}")
    return state

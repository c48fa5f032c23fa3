"""One step of a recurrent layer, and one direction of a whole layer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import paddle
from paddle import _C_ops

from tensorcompat import _core
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import uint8

from . import creation, views
from .activations import relu
from .arithmetic import add, multiply, subtract
from .arrays import tensor_of
from .buffers import Array, array_of
from .casts import cast, widen
from .elementwise import sigmoid, tanh
from .gradients import constant, with_gradient
from .grads import grad_enabled, tracked
from .kernel import kernel, on_cpu
from .places import device_of
from .products import linear, matrices_of

State = Sequence[Tensor]  # the hidden state, and the cell state of an LSTM

GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}
_MANY_STEPS = 4  # repay a transposed copy of the weight, which BLAS multiplies by faster


def next_state(mode: str, from_input: Tensor, from_state: Tensor, state: State) -> State:
    """From the linear maps of the input and of the hidden state."""
    *batch, width = from_input.shape

    def gates(terms: Tensor) -> Sequence[Tensor]:
        return views.split(terms, [width // GATES[mode]] * GATES[mode], len(batch))

    if mode == "GRU":
        x, h = gates(from_input), gates(from_state)
        reset, keep = sigmoid(add(x[0], h[0])), sigmoid(add(x[1], h[1]))
        candidate = tanh(add(x[2], multiply(reset, h[2])))
        return [add(candidate, multiply(keep, subtract(state[0], candidate)))]
    total = add(from_input, from_state)
    if mode == "LSTM":
        enter, forget, candidate, emit = gates(total)
        cell = add(multiply(sigmoid(forget), state[1]), multiply(sigmoid(enter), tanh(candidate)))
        return [multiply(sigmoid(emit), tanh(cell)), cell]
    return [tanh(total) if mode == "RNN_TANH" else cast(relu(widen(total)), total.dtype)]


@kernel
def recurrence(mode: str, x: Tensor, state: State, weights: Sequence[Any]) -> Sequence[Tensor]:
    """Every hidden state for `x` of shape (time, batch, features), and then the last state.

    `x` has elements, of float32 or float64. `weights` are those for the input and for the state,
    and their biases, which may be None.
    """
    (gates, width), dtype, where = weights[1].shape, x.dtype, device_of(x)
    weights = [creation.full([gates], 0, dtype, where) if w is None else w for w in weights]
    if recorded := any(map(tracked, [x, *state, *weights])):
        # The backward kernel fails unless it is asked for the gradient of every weight, which it is
        # not if one is frozen, or is of no interest to `autograd.grad`.
        tie = constant([], 0, dtype, x, *state, *weights)
        weights = [add(weight, tie) for weight in weights]
    shape = state[0].shape
    output, _, last = _C_ops.rnn(
        *(x, [views.reshape(part, [1, *shape]) for part in state], weights, None),
        *(creation.empty([0], uint8, where), 0.0, False, x.shape[2], width, 1, mode, 0),
        not recorded,
    )
    # The backward kernel reads the output, which PyTorch lets change.
    output = views.clone(output) if recorded else output
    return output, *(views.reshape(part, shape) for part in last)


@on_cpu(recurrence)
def _recurrence_on_cpu(
    mode: str, x: Tensor, state: State, weights: Sequence[Any]
) -> Sequence[Tensor]:
    """Paddle's takes several times PyTorch's time, and has no second derivative."""
    from_input, weight, bias = linear(x, weights[0], weights[2]), weights[1], weights[3]
    terms, count = np.ascontiguousarray(array_of(from_input)), len(state)
    gates, matrix = np.empty_like(terms), matrices_of(weight, True)
    states = np.empty((2, len(gates) + 1, *state[0].shape), gates.dtype)
    states[:count, 0], hidden = [array_of(part) for part in state], states[0]
    matrix = np.ascontiguousarray(matrix) if len(gates) >= _MANY_STEPS else matrix
    shifts = np.zeros_like(terms[0, 0]) if bias is None else np.ascontiguousarray(array_of(bias))
    with np.errstate(all="ignore"):
        _core.recurrence(
            mode, terms, shifts, gates, states, lambda at: np.matmul(hidden[at], matrix, gates[at])
        )

    def recurrence(grads: Sequence[Any], needed: list[bool], *saved: Any) -> Sequence[Any]:
        if grad_enabled():
            return _recorded_gradients(mode, grads, needed, saved)
        with np.errstate(all="ignore"):
            found = _gradients(mode, grads, gates, states, matrices_of(saved[1]))
        return [tensor_of(a) if wanted else None for a, wanted in zip(found, needed, strict=True)]

    inputs = from_input, weight, bias, *state
    results = tuple(map(tensor_of, (hidden[1:], *states[:count, -1])))
    return with_gradient(results, inputs, recurrence, *inputs)


def _gradients(
    mode: str, grads: Sequence[Any], gates: Array, states: Array, weight: Array
) -> list[Array]:
    flows, found = np.zeros_like(states), np.empty_like(gates)
    for flow, grad in zip([flows[0, 1:], *flows[:, -1]], grads, strict=False):
        if grad is not None:
            flow += array_of(grad)

    def pass_back(step: int) -> None:
        flows[0, step] += found[step] @ weight

    _core.recurrence_gradient(mode, gates, states, found, flows, pass_back)
    rows, width = found.reshape(-1, len(weight)), weight.shape[1]
    shared = rows.T @ states[0, :-1].reshape(-1, width), rows.sum(0)
    if mode == "GRU":
        found[..., -width:] = flows[1, 1:]
    return [found, *shared, *flows[: len(grads) - 1, 0]]


def _recorded_gradients(
    mode: str, grads: Sequence[Any], needed: list[bool], inputs: Sequence[Any]
) -> list[Tensor | None]:
    """Runs the layer again, step by step, in kernels that have derivatives of every order."""
    # New views, as a first state may itself depend on the weight.
    inputs = [views.reshape(x, x.shape) if w else x for x, w in zip(inputs, needed, strict=True)]
    (from_input, weight, bias), state, outputs = inputs[:3], inputs[3:], []
    for terms in views.unbind(from_input, 0):
        state = next_state(mode, terms, linear(state[0], weight, bias), state)
        outputs.append(state[0])
    results = views.stack(outputs, 0), *state
    used = [(y, grad) for y, grad in zip(results, grads, strict=True) if grad is not None]
    sources = [x for x, wanted in zip(inputs, needed, strict=True) if wanted]
    found = paddle.grad([y for y, _ in used], sources, [g for _, g in used], create_graph=True)
    return [found.pop(0) if wanted else None for wanted in needed]

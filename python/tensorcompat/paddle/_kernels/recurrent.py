"""One step of a recurrent layer, and one direction of a whole layer."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from paddle import _C_ops

from tensorcompat import _core
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import uint8

from . import creation, reductions, views
from .activations import relu
from .arithmetic import add, multiply, scale, subtract
from .arrays import tensor_of
from .buffers import Array, array_of, blank
from .casts import cast, widen
from .elementwise import sigmoid, sign, square, tanh
from .gradients import constant, with_gradient
from .grads import grad_enabled, tracked
from .kernel import kernel, on_cpu
from .places import device_of
from .products import linear, matmul, matrices_of

State = Sequence[Tensor]  # the hidden state, and the cell state of an LSTM

GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}
_MANY_STEPS = 4  # repay a transposed copy of the weight, which BLAS multiplies by faster


def _gates(mode: str, from_input: Tensor, from_state: Tensor) -> Sequence[Tensor]:
    *batch, width = from_input.shape

    def parts(terms: Tensor) -> Sequence[Tensor]:
        return views.split(terms, [width // GATES[mode]] * GATES[mode], len(batch))

    if mode == "GRU":
        x, h = parts(from_input), parts(from_state)
        reset, keep = sigmoid(add(x[0], h[0])), sigmoid(add(x[1], h[1]))
        return reset, keep, tanh(add(x[2], multiply(reset, h[2]))), h[2]
    total = add(from_input, from_state)
    if mode == "LSTM":
        enter, forget, candidate, emit = parts(total)
        return sigmoid(enter), sigmoid(forget), tanh(candidate), sigmoid(emit)
    return [tanh(total) if mode == "RNN_TANH" else cast(relu(widen(total)), total.dtype)]


def _advanced(mode: str, gates: Sequence[Tensor], state: State) -> State:
    if mode == "GRU":
        _, keep, candidate, _ = gates
        return [add(candidate, multiply(keep, subtract(state[0], candidate)))]
    if mode == "LSTM":
        enter, forget, candidate, emit = gates
        cell = add(multiply(forget, state[1]), multiply(enter, candidate))
        return [multiply(emit, tanh(cell)), cell]
    return gates


def next_state(mode: str, from_input: Tensor, from_state: Tensor, state: State) -> State:
    """From the linear maps of the input and of the hidden state."""
    return _advanced(mode, _gates(mode, from_input, from_state), state)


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
    kept = blank(terms.shape, x.dtype), blank([2, len(terms) + 1, *state[0].shape], x.dtype)
    (gates, states), matrix = map(array_of, kept), matrices_of(weight, True)
    states[:count, 0], hidden = [array_of(part) for part in state], states[0]
    matrix = np.ascontiguousarray(matrix) if len(gates) >= _MANY_STEPS else matrix
    shifts = np.zeros_like(terms[0, 0]) if bias is None else np.ascontiguousarray(array_of(bias))
    with np.errstate(all="ignore"):
        _core.recurrence(
            mode, terms, shifts, gates, states, lambda at: np.matmul(hidden[at], matrix, gates[at])
        )

    def recurrence(grads: Sequence[Any], needed: list[bool], *saved: Any) -> Sequence[Any]:
        if grad_enabled():
            return _recorded_gradients(mode, grads, *saved[2:])
        with np.errstate(all="ignore"):
            gates, states = map(array_of, saved[:2])
            found = _gradients(mode, grads, gates, states, matrices_of(saved[3]))
        return [tensor_of(a) if wanted else None for a, wanted in zip(found, needed, strict=True)]

    inputs = from_input, weight, bias, *state
    results = tuple(map(tensor_of, (hidden[1:], *states[:count, -1])))
    return with_gradient(results, inputs, recurrence, *kept, *inputs)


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
    mode: str, grads: Sequence[Any], from_input: Tensor, weight: Tensor, bias: Any, *first: Tensor
) -> list[Tensor]:
    """The same, and the layer before it, in kernels that have derivatives of every order."""
    states: list[State] = [first]
    gates, input_grads, state_grads = [], [], []
    for terms in views.unbind(from_input, 0):
        gates.append(_gates(mode, terms, linear(states[-1][0], weight, bias)))
        states.append(_advanced(mode, gates[-1], states[-1]))
    zeros = creation.full(first[0].shape, 0, weight.dtype, device_of(weight))
    flow = [zeros if grad is None else grad for grad in grads[1:]]
    outside = [zeros] * len(gates) if grads[0] is None else views.unbind(grads[0], 0)
    for step in reversed(range(len(gates))):
        flow[0] = add(flow[0], outside[step])
        to_input, to_state, flow = _step_gradients(
            mode, gates[step], states[step], states[step + 1], flow
        )
        input_grads.append(views.concat(to_input, 1))
        state_grads.append(views.concat(to_state, 1))
        flow[0] = add(matmul(state_grads[-1], weight), flow[0])
    rows, hidden = views.concat(state_grads[::-1], 0), views.concat([s[0] for s in states[:-1]], 0)
    shared = matmul(rows, hidden, True), reductions.sum(rows, [0], False)
    return [views.stack(input_grads[::-1], 0), *shared, *flow]


def _step_gradients(
    mode: str, gates: Sequence[Tensor], before: State, after: State, flow: State
) -> tuple[list[Tensor], list[Tensor], list[Any]]:
    """Those of the gates' terms from the input and from the state, and of the state directly."""

    def product(*factors: Tensor) -> Tensor:
        return functools.reduce(multiply, factors)

    def rest(gate: Tensor) -> Tensor:
        return scale(gate, -1, 1)

    if mode == "GRU":
        reset, keep, candidate, recalled = gates
        inner = product(flow[0], rest(keep), rest(square(candidate)))
        both = [
            product(inner, recalled, reset, rest(reset)),
            product(flow[0], subtract(before[0], candidate), keep, rest(keep)),
        ]
        return [*both, inner], [*both, multiply(inner, reset)], [multiply(flow[0], keep)]
    if mode == "LSTM":
        (enter, forget, candidate, emit), shown = gates, tanh(after[1])
        cell = add(flow[1], product(flow[0], emit, rest(square(shown))))
        both = [
            product(cell, candidate, enter, rest(enter)),
            product(cell, before[1], forget, rest(forget)),
            product(cell, enter, rest(square(candidate))),
            product(flow[0], shown, emit, rest(emit)),
        ]
        return both, both, [0, multiply(cell, forget)]
    both = [multiply(flow[0], rest(square(after[0])) if mode == "RNN_TANH" else sign(after[0]))]
    return both, both, [0]

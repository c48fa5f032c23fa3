"""One direction of one recurrent layer, for float32 and float64 tensors with elements."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from paddle import _C_ops

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import uint8
from tensorcompat.paddle._base.errors import unsupported

from . import arithmetic, creation, products, views
from .arrays import tensor_of
from .buffers import array_of
from .gradients import constant, with_gradient
from .grads import grad_enabled, tracked
from .kernel import kernel, on_cpu
from .places import device_of

_LARGE_STEP = 2**17  # multiplications, from which NumPy's product repays a loop in Python


@kernel
def recurrence(
    mode: str, x: Tensor, state: Sequence[Tensor], weights: Sequence[Any]
) -> Sequence[Tensor]:
    """Every hidden state for `x` of shape (time, batch, features), and then the last state.

    `weights` are those for the input and for the state, and their biases, which may be None.
    """
    (gates, width), dtype, where = weights[1].shape, x.dtype, device_of(x)
    weights = [creation.full([gates], 0, dtype, where) if w is None else w for w in weights]
    if recorded := any(map(tracked, [x, *state, *weights])):
        # The backward kernel fails unless it is asked for the gradient of every weight, which it is
        # not if one is frozen, or is of no interest to `autograd.grad`.
        tie = constant([], 0, dtype, x, *state, *weights)
        weights = [arithmetic.add(weight, tie) for weight in weights]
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
    mode: str, x: Tensor, state: Sequence[Tensor], weights: Sequence[Any]
) -> Sequence[Tensor]:
    batch, width = state[0].shape
    if mode != "LSTM" or 4 * batch * width * width < _LARGE_STEP:
        return recurrence.portable(mode, x, state, weights)
    bias = None if weights[2] is None else arithmetic.add(weights[2], weights[3])
    with np.errstate(all="ignore"):
        return _lstm(products.linear(x, weights[0], bias), state[0], state[1], weights[1])


def _lstm(from_input: Tensor, h: Tensor, c: Tensor, weight: Tensor) -> Sequence[Tensor]:
    """`from_input`, a new tensor, is overwritten with the gates."""
    steps, (batch, width) = from_input.shape[0], h.shape
    gates = array_of(from_input).reshape(steps, batch, 4, width)
    hidden, cells = np.empty((2, steps + 1, batch, width), gates.dtype)
    hidden[0], cells[0], transposed = array_of(h), array_of(c), products.matrices_of(weight, True)
    for step, z in enumerate(gates):
        z += (hidden[step] @ transposed).reshape(z.shape)
        candidate = np.tanh(z[:, 2])
        np.reciprocal(np.exp(-z) + 1, z)
        z[:, 2] = candidate
        np.add(z[:, 1] * cells[step], z[:, 0] * candidate, cells[step + 1])
        np.multiply(z[:, 3], np.tanh(cells[step + 1]), hidden[step + 1])
    results = tuple(map(tensor_of, (hidden[1:], hidden[-1], cells[-1])))
    shapes = [result.shape for result in results]

    def lstm(grads: Sequence[Tensor | None], needed: list[bool], weight: Tensor) -> list[Tensor]:
        if grad_enabled():
            raise unsupported("nn.LSTM", "create_graph=True", "turn torch.backends.cudnn off")
        output_grad, h_grad, c_grad = (
            np.zeros(shape, gates.dtype) if grad is None else array_of(grad).copy()
            for grad, shape in zip(grads, shapes, strict=True)
        )
        with np.errstate(all="ignore"):
            enter, forget, candidate, emit = gates.transpose(2, 0, 1, 3)
            squashed, found = np.tanh(cells[1:]), gates * (1 - gates)
            found[:, :, 2] = 1 - candidate * candidate
            found *= np.stack([candidate, cells[:-1], enter, squashed], 2)
            through_cell, matrix = emit * (1 - squashed * squashed), products.matrices_of(weight)
            for step in reversed(range(steps)):
                h_grad += output_grad[step]
                c_grad += h_grad * through_cell[step]
                found[step, :, :3] *= c_grad[:, None]
                found[step, :, 3] *= h_grad
                c_grad *= forget[step]
                h_grad = found[step].reshape(batch, -1) @ matrix
            weight_grad = found.reshape(-1, 4 * width).T @ hidden[:-1].reshape(-1, width)
        return list(map(tensor_of, (found.reshape(steps, batch, -1), h_grad, c_grad, weight_grad)))

    return with_gradient(results, [from_input, h, c, weight], lstm, weight)

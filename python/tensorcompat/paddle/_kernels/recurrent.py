"""Paddle's fused kernel for recurrent layers, whose gates are in PyTorch's order."""

import math
from collections.abc import Sequence

import paddle
from paddle import Tensor, _C_ops

from .grads import tracked
from .places import CPU


def _entangled(weights: list[Tensor], others: list[Tensor]) -> list[Tensor]:
    """Copies of the weights, which all need a gradient if any of them or of `others` does.

    The backward kernel fails unless it is asked for the gradient of every weight, which it is not
    if one is frozen, or is of no interest to `autograd.grad`.
    """
    tensors = weights + others
    shapes = [tensor.shape for tensor in tensors]
    flat = [t if t.ndim == 1 else _C_ops.reshape(t, [-1]) for t in tensors]
    pieces = _C_ops.split(_C_ops.concat(flat, 0), list(map(math.prod, shapes)), 0)
    pairs = zip(pieces[: len(weights)], shapes, strict=False)
    return [piece if len(shape) == 1 else _C_ops.reshape(piece, shape) for piece, shape in pairs]


def fused(
    mode: str,
    input: Tensor,
    state: Sequence[Tensor],
    units: Sequence[Sequence[Tensor | None]],
    bidirectional: bool = False,
) -> tuple[Tensor, Sequence[Tensor]]:
    """Run a stack of layers, given the weights and biases of each direction of each."""
    gates, width = units[0][1].shape  # type: ignore[union-attr]
    weights = [weight for unit in units for weight in unit[:2]]
    for bias in (bias for unit in units for bias in unit[2:4]):
        weights.append(_C_ops.full([gates], 0, input.dtype, CPU) if bias is None else bias)
    others = list(filter(tracked, (input, *state)))
    recorded = bool(others) or any(map(tracked, weights))
    weights = _entangled(weights, others) if recorded else weights
    output, _, last = _C_ops.rnn(
        *(input, list(state), weights, None, _C_ops.empty([0], paddle.uint8, CPU), 0.0),
        *(bidirectional, input.shape[2], width, len(units) >> bidirectional, mode, 0, not recorded),
    )
    return output, last

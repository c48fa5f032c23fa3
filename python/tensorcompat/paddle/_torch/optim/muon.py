"""Momentum whose update of each matrix is made nearly orthogonal."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.optimizers import descend_

from ._stepwise import State, Stepwise, average
from .optimizer import Group

__builtins__ = PORTED

# The factor on the learning rate, from a matrix's rows and columns.
_ADJUSTMENTS: dict[str, Callable[[int, int], float]] = {
    "original": lambda rows, columns: math.sqrt(max(1, rows / columns)),
    "match_rms_adamw": lambda rows, columns: 0.2 * math.sqrt(max(rows, columns)),
}


@covers("torch.optim.Muon")
class Muon(Stepwise):
    buffers = ("momentum_buffer",)
    counts_steps = takes_complex = False

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        weight_decay: float = 0.1,
        momentum: float = 0.95,
        nesterov: bool = True,
        ns_coefficients: tuple[float, float, float] = (3.4445, -4.775, 2.0315),
        eps: float = 1e-7,
        ns_steps: int = 5,
        adjust_lr_fn: str | None = None,
    ) -> None:
        if adjust_lr_fn not in (None, *_ADJUSTMENTS):
            raise ValueError(f"adjust_lr_fn is one of {list(_ADJUSTMENTS)}, not {adjust_lr_fn!r}")
        super().__init__(
            params,
            lr=lr,
            weight_decay=weight_decay,
            momentum=momentum,
            nesterov=nesterov,
            ns_coefficients=ns_coefficients,
            eps=eps,
            ns_steps=ns_steps,
            adjust_lr_fn=adjust_lr_fn,
        )
        for param in self._parameters():
            _check_matrix(param)

    def update(self, param: Tensor, grad: Tensor, state: State, step: float, group: Group) -> None:
        _check_matrix(param)
        velocity = average(state["momentum_buffer"], grad, group["momentum"])
        direction = grad.lerp(velocity, group["momentum"]) if group["nesterov"] else velocity
        direction = _orthogonalized(direction.bfloat16(), group).to(param.dtype)
        param.mul_(1 - group["lr"] * group["weight_decay"])
        factor = _ADJUSTMENTS[group["adjust_lr_fn"] or "original"](*param.shape)
        descend_(param, direction, group["lr"] * factor)


def _check_matrix(param: Tensor) -> None:
    if param.ndim != 2:
        raise ValueError(f"Muon optimizes matrices, not a parameter of shape {list(param.shape)}")


def _orthogonalized(matrix: Tensor, group: Group) -> Tensor:
    """By Newton-Schulz iterations of the fifth degree, on the smaller of the two Gram matrices."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalized(matrix.T, group).T
    linear, cubic, quintic = group["ns_coefficients"]
    matrix = matrix / matrix.norm().clamp(min=group["eps"])
    for _ in range(group["ns_steps"]):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=linear)
    return matrix

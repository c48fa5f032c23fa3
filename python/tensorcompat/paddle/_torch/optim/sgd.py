"""Stochastic gradient descent."""

from collections.abc import Iterable
from typing import Any

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.declare import covers

from ._stepwise import State, Stepwise, constant, decayed
from .optimizer import Group


@covers("torch.optim.SGD")
class SGD(Stepwise):
    counts_steps = False

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        if nesterov and (momentum <= 0 or dampening):
            raise ValueError("Nesterov momentum needs a momentum above 0 and no dampening")
        super().__init__(
            params,
            lr=lr,
            momentum=momentum,
            dampening=dampening,
            weight_decay=weight_decay,
            nesterov=nesterov,
            maximize=maximize,
            foreach=foreach,
            differentiable=differentiable,
            fused=fused,
        )

    def update(self, param: Tensor, grad: Tensor, state: State, step: float, group: Group) -> None:
        grad, momentum = decayed(grad, param, group), group["momentum"]
        if momentum:
            velocity = state.get("momentum_buffer")
            if velocity is None:
                velocity = state["momentum_buffer"] = _C_ops.assign(grad)
            else:
                fresh = grad * (1 - group["dampening"]) if group["dampening"] else grad
                _C_ops.add_(_C_ops.scale_(velocity, momentum, 0.0, True), fresh)
            grad = grad + velocity * momentum if group["nesterov"] else velocity
        _C_ops.sgd_(param, constant(group["lr"], param), grad, None, False)

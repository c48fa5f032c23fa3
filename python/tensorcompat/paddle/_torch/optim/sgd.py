"""Stochastic gradient descent, plain and averaged."""

from collections.abc import Iterable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.dtypes import float32
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import views
from tensorcompat.paddle._kernels.optimizers import descend_, momentum_

from ._stepwise import State, Stepwise, average, decayed, scalar_state
from .optimizer import Group

__builtins__ = PORTED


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
        momentum, velocity = group["momentum"], state.get("momentum_buffer")
        if momentum and velocity is not None and not group["dampening"] and param.dtype is float32:
            decay, nesterov = group["weight_decay"], bool(group["nesterov"])
            momentum_(param, grad, velocity, group["lr"], momentum, decay, nesterov)
            return
        grad = decayed(grad, param, group)
        if momentum:
            if velocity is None:
                velocity = state["momentum_buffer"] = views.clone(grad)
            else:
                velocity.mul_(momentum).add_(grad * (1 - group["dampening"]))
            grad = grad + velocity * momentum if group["nesterov"] else velocity
        descend_(param, grad, group["lr"])


@covers("torch.optim.ASGD")
class ASGD(Stepwise):
    buffers = ("ax",)
    scalars = ("step", "eta", "mu")

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            lambd=lambd,
            alpha=alpha,
            t0=t0,
            weight_decay=weight_decay,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
            capturable=capturable,
        )

    def update(self, param: Tensor, grad: Tensor, state: State, step: float, group: Group) -> None:
        first_rate, decay = group["lr"], group["lambd"]
        if "eta" not in state:
            state.update(eta=scalar_state(first_rate), mu=scalar_state(1))
        descend_(param, decayed(grad, param, group) + param * decay, float(state["eta"]))
        average(state["ax"], param, 1 - float(state["mu"]))
        state["eta"].fill_(first_rate / (1 + decay * first_rate * step) ** group["alpha"])
        state["mu"].fill_(1 / max(1, step - group["t0"]))

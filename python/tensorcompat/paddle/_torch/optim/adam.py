"""Adam and its variants."""

import math
from collections.abc import Iterable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.optimizers import adam_, descend_

from ._stepwise import State, Stepwise, average, decayed, scalar_state
from .optimizer import Group

__builtins__ = PORTED


@covers("torch.optim.Adam")
class Adam(Stepwise):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            amsgrad=amsgrad,
            maximize=maximize,
            foreach=foreach,
            capturable=capturable,
            differentiable=differentiable,
            fused=fused,
            decoupled_weight_decay=decoupled_weight_decay,
        )

    def start(self, group: Group) -> dict[str, float]:
        return dict.fromkeys(["exp_avg", "exp_avg_sq"] + ["max_exp_avg_sq"] * group["amsgrad"], 0.0)

    def update(self, param: Tensor, grad: Tensor, state: State, step: float, group: Group) -> None:
        moments = state["exp_avg"], state["exp_avg_sq"]
        largest = state["max_exp_avg_sq"] if group["amsgrad"] else None
        grad = decayed(grad, param, group)
        adam_(param, grad, *moments, largest, group["lr"], group["betas"], group["eps"], step)


@covers("torch.optim.AdamW")
class AdamW(Adam):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            amsgrad=amsgrad,
            maximize=maximize,
            foreach=foreach,
            capturable=capturable,
            differentiable=differentiable,
            fused=fused,
            decoupled_weight_decay=True,
        )


@covers("torch.optim.Adamax")
class Adamax(Stepwise):
    buffers = ("exp_avg", "exp_inf")

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
            capturable=capturable,
        )

    def update(self, param: Tensor, grad: Tensor, state: State, step: float, group: Group) -> None:
        grad, (beta1, beta2) = decayed(grad, param, group), group["betas"]
        mean = average(state["exp_avg"], grad, beta1)
        peak = state["exp_inf"] = torch.maximum(state["exp_inf"] * beta2, grad.abs() + group["eps"])
        descend_(param, mean / peak, group["lr"] / (1 - beta1**step))


def _moments(param: Tensor, grad: Tensor, state: State, group: Group) -> tuple[Tensor, ...]:
    """The gradient after weight decay, and the running means of it and of its square."""
    grad, (beta1, beta2) = decayed(grad, param, group), group["betas"]
    squares = average(state["exp_avg_sq"], grad * grad, beta2)
    return grad, average(state["exp_avg"], grad, beta1), squares


@covers("torch.optim.NAdam")
class NAdam(Stepwise):
    buffers = ("exp_avg", "exp_avg_sq")
    scalars = ("step", "mu_product")

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum_decay: float = 4e-3,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            momentum_decay=momentum_decay,
            decoupled_weight_decay=decoupled_weight_decay,
            maximize=maximize,
            foreach=foreach,
            capturable=capturable,
            differentiable=differentiable,
        )

    def update(self, param: Tensor, grad: Tensor, state: State, step: float, group: Group) -> None:
        grad, mean, squares = _moments(param, grad, state, group)
        beta1, beta2 = group["betas"]
        now, then = (
            beta1 * (1 - 0.96 ** (t * group["momentum_decay"]) / 2) for t in (step, step + 1)
        )
        state["mu_product"] = state.get("mu_product", scalar_state(1)) * now
        product = float(state["mu_product"])
        ahead = grad * ((1 - now) / (1 - product)) + mean * (then / (1 - product * then))
        descend_(param, ahead / ((squares / (1 - beta2**step)).sqrt() + group["eps"]), group["lr"])


@covers("torch.optim.RAdam")
class RAdam(Stepwise):
    buffers = ("exp_avg", "exp_avg_sq")

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            betas=betas,
            eps=eps,
            weight_decay=weight_decay,
            maximize=maximize,
            foreach=foreach,
            capturable=capturable,
            decoupled_weight_decay=decoupled_weight_decay,
            differentiable=differentiable,
        )

    def update(self, param: Tensor, grad: Tensor, state: State, step: float, group: Group) -> None:
        _, mean, squares = _moments(param, grad, state, group)
        beta1, beta2 = group["betas"]
        rate, filled = group["lr"] / (1 - beta1**step), 1 - beta2**step
        longest = 2 / (1 - beta2) - 1
        length = longest - 2 * step * beta2**step / filled
        if length > 5:  # the variance of the adaptive rate is finite from here on
            spread, limit = ((n - 4) * (n - 2) / n for n in (length, longest))
            rate *= math.sqrt(filled * spread / limit)
            mean = mean / (squares.sqrt() + group["eps"])
        descend_(param, mean, rate)

"""Optimizers that scale each step by the size of past gradients."""

from collections.abc import Iterable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.optimizers import descend_

from ._stepwise import State, Stepwise, average, decayed, fill_in, scalar_state
from .optimizer import Group

__builtins__ = PORTED


@covers("torch.optim.RMSprop")
class RMSprop(Stepwise):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            momentum=momentum,
            alpha=alpha,
            eps=eps,
            centered=centered,
            weight_decay=weight_decay,
            capturable=capturable,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
        )

    def start(self, group: Group) -> dict[str, float]:
        wanted = {
            "square_avg": 1,
            "momentum_buffer": group["momentum"],
            "grad_avg": group["centered"],
        }
        return {name: 0.0 for name, on in wanted.items() if on}

    def update(self, param: Tensor, grad: Tensor, state: State, step: float, group: Group) -> None:
        grad = decayed(grad, param, group)
        variance = average(state["square_avg"], grad * grad, group["alpha"])
        if group["centered"]:
            variance = variance - average(state["grad_avg"], grad, group["alpha"]).square()
        direction = grad / (variance.sqrt() + group["eps"])
        if group["momentum"]:
            direction = state["momentum_buffer"].mul_(group["momentum"]).add_(direction)
        descend_(param, direction, group["lr"])


@covers("torch.optim.Adagrad")
class Adagrad(Stepwise):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            lr_decay=lr_decay,
            eps=eps,
            weight_decay=weight_decay,
            initial_accumulator_value=initial_accumulator_value,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
            fused=fused,
        )
        for param in self._parameters():  # alone among the optimizers, it has state from the start
            self.state[param]["step"] = scalar_state(0)
            fill_in(self.state[param], param, self.start(self.defaults))

    def start(self, group: Group) -> dict[str, float]:
        return {"sum": self.defaults["initial_accumulator_value"]}

    def update(self, param: Tensor, grad: Tensor, state: State, step: float, group: Group) -> None:
        grad = decayed(grad, param, group)
        total = state["sum"].add_(grad * grad)
        rate = group["lr"] / (1 + (step - 1) * group["lr_decay"])
        descend_(param, grad / (total.sqrt() + group["eps"]), rate)


@covers("torch.optim.Adadelta")
class Adadelta(Stepwise):
    buffers = ("square_avg", "acc_delta")

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        capturable: bool = False,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        super().__init__(
            params,
            lr=lr,
            rho=rho,
            eps=eps,
            weight_decay=weight_decay,
            maximize=maximize,
            capturable=capturable,
            foreach=foreach,
            differentiable=differentiable,
        )

    def update(self, param: Tensor, grad: Tensor, state: State, step: float, group: Group) -> None:
        grad, eps = decayed(grad, param, group), group["eps"]
        squares = average(state["square_avg"], grad * grad, group["rho"])
        move = ((state["acc_delta"] + eps) / (squares + eps)).sqrt() * grad
        average(state["acc_delta"], move * move, group["rho"])
        descend_(param, move, group["lr"])


@covers("torch.optim.Adafactor")
class Adafactor(Stepwise):
    takes_complex = False

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        beta2_decay: float = -0.8,
        eps: tuple[float | None, float] = (None, 1e-3),
        d: float = 1.0,
        weight_decay: float = 0.0,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
    ) -> None:
        if not (beta2_decay <= 0 and d >= 1):
            raise ValueError(f"expected beta2_decay <= 0 and d >= 1, not {beta2_decay} and {d}")
        super().__init__(
            params,
            lr=lr,
            beta2_decay=beta2_decay,
            eps=eps,
            d=d,
            weight_decay=weight_decay,
            foreach=foreach,
            maximize=maximize,
        )

    def _step_one(self, param: Tensor, grad: Tensor, group: Group, start: dict[str, float]) -> None:
        if group["eps"][0] is None:  # `update` sees only a wide copy of a narrow parameter
            group = group | {"eps": (torch.finfo(param.dtype).eps, group["eps"][1])}
        super()._step_one(param, grad, group, start)

    def update(self, param: Tensor, grad: Tensor, state: State, step: float, group: Group) -> None:
        def running(name: str, value: Tensor) -> Tensor:
            mean = state.setdefault(name, torch.zeros_like(value))
            return average(mean, value, 1 - step ** group["beta2_decay"])

        (least, least_scale), squares = group["eps"], grad * grad
        if param.ndim > 1:  # the variance of a matrix is kept as a product of two vectors
            rows = running("row_var", squares.mean(-1, keepdim=True))
            columns = running("col_var", squares.mean(-2, keepdim=True))
            variance = rows * columns / rows.mean(-2, keepdim=True).clamp(min=least)
        else:
            variance = running("variance", squares)
        direction = grad / variance.clamp(min=least**2).sqrt()
        clipping = (_root_mean_square(direction) / group["d"]).clamp(min=1)
        direction *= _root_mean_square(param).clamp(min=least_scale) / clipping
        param.mul_(1 - group["lr"] * group["weight_decay"])
        descend_(param, direction, min(group["lr"], step**-0.5))


def _root_mean_square(tensor: Tensor) -> Tensor:
    return tensor.square().mean().sqrt()

"""Resilient backpropagation, which uses only the signs of gradients."""

from collections.abc import Iterable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ._stepwise import State, Stepwise
from .optimizer import Group

__builtins__ = PORTED


@covers("torch.optim.Rprop")
class Rprop(Stepwise):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50),
        *,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        if not 0 < etas[0] < 1 < etas[1]:
            raise ValueError(f"etas must be a factor below 1 and one above it, not {etas}")
        super().__init__(
            params,
            lr=lr,
            etas=etas,
            step_sizes=step_sizes,
            foreach=foreach,
            maximize=maximize,
            differentiable=differentiable,
            capturable=capturable,
        )

    def start(self, group: Group) -> dict[str, float]:
        return {"prev": 0.0, "step_size": group["lr"]}

    def update(self, param: Tensor, grad: Tensor, state: State, step: float, group: Group) -> None:
        (shrink, grow), size, trend = group["etas"], state["step_size"], grad * state["prev"]
        overshot = trend < 0
        changed = torch.where(overshot, size * shrink, torch.where(trend > 0, size * grow, size))
        size.copy_(changed.clamp(*group["step_sizes"]))
        param.sub_(state["prev"].copy_(grad.masked_fill(overshot, 0)).sign() * size)

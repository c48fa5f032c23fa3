"""Adam on just those rows of a table that a lookup with `sparse=True` has used."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.nn.sparse_rows import take_used_rows

from ._stepwise import average, check_settings, fill_in
from .optimizer import Group, Optimizer

__builtins__ = PORTED


@covers("torch.optim.SparseAdam")
class SparseAdam(Optimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        maximize: bool = False,
    ) -> None:
        settings = {"lr": lr, "betas": betas, "eps": eps, "maximize": maximize}
        check_settings(settings)
        if not (lr > 0 and eps > 0):
            raise ValueError(f"lr and eps must be above 0, but are {lr} and {eps}")
        super().__init__(params, settings)
        if any(param.is_sparse or param.is_complex() for param in self._parameters()):
            raise ValueError("SparseAdam optimizes dense, real parameters only")

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                for param in group["params"]:
                    if param.grad is not None:
                        self._step_one(param, group)
        return loss

    def _step_one(self, param: Tensor, group: Group) -> None:
        rows, state = take_used_rows(param), self.state[param]
        if rows is None:
            raise RuntimeError(
                "SparseAdam needs the gradient of a lookup with sparse=True: use Adam for others"
            )
        step = state["step"] = state.get("step", 0) + 1
        fill_in(state, param, {"exp_avg": 0.0, "exp_avg_sq": 0.0})
        grad = -param.grad[rows] if group["maximize"] else param.grad[rows]
        beta1, beta2 = map(float, group["betas"])
        mean = state["exp_avg"][rows] = average(state["exp_avg"][rows], grad, beta1)
        squares = state["exp_avg_sq"][rows] = average(state["exp_avg_sq"][rows], grad * grad, beta2)
        rate = float(group["lr"]) * math.sqrt(1 - beta2**step) / (1 - beta1**step)
        param[rows] -= rate * mean / (squares.sqrt() + group["eps"])

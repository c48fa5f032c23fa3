"""BFGS with limited memory. The keys of its state are PyTorch's, as checkpoints hold them."""

from collections.abc import Callable, Iterable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ._line_search import Point, strong_wolfe
from ._stepwise import State, check_settings
from .optimizer import Optimizer

__builtins__ = PORTED


@covers("torch.optim.LBFGS")
class LBFGS(Optimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:
        settings = {
            "lr": lr,
            "max_iter": max_iter,
            "max_eval": max_iter * 5 // 4 if max_eval is None else max_eval,
            "tolerance_grad": tolerance_grad,
            "tolerance_change": tolerance_change,
            "history_size": history_size,
            "line_search_fn": line_search_fn,
        }
        check_settings(settings)
        super().__init__(params, settings)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        if self.param_groups:
            raise ValueError("LBFGS takes all its parameters as one vector, so in one group")
        super().add_param_group(param_group)

    def step(self, closure: Callable[[], Any]) -> Any:  # type: ignore[override]
        group = self.param_groups[0]
        if (search := group["line_search_fn"]) not in (None, "strong_wolfe"):
            raise RuntimeError(f"line_search_fn is None or 'strong_wolfe', not {search!r}")
        state = self.state[group["params"][0]]
        state.setdefault("n_iter", 0)
        last_call = state.setdefault("func_evals", 0) + group["max_eval"]

        def evaluate() -> tuple[Any, Tensor]:
            state["func_evals"] += 1
            with torch.enable_grad():
                return closure(), self._gradient()

        with torch.no_grad():
            first_loss, grad = evaluate()
            loss, tolerance = float(first_loss), group["tolerance_change"]
            for remaining in reversed(range(group["max_iter"])):
                if grad.abs().max() <= group["tolerance_grad"]:
                    break
                direction = _direction(state, grad, group["history_size"])
                step, derivative = float(group["lr"]), float(grad.dot(direction))
                if state["n_iter"] == 1:
                    step /= max(1, float(grad.abs().sum()))
                state.update(d=direction, t=step, prev_flat_grad=grad, prev_loss=loss)
                if derivative > -tolerance:
                    break
                scale = float(direction.abs().max())
                if search:
                    budget = last_call - state["func_evals"]
                    origin = Point(0, loss, grad, derivative)
                    along = self._along(direction, evaluate)
                    state["t"], loss, grad, _ = strong_wolfe(along, origin, step, scale, budget)
                self._move(direction, state["t"])
                if remaining and not search:
                    loss, grad = evaluate()
                    loss = float(loss)
                is_stuck = scale * abs(state["t"]) <= tolerance
                is_level = abs(loss - state["prev_loss"]) < tolerance
                if is_stuck or is_level or state["func_evals"] >= last_call:
                    break
        return first_loss

    def _along(
        self, direction: Tensor, evaluate: Callable[[], tuple[Any, Tensor]]
    ) -> Callable[[float], Point]:
        """A function that tries a step, and then puts the parameters back."""
        origin = [param.clone() for param in self._parameters()]

        def attempt(step: float) -> Point:
            self._move(direction, step)
            loss, grad = evaluate()
            for param, value in zip(self._parameters(), origin, strict=True):
                param.copy_(value)
            return Point(step, float(loss), grad, float(grad.dot(direction)))

        return attempt

    def _gradient(self) -> Tensor:
        grads = (torch.zeros_like(x) if x.grad is None else x.grad for x in self._parameters())
        return torch.cat([_real(grad.detach()).flatten() for grad in grads])

    def _move(self, direction: Tensor, step: float) -> None:
        params = [_real(param) for param in self._parameters()]
        for param, part in zip(params, direction.split([x.numel() for x in params]), strict=True):
            param.add_(part.view_as(param), alpha=step)


def _real(tensor: Tensor) -> Tensor:
    return torch.view_as_real(tensor) if tensor.is_complex() else tensor


def _direction(state: State, grad: Tensor, history_size: int) -> Tensor:
    """Add the last step to the history, and apply the inverse Hessian that the history implies."""
    state["n_iter"] += 1
    if state["n_iter"] == 1:
        state.update(old_dirs=[], old_stps=[], ro=[], H_diag=1)
        return -grad
    history = state["old_stps"], state["old_dirs"], state["ro"]
    move, change = state["d"] * state["t"], grad - state["prev_flat_grad"]
    if (curvature := change.dot(move)) > 1e-10:
        for column, value in zip(history, (move, change, 1 / curvature), strict=True):
            column[:] = [*column, value][-history_size:]
        state["H_diag"] = curvature / change.dot(change)
    state.setdefault("al", [None] * history_size)
    steps, shares, direction = list(enumerate(zip(*history, strict=True))), state["al"], -grad
    for at, (move, change, weight) in reversed(steps):
        shares[at] = move.dot(direction) * weight
        direction -= change * shares[at]
    direction *= state["H_diag"]
    for at, (move, change, weight) in steps:
        direction += move * (shares[at] - change.dot(direction) * weight)
    return direction

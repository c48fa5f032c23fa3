"""Schedulers whose rate rises again."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED

from .optimizer import Optimizer
from .scheduler import LRScheduler, for_each_group

__builtins__ = PORTED


def _cosine(start: float, end: float, done: float) -> float:
    return end + (start - end) * (1 + math.cos(math.pi * done)) / 2


def _linear(start: float, end: float, done: float) -> float:
    return start + (end - start) * done


def _store(optimizer: Optimizer, **settings: Sequence[float]) -> None:
    """Set values in each parameter group. Adam's momentum is the first of its betas."""
    for name, values in settings.items():
        if name == "momentum" and not {"momentum", "betas"} & optimizer.defaults.keys():
            raise ValueError("cycle_momentum needs an optimizer that has momentum or betas")
        for group, value in zip(optimizer.param_groups, values, strict=True):
            if name == "momentum" and "betas" in optimizer.defaults:
                group["betas"] = (value, *group["betas"][1:])
            else:
                group[name] = value


@covers("torch.optim.lr_scheduler.CosineAnnealingWarmRestarts")
class CosineAnnealingWarmRestarts(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0.0,
        last_epoch: int = -1,
    ) -> None:
        if not all(isinstance(value, int) and value > 0 for value in (T_0, T_mult)):
            raise ValueError(f"T_0 and T_mult must be positive integers, not {T_0} and {T_mult}")
        self.T_0, self.T_i, self.T_mult, self.eta_min = T_0, T_0, T_mult, eta_min
        self.T_cur: float = last_epoch
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        return [_cosine(base, self.eta_min, self.T_cur / self.T_i) for base in self.base_lrs]

    def step(self, epoch: float | None = None) -> None:
        if epoch is None and self.last_epoch >= 0:
            self.last_epoch += 1
            self.T_cur += 1
            if self.T_cur >= self.T_i:
                self.T_cur, self.T_i = self.T_cur % self.T_i, self.T_i * self.T_mult
        elif (epoch := epoch or 0) < 0:
            raise ValueError(f"epoch must not be negative, but is {epoch}")
        else:
            self.last_epoch, self.T_cur, self.T_i = math.floor(epoch), epoch, self.T_0
        if self.T_mult == 1:
            self.T_cur %= self.T_i
        while self.T_cur >= self.T_i:
            self.T_cur -= self.T_i
            self.T_i *= self.T_mult
        self._set(self.get_lr())


@covers("torch.optim.lr_scheduler.CyclicLR")
class CyclicLR(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: Any,
        max_lr: Any,
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        cycle_momentum: bool = True,
        base_momentum: Any = 0.8,
        max_momentum: Any = 0.9,
        last_epoch: int = -1,
    ) -> None:
        if scale_fn is None and mode not in ("triangular", "triangular2", "exp_range"):
            raise ValueError(f"mode must be triangular, triangular2 or exp_range, not {mode!r}")
        bases = for_each_group("base_lr", base_lr, optimizer)
        self.max_lrs = for_each_group("max_lr", max_lr, optimizer)
        self.total_size = step_size_up + (
            step_size_up if step_size_down is None else step_size_down
        )
        self.step_ratio = step_size_up / self.total_size
        self.mode, self.gamma, self.scale_mode = mode, gamma, scale_mode
        self._scale_fn_custom, self.cycle_momentum = scale_fn, cycle_momentum
        if cycle_momentum:
            self.base_momentums = for_each_group("base_momentum", base_momentum, optimizer)
            self.max_momentums = for_each_group("max_momentum", max_momentum, optimizer)
            if last_epoch == -1:
                _store(optimizer, momentum=self.max_momentums, max_momentum=self.max_momentums)
                _store(optimizer, base_momentum=self.base_momentums)
        if last_epoch == -1:
            _store(optimizer, lr=bases)
        super().__init__(optimizer, last_epoch)
        self.base_lrs = bases

    def _amplitude(self, cycle: int) -> float:
        if self._scale_fn_custom:
            return self._scale_fn_custom(cycle if self.scale_mode == "cycle" else self.last_epoch)
        if self.mode == "exp_range":
            return self.gamma**self.last_epoch
        return 0.5 ** (cycle - 1) if self.mode == "triangular2" else 1.0

    def get_lr(self) -> list[float]:
        cycles, done = divmod(self.last_epoch / self.total_size, 1)
        up = self.step_ratio
        height = (done / up if done <= up else (1 - done) / (1 - up)) * self._amplitude(
            int(cycles) + 1
        )
        if self.cycle_momentum:
            ends = zip(self.max_momentums, self.base_momentums, strict=True)
            _store(self.optimizer, momentum=[_linear(*pair, height) for pair in ends])
        return [_linear(*pair, height) for pair in zip(self.base_lrs, self.max_lrs, strict=True)]

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"_scale_fn_custom": None}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict | {"_scale_fn_custom": self._scale_fn_custom})


@covers("torch.optim.lr_scheduler.OneCycleLR")
class OneCycleLR(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: Any,
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: Any = 0.85,
        max_momentum: Any = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        self.total_steps = (
            (epochs or 0) * (steps_per_epoch or 0) if total_steps is None else total_steps
        )
        if self.total_steps <= 0:
            raise ValueError("give a positive total_steps, or else epochs and steps_per_epoch")
        if anneal_strategy not in ("cos", "linear") or not 0 <= pct_start <= 1:
            raise ValueError("anneal_strategy must be 'cos' or 'linear', and pct_start in [0, 1]")
        self._anneal_func_type, self.cycle_momentum = anneal_strategy, cycle_momentum
        # The corners of the curve: a step, and the keys of the rate and the momentum there.
        peak = pct_start * self.total_steps - 1
        self._corners = [
            (0.0, "initial_lr", "max_momentum"),
            (peak, "max_lr", "base_momentum"),
            *[(2 * peak, "initial_lr", "max_momentum")] * three_phase,
            (self.total_steps - 1, "min_lr", "max_momentum"),
        ]
        peaks = for_each_group("max_lr", max_lr, optimizer)
        if last_epoch == -1:
            first = [rate / div_factor for rate in peaks]
            last = [rate / final_div_factor for rate in first]
            _store(optimizer, initial_lr=first, max_lr=peaks, min_lr=last)
            if cycle_momentum:
                high = for_each_group("max_momentum", max_momentum, optimizer)
                low = for_each_group("base_momentum", base_momentum, optimizer)
                _store(optimizer, momentum=high, max_momentum=high, base_momentum=low)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        now, groups = self.last_epoch, self.optimizer.param_groups
        if now > self.total_steps:
            raise ValueError(f"step {now} is past the end of a cycle of {self.total_steps} steps")
        phases = list(pairwise(self._corners))
        start, end = next((phase for phase in phases if now <= phase[1][0]), phases[-1])
        done = (now - start[0]) / (end[0] - start[0])
        curve = _cosine if self._anneal_func_type == "cos" else _linear
        if self.cycle_momentum:
            momentum = [curve(group[start[2]], group[end[2]], done) for group in groups]
            _store(self.optimizer, momentum=momentum)
        return [curve(group[start[1]], group[end[1]], done) for group in groups]

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        if phases := vars(self).pop("_schedule_phases", None):  # as PyTorch saves the corners
            ends = [(phase["end_step"], phase["end_lr"], phase["end_momentum"]) for phase in phases]
            self._corners = [self._corners[0], *ends]

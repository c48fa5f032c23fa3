"""The scheduler that watches a metric."""

import math
from typing import Any

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED

from .optimizer import Optimizer
from .scheduler import LRScheduler, for_each_group

__builtins__ = PORTED


@covers("torch.optim.lr_scheduler.ReduceLROnPlateau")
class ReduceLROnPlateau(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: Any = 0,
        eps: float = 1e-8,
    ) -> None:
        if factor >= 1:
            raise ValueError(f"factor must be below 1, but is {factor}")
        if mode not in ("min", "max") or threshold_mode not in ("rel", "abs"):
            raise ValueError("mode must be 'min' or 'max', and threshold_mode 'rel' or 'abs'")
        self.min_lrs = for_each_group("min_lr", min_lr, optimizer)
        self.default_min_lr = None if isinstance(min_lr, list | tuple) else min_lr
        self.optimizer, self.mode, self.factor, self.patience = optimizer, mode, factor, patience
        self.threshold, self.threshold_mode = threshold, threshold_mode
        self.cooldown, self.eps = cooldown, eps
        self.best = math.inf if mode == "min" else -math.inf
        self.last_epoch = self.num_bad_epochs = self.cooldown_counter = 0
        self._last_lr = self._rates()

    @property
    def in_cooldown(self) -> bool:
        return self.cooldown_counter > 0

    def _improves(self, metric: float) -> bool:
        margin = -self.threshold if self.mode == "min" else self.threshold
        mark = self.best * (1 + margin) if self.threshold_mode == "rel" else self.best + margin
        return metric < mark if self.mode == "min" else metric > mark

    def step(self, metrics: Any, epoch: int | None = None) -> None:  # type: ignore[override]
        metric, rates = float(metrics), self._rates()
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self.num_bad_epochs += 1
        if self._improves(metric):
            self.best, self.num_bad_epochs = metric, 0
        if self.in_cooldown:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown_counter - 1, 0
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            floors = self.min_lrs if self.default_min_lr is None else self.default_min_lr
            for number, floor in enumerate(for_each_group("min_lr", floors, self.optimizer)):
                lower = max(rates[number] * self.factor, floor)
                rates[number] = lower if rates[number] - lower > self.eps else rates[number]
        self._set(rates)

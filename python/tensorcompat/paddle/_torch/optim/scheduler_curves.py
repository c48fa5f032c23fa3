"""Schedulers that follow one curve from the first rate."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED

from .optimizer import Optimizer
from .scheduler import LRScheduler, for_each_group

__builtins__ = PORTED


class _Scaling(LRScheduler):
    """A step multiplies the current rate, so that schedulers and the user's changes combine."""

    def scale(self, epoch: int) -> float:
        """The rate at this epoch, as a multiple of the first."""
        raise NotImplementedError

    def ratio(self, epoch: int) -> float:
        """The rate at this epoch, as a multiple of the one before."""
        return self.scale(epoch) / self.scale(epoch - 1) if epoch else self.scale(0)

    def get_lr(self) -> list[float]:
        return [rate * self.ratio(self.last_epoch) for rate in self._rates()]

    def _get_closed_form_lr(self) -> list[float]:
        return [base * self.scale(self.last_epoch) for base in self.base_lrs]


@covers("torch.optim.lr_scheduler.StepLR")
class StepLR(_Scaling):
    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def scale(self, epoch: int) -> float:
        return self.gamma ** (epoch // self.step_size)

    def ratio(self, epoch: int) -> float:
        return self.gamma if epoch and epoch % self.step_size == 0 else 1


@covers("torch.optim.lr_scheduler.MultiStepLR")
class MultiStepLR(_Scaling):
    def __init__(
        self,
        optimizer: Optimizer,
        milestones: Iterable[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
    ) -> None:
        self.milestones, self.gamma = Counter(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def scale(self, epoch: int) -> float:
        return self.gamma ** sum(times for at, times in self.milestones.items() if at <= epoch)

    def ratio(self, epoch: int) -> float:
        return self.gamma ** self.milestones.get(epoch, 0)


@covers("torch.optim.lr_scheduler.ExponentialLR")
class ExponentialLR(_Scaling):
    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def scale(self, epoch: int) -> float:
        return self.gamma**epoch

    def ratio(self, epoch: int) -> float:
        return 1 if self._is_initial else self.gamma


@covers("torch.optim.lr_scheduler.ConstantLR")
class ConstantLR(_Scaling):
    def __init__(
        self,
        optimizer: Optimizer,
        factor: float = 1 / 3,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        if not 0 <= factor <= 1:
            raise ValueError(f"factor must be between 0 and 1, but is {factor}")
        self.factor, self.total_iters = factor, total_iters
        super().__init__(optimizer, last_epoch)

    def scale(self, epoch: int) -> float:
        return self.factor if epoch < self.total_iters else 1

    def ratio(self, epoch: int) -> float:
        if epoch == 0:
            return self.factor
        return 1 / self.factor if epoch == self.total_iters else 1


@covers("torch.optim.lr_scheduler.LinearLR")
class LinearLR(_Scaling):
    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        if not (0 < start_factor <= 1 and 0 <= end_factor <= 1):
            raise ValueError("start_factor must be in (0, 1], and end_factor in [0, 1]")
        self.start_factor, self.end_factor, self.total_iters = start_factor, end_factor, total_iters
        super().__init__(optimizer, last_epoch)

    def scale(self, epoch: int) -> float:
        done = min(epoch / self.total_iters, 1) if self.total_iters else 0
        return self.start_factor + (self.end_factor - self.start_factor) * done

    def ratio(self, epoch: int) -> float:
        return (
            1 if epoch and (self._is_initial or epoch > self.total_iters) else super().ratio(epoch)
        )


@covers("torch.optim.lr_scheduler.PolynomialLR")
class PolynomialLR(_Scaling):
    def __init__(
        self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1
    ) -> None:
        self.total_iters, self.power = total_iters, power
        super().__init__(optimizer, last_epoch)

    def scale(self, epoch: int) -> float:
        return max(1 - epoch / self.total_iters, 0) ** self.power

    def ratio(self, epoch: int) -> float:
        return 1 if self._is_initial or epoch > self.total_iters else super().ratio(epoch)


@covers("torch.optim.lr_scheduler.CosineAnnealingLR")
class CosineAnnealingLR(LRScheduler):
    def __init__(
        self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def _height(self, epoch: int) -> float:
        return (1 + math.cos(math.pi * epoch / self.T_max)) / 2

    def get_lr(self) -> list[float]:
        epoch, floor, rates = self.last_epoch, self.eta_min, self._rates()
        if self._is_initial:
            return rates
        if self._step_count == 1 and epoch > 0:
            return self._get_closed_form_lr()
        if (epoch - 1) % (2 * self.T_max) == self.T_max:  # from the very bottom, no ratio leads up
            pairs = zip(rates, self.base_lrs, strict=True)
            return [rate + (base - floor) * self._height(epoch) for rate, base in pairs]
        ratio = self._height(epoch) / self._height(epoch - 1)
        return [floor + (rate - floor) * ratio for rate in rates]

    def _get_closed_form_lr(self) -> list[float]:
        height = self._height(self.last_epoch)
        return [self.eta_min + (base - self.eta_min) * height for base in self.base_lrs]


class _ByFunction(LRScheduler):
    _functions = ("lr_lambdas",)

    def __init__(self, optimizer: Optimizer, lr_lambda: Any, last_epoch: int = -1) -> None:
        self.lr_lambdas = for_each_group("lr_lambda", lr_lambda, optimizer)
        super().__init__(optimizer, last_epoch)

    def _times(self, rates: list[float]) -> list[float]:
        return [rate * f(self.last_epoch) for rate, f in zip(rates, self.lr_lambdas, strict=True)]


@covers("torch.optim.lr_scheduler.LambdaLR")
class LambdaLR(_ByFunction):
    def get_lr(self) -> list[float]:
        return self._times(self.base_lrs)


@covers("torch.optim.lr_scheduler.MultiplicativeLR")
class MultiplicativeLR(_ByFunction):
    def get_lr(self) -> list[float]:
        return self._rates() if self._is_initial else self._times(self._rates())

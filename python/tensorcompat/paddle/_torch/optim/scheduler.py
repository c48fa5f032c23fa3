"""The base of the learning-rate schedulers, and the two that combine others."""

from bisect import bisect_right
from collections.abc import Sequence
from types import FunctionType
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.ported import PORTED

from .optimizer import Group, Optimizer

__builtins__ = PORTED


@covers("torch.optim.lr_scheduler.LRScheduler torch.optim.lr_scheduler._LRScheduler")
class LRScheduler:
    """Attributes have PyTorch's names, as they are the keys of a saved state."""

    _is_initial = False
    # Attributes that hold the user's functions, which a checkpoint cannot.
    _functions: tuple[str, ...] = ()

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        self.optimizer = checked(optimizer)
        for number, group in enumerate(optimizer.param_groups):
            if last_epoch == -1:
                group.setdefault("initial_lr", _kept(group["lr"]))
            elif "initial_lr" not in group:
                raise KeyError(f"to resume, parameter group {number} needs an 'initial_lr'")
        self.base_lrs = [_kept(group["initial_lr"]) for group in optimizer.param_groups]
        self.last_epoch = last_epoch
        self._initial_step()

    def _initial_step(self) -> None:
        self._step_count, self._is_initial = 0, True
        self.step()
        self._is_initial = False

    def get_lr(self) -> list[float]:
        raise NotImplementedError(f"{type(self).__name__} must define get_lr()")

    def get_last_lr(self) -> list[float]:
        return self._last_lr

    def step(self, epoch: int | None = None) -> None:
        self._step_count += 1
        self._go_to(epoch)

    def _go_to(self, epoch: int | None) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        # get_lr() may build on the previous rate, which a jump leaves behind.
        jump = epoch is not None and getattr(self, "_get_closed_form_lr", None)
        self._set((jump or self.get_lr)())

    def _set(self, rates: Sequence[float]) -> None:
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            set_rate(group, rate)
        self._last_lr = self._rates()

    def _rates(self) -> list[float]:
        return [_kept(group["lr"]) for group in self.optimizer.param_groups]

    def state_dict(self) -> dict[str, Any]:
        state = {key: value for key, value in vars(self).items() if key != "optimizer"}
        for name in self._functions:
            state[name] = [_state_of(function) for function in state[name]]
        return state

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for name, value in state_dict.items():
            if name not in self._functions:
                setattr(self, name, value)
                continue
            for function, saved in zip(getattr(self, name), value, strict=True):
                if saved is not None:
                    vars(function).update(saved)


def checked(optimizer: Optimizer) -> Optimizer:
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"a scheduler needs an optimizer, not {type(optimizer).__name__}")
    return optimizer


def for_each_group(name: str, value: Any, optimizer: Optimizer) -> list[Any]:
    """A setting that is given once for all parameter groups, or once for each."""
    count = len(checked(optimizer).param_groups)
    if not isinstance(value, list | tuple):
        return [value] * count
    if len(value) != count:
        raise ValueError(f"{name} has {len(value)} values for {count} parameter groups")
    return list(value)


def set_rate(group: Group, rate: Any) -> None:
    """A rate that was given as a tensor stays that tensor."""
    if isinstance(group["lr"], Tensor):
        group["lr"].fill_(float(rate))
    else:
        group["lr"] = rate


def _kept(rate: Any) -> Any:
    """A rate that later steps will not change."""
    if isinstance(rate, Tensor):
        return rate.clone()
    return rate if isinstance(rate, int | float) else float(rate)


def _state_of(function: object) -> dict[str, Any] | None:
    return None if isinstance(function, FunctionType) else dict(getattr(function, "__dict__", {}))


class _Combination(LRScheduler):
    def _hold(self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None) -> None:
        if not schedulers:
            raise ValueError(f"{type(self).__name__} needs at least one scheduler")
        self.optimizer = optimizer or schedulers[0].optimizer
        for scheduler in schedulers:
            if scheduler.optimizer is not self.optimizer:
                raise ValueError("the schedulers must all belong to one optimizer")
            if hasattr(scheduler, "patience"):
                raise ValueError("ReduceLROnPlateau cannot be combined, as its step takes a metric")
        self._schedulers = list(schedulers)

    def state_dict(self) -> dict[str, Any]:
        states = [scheduler.state_dict() for scheduler in self._schedulers]
        return super().state_dict() | {"_schedulers": states}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for scheduler, state in zip(self._schedulers, state_dict["_schedulers"], strict=True):
            scheduler.load_state_dict(state)
        super().load_state_dict(state_dict | {"_schedulers": self._schedulers})


@covers("torch.optim.lr_scheduler.ChainedScheduler")
class ChainedScheduler(_Combination):
    def __init__(
        self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None = None
    ) -> None:
        self._hold(schedulers, optimizer)
        self._last_lr = self._rates()

    def step(self) -> None:  # type: ignore[override]
        for scheduler in self._schedulers:
            scheduler.step()
        self._last_lr = self._rates()


@covers("torch.optim.lr_scheduler.SequentialLR")
class SequentialLR(_Combination):
    def __init__(
        self,
        optimizer: Optimizer,
        schedulers: Sequence[LRScheduler],
        milestones: Sequence[int],
        last_epoch: int = -1,
    ) -> None:
        self._hold(schedulers, optimizer)
        if len(milestones) != len(schedulers) - 1:
            raise ValueError(f"{len(schedulers)} schedulers need {len(schedulers) - 1} milestones")
        self._milestones, self.last_epoch = list(milestones), last_epoch + 1
        # Each scheduler took a first step as it was made; only the first one's should count.
        self._set([group["initial_lr"] for group in optimizer.param_groups])
        _step_back(self)
        schedulers[0]._initial_step()
        self._last_lr = schedulers[0].get_last_lr()

    def step(self) -> None:  # type: ignore[override]
        self.last_epoch += 1
        current = self._schedulers[bisect_right(self._milestones, self.last_epoch)]
        if self.last_epoch in self._milestones:
            current._go_to(0)
        else:
            current.step()
        self._last_lr = current.get_last_lr()


def _step_back(scheduler: LRScheduler) -> None:
    if isinstance(scheduler, _Combination):
        for inner in scheduler._schedulers:
            _step_back(inner)
    else:
        scheduler.last_epoch -= 1

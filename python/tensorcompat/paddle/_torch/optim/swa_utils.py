"""Averaging a model's weights over the course of training."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, stored_as
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ..nn.modules.module import Module
from .optimizer import Optimizer
from .scheduler import LRScheduler, for_each_group

__builtins__ = PORTED

# Takes the average so far, the new value, and how many values the average holds.
Average = Callable[[Any, Any, Any], Any]

# How far the rate has gone toward `swa_lr`, from how far the annealing has.
_ANNEALING: dict[str, Callable[[float], float]] = {
    "cos": lambda progress: math.sin(math.pi * progress / 2) ** 2,
    "linear": lambda progress: progress,
}


@stored_as("port.running_average")
def _running_average(decay: float | None, average: Tensor, new: Tensor, count: Any) -> Tensor:
    """Exponential with a `decay`, and else with equal weights."""
    change = new.detach() - average.detach()
    return average.detach() + (change / (count + 1) if decay is None else change * (1 - decay))


@stored_as("port.average_each")
def _average_each(
    function: Average, averages: Sequence[Tensor], news: Sequence[Tensor], count: Any
) -> None:
    for average, new in zip(averages, news, strict=True):
        average.detach().copy_(function(average, new, count))


@covers("torch.optim.swa_utils.get_swa_avg_fn")
def get_swa_avg_fn() -> Average:
    return partial(_running_average, None)


@covers("torch.optim.swa_utils.get_ema_avg_fn")
def get_ema_avg_fn(decay: float = 0.999) -> Average:
    if not 0 <= decay <= 1:
        raise ValueError(f"decay must be from 0 to 1, not {decay}")
    return partial(_running_average, decay)


@covers("torch.optim.swa_utils.get_swa_multi_avg_fn")
def get_swa_multi_avg_fn() -> Average:
    return partial(_average_each, get_swa_avg_fn())


@covers("torch.optim.swa_utils.get_ema_multi_avg_fn")
def get_ema_multi_avg_fn(decay: float = 0.999) -> Average:
    return partial(_average_each, get_ema_avg_fn(decay))


@covers("torch.optim.swa_utils.AveragedModel")
class AveragedModel(Module):
    def __init__(
        self,
        model: Module,
        device: Any = None,
        avg_fn: Average | None = None,
        multi_avg_fn: Average | None = None,
        use_buffers: bool = False,
    ) -> None:
        if avg_fn is not None and multi_avg_fn is not None:
            raise AssertionError("give avg_fn or multi_avg_fn, not both")
        super().__init__()
        self.module = copy.deepcopy(model).to(device=device)
        self.register_buffer("n_averaged", torch.tensor(0, device=device))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)

    def update_parameters(self, model: Module) -> None:
        update = self.multi_avg_fn or partial(_average_each, self.avg_fn or get_swa_avg_fn())
        is_first = not self.n_averaged
        kinds: dict[tuple[Any, Any], list[tuple[Tensor, Tensor]]] = {}
        for members, is_averaged in (("parameters", True), ("buffers", self.use_buffers)):
            pairs = zip(getattr(self.module, members)(), getattr(model, members)(), strict=False)
            for own, new in pairs:
                own, new = own.detach(), new.detach().to(own.device)
                if is_first or not is_averaged:
                    own.copy_(new)
                else:
                    kinds.setdefault((own.device, own.dtype), []).append((own, new))
        for (device, _), alike in kinds.items():
            averages, news = map(list, zip(*alike, strict=True))
            update(averages, news, self.n_averaged.to(device))
        self.n_averaged.add_(1)


@covers("torch.optim.swa_utils.update_bn")
def update_bn(loader: Iterable[Any], model: Module, device: Any = None) -> None:
    """Work out the running statistics of every batch norm afresh, as plain means over `loader`."""
    base = torch.nn.modules.batchnorm._BatchNorm
    momenta = [(norm, norm.momentum) for norm in model.modules() if isinstance(norm, base)]
    if not momenta:
        return
    was_training = model.training
    for norm, _ in momenta:
        norm.reset_running_stats()
        norm.momentum = None
    try:
        model.train()
        with torch.no_grad():
            for batch in loader:
                inputs = batch[0] if isinstance(batch, list | tuple) else batch
                model(inputs if device is None else inputs.to(device))
    finally:
        for norm, momentum in momenta:
            norm.momentum = momentum
        model.train(was_training)


@covers("torch.optim.swa_utils.SWALR")
class SWALR(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        swa_lr: float,
        anneal_epochs: int = 10,
        anneal_strategy: str = "cos",
        last_epoch: int = -1,
    ) -> None:
        if anneal_strategy not in _ANNEALING:
            raise ValueError(f"anneal_strategy is 'cos' or 'linear', not {anneal_strategy!r}")
        if not hasattr(anneal_epochs, "__index__") or anneal_epochs < 0:
            raise ValueError(f"anneal_epochs must be a count, not {anneal_epochs!r}")
        rates = for_each_group("swa_lr", swa_lr, optimizer)
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["swa_lr"] = rate
        self._anneal_strategy, self.anneal_epochs = anneal_strategy, int(anneal_epochs)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        def distance(step: int) -> float:
            """The share of the way to `swa_lr` that is left."""
            return 1 - _ANNEALING[self._anneal_strategy](max(step, 0) / self.anneal_epochs)

        step = self._step_count - 1
        kept = distance(step) / distance(step - 1) if step < self.anneal_epochs else 0
        groups = self.optimizer.param_groups
        return [group["swa_lr"] + (group["lr"] - group["swa_lr"]) * kept for group in groups]

"""Gradient scalers, samplers and learning-rate schedulers."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, overload

from .._engine import accepts, native_parameters
from ._ready_made import F, Stack

_SCALER = "growth_factor=2.0, backoff_factor=0.5, growth_interval=2000, enabled=True"
_SCALER_NAMES = {
    "enable": "enabled",
    "init_loss_scaling": "init_scale",
    "incr_ratio": "growth_factor",
    "decr_ratio": "backoff_factor",
    "incr_every_n_steps": "growth_interval",
}
grad_scaler_decorator = Stack(
    accepts(f"self, device: str = 'cuda', init_scale=65536.0, {_SCALER}", **_SCALER_NAMES).ignoring(
        "device"
    ),
    accepts(f"self, init_scale: int | float = 65536.0, {_SCALER}", **_SCALER_NAMES),
)


def _is_only_iterable(value: object) -> bool:
    return hasattr(value, "__iter__") and not hasattr(value, "__getitem__")


# A list may be a dataset or a sampler, so there only the batch size after it can tell.
batch_sampler_decorator = Stack(
    accepts("self, sampler, batch_size, drop_last").where(sampler=_is_only_iterable),
    accepts("self, sampler, batch_size: int, /, drop_last"),
)


def _is_optimizer(value: object) -> bool:
    return hasattr(value, "get_lr") and hasattr(value, "set_lr_scheduler")


def _checked(optimizer: object) -> object:
    if not _is_optimizer(optimizer):
        raise TypeError(
            f"optimizer must have get_lr and set_lr_scheduler, and {type(optimizer).__name__} "
            "does not; pass a number as learning_rate"
        )
    return optimizer


_optimizer_keyword = accepts(learning_rate=_checked)


@overload
def lr_scheduler_decorator() -> Callable[[F], F]: ...
@overload
def lr_scheduler_decorator(func: F) -> F: ...
def lr_scheduler_decorator(func: Any = None) -> Any:
    """Accept an optimizer for `learning_rate`: start from its rate, then give it the scheduler."""
    if func is None:
        return lr_scheduler_decorator
    names = native_parameters(func).positional

    @functools.wraps(func)
    def attach(*args: Any, **kwargs: Any) -> Any:
        given = dict(zip(names, args, strict=False)) | kwargs
        optimizer: Any = given.get("learning_rate")
        if not _is_optimizer(optimizer):
            return func(*args, **kwargs)
        if "learning_rate" in kwargs:
            kwargs["learning_rate"] = optimizer.get_lr()
        else:
            place = names.index("learning_rate")
            args = (*args[:place], optimizer.get_lr(), *args[place + 1 :])
        result = func(*args, **kwargs)
        optimizer.set_lr_scheduler(given[names[0]])
        return result

    return _optimizer_keyword(attach)

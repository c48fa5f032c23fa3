"""Scaling the loss, so that small gradients do not vanish in float16."""

import warnings
from collections.abc import Iterable
from typing import Any

from tensorcompat.paddle._base import devices
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from .autocast_mode import is_present

__builtins__ = PORTED

_SAVED = ("scale", "growth_factor", "backoff_factor", "growth_interval")


@covers("torch.GradScaler torch.amp.GradScaler")
class GradScaler:
    """The scale is a number on the host: a step reads whether it overflowed, as in PyTorch."""

    _enabled = False  # as were all the scalers in version 1 of the pickles, which held nothing

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        self._device, self._enabled = device, enabled and is_present(devices.device(device).type)
        if enabled and not self._enabled:
            warnings.warn(f"there is no {device} device: the GradScaler is off", stacklevel=2)
        if self._enabled and not growth_factor > 1 > backoff_factor:
            raise AssertionError("growth_factor must be above 1, and backoff_factor below it")
        self._scale, self._growth_tracker = float(init_scale), 0
        self._growth_factor, self._backoff_factor = growth_factor, backoff_factor
        self._growth_interval = growth_interval
        # By the id of an optimizer, since the last update.
        self._finite: dict[int, Tensor] = {}
        self._stepped: set[int] = set()

    def scale(self, outputs: Any) -> Any:
        if not self._enabled:
            return outputs
        if isinstance(outputs, Tensor):
            return outputs * outputs.new_full((), self._scale, dtype=torch.float32)
        if not isinstance(outputs, Iterable) or isinstance(outputs, str):
            raise ValueError(f"only tensors can be scaled, not {type(outputs).__name__}")
        scaled = map(self.scale, outputs)
        return type(outputs)(scaled) if isinstance(outputs, list | tuple) else scaled

    def unscale_(self, optimizer: Any) -> None:
        if not self._enabled:
            return
        if id(optimizer) in self._finite:
            raise RuntimeError("this optimizer's gradients are already unscaled: call update()")
        params = (param for group in optimizer.param_groups for param in group["params"])
        grads = [param.grad.detach() for param in params if param.grad is not None]
        if any(grad.dtype is torch.float16 for grad in grads):
            raise ValueError("float16 gradients cannot be unscaled: keep the weights in float32")
        finite = [grad.isfinite().all().to(grads[0].device) for grad in grads]
        self._finite[id(optimizer)] = torch.stack(finite or [torch.tensor(True)]).all()
        for grad in grads:
            grad.mul_(1 / self._scale)

    def step(self, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if not self._enabled:
            return optimizer.step(*args, **kwargs)
        if "closure" in kwargs:
            raise RuntimeError("a GradScaler that is on cannot step with a closure")
        if id(optimizer) in self._stepped:
            raise RuntimeError("this optimizer has already stepped: call update()")
        if id(optimizer) not in self._finite:
            self.unscale_(optimizer)
        self._stepped.add(id(optimizer))
        return optimizer.step(*args, **kwargs) if self._finite[id(optimizer)] else None

    def update(self, new_scale: Any = None) -> None:
        if not self._enabled:
            return
        if new_scale is not None:
            self._scale = float(new_scale)
        elif not self._finite:
            raise AssertionError("update() needs a step() or an unscale_() before it")
        elif not all(self._finite.values()):
            self._scale, self._growth_tracker = self._scale * self._backoff_factor, 0
        else:
            self._growth_tracker = (self._growth_tracker + 1) % self._growth_interval
            grown = self._scale * self._growth_factor
            if not self._growth_tracker and grown <= torch.finfo(torch.float32).max:
                self._scale = grown
        self._finite, self._stepped = {}, set()

    def is_enabled(self) -> bool:
        return self._enabled

    def get_scale(self) -> float:
        return self._scale if self._enabled else 1.0

    def get_growth_factor(self) -> float:
        return self._growth_factor

    def set_growth_factor(self, new_factor: float) -> None:
        self._growth_factor = new_factor

    def get_backoff_factor(self) -> float:
        return self._backoff_factor

    def set_backoff_factor(self, new_factor: float) -> None:
        self._backoff_factor = new_factor

    def get_growth_interval(self) -> int:
        return self._growth_interval

    def set_growth_interval(self, new_interval: int) -> None:
        self._growth_interval = new_interval

    def state_dict(self) -> dict[str, Any]:
        if not self._enabled:
            return {}
        state = {name: getattr(self, f"_{name}") for name in _SAVED}
        return state | {"_growth_tracker": self._growth_tracker}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if not self._enabled:
            return
        if not state_dict:
            raise RuntimeError("the state is empty, as that of a GradScaler that was off is")
        state = {f"_{name}": state_dict[name] for name in _SAVED}
        vars(self).update(state, _growth_tracker=state_dict["_growth_tracker"])


@covers("torch.cuda.amp.GradScaler")
class CudaGradScaler(GradScaler):
    def __init__(
        self,
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        super().__init__(
            "cuda", init_scale, growth_factor, backoff_factor, growth_interval, enabled
        )

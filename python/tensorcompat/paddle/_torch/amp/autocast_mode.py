"""Regions in which operations run in the dtypes of `_ops/rules/autocast.py`."""

import functools
import warnings
from collections.abc import Callable
from contextlib import ContextDecorator
from typing import Any

from tensorcompat.paddle._base import devices
from tensorcompat.paddle._base.classes import DType
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.dtypes import bfloat16, float16
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._ops.rules.autocast import STATE, cast_all

__builtins__ = PORTED

_DEVICE_TYPES = ("cpu", "cuda", "xpu", "mps", "hpu", "ipu", "xla", "mtia", "maia")


@covers("torch.amp.is_autocast_available")
def is_autocast_available(device_type: str) -> bool:
    return devices.device(device_type).type in _DEVICE_TYPES


def _checked(device_type: str) -> str:
    if not isinstance(device_type, str):
        raise ValueError(f"device_type must be text such as 'cpu', not {device_type!r}")
    if not is_autocast_available(device_type):
        raise RuntimeError(f"there is no autocast for the device_type {device_type!r}")
    return devices.device(device_type).type


def is_present(device_type: str) -> bool:
    """Whether tensors can be on this type of device."""
    return device_type == "cpu" or (device_type == "cuda" and torch.cuda.is_available())


@covers("torch.autocast torch.amp.autocast")
class autocast(ContextDecorator):
    """`cache_enabled` changes no result: a weight is cast each time that it is used."""

    def __init__(
        self,
        device_type: str,
        dtype: DType | None = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None:
        self.device = _checked(device_type)
        self.fast_dtype = STATE.dtype(self.device) if dtype is None else dtype
        if enabled and not is_present(self.device):
            warnings.warn(f"there is no {device_type} device: autocast is off", stacklevel=2)
        elif enabled and self.device == "cpu" and self.fast_dtype not in (bfloat16, float16):
            warnings.warn("CPU autocast needs bfloat16 or float16: it is off", stacklevel=2)
        else:
            self._enabled = bool(enabled)

    # Also for instances from version 1 of the pickles, which held nothing and were off.
    device, fast_dtype, _enabled = "cuda", float16, False

    def __enter__(self) -> "autocast":
        STATE.outer.append((self.device in STATE.enabled, STATE.dtype(self.device)))
        self._set(self._enabled, self.fast_dtype)
        return self

    def __exit__(self, *error: object) -> None:
        self._set(*STATE.outer.pop())

    def _set(self, enabled: bool, dtype: DType) -> None:
        STATE.dtypes[self.device] = dtype
        STATE.switch(self.device, enabled)


@covers("torch.cpu.amp.autocast")
def cpu_autocast(
    enabled: bool = True, dtype: DType = bfloat16, cache_enabled: bool = True
) -> autocast:
    return autocast("cpu", dtype, enabled, cache_enabled)


@covers("torch.cuda.amp.autocast")
def cuda_autocast(
    enabled: bool = True, dtype: DType = float16, cache_enabled: bool = True
) -> autocast:
    return autocast("cuda", dtype, enabled, cache_enabled)


@covers("torch.is_autocast_enabled")
def is_autocast_enabled(device_type: str = "cuda") -> bool:
    return _checked(device_type) in STATE.enabled


@covers("torch.set_autocast_enabled")
def set_autocast_enabled(device_type: str | bool, enabled: bool | None = None) -> None:
    if isinstance(device_type, bool):  # the form from before there were several devices
        STATE.switch("cuda", device_type)
    else:
        STATE.switch(_checked(device_type), bool(enabled))


@covers("torch.get_autocast_dtype")
def get_autocast_dtype(device_type: str) -> DType:
    return STATE.dtype(_checked(device_type))


@covers("torch.set_autocast_dtype")
def set_autocast_dtype(device_type: str, dtype: DType) -> None:
    STATE.dtypes[_checked(device_type)] = dtype


define("torch.is_autocast_cpu_enabled", lambda: is_autocast_enabled("cpu"))
define("torch.get_autocast_cpu_dtype", lambda: get_autocast_dtype("cpu"))
define("torch.get_autocast_gpu_dtype", lambda: get_autocast_dtype("cuda"))
define("torch.is_autocast_cache_enabled", lambda: True)
define("torch.clear_autocast_cache", lambda: None)


@covers("torch.amp.custom_fwd torch.cuda.amp.custom_fwd")
def custom_fwd(
    fwd: Callable[..., Any] | None = None,
    *,
    device_type: str = "cuda",
    cast_inputs: DType | None = None,
) -> Any:
    if fwd is None:
        return functools.partial(custom_fwd, device_type=device_type, cast_inputs=cast_inputs)

    @functools.wraps(fwd)
    def forward(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        is_on = is_autocast_enabled(device_type)
        if is_on and cast_inputs is not None:
            args, kwargs = cast_all((args, kwargs), device_type, cast_inputs)
        ctx._autocast = autocast(device_type, enabled=is_on and cast_inputs is None)
        with ctx._autocast:
            return fwd(ctx, *args, **kwargs)

    return forward


@covers("torch.amp.custom_bwd torch.cuda.amp.custom_bwd")
def custom_bwd(bwd: Callable[..., Any] | None = None, *, device_type: str = "cuda") -> Any:
    if bwd is None:
        return functools.partial(custom_bwd, device_type=device_type)

    @functools.wraps(bwd)
    def backward(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        with getattr(ctx, "_autocast", None) or autocast(device_type, enabled=False):
            return bwd(ctx, *args, **kwargs)

    return backward

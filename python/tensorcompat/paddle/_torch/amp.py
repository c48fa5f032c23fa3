"""Mixed precision. Without a GPU, PyTorch turns it off for CUDA, and so does this."""

import contextlib
import warnings
from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base import devices
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.dtypes import bfloat16, float16
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED


@covers("torch.autocast torch.amp.autocast")
class autocast(contextlib.ContextDecorator):
    def __init__(
        self,
        device_type: str,
        dtype: Any = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None:
        if not isinstance(device_type, str):
            raise ValueError(f"device_type must be text such as 'cpu', not {device_type!r}")
        on_cpu = devices.device(device_type).type == "cpu"
        if enabled and not on_cpu:
            warnings.warn(f"there is no {device_type} device: autocast is off", stacklevel=2)
        elif enabled and dtype not in (None, bfloat16, float16):
            warnings.warn("CPU autocast needs bfloat16 or float16: it is off", stacklevel=2)
        elif enabled:
            raise unsupported(
                "torch.autocast",
                "device_type='cpu'",
                "Paddle has few half-precision CPU kernels: give enabled=False",
            )

    def __enter__(self) -> "autocast":
        return self

    def __exit__(self, *error: object) -> None:
        pass


def _for_device(device_type: str) -> Callable[..., autocast]:
    def make(enabled: bool = True, dtype: Any = None, cache_enabled: bool = True) -> autocast:
        return autocast(device_type, dtype, enabled, cache_enabled)

    return make


define("torch.cpu.amp.autocast", _for_device("cpu"))
define("torch.cuda.amp.autocast", _for_device("cuda"))
define("torch.is_autocast_enabled", lambda device_type="cuda": False)
define("torch.is_autocast_cpu_enabled", lambda: False)


@covers("torch.amp.custom_fwd torch.cuda.amp.custom_fwd")
def custom_fwd(fwd: Any = None, *, device_type: str = "cuda", cast_inputs: Any = None) -> Any:
    """Inputs are cast only under autocast, which is never on."""
    return custom_fwd if fwd is None else fwd


@covers("torch.amp.custom_bwd torch.cuda.amp.custom_bwd")
def custom_bwd(bwd: Any = None, *, device_type: str = "cuda") -> Any:
    return custom_bwd if bwd is None else bwd


@covers("torch.GradScaler torch.amp.GradScaler")
class GradScaler:
    """A scaler that is off, and passes losses and steps through."""

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        if enabled and devices.device(device).type == "cpu":
            raise unsupported("GradScaler", "device='cpu'", "there is no CPU autocast to scale for")
        if enabled:
            warnings.warn(f"there is no {device} device: the GradScaler is off", stacklevel=2)

    def scale(self, outputs: Any) -> Any:
        return outputs

    def step(self, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        return optimizer.step(*args, **kwargs)

    def unscale_(self, optimizer: Any) -> None:
        pass

    def update(self, new_scale: Any = None) -> None:
        pass

    def get_scale(self) -> float:
        return 1.0

    def is_enabled(self) -> bool:
        return False

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        pass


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

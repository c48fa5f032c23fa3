"""Settings of speed, precision and debugging."""

import contextlib
from dataclasses import dataclass

from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import places

__builtins__ = PORTED


@dataclass
class _Settings:
    threads: int = places.initial_threads()
    interop_threads: int = 1
    matmul_precision: str = "highest"
    deterministic: bool = False
    warn_only: bool = False


_settings = _Settings()

define("torch.get_num_threads", lambda: _settings.threads)
define("torch.get_num_interop_threads", lambda: _settings.interop_threads)
define("torch.get_float32_matmul_precision", lambda: _settings.matmul_precision)
define("torch.are_deterministic_algorithms_enabled", lambda: _settings.deterministic)
define("torch.is_deterministic_algorithms_warn_only_enabled", lambda: _settings.warn_only)
define("torch.__config__.parallel_info", lambda: f"Paddle's threads: {_settings.threads}\n")
define("torch.is_anomaly_enabled", lambda: False)


def _count(threads: int) -> int:
    if integer(threads) < 1:
        raise RuntimeError(f"the number of threads must be positive, not {threads}")
    return integer(threads)


@covers("torch.set_num_threads")
def set_num_threads(threads: int, /) -> None:
    """There is one pool of threads in a process, so Paddle code is served by it too."""
    places.set_threads(_count(threads))
    _settings.threads = _count(threads)


@covers("torch.set_num_interop_threads")
def set_num_interop_threads(threads: int, /) -> None:
    """These would run TorchScript's forks, of which there are none."""
    _settings.interop_threads = _count(threads)


@covers("torch.set_float32_matmul_precision")
def set_float32_matmul_precision(precision: str) -> None:
    """A permission to round, which is never taken up."""
    if precision in ("highest", "high", "medium"):
        _settings.matmul_precision = precision


@covers("torch.use_deterministic_algorithms")
def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """The switch is for kernels that race on a GPU."""
    _settings.deterministic, _settings.warn_only = mode, warn_only


@covers("torch.autograd.set_detect_anomaly")
class set_detect_anomaly(contextlib.nullcontext[None]):
    def __init__(self, mode: bool, check_nan: bool = True) -> None:
        if mode and check_nan:
            raise unsupported(
                "set_detect_anomaly", "mode=True", "the backward pass is not checked for NaN"
            )
        super().__init__()

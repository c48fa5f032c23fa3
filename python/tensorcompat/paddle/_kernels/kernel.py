"""What a kernel is: a small function that gives PyTorch's result and gradient.

Its body is *portable*: it reads only shapes and dtypes, so it runs on any device. Where Paddle's
CPU kernel is wrong or slow, a correction under `on_cpu` stands beside it, and may read the data.
What only an accelerator needs stands under `on_accelerator`.
"""

from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, TypeVar

from tensorcompat.paddle._base.devices import ACCELERATORS, META_DEVICE
from tensorcompat.paddle._base.dispatch import (
    RECORDER,
    Arguments,
    Keywords,
    Mode,
    dispatched,
    subclass_hook,
)

from . import meta_device, placement

P = ParamSpec("P")
R = TypeVar("R", covariant=True)
Function = TypeVar("Function", bound=Callable[..., Any])


class Kernel(Protocol[P, R]):
    __name__: str
    portable: Callable[..., Any]
    function: Callable[..., Any]  # what runs on the CPU
    accelerated: Callable[..., Any]  # what runs on an accelerator
    spans_devices: bool  # whether its tensors may be on different devices
    writes: bool  # whether it changes its first argument

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


def kernel(portable: Callable[P, R]) -> Kernel[P, R]:
    made = dispatched(portable, _route, Mode.ACCELERATOR | Mode.RECORDING)
    made.portable = made.accelerated = portable
    made.spans_devices, made.writes = False, portable.__name__.endswith("_")
    return made


def on_cpu(corrected: Kernel[..., Any]) -> Callable[[Function], Function]:
    """Make a function the CPU's form of a kernel. It may call `corrected.portable`."""

    def decorate(correction: Function) -> Function:
        corrected.function = correction
        return correction

    return decorate


def on_accelerator(corrected: Kernel[..., Any]) -> Callable[[Function], Function]:
    """Make a function the accelerators' form of a kernel. It may call `corrected.portable`."""

    def decorate(correction: Function) -> Function:
        corrected.accelerated = correction
        return correction

    return decorate


def spanning_devices(portable: Callable[P, R]) -> Kernel[P, R]:
    """`kernel`, for one whose tensors may be on different devices."""
    made = kernel(portable)
    made.spans_devices = True
    return made


def writing_first(portable: Callable[P, R]) -> Kernel[P, R]:
    """`kernel`, for one that changes its first argument though its name does not end in `_`."""
    made = kernel(portable)
    made.writes = True
    return made


def _route(called: Kernel[..., Any], args: Arguments, kwargs: Keywords) -> Any:
    if RECORDER.route:
        return RECORDER.route(called, args, kwargs)
    return run_eagerly(called, args, kwargs)


def run_eagerly(called: Kernel[..., Any], args: Arguments, kwargs: Keywords) -> Any:
    if hook := subclass_hook("_run_kernel", args, kwargs):
        return hook(called, args, kwargs)
    if any(value is META_DEVICE for value in (*args, *kwargs.values())):
        return meta_device.run_kernel(called, args, kwargs)
    if ACCELERATORS:
        return placement.run_kernel(called, args, kwargs)
    return called.function(*args, **kwargs)

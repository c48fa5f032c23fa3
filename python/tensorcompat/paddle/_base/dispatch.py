"""How a call of an operation or a kernel is dispatched.

Both are `Dispatcher`s (csrc/dispatcher.cpp), which call their function straight from C. A call
comes to Python's routes only while a mode is on, or when it has an instance of a tensor subclass
or the meta device.
"""

import functools
import threading
from collections.abc import Callable, Iterator
from enum import IntFlag
from typing import Any

from tensorcompat._core import Dispatcher, describe_tensors

from .classes import ParameterBase, Tensor
from .devices import META_DEVICE
from .dtypes import float32

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]
Route = Callable[[Any, Arguments, Keywords], Any]

describe_tensors(Tensor, ParameterBase, vars(Tensor)["dtype"], float32, META_DEVICE)


class Mode(IntFlag):
    ACCELERATOR = 1  # for kernels: Paddle has a device besides the CPU
    RECORDING = 32  # for kernels: `export` is recording them
    AUTOCAST = 64  # for operations: an autocast region is open
    UNFIT_PADDLE = 128  # for operations: Paddle is in static mode, or makes no views
    FUNCTION_MODE = 1024  # for all that `__torch_function__` can take: a TorchFunctionMode is on
    NO_SUBCLASS_OVERRIDES = 2048  # for the same: no argument's class takes calls over


class _Recorder(threading.local):
    """What takes every call of a kernel while `Mode.RECORDING` is on."""

    route: Route | None = None


RECORDER = _Recorder()


def dispatched(function: Callable[..., Any], route: Route, modes: int) -> Any:
    """A dispatcher that stands in for `function`."""
    return functools.update_wrapper(Dispatcher(function, route, modes), function)


# Every dispatcher refuses a tensor of a real torch, and this one does nothing else.
refuse_real_tensors = Dispatcher(lambda *args, **kwargs: None, lambda *call: None, 0)


def tensors_in(args: Arguments, kwargs: Keywords) -> Iterator[Tensor]:
    """The tensors of a call, where the dispatcher looks: in the arguments, and one level down."""
    for value in (*args, *kwargs.values()):
        for item in value if isinstance(value, (list, tuple)) else (value,):
            if isinstance(item, Tensor):
                yield item


def subclass_hook(name: str, args: Arguments, kwargs: Keywords) -> Route | None:
    """The method by which the class of one of the call's tensors takes calls over, if any."""
    for tensor in tensors_in(args, kwargs):
        if hook := getattr(type(tensor), name, None):
            return hook
    return None

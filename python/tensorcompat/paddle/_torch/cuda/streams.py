"""Streams and events.

A device does all its work in the order in which it was asked for, whichever stream is current. That
order satisfies every wait between streams, so none has anything to do.
"""

import contextlib
import threading
import time
from collections.abc import Iterator
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers
from tensorcompat.paddle._base.devices import ACCELERATORS, as_accelerator
from tensorcompat.paddle._base.errors import unsupported
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.accelerators import synchronize

from . import devices

__builtins__ = PORTED


@covers("torch.cuda.Stream")
class Stream:
    def __init__(self, device: Any = None, priority: int = 0) -> None:
        self.device, self.priority = as_accelerator("torch.cuda.Stream", device), priority
        self.device_index = self.device.index or 0

    def synchronize(self) -> None:
        synchronize(self.device)

    def query(self) -> bool:
        """It waits, and so the work is always done."""
        self.synchronize()
        return True

    def wait_stream(self, stream: "Stream") -> None:
        if stream.device is not self.device:
            stream.synchronize()

    def wait_event(self, event: "Event") -> None:
        if event.device is not self.device:
            event.synchronize()

    def record_event(self, event: "Event | None" = None) -> "Event":
        event = Event() if event is None else event
        event.record(self)
        return event


@covers("torch.cuda.Event")
class Event:
    """One that is timed waits for its device, and then reads the host's clock."""

    def __init__(
        self,
        enable_timing: bool = False,
        blocking: bool = False,
        interprocess: bool = False,
        external: bool = False,
    ) -> None:
        as_accelerator("torch.cuda.Event")
        if interprocess or external:
            raise unsupported(
                "torch.cuda.Event", "interprocess or external", "an event is this process's own"
            )
        self.device: Any = None
        self._is_timed = enable_timing
        self._time: float | None = None

    def record(self, stream: Stream | None = None) -> None:
        self.device = (stream or current_stream()).device
        if self._is_timed:
            self.synchronize()
            self._time = time.perf_counter()

    def wait(self, stream: Stream | None = None) -> None:
        (stream or current_stream()).wait_event(self)

    def synchronize(self) -> None:
        if self.device is not None:
            synchronize(self.device)

    def query(self) -> bool:
        self.synchronize()
        return True

    def elapsed_time(self, end_event: "Event") -> float:
        """In milliseconds."""
        if self._time is None or end_event._time is None:
            raise ValueError("both events must be made with enable_timing=True, and be recorded")
        return (end_event._time - self._time) * 1000


_DEFAULTS = [Stream(where) for where in ACCELERATORS]


class _CurrentStreams(threading.local):
    def __init__(self) -> None:
        self.by_device = list(_DEFAULTS)


_current = _CurrentStreams()


@covers("torch.cuda.default_stream")
def default_stream(device: Any = None) -> Stream:
    index = as_accelerator("torch.cuda.default_stream", device).index or 0
    return _DEFAULTS[index]


@covers("torch.cuda.current_stream torch.accelerator.current_stream")
def current_stream(device: Any = None) -> Stream:
    index = as_accelerator("torch.cuda.current_stream", device).index or 0
    return _current.by_device[index]


@covers("torch.cuda.set_stream torch.accelerator.set_stream")
def set_stream(stream: Stream | None) -> None:
    if stream is not None:
        _current.by_device[stream.device_index] = stream


@covers("torch.cuda.stream")
@contextlib.contextmanager
def stream(stream: Stream | None) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if stream is not None:
            stack.enter_context(devices.device(stream.device))
            stack.callback(set_stream, current_stream())
            set_stream(stream)
        yield


@covers("Tensor.record_stream")
def record_stream(self: Tensor, stream: Stream) -> None:
    """Memory is used again in the same order as all other work, so it is never too early."""
    if not self.is_cuda or not isinstance(stream, Stream):
        raise RuntimeError("record_stream takes a tensor on a cuda device, and a Stream")

"""Paddle's collectives. Each blocks, and takes flat, contiguous tensors that are not empty."""

import ctypes
import time
import zlib
from collections.abc import Sequence
from functools import cache
from typing import Any

import paddle
from paddle.distributed.collective import _new_process_group_impl

from tensorcompat.paddle._base.classes import Tensor

from .store import Store

_core = paddle.base.core


def has_gloo() -> bool:
    return hasattr(_core, "ProcessGroupGloo")


def accelerator_backend() -> str | None:
    """Paddle's name for the collectives of the accelerator, if there is one."""
    if _core.is_compiled_with_cuda():
        return "nccl" if hasattr(_core, "ProcessGroupNCCL") else None
    if _core.is_compiled_with_xpu():
        return "bkcl" if hasattr(_core, "ProcessGroupBKCL") else None
    return "xccl" if _core.get_all_custom_device_type() else None


@cache
def _gloo_functions() -> tuple[Any, Any]:
    library, pointer = ctypes.CDLL(_core.libpaddle.__file__), ctypes.c_void_p
    context_of = ctypes.CFUNCTYPE(ctypes.POINTER(pointer), pointer)(
        ("_ZN6paddle11distributed16ProcessGroupGloo14GetCommContextEv", library)
    )
    set_timeout = ctypes.CFUNCTYPE(None, pointer, ctypes.c_int64)(
        ("_ZN4gloo7Context10setTimeoutENSt6chrono8durationIlSt5ratioILl1ELl1000EEEE", library)
    )
    return context_of, set_timeout


class Channel:
    """Connections among `ranks`, which all make it at once. Roots and peers count within them."""

    def __init__(
        self, store: Store, name: str, ranks: Sequence[int], seconds: float, backend: str = "gloo"
    ) -> None:
        self._ranks, self._seconds = list(ranks), seconds
        number = zlib.crc32(name.encode()) >> 1  # by which Paddle tells its groups apart
        with store.meeting(name, ranks, seconds):
            # Paddle's groups use the same keys, so in one store a second would read old addresses.
            own = store.another(name, ranks, seconds)
            self._group = _new_process_group_impl(
                backend, own, self._ranks.index(store.rank), len(ranks), name, None, number
            )
        if backend == "gloo":
            self.set_timeout(seconds)
            self._run(self._group.barrier)  # or the server could end while others still read

    def set_timeout(self, seconds: float) -> None:
        """Paddle leaves gloo's at 30 seconds, less than one rank may take to save or evaluate.

        It has no setting for that, so this follows the layouts in its headers: pybind11 keeps the
        C++ object after the Python header, and gloo's context is a GlooCommContext's third word.
        """
        self._seconds = seconds
        context_of, set_timeout = _gloo_functions()
        group = ctypes.c_void_p.from_address(id(self._group) + object.__basicsize__)
        set_timeout(context_of(group)[2], max(1, round(1000 * seconds)))

    def all_reduce(self, x: Tensor, operation: str) -> None:
        self._run(self._group.all_reduce, x, getattr(_core.ReduceOp, operation), True)

    def all_gather(self, out: Tensor, x: Tensor) -> None:
        self._run(self._group.all_gather_into_tensor, out, x, True)

    def broadcast(self, x: Tensor, root: int) -> None:
        self._run(self._group.broadcast, x, root, True)

    def scatter(self, out: Tensor, x: Tensor, root: int) -> None:
        self._run(self._group.scatter_tensor, out, x, root, True)

    def send(self, x: Tensor, peer: int) -> None:
        """Paddle numbers all calls of a channel in one series, so this suits only one of two."""
        self._run(self._group.send, x, peer, True)

    def receive(self, out: Tensor, peer: int) -> None:
        self._run(self._group.recv, out, peer, True)

    def _run(self, collective: Any, *args: Any) -> None:
        start = time.monotonic()
        try:
            collective(*args).wait()
        except RuntimeError as error:
            # The clock decides, as gloo's words are the same for a peer that is late or dead.
            if time.monotonic() - start >= 0.99 * self._seconds:
                raise TimeoutError(
                    f"one of ranks {self._ranks} did not make the matching call within "
                    f"{self._seconds:g} seconds, the group's timeout"
                ) from None
            if "gloo/transport" in str(error):
                raise ConnectionError(
                    f"one of ranks {self._ranks} has ended, or cannot be reached: {error}"
                ) from None
            raise

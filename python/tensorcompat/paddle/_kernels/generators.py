"""Streams of random numbers, and the `generator=` argument."""

import contextlib
import secrets
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from tensorcompat.paddle._base.devices import CPU_DEVICE, check_device
from tensorcompat.paddle._base.dims import integer

from .memory import from_array

_core = paddle.base.core
_FIRST_SEED = 67280421310721  # that of a new generator in PyTorch
_WORDS = 313  # a 64-bit Mersenne Twister, and its position
_AS_IT_IS = contextlib.nullcontext()
_lock = threading.RLock()


class Generator:
    """`torch.Generator`. A seed repeats its numbers, which are not those that PyTorch draws."""

    device = CPU_DEVICE

    def __init__(self, device: Any = "cpu") -> None:
        check_device("torch.Generator", device)
        self._stream = _core.Generator()
        self._stream.manual_seed(_FIRST_SEED)

    def manual_seed(self, seed: int) -> "Generator":
        seed = integer(seed)
        if not -(2**63) <= seed < 2**64:
            raise ValueError(f"a seed must fit in 64 bits, and {seed} does not")
        self._stream.manual_seed(seed % 2**64)
        return self

    def seed(self) -> int:
        return self.manual_seed(secrets.randbits(63)).initial_seed()

    def initial_seed(self) -> int:
        return int(self._stream.initial_seed())

    def get_state(self) -> Tensor:
        """The seed and the engine's words, little-endian. Checkpoints store this form."""
        _, seed, _, text = self._stream.get_state().__getstate__()
        words = [seed, *map(int, bytes(text).split())]
        return from_array(np.array(words, "<u8").view(np.uint8))

    def set_state(self, new_state: Tensor) -> "Generator":
        if not isinstance(new_state, Tensor) or new_state.dtype is not paddle.uint8:
            raise TypeError("the state of a generator is a uint8 tensor, as get_state() gives")
        if new_state.shape != [8 * (1 + _WORDS)]:
            raise RuntimeError(
                "this is not a state from get_state(): those of PyTorch's own generators "
                "cannot be continued on Paddle"
            )
        seed, *words = new_state.numpy().view("<u8").tolist()
        if words[-1] >= _WORDS or not any(words[1:-1]):
            raise RuntimeError("the state of the generator is damaged")
        state = _core.GeneratorState.__new__(_core.GeneratorState)
        state.__setstate__((-1, seed, 0, list(" ".join(map(str, words)).encode())))
        self._stream.set_state(state)
        return self

    def clone_state(self) -> "Generator":
        return Generator().set_state(self.get_state())

    def __getstate__(self) -> bytes:
        return bytes(self.get_state().numpy())

    def __setstate__(self, state: bytes) -> None:
        self._stream = _core.Generator()
        self.set_state(from_array(np.frombuffer(bytearray(state), np.uint8)))


# Paddle's kernels draw from one generator only, so that one is PyTorch's default too.
DEFAULT = Generator()
DEFAULT._stream = _core.default_cpu_generator()


def drawing_from(generator: Generator | None) -> AbstractContextManager[None]:
    """Paddle's random operations in this block draw from a `generator=` argument."""
    if generator is None or generator is DEFAULT:
        return _AS_IT_IS
    if not isinstance(generator, Generator):
        raise TypeError(f"generator must be a torch.Generator, not {type(generator).__name__}")
    return _swapped(generator)


@contextlib.contextmanager
def _swapped(generator: Generator) -> Iterator[None]:
    with _lock:
        own, kept = generator._stream, DEFAULT._stream.get_state()
        DEFAULT._stream.set_state(own.get_state())
        generator._stream = DEFAULT._stream  # for a block within this one
        try:
            yield
        finally:
            if own is not DEFAULT._stream:
                own.set_state(DEFAULT._stream.get_state())
                DEFAULT._stream.set_state(kept)
                generator._stream = own

"""PyTorch's generator of random numbers on the CPU, and the forms in which its state is stored."""

import contextlib
import math
import secrets
from collections.abc import Iterator
from typing import Any

import numpy as np
import paddle

from tensorcompat._core import RandomStream
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import CPU_DEVICE, check_device
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import uint8

from . import creation, host

_FIRST_SEED = 67280421310721  # that of a new generator in PyTorch
_WORDS = 624
# PyTorch's state. The words are replaced when `left` counts down to 0.
_STATE = np.dtype(
    [
        ("seed", "<u8"),
        ("left", "<i4"),
        ("seeded", "<i4"),
        ("next", "<u8"),
        ("words", "<u8", _WORDS),
        ("before_normal", "V8"),
        ("spare_normal", "<f8"),
        ("after_normal", "V8"),
        ("has_spare_normal", "<i4"),
        ("end", "V12"),
    ]
)
# Version 1 stored Paddle's 64-bit Mersenne Twister, which has as many bits.
_STATE_1 = np.dtype([("seed", "<u8"), ("words", "<u4", _WORDS), ("next", "<u8")])


def _fresh_state_1(seed: int) -> bytes:
    """What version 1 stored for a generator that was seeded and never drawn from."""
    engine = paddle.base.core.Generator()
    engine.manual_seed(seed)
    text = bytes(engine.get_state().__getstate__()[3])
    return np.array([seed, *map(int, text.split())], "<u8").tobytes()


class Generator:
    """`torch.Generator`. Like PyTorch's, it is a 32-bit Mersenne Twister."""

    device = CPU_DEVICE

    def __init__(self, device: Any = "cpu") -> None:
        check_device("torch.Generator", device)
        self._stream = RandomStream(np.random.MT19937(0))
        self._restart(_FIRST_SEED)

    def _restart(self, seed: int) -> None:
        np.random.RandomState(self._stream.bit_generator).seed(seed % 2**32)
        self._stream.seed, self._stream.spare_normal = seed, math.nan

    def manual_seed(self, seed: int) -> "Generator":
        seed = integer(seed)
        if not -(2**63) <= seed < 2**64:
            raise ValueError(f"a seed must fit in 64 bits, and {seed} does not")
        self._restart(seed % 2**64)
        if self is DEFAULT:
            paddle.seed(seed % 2**64)
        return self

    def seed(self) -> int:
        return self.manual_seed(secrets.randbits(63)).initial_seed()

    def initial_seed(self) -> int:
        return self._stream.seed

    def get_state(self) -> Tensor:
        stream, state = self._stream, np.zeros(1, _STATE)
        engine = stream.bit_generator.state["state"]
        words, used = engine["key"], engine["pos"]
        is_fresh = used == _WORDS and words[0] == stream.seed % 2**32
        state["seed"], state["seeded"], state["words"] = stream.seed, 1, words
        state["left"], state["next"] = _WORDS + 1 - used, 0 if is_fresh else used
        if not math.isnan(stream.spare_normal):
            state["spare_normal"], state["has_spare_normal"] = stream.spare_normal, 1
        return creation.from_host(state.view(np.uint8), CPU_DEVICE)

    def set_state(self, new_state: Tensor) -> "Generator":
        if not isinstance(new_state, Tensor) or new_state.dtype is not uint8:
            raise TypeError("the state of a generator is a uint8 tensor, as get_state() gives")
        self._restore(host.values(new_state).tobytes())
        return self

    def _restore(self, stored: bytes) -> None:
        if len(stored) == _STATE.itemsize:
            state = np.frombuffer(stored, _STATE)[0]
            used = _WORDS + 1 - int(state["left"])
            spare = state["spare_normal"] if state["has_spare_normal"] else math.nan
            is_valid = state["seeded"] and 0 < used <= _WORDS and state["next"] <= _WORDS
        elif len(stored) == _STATE_1.itemsize:
            state = np.frombuffer(stored, _STATE_1)[0]
            if stored == _fresh_state_1(int(state["seed"])):
                return self._restart(int(state["seed"]))
            used, spare = max(2 * int(state["next"]), 1), math.nan
            is_valid = used <= _WORDS
        else:
            raise RuntimeError(
                f"the state of a generator has {_STATE.itemsize} bytes, not {len(stored)}: "
                "use one that get_state() gave on the CPU"
            )
        words = state["words"].astype(np.uint32)
        if not is_valid or not words[1:].any():  # nothing but zeros would ever follow
            raise RuntimeError("the state of the generator is damaged")
        engine = {"key": words.tolist(), "pos": used}
        self._stream.bit_generator.state = {"bit_generator": "MT19937", "state": engine}
        self._stream.seed, self._stream.spare_normal = int(state["seed"]), float(spare)

    def clone_state(self) -> "Generator":
        return Generator().set_state(self.get_state())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.device,), (self.initial_seed(), None, self.get_state())

    def __setstate__(self, state: tuple[int, None, Tensor] | bytes) -> None:
        if isinstance(state, bytes):  # from version 1, which did not call the class
            Generator.__init__(self)
            self._restore(state)
        else:
            self.set_state(state[2])


DEFAULT = Generator()
DEFAULT._restart(secrets.randbits(63))


def stream_of(generator: Generator | None) -> RandomStream:
    """What a `generator=` argument draws from."""
    if generator is None:
        return DEFAULT._stream
    if not isinstance(generator, Generator):
        raise TypeError(f"generator must be a torch.Generator, not {type(generator).__name__}")
    return generator._stream


@contextlib.contextmanager
def drawing_from(generator: Generator | None) -> Iterator[None]:
    """In this block, `generator` takes the place of the default one."""
    kept, DEFAULT._stream = DEFAULT._stream, stream_of(generator)
    try:
        yield
    finally:
        DEFAULT._stream = kept

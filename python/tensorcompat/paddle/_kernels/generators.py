"""PyTorch's generators of random numbers, and the forms in which their state is stored."""

import contextlib
import math
import secrets
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import paddle

from tensorcompat._core import RandomStream
from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.devices import (
    ACCELERATORS,
    CPU_DEVICE,
    as_accelerator,
    as_device,
    check_device,
    device,
)
from tensorcompat.paddle._base.dims import integer
from tensorcompat.paddle._base.dtypes import uint8

from . import creation, host
from .places import ACCELERATOR_KIND, IS_GPU, place_of

_FIRST_SEED = 67280421310721  # that of a new generator in PyTorch
_WORDS = 624
_ONE_DRAW = threading.RLock()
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

    def __new__(cls, device: Any = "cpu") -> "Generator":
        is_other = cls is Generator and as_device("torch.Generator", device) in ACCELERATORS
        return object.__new__(AcceleratorGenerator if is_other else cls)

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
        return Generator(self.device).set_state(self.get_state())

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


class AcceleratorGenerator(Generator):
    """Like CUDA's, its state is a seed and an offset. The two seed Paddle's for each draw."""

    def __init__(self, device: Any = "cuda") -> None:
        self.device = as_accelerator("torch.Generator", device)
        self._restart(_FIRST_SEED)

    def _restart(self, seed: int) -> None:
        self._seed, self._offset = seed, 0

    def initial_seed(self) -> int:
        return self._seed

    def get_state(self) -> Tensor:
        state = np.array([self._seed, self._offset], "<u8")
        return creation.from_host(state.view(np.uint8), CPU_DEVICE)

    def _restore(self, stored: bytes) -> None:
        if len(stored) != 16:
            raise RuntimeError(
                f"the state of a generator on {self.device} has 16 bytes, not {len(stored)}"
            )
        self._seed, self._offset = np.frombuffer(stored, "<u8").tolist()

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, *super().__reduce__()[1:]

    def _next_seed(self) -> int:
        self._offset += 4  # CUDA's offsets are multiples of 4
        mixed = np.random.SeedSequence([self._offset, self._seed]).generate_state(1, np.uint64)
        return int(mixed[0]) >> 1


ACCELERATOR_DEFAULTS = tuple(
    AcceleratorGenerator(where).manual_seed(secrets.randbits(63)) for where in ACCELERATORS
)


def default_of(api: str, device: Any) -> Generator:
    """The generator of an accelerator."""
    index = as_accelerator(api, device).index or 0
    return ACCELERATOR_DEFAULTS[index]


def _checked(generator: Any, device_type: str) -> Any:
    if not isinstance(generator, Generator):
        raise TypeError(f"generator must be a torch.Generator, not {type(generator).__name__}")
    if generator.device.type != device_type:
        raise RuntimeError(
            f"a draw on {device_type} cannot use a generator of {generator.device}: "
            f"make one with torch.Generator({device_type!r})"
        )
    return generator


def stream_of(generator: Generator | None) -> RandomStream:
    """What a `generator=` argument draws from on the CPU."""
    return (DEFAULT if generator is None else _checked(generator, "cpu"))._stream


@contextlib.contextmanager
def drawing_on(where: device, generator: Generator | None) -> Iterator[None]:
    """In this block Paddle draws for `generator`. Its own streams then go on as before."""
    own = default_of("a draw", where) if generator is None else generator
    seed, core = _checked(own, "cuda")._next_seed(), paddle.base.core
    if ACCELERATOR_KIND in ("gpu", "xpu"):
        native = (core.default_cuda_generator if IS_GPU else core.default_xpu_generator)(
            where.index
        )
    else:
        native = core.default_custom_device_generator(place_of(where))
    with _ONE_DRAW, contextlib.ExitStack() as stack:
        for engine in (native, core.default_cpu_generator()):  # for a kernel that the device lacks
            stack.callback(engine.set_state, engine.get_state())
            engine.manual_seed(seed)
        yield

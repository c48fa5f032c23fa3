"""Generators, and the seed and state of the default one."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.generators import (
    ACCELERATOR_DEFAULTS,
    DEFAULT,
    Generator,
    default_of,
)

__builtins__ = PORTED

define("torch.Generator", Generator)
define("torch.default_generator torch.random.default_generator", DEFAULT)


@covers("torch.manual_seed torch.random.manual_seed")
def manual_seed(seed: Any) -> Generator:
    for generator in ACCELERATOR_DEFAULTS:
        generator.manual_seed(int(seed))
    return DEFAULT.manual_seed(int(seed))


@covers("torch.seed torch.random.seed")
def seed() -> int:
    return manual_seed(DEFAULT.seed()).initial_seed()


@covers("torch.initial_seed torch.random.initial_seed")
def initial_seed() -> int:
    return DEFAULT.initial_seed()


@covers("torch.get_rng_state torch.random.get_rng_state")
def get_rng_state() -> Tensor:
    return DEFAULT.get_state()


@covers("torch.set_rng_state torch.random.set_rng_state")
def set_rng_state(new_state: Tensor) -> None:
    DEFAULT.set_state(new_state)


@covers("torch.random.fork_rng")
@contextlib.contextmanager
def fork_rng(
    devices: Any = None,
    enabled: bool = True,
    _caller: str = "fork_rng",
    _devices_kw: str = "devices",
    device_type: str | None = None,
) -> Iterator[None]:
    """The parameters with an underscore only word PyTorch's warning about many GPUs."""
    states = [(each, each.get_state()) for each in (DEFAULT, *_defaults_of(devices))]
    try:
        yield
    finally:
        if enabled and device_type != "meta":
            for generator, state in states:
                generator.set_state(state)


def _defaults_of(devices: Any) -> Sequence[Generator]:
    if devices is None or not ACCELERATOR_DEFAULTS:
        return ACCELERATOR_DEFAULTS
    return [default_of("torch.random.fork_rng", each) for each in devices]

"""The seeds and states of the accelerators' default generators."""

from collections.abc import Iterable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, define
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.generators import ACCELERATOR_DEFAULTS, default_of

__builtins__ = PORTED

define("torch.cuda.default_generators", ACCELERATOR_DEFAULTS)


@covers("torch.cuda.manual_seed")
def manual_seed(seed: Any) -> None:
    if ACCELERATOR_DEFAULTS:
        default_of("torch.cuda.manual_seed", None).manual_seed(int(seed))


@covers("torch.cuda.manual_seed_all")
def manual_seed_all(seed: Any) -> None:
    for generator in ACCELERATOR_DEFAULTS:
        generator.manual_seed(int(seed))


@covers("torch.cuda.seed")
def seed() -> None:
    if ACCELERATOR_DEFAULTS:
        default_of("torch.cuda.seed", None).seed()


@covers("torch.cuda.seed_all")
def seed_all() -> None:
    if ACCELERATOR_DEFAULTS:
        manual_seed_all(ACCELERATOR_DEFAULTS[0].seed())


@covers("torch.cuda.initial_seed")
def initial_seed() -> int:
    return default_of("torch.cuda.initial_seed", None).initial_seed()


@covers("torch.cuda.get_rng_state")
def get_rng_state(device: Any = "cuda") -> Tensor:
    return default_of("torch.cuda.get_rng_state", device).get_state()


@covers("torch.cuda.set_rng_state")
def set_rng_state(new_state: Tensor, device: Any = "cuda") -> None:
    default_of("torch.cuda.set_rng_state", device).set_state(new_state)


@covers("torch.cuda.get_rng_state_all")
def get_rng_state_all() -> list[Tensor]:
    return [generator.get_state() for generator in ACCELERATOR_DEFAULTS]


@covers("torch.cuda.set_rng_state_all")
def set_rng_state_all(new_states: Iterable[Tensor]) -> None:
    """As in PyTorch, the states of a checkpoint are no error where there is no accelerator."""
    for index, state in enumerate(new_states if ACCELERATOR_DEFAULTS else ()):
        set_rng_state(state, index)

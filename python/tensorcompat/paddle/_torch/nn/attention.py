"""`torch.nn.attention`: the choice of kernels for attention, and predicates for masks.

Every kernel computes the same function, so the choice is only recorded.
"""

import contextlib
import enum
import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.declare import covers, leave_out
from tensorcompat.paddle._base.dtypes import bool_
from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED

MaskMod = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]


@covers("nn.attention.SDPBackend")
class SDPBackend(enum.Enum):
    ERROR = -1
    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3
    OVERRIDEABLE = 4

    def __index__(self) -> int:
        return self.value


class _Choice:
    enabled = [SDPBackend(value) for value in (3, 1, 2, 0, 4)]  # noqa: RUF012
    priority = [SDPBackend(value) for value in (1, 2, 0, 3, 4)]  # noqa: RUF012


_LISTED = tuple(_Choice.enabled)


@covers("nn.attention._cur_sdpa_kernel_backends")
def _cur_sdpa_kernel_backends(with_priority: bool = False) -> list[SDPBackend]:
    return [
        kind for kind in (_Choice.priority if with_priority else _LISTED) if kind in _Choice.enabled
    ]


@covers("nn.attention.sdpa_kernel")
@contextlib.contextmanager
def sdpa_kernel(backends: Any, set_priority: bool = False) -> Iterator[dict[str, Any]]:
    if not isinstance(backends, list | SDPBackend):
        raise AssertionError(f"expected an SDPBackend or a list of them, not {backends!r}")
    before = _Choice.enabled, _Choice.priority
    _Choice.enabled = list(backends) if isinstance(backends, list) else [backends]
    if set_priority:
        _Choice.priority = list(dict.fromkeys(_Choice.enabled + _Choice.priority))
    try:
        yield {}
    finally:
        _Choice.enabled, _Choice.priority = before


def _combined(join: Any, start: bool, mask_mods: tuple[MaskMod, ...]) -> MaskMod:
    if not all(map(callable, mask_mods)):
        raise RuntimeError(f"every mask must be a function: got {mask_mods}")

    def mask(b: Tensor, h: Tensor, q_idx: Tensor, kv_idx: Tensor) -> Tensor:
        first = b.new_full((), start, dtype=bool_)
        return functools.reduce(join, (mod(b, h, q_idx, kv_idx) for mod in mask_mods), first)

    return mask


@covers("nn.attention.flex_attention.and_masks")
def and_masks(*mask_mods: MaskMod) -> MaskMod:
    return _combined(operator.and_, True, mask_mods)


@covers("nn.attention.flex_attention.or_masks")
def or_masks(*mask_mods: MaskMod) -> MaskMod:
    return _combined(operator.or_, False, mask_mods)


leave_out(
    "nn.attention.flex_attention.flex_attention nn.attention.flex_attention.create_block_mask",
    "it needs PyTorch's compiler: give the mask to scaled_dot_product_attention",
)

"""Padding with a constant, or with the tensor's own elements."""

from collections.abc import Sequence

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import integers
from tensorcompat.paddle._base.dtypes import float32
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import padding as kernels
from tensorcompat.paddle._kernels.gradients import constant

from ..rules.operation import operation
from ._arguments import scalar
from .spatial import any_below, run_batched

__builtins__ = PORTED


def _sides(input: Tensor, pad: Sequence[int]) -> list[tuple[int, int]]:
    """The amounts before and after each of the last dimensions, in the dimensions' order."""
    amounts = integers(pad)
    if len(amounts) % 2 or len(amounts) > 2 * input.ndim:
        raise RuntimeError(
            f"pad needs two amounts for each of up to {input.ndim} dimensions, not {amounts}"
        )
    return list(zip(amounts[-2::-2], amounts[::-2], strict=True))


def _added(sides: list[tuple[int, int]]) -> list[tuple[int, int]]:
    return [(0 if any_below([a], 0) else a, 0 if any_below([b], 0) else b) for a, b in sides]


def _cropped(input: Tensor, sides: list[tuple[int, int]]) -> Tensor:
    """What the negative amounts leave."""
    for dim, (both, added) in enumerate(zip(sides, _added(sides), strict=True), -len(sides)):
        if both != added:
            length = input.shape[dim] + sum(both) - sum(added)
            if any_below([length], 0):
                raise RuntimeError(f"pad cannot cut {both} from a size of {input.shape[dim]}")
            input = input.narrow(dim, added[0] - both[0], length)
    return input


@operation("torch.constant_pad_nd")
def constant_pad_nd(input: Tensor, pad: Sequence[int], value: float = 0) -> Tensor:
    sides, value = _sides(input, pad), scalar(value)
    result, added = _cropped(input, sides), _added(sides)
    if added == [(0, 0)] * len(added):
        return result.clone()
    if value == 0 and input.dtype is float32 and input.ndim <= 6 and 0 not in result.shape:
        return kernels.pad_with_zeros(result, added)
    for dim, both in enumerate(added, input.ndim - len(added)):
        if both != (0, 0):
            shape = result.shape
            head, tail = (input.new_full([*shape[:dim], n, *shape[dim + 1 :]], value) for n in both)
            result = torch.cat([head, result, tail], dim)
    return result


def _copy_edges(input: Tensor, pad: Sequence[int], mode: str) -> Tensor:
    sides = _sides(input, pad)
    rank, added = len(sides), _added(sides)
    if not 1 <= rank <= 3 or input.ndim - rank not in (1, 2):
        raise NotImplementedError(
            f"{mode} padding is for the 1 to 3 dimensions after the channels: it cannot pad "
            f"{rank} of the {input.ndim} dimensions"
        )
    if mode == "circular":  # it wraps round what is left, where the others read what was cut too
        input, sides = _cropped(input, sides), added
    shape = list(input.shape)
    for dim, (before, after) in enumerate(sides, -rank):
        size = shape[dim]
        shape[dim] += before + after
        spare = [] if mode == "replicate" else [size - before, size - after]
        if any_below([*spare, size, shape[dim]], 0 if mode == "circular" else 1):
            raise RuntimeError(f"{mode} padding by {before, after} does not fit a size of {size}")
    if 0 in input.shape:
        return constant(shape, 0, input.dtype, input)
    result = run_batched(kernels.pad_with_edges, input, rank, added, mode)
    return result if sides == added else _cropped(result, sides).contiguous()


@operation("F.pad")
def pad(
    input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None
) -> Tensor:
    if mode == "constant":
        return constant_pad_nd(input, pad, 0 if value is None else float(scalar(value)))
    if mode not in ("reflect", "replicate", "circular"):
        raise NotImplementedError(f"mode is constant, reflect, replicate or circular, not {mode!r}")
    if value:
        raise RuntimeError(f"{mode} padding takes no value, but got {value}")
    return _copy_edges(input, pad, mode)

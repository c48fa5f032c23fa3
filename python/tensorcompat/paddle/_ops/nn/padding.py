"""Padding with a constant, or with the tensor's own elements."""

from collections.abc import Callable, Sequence
from typing import Any

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import integers
from tensorcompat.paddle._kernels.casts import cast, widen
from tensorcompat.paddle._torch.nn.modules._layers import Settings, layer

from ..rules.operation import operation
from ._floats import empty_result, float32, scalar
from ._spatial import on_images, repeater, taken

# For a position outside a dimension of some size, the position that it copies.
_SOURCES: dict[str, Callable[[int, int], int]] = {
    "reflect": lambda at, size: abs(at) if at < size else 2 * (size - 1) - at,
    "replicate": lambda at, size: min(max(at, 0), size - 1),
    "circular": lambda at, size: at % size,
}


def _by_dimension(input: Tensor, pad: Sequence[int]) -> list[tuple[int, int, int]]:
    """(dimension, before, after), last dimension first."""
    amounts = integers(pad)
    if len(amounts) % 2 or len(amounts) > 2 * input.ndim:
        raise RuntimeError(
            f"pad needs two amounts for each of up to {input.ndim} dimensions, not {amounts}"
        )
    return list(zip(range(input.ndim)[::-1], amounts[::2], amounts[1::2], strict=False))


def _cropped(input: Tensor, sides: list[tuple[int, int, int]]) -> Tensor:
    """What the negative amounts leave."""
    for dim, before, after in sides:
        if before < 0 or after < 0:
            start, stop = max(-before, 0), input.shape[dim] + min(after, 0)
            if start > stop:
                raise RuntimeError(
                    f"pad cannot cut {before, after} from a size of {input.shape[dim]}"
                )
            input = _C_ops.slice(input, [dim], [start], [stop], [1], [])
    return input


@operation("torch.constant_pad_nd")
def constant_pad_nd(input: Tensor, pad: Sequence[int], value: float = 0) -> Tensor:
    sides, value = _by_dimension(input, pad), scalar(value)
    result = _cropped(input, sides)
    shape, amounts = list(result.shape), [0] * (2 * input.ndim)
    for dim, before, after in sides:
        amounts[2 * dim : 2 * dim + 2] = max(before, 0), max(after, 0)
        shape[dim] += max(before, 0) + max(after, 0)
    if 0 in result.shape:
        return cast(empty_result(shape, widen(result)) + value, input.dtype)
    if not any(amounts):
        return _C_ops.assign(result)
    if input.dtype is float32 and input.ndim <= 6:
        return _C_ops.pad(result, amounts, value)
    result = widen(result)
    for dim, *both in sides:
        shapes = [[*result.shape[:dim], size, *result.shape[dim + 1 :]] for size in both]
        head, tail = (
            [widen(_C_ops.full(side, value, input.dtype, input.place))] if side[dim] > 0 else []
            for side in shapes
        )
        result = _C_ops.concat([*head, result, *tail], dim)
    return cast(result, input.dtype)


def _copy_edges(input: Tensor, pad: Sequence[int], mode: str) -> Tensor:
    sides = _by_dimension(input, pad)
    rank = len(sides)
    if not 1 <= rank <= 3 or input.ndim - rank not in (1, 2):
        raise NotImplementedError(
            f"{mode} padding is for the 1 to 3 dimensions after the channels: it cannot pad "
            f"{rank} of the {input.ndim} dimensions"
        )
    amounts = [amount for _, *both in sides for amount in both]
    if mode == "circular":  # it wraps round what is left, where the others read what was cut too
        input = _cropped(input, sides)
        sides = [(dim, max(before, 0), max(after, 0)) for dim, before, after in sides]
    shape = list(input.shape)
    for dim, before, after in sides:
        size = shape[dim]
        shape[dim] += before + after
        most = {"reflect": size - 1, "circular": size}.get(mode, max(before, after))
        if max(before, after) > most or (mode != "circular" and min(size, shape[dim]) < 1):
            raise RuntimeError(f"{mode} padding by {before, after} does not fit a size of {size}")
    if 0 in input.shape:
        return empty_result(shape, input)
    if input.dtype is float32 and min(amounts) >= 0 and mode != "circular" and rank == 2:

        def kernel(x: Tensor) -> Tensor:
            volume = _C_ops.pad3d(_C_ops.unsqueeze(x, [2]), [*amounts, 0, 0], mode, 0.0, "NCDHW")
            return _C_ops.squeeze(volume, [2])

        return on_images(kernel, input, rank)
    result, source = widen(input), _SOURCES[mode]
    for dim, before, after in sides:
        size = input.shape[dim]
        result = taken(result, [source(at, size) for at in range(-before, size + after)], dim)
    return cast(result, input.dtype)


@operation("F.pad")
def pad(
    input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None
) -> Tensor:
    if mode == "constant":
        return constant_pad_nd(input, pad, 0 if value is None else float(scalar(value)))
    if mode not in _SOURCES:
        raise NotImplementedError(f"mode must be constant, {', '.join(_SOURCES)}, not {mode!r}")
    if value:
        raise RuntimeError(f"{mode} padding takes no value, but got {value}")
    return _copy_edges(input, pad, mode)


def _in_mode(mode: str) -> Callable[..., Tensor]:
    return lambda input, padding: pad(input, padding, mode)


def _with_value(input: Tensor, padding: Sequence[int], value: float) -> Tensor:
    return pad(input, padding, "constant", value)


def _sides(rank: int, **fixed: Any) -> Callable[[Settings], None]:
    return lambda found: found.update(fixed, padding=repeater(2 * rank)(found["padding"]))


_ConstantPadNd = layer("_ConstantPadNd", _with_value, "padding, value")
_CircularPadNd = layer("_CircularPadNd", _in_mode("circular"), "padding")
_ReflectionPadNd = layer("_ReflectionPadNd", _in_mode("reflect"), "padding")
_ReplicationPadNd = layer("_ReplicationPadNd", _in_mode("replicate"), "padding")

for _rank in (1, 2, 3):
    _name = f"ConstantPad{_rank}d"
    _constant = layer(_name, None, "padding, value", base=_ConstantPadNd, prepare=_sides(_rank))
    for _kind, _base, _prepare in [
        ("Zero", _constant, _sides(_rank, value=0.0)),
        ("Circular", _CircularPadNd, _sides(_rank)),
        ("Reflection", _ReflectionPadNd, _sides(_rank)),
        ("Replication", _ReplicationPadNd, _sides(_rank)),
    ]:
        _name = f"{_kind}Pad{_rank}d"
        layer(_name, None, "padding", base=_base, shows="{padding}", prepare=_prepare)

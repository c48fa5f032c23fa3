"""Discrete Fourier transforms: `torch.fft`."""

from collections.abc import Callable
from typing import Any

from paddle import Tensor, _C_ops

from tensorcompat.paddle._base.dims import Dims, axes, integer, integers
from tensorcompat.paddle._base.dtypes import complex_of, floating, info, real_of
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._kernels.casts import cast

from .linalg._basics import constant, full, is_complex, narrow
from .rules.operation import operation

# (input, the length of the signal along each of its dimensions, norm, forward)
Transform = Callable[[Tensor, dict[int, int], str, bool], Tensor]


def _fit(x: Tensor, lengths: dict[int, int]) -> Tensor:
    """Cut or pad with zeros to these lengths."""
    for dim, length in lengths.items():
        missing = list(x.shape)
        missing[dim] = length - missing[dim]
        if missing[dim] > 0:
            x = _C_ops.concat([x, full(missing, 0, x.dtype)], dim)
        x = narrow(x, dim, 0, length)
    return x


def _complex_to_complex(x: Tensor, lengths: dict[int, int], norm: str, forward: bool) -> Tensor:
    if not lengths:
        return x
    x = cast(_fit(x, lengths), complex_of(x.dtype))
    return _C_ops.fft_c2c(x, sorted(lengths), norm, forward)


def _real_to_half(x: Tensor, lengths: dict[int, int], norm: str, forward: bool) -> Tensor:
    last, length = lengths.popitem()
    half = _C_ops.fft_r2c(_fit(x, {last: length}), [last], norm, forward, True)
    return _complex_to_complex(half, lengths, norm, forward)


def _half_to_real(x: Tensor, lengths: dict[int, int], norm: str, forward: bool) -> Tensor:
    last, length = lengths.popitem()
    half = cast(_fit(x, {last: length // 2 + 1}), complex_of(x.dtype))
    half = _complex_to_complex(half, lengths, norm, forward)
    return _C_ops.fft_c2r(half, [last], norm, forward, length)


def _lengths(api: str, shape: list[int], sizes: Any, dim: Any, halved: bool) -> dict[int, int]:
    """The length of the signal along each transformed dimension, in the order given."""
    rank = len(shape)
    sizes = None if sizes is None else integers(sizes)
    if dim is None:
        dim = range(-len(shape if sizes is None else sizes), 0)
    dims = axes(dim, rank)
    sizes = [-1] * len(dims) if sizes is None else sizes
    if len(sizes) != len(dims) or len(dims) > rank:
        raise RuntimeError(f"{api}: sizes {sizes} and dimensions {dims} do not fit shape {shape}")
    lengths = {at: shape[at] if size == -1 else size for at, size in zip(dims, sizes, strict=True)}
    if halved and dims and sizes[-1] == -1:
        lengths[dims[-1]] = 2 * (shape[dims[-1]] - 1)
    if any(length < 1 for length in lengths.values()):
        raise RuntimeError(f"{api}: invalid numbers of data points {list(lengths.values())}")
    return lengths


def _cover(name: str, transform: Transform, forward: bool) -> None:
    """Define a transform over one dimension, two, and any number."""
    api = f"torch.fft.{name}"

    def over_many(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None) -> Tensor:
        x = cast(input, floating(input.dtype))
        if info(x.dtype).wide is not x.dtype or (transform is _real_to_half and is_complex(x)):
            raise RuntimeError(f"{api} does not take tensors of {info(x.dtype).name}")
        if norm not in (None, "backward", "forward", "ortho"):
            raise RuntimeError(f"{api}: norm must be backward, forward or ortho, not {norm!r}")
        lengths = _lengths(api, x.shape, s, dim, transform is _half_to_real)
        if not lengths:
            if transform is not _complex_to_complex:
                raise RuntimeError(f"{api} must transform at least one dimension")
            return _C_ops.assign(cast(x, complex_of(x.dtype)))
        if 0 in x.shape:
            shape = [lengths.get(at, size) for at, size in enumerate(x.shape)]
            if transform is _real_to_half:
                shape[[*lengths][-1]] = [*lengths.values()][-1] // 2 + 1
            kind = real_of if transform is _half_to_real else complex_of
            return constant(shape, 0, kind(x.dtype), x)
        return transform(x, lengths, norm or "backward", forward)

    def over_two(
        input: Tensor, s: Any = None, dim: Any = (-2, -1), norm: str | None = None
    ) -> Tensor:
        return over_many(input, s, dim, norm)

    def over_one(input: Tensor, n: Any = None, dim: int = -1, norm: str | None = None) -> Tensor:
        if n is not None and integer(n) < 1:
            raise RuntimeError(f"{api}: invalid number of data points {n}")
        return over_many(input, n, integer(dim), norm)

    for suffix, function in (("", over_one), ("2", over_two), ("n", over_many)):
        operation(api + suffix, out=True)(function)


_cover("fft", _complex_to_complex, True)
_cover("ifft", _complex_to_complex, False)
_cover("rfft", _real_to_half, True)
_cover("ihfft", _real_to_half, False)
_cover("hfft", _half_to_real, True)
_cover("irfft", _half_to_real, False)


def _shift(input: Tensor, dim: Dims | None, direction: int) -> Tensor:
    shape = input.shape
    dims = list(range(len(shape))) if dim is None else integers(dim)
    if not dims:
        return _C_ops.assign(input)
    return torch.roll(input, [direction * (shape[at] // 2) for at in dims], dims)


@operation("torch.fft.fftshift")
def fftshift(input: Tensor, dim: Dims | None = None) -> Tensor:
    return _shift(input, dim, 1)


@operation("torch.fft.ifftshift")
def ifftshift(input: Tensor, dim: Dims | None = None) -> Tensor:
    return _shift(input, dim, -1)

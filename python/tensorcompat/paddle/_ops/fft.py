"""Discrete Fourier transforms: `torch.fft`."""

from collections.abc import Callable
from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dims import Dims, axes, integer, integers
from tensorcompat.paddle._base.dtypes import complex_of, floating, info, real_of
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels import fourier
from tensorcompat.paddle._kernels.casts import cast
from tensorcompat.paddle._kernels.gradients import constant

from .rules.operation import operation
from .rules.pointwise import tensor_argument

__builtins__ = PORTED

# (input, the length of the signal along each of its dimensions, norm, forward)
Transform = Callable[[Tensor, dict[int, int], str, bool], Tensor]


def _complex_to_complex(x: Tensor, lengths: dict[int, int], norm: str, forward: bool) -> Tensor:
    for dim, length in lengths.items():
        x = fourier.resized(x, dim, length)
    x = cast(x, complex_of(x.dtype))
    return fourier.complex_to_complex(x, sorted(lengths), norm, forward) if lengths else x


def _real_to_half(x: Tensor, lengths: dict[int, int], norm: str, forward: bool) -> Tensor:
    last, length = lengths.popitem()
    half = fourier.real_to_half(fourier.resized(x, last, length), last, norm, forward)
    return _complex_to_complex(half, lengths, norm, forward)


def _half_to_real(x: Tensor, lengths: dict[int, int], norm: str, forward: bool) -> Tensor:
    last, length = lengths.popitem()
    half = _complex_to_complex(fourier.resized(x, last, length // 2 + 1), lengths, norm, forward)
    return fourier.half_to_real(half, last, length, norm, forward)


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


def _cover(names: str, transform: Transform, forward: bool) -> None:
    """Define a transform over one dimension, two, and any number."""
    api = f"torch.fft.{names.split()[0]}"

    def over_many(input: Tensor, s: Any = None, dim: Any = None, norm: str | None = None) -> Tensor:
        x = cast(input, floating(tensor_argument(input).dtype))
        if info(x.dtype).wide is not x.dtype or (transform is _real_to_half and x.is_complex()):
            raise RuntimeError(f"{api} does not take tensors of {info(x.dtype).name}")
        if norm not in (None, "backward", "forward", "ortho"):
            raise RuntimeError(f"{api}: norm must be backward, forward or ortho, not {norm!r}")
        lengths = _lengths(api, list(x.shape), s, dim, transform is _half_to_real)
        if not lengths:
            if transform is not _complex_to_complex:
                raise RuntimeError(f"{api} must transform at least one dimension")
            return cast(x, complex_of(x.dtype)).clone()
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

    for name, function in zip(names.split(), (over_one, over_two, over_many), strict=True):
        operation(f"torch.fft.{name}", out=True)(function)


_cover("fft fft2 fftn", _complex_to_complex, True)
_cover("ifft ifft2 ifftn", _complex_to_complex, False)
_cover("rfft rfft2 rfftn", _real_to_half, True)
_cover("ihfft ihfft2 ihfftn", _real_to_half, False)
_cover("hfft hfft2 hfftn", _half_to_real, True)
_cover("irfft irfft2 irfftn", _half_to_real, False)


def _shift(input: Tensor, dim: Dims | None, direction: int) -> Tensor:
    shape = input.shape
    dims = list(range(len(shape))) if dim is None else integers(dim)
    if not dims:
        return input.clone()
    return input.roll([direction * (shape[at] // 2) for at in dims], dims)


@operation("torch.fft.fftshift")
def fftshift(input: Tensor, dim: Dims | None = None) -> Tensor:
    return _shift(input, dim, 1)


@operation("torch.fft.ifftshift")
def ifftshift(input: Tensor, dim: Dims | None = None) -> Tensor:
    return _shift(input, dim, -1)

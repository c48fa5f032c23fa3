"""The short-time Fourier transform and its inverse."""

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.dtypes import real_of
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED

from ..rules.operation import operation

__builtins__ = PORTED


def _framing(
    api: str, signal: Tensor, n_fft: int, hop: int | None, length: int | None, window: Tensor | None
) -> tuple[int, int, Tensor]:
    """The hop, the window's own length, and the window padded on both sides to `n_fft`."""
    hop = n_fft // 4 if hop is None else hop
    length = n_fft if length is None else length
    if hop < 1 or not 0 < length <= n_fft:
        raise RuntimeError(f"{api}: expected hop_length > 0 and 0 < win_length <= n_fft")
    if window is None:
        window = signal.new_ones(length, dtype=real_of(signal.dtype))
    if window.shape != (length,):
        raise RuntimeError(f"{api}: expected a window of {length} points, not {window.shape}")
    before = (n_fft - length) // 2
    return hop, length, torch.nn.functional.pad(window, (before, n_fft - length - before))


def _places(frames: int, hop: int, window: Tensor) -> Tensor:
    """Where in the signal each point of each frame lies."""
    starts, steps = (torch.arange(n, device=window.device) for n in (frames, window.shape[0]))
    return (starts.unsqueeze(-1) * hop + steps).flatten()


@operation("torch.stft Tensor.stft")
def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Tensor:
    if input.ndim not in (1, 2) or not (input.is_floating_point() or input.is_complex()):
        raise RuntimeError("stft: expected a float or complex tensor of one or two dimensions")
    hop, length, window = _framing("stft", input, n_fft, hop_length, win_length, window)
    complex_signal = input.is_complex() or window.is_complex()
    if return_complex is None and not complex_signal:
        raise RuntimeError("stft: return_complex must be given for a real signal")
    if onesided and complex_signal:
        raise RuntimeError("stft: a complex signal or window has no onesided transform")
    if center and align_to_window is not None:
        raise RuntimeError("stft: align_to_window needs center=False")
    if center:
        margins = (n_fft // 2, n_fft // 2)
        input = torch.nn.functional.pad(input.unsqueeze(0), margins, pad_mode).squeeze(0)
    if input.shape[-1] < n_fft:
        raise RuntimeError(f"stft: n_fft={n_fft} is more than the {input.shape[-1]} points given")
    count = 1 + (input.shape[-1] - (length if align_to_window else n_fft)) // hop
    if align_to_window:
        before = (n_fft - length) // 2
        input = torch.nn.functional.pad(input, (before, n_fft - length - before))
    frames = input.index_select(-1, _places(count, hop, window)).unflatten(-1, (count, n_fft))
    whole = complex_signal or (onesided is not None and not onesided)
    transform = torch.fft.fft if whole else torch.fft.rfft
    spectrum = transform(frames * window, norm="ortho" if normalized else None).mT
    return spectrum if return_complex is None or return_complex else torch.view_as_real(spectrum)


@operation("torch.istft Tensor.istft")
def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    if input.ndim not in (2, 3) or not input.is_complex() or not input.numel():
        raise RuntimeError("istft: expected a complex tensor of two or three dimensions")
    hop, win_length, window = _framing("istft", input, n_fft, hop_length, win_length, window)
    bins, count = input.shape[-2:]
    onesided = bins != n_fft if onesided is None else onesided
    if bins != (n_fft // 2 + 1 if onesided else n_fft) or hop > win_length:
        raise RuntimeError(f"istft: {bins} frequencies and a hop of {hop} do not fit the window")
    if onesided if return_complex else window.is_complex():
        raise RuntimeError("istft: a complex window or result needs return_complex and both sides")
    transform = torch.fft.ifft if return_complex else torch.fft.irfft
    frames = transform(input.mT, n_fft, norm="ortho" if normalized else None) * window

    size, places = n_fft + hop * (count - 1), _places(count, hop, window)
    start = n_fft // 2 if center else 0
    stop = size - start if length is None else start + length

    def overlap(parts: Tensor) -> Tensor:
        if parts.is_complex():
            return torch.complex(overlap(parts.real), overlap(parts.imag))
        blank = parts.new_zeros((*parts.shape[:-2], size))
        return blank.index_add(-1, places, parts.flatten(-2))[..., start:stop]

    envelope = overlap((window * window).expand(count, n_fft))
    if not input.is_meta and envelope.abs().min() < 1e-11:
        raise RuntimeError("istft: the windows do not overlap enough to restore every point")
    return torch.nn.functional.pad(overlap(frames) / envelope, (0, max(stop - size, 0)))

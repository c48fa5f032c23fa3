from oracle.snippets import both_refuse, snippet_test

test_transforms = snippet_test("""
    torch.fft.fft(i, 4, 0, "ortho"), torch.fft.ifft(input=b, norm="forward"), torch.fft.rfft(d, n=9), torch.fft.irfft(x), torch.fft.hfft(x * 1j, 5)
    torch.fft.rfftn(t, (3, -1), (3, 1)), torch.fft.irfftn(t + 1j, s=(5, 5)), torch.fft.hfft2(i), torch.fft.ihfft2(x, dim=(1, 0)), torch.fft.fftn(x, 3, 0)
    torch.fft.fftshift(i[:3]), torch.fft.ifftshift(x[:3], dim=0), torch.fft.fftshift(b, (-1,))
    torch.fft.fftfreq(5), torch.fft.fftfreq(d=0.5, n=4, dtype=torch.float64, requires_grad=True), torch.fft.fftfreq(3, out=torch.empty(0))
    torch.fft.rfftfreq(5, 2), torch.fft.rfftfreq(4, layout=torch.strided, device="cpu"), torch.fft.fftfreq(0)
""")

test_windows = snippet_test(
    [
        *(
            f"[torch.{name}_window(n, periodic) for n in (0, 1, 2, 7) for periodic in (True, False)]"
            for name in ["bartlett", "blackman", "hamming", "hann", "kaiser"]
        ),
        "torch.hamming_window(6, False, 0.3, 0.2), torch.kaiser_window(window_length=5, periodic=True, beta=3)",
        "torch.hann_window(4, dtype=torch.float64, layout=torch.strided, device='cpu', requires_grad=True, pin_memory=False)",
        "[torch.signal.windows.exponential(n, center=2, sym=False, tau=3) for n in (1, 6)]",
        "[torch.signal.windows.gaussian(M=n, std=0.7, sym=False, requires_grad=True) for n in (1, 2, 5)]",
        "torch.signal.windows.general_cosine(5, a=[0.4, 0.3, 0.2]), torch.signal.windows.cosine(1, sym=False)",
    ]
)

test_short_time = snippet_test("""
    x.flatten().stft(8, 3, 5, torch.hann_window(5), pad_mode="constant", normalized=True, return_complex=False)
    torch.stft(t.flatten(1), 16, window=torch.ones(16), center=False, onesided=False, return_complex=True)
    torch.stft(x.flatten(), 8, 2, 4, center=False, align_to_window=True, return_complex=True), torch.stft(x * 1j, 4)
    w = torch.hamming_window(8); s = torch.stft(t.flatten(1), 8, window=w, return_complex=True); s.istft(8, window=w), torch.istft(s, 8, 3, length=250)
    torch.istft(torch.stft(x * 1j, 4), 4, return_complex=True, normalized=True, center=False)
""")

test_bad_calls_are_refused = snippet_test(
    """
    torch.fft.rfft(x * 1j)
    torch.fft.fft(x, 0)
    torch.fft.fft(x, norm="none")
    torch.fft.fftn(x, (2,), (0, 1))
    torch.fft.fft2(v)
    torch.fft.fft(v[0])
    torch.hann_window(-1)
    torch.hann_window(3, dtype=torch.int64)
    torch.signal.windows.exponential(4, center=1)
    torch.stft(x, 4)
    torch.istft(torch.stft(x, 4, return_complex=True), 4, window=torch.zeros(4))
    """,
    check=both_refuse,
)

from oracle.snippets import both_refuse, snippet_test

test_spellings = snippet_test("""
    F.upsample(t, 4), F.upsample(t, None, 1.5, "bilinear", True), F.upsample_nearest(t, scale_factor=2)
    F.upsample_bilinear(t, [3, 9]), F.interpolate(t, t.shape[1:3]), F.interpolate(t, np.int64(3))
    F.interpolate(t, scale_factor=30.1).sum(2), F.interpolate(t, (131, 77), mode="bilinear")
    F.interpolate(t, (58, 82)), F.interpolate(rand(1, 1, 2, 14), (2, 46), mode="nearest-exact")
    F.interpolate(j[None, None].byte(), scale_factor=2), F.interpolate(t[:0], 3, mode="bicubic")
    (m := nn.Upsample(scale_factor=2))(t), repr(m), m.scale_factor, m.size
    (m := nn.Upsample((3, 4), mode="bicubic", align_corners=True))(t), repr(m)
    (m := nn.UpsamplingBilinear2d(scale_factor=(2, 1.5)))(t), repr(m), isinstance(m, nn.Upsample)
    (m := nn.UpsamplingNearest2d(size=5))(t), repr(m)
    F.fold(x, output_size=(3, 4), kernel_size=2), F.unfold(t.half(), 2), F.unfold(b[None], 3)
    (m := nn.Unfold((2, 3), padding=1))(t), repr(m), (m := nn.Fold((3, 4), 2))(x), repr(m)
    (m := nn.PixelShuffle(2))(t), repr(m), (m := nn.PixelUnshuffle(downscale_factor=3))(t), repr(m)
    (m := nn.ChannelShuffle(2))(t), repr(m), torch.pixel_shuffle(t, 2), torch.pixel_unshuffle(t, 2)
    torch.channel_shuffle(t, 2), F.native_channel_shuffle(t, 2), torch.native_channel_shuffle(t, 4)
    torch.grid_sampler(t, rand(2, 3, 3, 2), 1, 2, True), torch.grid_sampler_2d(t, rand(2, 3, 3, 2), 2, 0, False)
    torch.grid_sampler_3d(t[None], rand(1, 2, 3, 3, 3), 0, 1, True)
    F.grid_sample(t, F.affine_grid(rand(2, 2, 3), t.size())), torch.affine_grid_generator(rand(1, 2, 3), [1, 1, 2, 2], True)
    F.grid_sample(t, rand(2, 3, 3, 2) * 1e20)
    """)

test_bad_calls_are_refused = snippet_test(
    """
    F.interpolate(t)
    F.interpolate(t, 3, 2)
    F.interpolate(t, (3,))
    F.interpolate(t, 3.5)
    F.interpolate(t, 3, mode="linear")
    F.interpolate(t, 3, align_corners=False)
    F.interpolate(t, 3, antialias=True)
    F.interpolate(i[None], 3)
    F.grid_sample(t, rand(1, 3, 3, 2))
    F.affine_grid(rand(2, 2, 2), t.shape)
    F.fold(x, 4, 2)
    F.unfold(t, 7)
    F.pixel_shuffle(t, 3)
    F.channel_shuffle(t, 3)
    """,
    check=both_refuse,
)


test_bytes_are_resized_in_fixed_point = snippet_test(
    [
        f"F.interpolate((t * 100).abs().clamp(max=255).byte(), {size}, mode={mode!r}, {option})"
        for mode in ("bilinear", "bicubic")
        for option in ("antialias=True", "align_corners=False", "align_corners=True")
        for size in [(4, 3), (6, 13), (11, 6)]
    ]
)

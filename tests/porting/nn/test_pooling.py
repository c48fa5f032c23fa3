from oracle.snippets import both_refuse, snippet_test

# Their windows are random here; test_drawn_arguments.py gives both libraries the same draws.


test_spellings = snippet_test("""
    torch.max_pool1d(x, 2), torch.max_pool2d(t, [2, 3], []), torch.max_pool3d(t, 2, 1, ceil_mode=True)
    F.max_pool2d(t, 2, 1, 0, 2), F.max_pool2d(t, kernel_size=t.size()[2:]), F.max_pool2d(i[None], 2)
    F.max_pool1d_with_indices(x, 2), F.max_pool2d_with_indices(t, 3), F.max_pool3d_with_indices(t, 2)
    torch.max_pool1d_with_indices(x, 3, stride=1), torch.adaptive_max_pool1d(x, 4)
    F.adaptive_max_pool1d_with_indices(x, 2), F.adaptive_max_pool2d_with_indices(t, (None, 2))
    F.adaptive_max_pool3d_with_indices(t, 2), torch.adaptive_avg_pool1d(x, [4]), torch.avg_pool1d(x, 3)
    F.fractional_max_pool2d_with_indices(t, 2, 3, _random_samples=p.flatten()[:16].view(2, 4, 2))
    F.fractional_max_pool3d_with_indices(t, 1, output_ratio=0.5, _random_samples=p[0].view(1, 2, 3))
    F.max_pool2d(torch.full((1, 2, 2), -np.inf), 2), F.max_pool2d(t.sqrt(), 2)
    F.avg_pool2d(t, 3, 1, 1), F.avg_pool2d(i[None], 2, divisor_override=3), F.avg_pool1d(i, 3, 2, 1)
    F.lp_pool3d(t, 2, 2), F.lp_pool2d(t, 2, (2, 3)), F.lp_pool1d(x, np.inf, 2), nn.LPPool1d(2, 3, 2, True)(x)
    (m := nn.MaxUnpool1d(2))(*nn.MaxPool1d(2, return_indices=True)(x)), repr(m), m.stride
    nn.MaxUnpool2d(4)(*F.max_pool2d(t, 4, return_indices=True), output_size=t.size())
    nn.MaxUnpool3d(3, 2, 1)(*F.max_pool3d(t, 3, 2, 1, return_indices=True), (4, 6, 6))
    issubclass(nn.MaxPool1d, (n := nn.modules.pooling)._MaxPoolNd), issubclass(nn.AvgPool2d, n._AvgPoolNd)
    issubclass(nn.LPPool1d, nn.modules.pooling._LPPoolNd), nn.AdaptiveAvgPool2d((None, 1))(t)
    issubclass(nn.AdaptiveAvgPool1d, nn.modules.pooling._AdaptiveAvgPoolNd)
    issubclass(nn.AdaptiveMaxPool1d, nn.modules.pooling._AdaptiveMaxPoolNd)
    """)

test_bad_calls_are_refused = snippet_test(
    """
    F.max_pool2d(t, 7)
    F.max_pool2d(t, 2, 2, 2)
    F.max_pool2d(t, 2, 0)
    F.max_pool2d(x, 2)
    F.max_pool2d(b[None], 2)
    F.avg_pool2d(t, 2, divisor_override=0)
    F.adaptive_avg_pool2d(t, (1, 2, 3))
    F.max_unpool1d(x, j * 10, 2)
    F.max_unpool1d(x, j, 2, output_size=[30])
    F.fractional_max_pool2d(t, 3, 5)
    nn.FractionalMaxPool2d(2)
    """,
    check=both_refuse,
)

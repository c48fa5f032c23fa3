from oracle.snippets import both_refuse, seeded_test, snippet_test

CALLS = """
    nn.Dropout(0.3)(z)
    nn.Dropout(0.3)(z.permute(2, 0, 3, 1))
    nn.Dropout(0.3)(z[:, :1].expand(-1, 3, -1, -1).mT)
    nn.Dropout(0.3, inplace=True)(z * 1)
    nn.Dropout1d(0.3)(z[0]) + F.dropout1d(z[0, 0], 0.3)
    nn.Dropout2d(0.3)(z) + nn.Dropout2d(0.3)(z[0])
    nn.Dropout3d(0.3)(z) + nn.Dropout3d(0.3)(z[None])
    nn.AlphaDropout(0.3)(z) + F.alpha_dropout(z.mT, 0.3, True).mT
    nn.FeatureAlphaDropout(0.3)(z)
    torch.dropout(z, 0.3, True) + torch.dropout_(z * 1, 0.3, train=True)
    torch.feature_dropout(z, 0.3, True) + torch.feature_dropout_(z * 1, 0.3, True)
    torch.alpha_dropout(z, 0.3, True) + torch.alpha_dropout_(z * 1, 0.3, True)
    torch.feature_alpha_dropout(z, 0.3, True) + torch.feature_alpha_dropout_(z * 1, 0.3, True)
"""

test_what_torch_drops_is_dropped = seeded_test(
    [
        f"z = rand(3, 4, 5, 2, grad=True, dtype='{dtype}'); out = {call.strip()}; "
        "out, torch.autograd.grad(out.sum(), z)"
        for call in CALLS.strip().splitlines()
        for dtype in ("float32", "float64")
    ]
)

test_when_nothing_is_drawn = snippet_test("""
    F.dropout(x, 0.5, False) is x, F.dropout(i, training=False), F.dropout(x, 0), F.dropout(x, 1)
    nn.Dropout().eval()(x), F.alpha_dropout(x), F.feature_alpha_dropout(t, 1, True)
    F.dropout(x, 1, inplace=True), repr(nn.Dropout2d(0.1, True)), nn.AlphaDropout(1, True)(y)
    isinstance(nn.Dropout3d(), nn.modules.dropout._DropoutNd)
    torch.equal(*[(torch.manual_seed(1), F.dropout(t))[1] for _ in "ab"])
    torch.equal(F.dropout(t), F.dropout(t))
    """)

test_bad_calls_are_refused = snippet_test(
    """
    nn.Dropout(1.5)
    F.dropout(x, -0.1, False)
    F.dropout(i)
    F.dropout1d(t)
    F.dropout2d(v)
    """,
    check=both_refuse,
)

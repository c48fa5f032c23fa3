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

test_dropout_in_and_after_layers_drops_what_torch_drops = seeded_test("""
    z = t[0]; [F.dropout(nn.MultiheadAttention(6, 2, 0.3, batch_first=first)(z, z, z, need_weights=need)[0]) for first in (False, True) for need in (False, True)]
    [nn.TransformerEncoderLayer(6, 2, 8, batch_first=first, norm_first=norm)(z) for first in (False, True) for norm in (False, True) for z in (t[0], t[0].mT, x)]
    [nn.Transformer(6, 2, 1, 1, 8, batch_first=first)(t[0], t[1]) for first in (False, True)]
    [F.dropout(cell(6, 5, 2, dropout=0.3, batch_first=first, bidirectional=both)(t[0])[0]) for cell in (nn.RNN, nn.GRU, nn.LSTM) for first in (False, True) for both in (False, True)]
    nn.LSTM(6, 5, 3, dropout=0.3)(nn.utils.rnn.pack_sequence([x, y[:2]]))[0].data, nn.GRU(6, 5, 2, dropout=0.3)(x)
    F.scaled_dot_product_attention(t, t.mT, t, dropout_p=0.3), F.scaled_dot_product_attention(t, t[:, :2], t[:, :2], dropout_p=0.3, is_causal=True, enable_gqa=True)
    F.gumbel_softmax(x), F.gumbel_softmax(x, 0.5, True), nn.FractionalMaxPool2d(2, 3)(t), nn.FractionalMaxPool3d(2, 2)(t)
    nn.utils.spectral_norm(nn.Linear(6, 3))(x), nn.LazyLinear(3)(x), nn.LazyConv2d(2, 3)(t), nn.EmbeddingBag(5, 3).weight
    F.dropout(nn.Conv2d(4, 3, 2, 2)(t).flatten(2).mT), F.dropout(t.mT.clone())
    F.dropout(F.layer_norm(t.mT, [6])), F.dropout(F.linear(t.mT, x)), F.dropout(t.mT.softmax(-1))
    F.rrelu(x, training=True), nn.RReLU()(y.T)
""")

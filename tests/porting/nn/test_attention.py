from oracle.snippets import both_refuse, snippet_test

test_calls = snippet_test("""
    F.scaled_dot_product_attention(t, t, t, is_causal=True, scale=0.3)
    F.scaled_dot_product_attention(x, y, y, b[:, :4] & b[:, :1]), F.scaled_dot_product_attention(d, d, d, x[:, :4])
    F.scaled_dot_product_attention(t, t[:, :2], t[:, 2:], enable_gqa=True)
    F.scaled_dot_product_attention(t[:, :, :2], t, t, None, 0.0, True), F.scaled_dot_product_attention(t, t, t, dropout_p=1.0)
    F.scaled_dot_product_attention(t.half(), t.half(), t.half())
    nn.Transformer.generate_square_subsequent_mask(3), nn.Transformer.generate_square_subsequent_mask(2, "cpu", torch.float64)
    len(nn.modules.transformer._get_clones(nn.Identity(), 3)), nn.modules.transformer._get_activation_fn("gelu")(x)
    [(name, int(kind), kind.value, str(kind)) for name, kind in nn.attention.SDPBackend.__members__.items()]
    [list(map(str, nn.attention._cur_sdpa_kernel_backends(flag))) for flag in (False, True)]
    from torch.nn.attention.flex_attention import and_masks; and_masks(lambda b, h, q, k: q >= k, lambda b, h, q, k: k > 1)(i, i, i, j)
    from torch.nn.attention.flex_attention import or_masks; or_masks(lambda b, h, q, k: q >= k)(i, i, i, j), or_masks()(i, i, i, j)
""")

test_kernel_choice_is_recorded = snippet_test(
    [
        """
    from torch.nn.attention import SDPBackend, _cur_sdpa_kernel_backends, sdpa_kernel
    with sdpa_kernel([SDPBackend.MATH, SDPBackend.EFFICIENT_ATTENTION], set_priority=True):
        inside = str(_cur_sdpa_kernel_backends(True)[0].name), len(_cur_sdpa_kernel_backends())
        result = F.scaled_dot_product_attention(t, t, t)
    inside, result, len(_cur_sdpa_kernel_backends())
"""
    ]
)

LOADED = """
    m = nn.{}
    m.load_state_dict({{name: rand(*w.shape) / 2 for name, w in m.state_dict().items()}})
    a, causal = t[0], nn.Transformer.generate_square_subsequent_mask(6)
    tails = torch.arange(6) >= torch.tensor([[6], [2], [4], [5]])
    with torch.set_grad_enabled({}):
        result = {}
    result
"""
ENCODER = (
    "TransformerEncoder(nn.TransformerEncoderLayer(6, 2, 8, 0, batch_first=True{}), 2{}).eval()"
)
test_masks = snippet_test(
    [
        LOADED.format(layer, grad, call)
        for grad in (True, False)
        for layer, call in [
            (
                ENCODER.format("", ""),
                "m(a, src_key_padding_mask=tails), m(a, None, tails.roll(1, 0))",
            ),
            (ENCODER.format("", ", nn.LayerNorm(6)"), "m(a, src_key_padding_mask=tails)"),
            (ENCODER.format("", ""), "m(a, src_key_padding_mask=tails.flip(1)), m(a, causal)"),
            (ENCODER.format(", norm_first=True", ""), "m(a, src_key_padding_mask=tails)"),
            (
                "TransformerDecoder(nn.TransformerDecoderLayer(6, 3, 8, 0, 'gelu', batch_first=True), 2)",
                "m(a, t[1], causal, memory_key_padding_mask=tails, tgt_is_causal=True)",
            ),
            (
                "MultiheadAttention(6, 2, 0, True, True, True, batch_first=True)",
                "m(a, t[1], a, tails, attn_mask=causal.isinf(), average_attn_weights=False)",
            ),
            ("MultiheadAttention(6, 3)", "m(x, a[0], a[1], tails[1], attn_mask=rand(3, 4, 6) > 2)"),
        ]
    ]
)

test_refusals = snippet_test(
    """
    F.scaled_dot_product_attention(x, d, d)
    F.scaled_dot_product_attention(x, x, x, i[:, :4])
    F.scaled_dot_product_attention(x, x, x, t[0, :, :4, :4])
    nn.MultiheadAttention(6, 4)
    nn.MultiheadAttention(6, 2)(x, x, x, is_causal=True)
    nn.MultiheadAttention(6, 2)(x, x, x, attn_mask=b[:1, :4])
    nn.MultiheadAttention(6, 2)(x, x, x, key_padding_mask=b[0])
    nn.Transformer(4, 2, 1, 1, 4)(x, x)
    nn.TransformerEncoderLayer(4, 2, activation="tanh")
    """,
    both_refuse,
)

import pytest
from oracle.snippets import agree, both_refuse, snippet_test


@pytest.mark.parametrize(
    ("call", "shape"),
    [
        ("nn.Dropout(0.3)(z)", (100, 100)),
        ("nn.Dropout(0.3, inplace=True)(z * 1)", (100, 100)),
        ("nn.Dropout1d(0.3)(z)", (100, 100, 2)),
        ("F.dropout1d(z, 0.3)", (10000, 2)),
        ("nn.Dropout2d(0.3)(z)", (100, 100, 2, 2)),
        ("nn.Dropout2d(0.3)(z)", (100, 100, 2)),
        ("nn.Dropout3d(0.3)(z)", (100, 100, 2, 2, 2)),
        ("nn.Dropout3d(0.3)(z)", (10000, 2, 2, 2)),
        ("nn.AlphaDropout(0.3)(z)", (100, 100)),
        ("nn.FeatureAlphaDropout(0.3)(z)", (100, 100, 2)),
        ("torch.dropout(z, 0.3, True)", (10000,)),
        ("torch.dropout_(z * 1, 0.3, train=True)", (10000,)),
        ("torch.feature_dropout(z, 0.3, True)", (100, 100, 2)),
        ("torch.feature_dropout_(z * 1, 0.3, True)", (100, 100, 2)),
        ("torch.alpha_dropout(z, 0.3, True)", (10000,)),
        ("torch.alpha_dropout_(z * 1, 0.3, True)", (10000,)),
        ("torch.feature_alpha_dropout(z, 0.3, True)", (100, 100, 2)),
        ("torch.feature_alpha_dropout_(z * 1, 0.3, True)", (100, 100, 2)),
    ],
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_what_is_dropped_and_how_often(call, shape, dtype):
    agree(f"""
        torch.manual_seed(0)
        z = torch.ones({shape}, dtype=torch.{dtype}, requires_grad=True)
        out = {call}
        (slope,) = torch.autograd.grad(out.sum(), z)
        dropped = out == out.min()
        shared = [bool((dropped.any(dim) == dropped.all(dim)).all()) for dim in range(z.ndim)]
        often = round(dropped.float().mean().item(), 1)
        out.min(), out.max(), slope.max(), shared, often, torch.equal(slope == 0, dropped)
    """)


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

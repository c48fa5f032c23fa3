from oracle.samples import sample_test
from oracle.snippets import both_refuse, snippet_test

test_samples = sample_test(
    "_math.unary",
    "_math.arithmetic",
    "_math.powers",
    "_math.comparison",
    "_math.bitwise",
    "_math.operators",
    "_math.selection",
)

test_operands_are_promoted = snippet_test("""
    torch.add(i, x), torch.add(b, 2), torch.add(x, d), torch.mul(i, 0.5)
    x.add_(i, alpha=np.int64(2)), x.shape, x.size(-1), x.dtype, str(x.dtype), x.device
    torch.add(x1=x, x2=1), torch.add(x, 1, out=y)
""")

test_bad_calls_are_refused = snippet_test(
    """
    i.add_(x)
    v.add_(x)
    rand(2, grad=True).sin_()
    """,
    check=both_refuse,
)

from oracle.snippets import both_refuse, snippet_test

test_spellings = snippet_test("""
    torch.where(b, x, 0), torch.where(b, 1, 0), torch.where(b, 1.0, i), torch.where(b[0], x, d), torch.where(b)
    x.where(b, y), x.where(other=2.0, condition=b), torch.where(other=y, input=x, condition=b, out=p)
    torch.where(b, self=1.0, other=x), torch.where(b, b, False)
    x.clamp(0), x.clip(max=0), i.clamp(0.5, 2), i.clamp_(-1, 1), x.clamp(y, p), x.clamp(min=v), b.clamp(0, 1)
    x.clamp(np.float32(0), np.int64(1)), x.clamp(max=float("nan")), x.half().clamp(-1, 1), i.clamp(max=np.inf)
    (x * 100).round(decimals=-1), x.round(decimals=2), torch.special.round(x), i.round()
    torch.nan_to_num(x / 0 * b, 1, 2, neginf=3), torch.logit(p, 0.3), p.polygamma(2), (p + 2).mvlgamma_(3)
    torch.equal(x, x), x.equal(y), torch.equal(i, i.float()), torch.equal(x, v), x[:0].equal(x[:0])
    torch.allclose(x, x + 1e-9), x.allclose(y, 0, 10), torch.isclose(i, j, atol=2), torch.isclose(x, v)
    torch.logical_and(x, i, out=y), b.logical_not_(), b.logical_xor_(i), torch.eq(x, 1, out=i), p.gt_(0.5)
    torch.polygamma(1, p), torch.special.polygamma(input=p, n=2), torch.special.gammainc(p, j * p), torch.special.gammaincc(p, p)
    [f(p + 1) for f in (torch.acosh_, torch.arccosh_, torch.Tensor.acosh_, torch.Tensor.arccosh_)]
    [f(x * 1) for f in (torch.asinh_, torch.arcsinh_, torch.Tensor.asinh_, torch.Tensor.arcsinh_)]
    [f(p * 1) for f in (torch.atanh_, torch.arctanh_, torch.Tensor.atanh_, torch.Tensor.arctanh_)]
    torch.ldexp(x, i), torch.ldexp(j, j), torch.ldexp(x, y), torch.frexp(d)
    torch.complex(x, y), torch.polar(p, x), torch.complex(d, d).conj(), torch.conj_physical(i)
    (x * 1j).conj().resolve_conj(), torch.resolve_neg(x), x.conj() is x
""")

test_bad_calls_are_refused = snippet_test(
    """
    x.clamp()
    torch.where(x, x, y)
    torch.where(b, x)
    torch.isclose(x, d)
    torch.gcd(x, y)
    torch.hypot(i, j)
    torch.complex(x, d)
    torch.polygamma(-1, p)
    """,
    check=both_refuse,
)

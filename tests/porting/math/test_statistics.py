from oracle.snippets import both_refuse, snippet_test

test_spellings = snippet_test("""
    x.quantile(0.3), x.quantile(p[0], 1, True), [d.quantile(0.5, 0, interpolation=how) for how in ("lower", "higher", "nearest", "midpoint")]
    torch.cov(x), torch.cov(v), torch.cov(i, correction=0), x.cov(fweights=j[0], aweights=p[0]), i.corrcoef()
    torch.bincount(j[0]), j[0].bincount(v, 9), j[0].int().bincount(weights=i[0]), j[0, :0].bincount(minlength=2)
    torch.histc(x), x.histc(4, -1, 1), torch.histc(j.float(), bins=3, min=1, max=3), torch.histc(x * 0, 5)
    torch.histogram(x, 4, range=(-1.0, 1.0), weight=p, density=True), j.float().histogram(torch.arange(5.0))
    torch.histogramdd(x.view(12, 2), [2, 3], [-1.0, 1.0, -2.0, 2.0]), torch.histogramdd(x.view(12, 2), bins=2)
    [torch.histogram(a, 2).hist for a in x.flatten()], [(j / 10).histogram(n).hist for n in range(1, 20)]
    i.cumsum(0), b.cumsum(-1), j.cumprod(1, dtype=torch.float64), x.cumsum(axis=0), i.int().cumsum_(1)
    x.diff(), b.diff(dim=0), torch.diff(i, 2, 1, j, j), torch.gradient(x, spacing=2.0, dim=1, edge_order=2)
    torch.trapezoid(x, v), torch.trapz(i, dx=2, dim=0), torch.cumulative_trapezoid(y=x, x=y)
""")

test_bad_calls_are_refused = snippet_test(
    """
    x.quantile(1.5)
    i.quantile(0.5)
    i[0].sub(9).bincount()
    v.bincount()
    x.histc(4, 1, 0)
    t.cov()
    x.diff(-1)
    torch.trapezoid(x, v[:3])
    """,
    check=both_refuse,
)

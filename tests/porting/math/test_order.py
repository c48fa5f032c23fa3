from oracle.snippets import both_refuse, snippet_test

test_spellings = snippet_test("""
    i.sort(stable=True, descending=True, dim=0), x.argsort(-1, True), torch.msort(x), b.sort(), x[:0].sort()
    i.flatten().sort(), i.flatten().argsort(stable=True), i.flatten().repeat(2000).argsort()
    x.topk(k=2, dim=0), i.topk(3, largest=False), x.topk(0), i.topk(3, sorted=False), x.kthvalue(2, 0, True)
    torch.unique(i, return_counts=True, return_inverse=True), j.unique(dim=1, return_inverse=True), b.unique()
    torch.unique(j[:, :2], False, True, True, 0), j.unique_consecutive(True, True), x[:0].unique(return_counts=True)
    torch.searchsorted(v.sort()[0], 0.1), torch.searchsorted(v, x, sorter=v.argsort(), side="right", out_int32=True)
    torch.bucketize(2, torch.arange(5), right=True), torch.bucketize(self=0.5, boundaries=torch.arange(5))
    torch.isin(i, j), torch.isin(2, j), torch.isin(i, test_element=2, invert=True), torch.isin(x, x[:0])
""")

test_bad_calls_are_refused = snippet_test(
    """
    x.topk(7)
    x.kthvalue(0)
    x.sort(2)
    (x * 1j).sort()
    torch.searchsorted(x, v)
    torch.searchsorted(v, x, side="left", right=True)
    torch.bucketize(v, x)
    """,
    check=both_refuse,
)

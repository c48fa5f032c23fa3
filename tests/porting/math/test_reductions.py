from oracle.snippets import both_refuse, snippet_test
from tensorcompat.paddle._base import registry

KEEPING = [
    "sum",
    "mean",
    "prod",
    "amax",
    "amin",
    "max",
    "argmin",
    "var",
    "any",
    "logsumexp",
    "median",
]

test_any_rank = snippet_test(
    [
        f"[torch.{name}(a, dim, keepdim=keep) for keep in (False, True) for a, dim in "
        "[(x[0, 0], 0), (x[:0], 1), (x[:1], 0), (t.view(2, 2, 2, 2, 3, 1, 3, 2), 4)]]"
        for name in KEEPING
    ]
)

test_spellings = snippet_test("""
    x.sum(axis=1, keepdims=True), t.sum((0, -1)), t.sum([]), x.sum(None, True), x.sum(np.int64(1))
    b.sum(), i.int().sum(0), i.sum(dtype=torch.float64), x.sum(dtype=torch.int32), b.sum(dtype=torch.bool)
    i.mean(dtype=torch.float32), x.half().mean(0), x.bfloat16().sum(1), j.byte().prod(0)
    x[:0].sum(), x[:0].mean(), x[:0].prod(0), x[:0].all(), x[:0].any(0), x[:0].logsumexp(0), x[:0].median()
    x.max(), x.max(y), x.max(other=y), x.max(axis=0), x.max(dim=torch.tensor(1)), x.min(dim=1, keepdim=True), torch.max(x, 0).indices, b.max(1)
    torch.max(x, 1, out=(torch.empty(0), torch.empty(0).long())), torch.min(x, y, out=p)
    x.argmax(), x.argmax(keepdim=True), x.argmin(dim=None), x.half().argmax(-1), torch.aminmax(x, dim=0)
    x.var(False), x.std(True), x.var(1, False, True), x.var(unbiased=False), x.var(correction=0.5, dim=0)
    torch.std_mean(x, 1, keepdim=True), torch.var_mean(x, False), x[:1].var(0), x.var(0, correction=9)
    b.all(1), b.any((0, 1), True), b.all(()), j.byte().any(), torch.count_nonzero(i, dim=(0,))
    torch.sum(x, 1, out=torch.empty(4).double()), torch.sum(i, 0, out=torch.empty(6)), torch.mean(x, 0, out=v)
    torch.cumsum(i, 0, out=x), torch.prod(j, 0, out=v)
    r = x.max(1); isinstance(r, torch.return_types.max), type(r).__name__, type(r)([v, v]), len(r)
""")

test_result_classes = snippet_test(
    [
        f"torch.return_types.{name}.__match_args__"
        for name in registry.names_in("torch.return_types")
    ]
)

test_bad_calls_are_refused = snippet_test(
    """
    i.mean()
    i.var()
    x.sum(2)
    x.sum((0, -2))
    x.sum(0, torch.float64)
    x[:0].max()
    x[:0].argmax(0)
    x.max(keepdim=True)
    x.max(0.5)
    x.max((0, 1))
    x.prod((0, 1))
    x.var(0, True, correction=1)
    (x * 1j).max()
    """,
    check=both_refuse,
)

from oracle.snippets import both_refuse, snippet_test

test_calls = snippet_test("""
    F.linear(x.t(), y.t(), v), F.linear(v, x, y[:, 0]), F.linear(t, y, x[:, 1]), F.linear(x, v)
    F.linear(i, j, i[:, 0]), F.linear(d, d), F.linear(x.half(), y.half()).dtype, F.linear(x[:0], y)
    b = rand(4, grad=True); F.linear(t, y, b).square().sum().backward(); b.grad
    w = rand(6, 4, grad=True); F.linear(t.transpose(2, 3), w.t(), x[:, 0]).sin().sum().backward(); w.grad
    a = rand(3, 6, grad=True); F.linear(a, y, x[:, 0]).t().relu().sum().backward(); a.grad
    torch.bilinear(x, y, rand(3, 6, 6), None), torch.bilinear(v, v, rand(3, 6, 6), bias=rand(3))
    nn.Identity(3, unused=True)(x) is x, nn.Flatten()(t), nn.Flatten(end_dim=2, start_dim=0)(t)
    nn.Unflatten(1, (2, -1))(x), nn.Unflatten(unflattened_size=torch.Size([2, 2]), dim=0)(x)
    repr(nn.Sequential(nn.Flatten(), nn.Unflatten(1, [2, 3]), nn.Identity()))
    nn.modules.linear.NonDynamicallyQuantizableLinear(2, 3, dtype=torch.float64).weight.dtype
    nn.Linear(np.int64(2), 0).weight, nn.Linear(0, 2)(x[:, :0])
    F.one_hot(j), F.one_hot(j, num_classes=7), F.one_hot(torch.tensor(2)), F.one_hot(j[:0], 2)
    torch.embedding(x, j), torch.embedding(x, j.int(), 1), F.embedding(j, i), F.embedding(j[0, 0], d)
    torch.embedding_renorm_(x, j, 1.5, 2.0) is x
    m = nn.Embedding.from_pretrained(x); m(j), m.weight.requires_grad, m.num_embeddings
    m = nn.Embedding.from_pretrained(x, False, 1, 2.0); m(j).sum().backward(); m.weight.grad, m.weight
    m = nn.Embedding(4, 6, sparse=True, _weight=x); m(j).sum().backward(); m.weight.grad.to_dense()
    nn.Embedding(5, 3, padding_idx=-2).weight[3], repr(nn.Embedding(3, 2, 0, 1.0, 1.0, True, True))
    m = nn.EmbeddingBag.from_pretrained(x, mode="max", padding_idx=1); m(j), repr(m)
    m = nn.EmbeddingBag(4, 6, mode="sum", _weight=x); m(j[0], torch.tensor([0, 2, 2]), v)
""")

test_refusals = snippet_test(
    """
    F.linear(x, y.t())
    F.linear(x, d)
    F.linear(x, y, v)
    F.embedding(j + 3, x)
    F.embedding(-j, x)
    F.embedding(-j, d)
    F.embedding(x, x)
    F.one_hot(i)
    F.one_hot(j, 2)
    F.embedding_bag(j[0], x, torch.tensor([1, 2]))
    nn.Embedding(3, 2, padding_idx=3)
    nn.Embedding(3, 2, _weight=x)
    nn.Linear(-1, 2)
    nn.Linear(2.0, 2)
    """,
    both_refuse,
)

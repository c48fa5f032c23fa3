import pytest
from oracle.snippets import agree_seeded, both_refuse, seeded_test, snippet_test

test_calls = snippet_test("""
    nn.init.constant_(x, 2.5) is x, nn.init.ones_(i), nn.init.zeros_(tensor=y), nn.init.eye_(d)
    nn.init.constant(x, val=2), nn.init.eye(y), nn.init.dirac(t)
    nn.init.dirac_(rand(6, 2, 3), groups=2), nn.init.dirac_(rand(2, 3, 4, 3, 2, grad=True))
    w = nn.Parameter(x); nn.init.constant_(w[1], 3); nn.init.zeros_(w.data[2]); w, w.is_leaf
    [nn.init.calculate_gain(name) for name in ("linear", "conv_transpose2d", "tanh", "relu", "selu", "leaky_relu")]
    nn.init.calculate_gain(param=0.2, nonlinearity="leaky_relu")
    nn.init._calculate_fan_in_and_fan_out(t), nn.init._calculate_correct_fan(t, "FAN_OUT")
    w = nn.init.orthogonal_(rand(4, 2, 3), gain=2).flatten(1); w @ w.T
    w = nn.init.orthogonal(rand(5, 3, grad=True)); w.T @ w
    (nn.init.sparse_(rand(10, 3), 0.25) == 0).sum(0), (nn.init.sparse(rand(4, 3), sparsity=0.5) == 0).sum(0)
    w = nn.init.trunc_normal_(rand(500), 0, 1, 9, 10); w.min() >= 9, w.max() <= 10, w.mean() < 9.3
    nn.init.kaiming_uniform_(x[:0]), nn.init.orthogonal_(x[:0])
    a, c = (nn.init.trunc_normal_(w, generator=torch.Generator().manual_seed(1)) for w in (x.clone(), y.clone())); a.equal(c)
""")

FILLS = {
    "uniform": {"a": -1, "b": 3},
    "normal": {"mean": 2, "std": 0.5},
    "trunc_normal": {"mean": 1, "std": 2, "a": -1, "b": 2},
    "xavier_uniform": {"gain": 9},
    "xavier_normal": {"gain": 9},
    "kaiming_uniform": {"a": 0.5, "mode": "fan_out"},
    "kaiming_normal": {"nonlinearity": "tanh"},
}


@pytest.mark.parametrize(
    "name", [name + end for name in FILLS for end in ("_", "") if end or name != "trunc_normal"]
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_random_fills_draw_what_torch_draws(name):
    agree_seeded(
        f"[nn.init.{name}(w, **{FILLS[name.rstrip('_')]}) for w in (nn.Parameter(t), x.T, d)]"
    )


test_fills_of_several_draws_use_the_words_that_torch_uses = seeded_test("""
    nn.init.trunc_normal_(t, std=0.02), nn.init.trunc_normal_(x), nn.init.trunc_normal_(y.T, 0, 1, 1, 3), nn.init.trunc_normal_(d, 0, 1, -0.1, 0.2)
    nn.init.orthogonal_(x, 2), nn.init.orthogonal_(y.T), nn.init.orthogonal_(t)
    nn.init.sparse_(x, 0.3), nn.init.sparse_(y.T, 0.5, generator=torch.Generator())
""")

test_refusals = snippet_test(
    """
    nn.init.xavier_uniform_(v)
    nn.init.kaiming_normal_(x, mode="fan")
    nn.init.calculate_gain("gelu")
    nn.init.eye_(t)
    nn.init.dirac_(t, 3)
    nn.init.sparse_(t, 0.5)
    """,
    both_refuse,
)

test_nothing_is_drawn_on_the_meta_device = seeded_test("""
    nn.Linear(10**5, 10**5, device="meta").weight.shape, torch.randn(2, device="meta").shape, torch.randperm(4, device="meta").shape
    [f(torch.empty(10**5, 10**5, device="meta")).shape for f in (nn.init.trunc_normal_, nn.init.kaiming_normal_, nn.init.orthogonal_, F.dropout, torch.bernoulli, torch.rand_like, torch.Tensor.exponential_, torch.Tensor.random_)]
""")

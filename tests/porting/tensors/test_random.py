import numpy as np
import pytest
from oracle import ledger
from oracle.snippets import _run_real, agree, both_refuse, run_ported, snippet_test

N = 20000


test_spellings = snippet_test(
    """
    torch.rand(2, 3), torch.rand(size=[2], dtype=torch.half), torch.randn(()), torch.randn(0, 2)
    torch.randn(2, out=d), torch.rand(2, generator=None, requires_grad=True, layout=torch.strided)
    torch.rand(2, dtype=torch.cfloat), torch.randn(2, dtype=torch.bfloat16), torch.rand_like(x)
    torch.randint(3, (2,)), torch.randint(1, 3, [2]), torch.randint(3, size=(2,)), torch.randint(1, 3, size=())
    torch.randint(high=3, size=(2,), low=1), torch.randint(1, high=3, size=(2,), dtype=torch.float32)
    torch.randint_like(x, 3), torch.randint_like(i, 1, 3), torch.randint_like(input=x, high=3, low=1)
    torch.randperm(4), torch.randperm(n=0), torch.randperm(3, out=x), torch.randperm(3, dtype=torch.int32)
    torch.normal(x, p), torch.normal(mean=1.0, std=p), torch.normal(d), torch.normal(2, 3, size=(1, 4))
    torch.normal(x, 2.0, out=y), torch.normal(0, 1, (2,), dtype=torch.double), torch.normal(v, p)
    torch.bernoulli(p, out=x), p.bernoulli(), i.bernoulli_(p), b.bernoulli_(p=0.2), torch.bernoulli(x, 0.3)
    torch.poisson(input=p), p.multinomial(2), torch.multinomial(p[0], num_samples=9, replacement=True)
    x.uniform_(**{"from": 1, "to": 2}), y.T.normal_(std=2), i.random_(**{"from": 1, "to": 3}), j.random_(to=4)
    z = rand(2, grad=True); torch.normal(z, 1.0), torch.bernoulli(z.sigmoid()), torch.poisson(z.exp())
    """,
    values=False,
)

SAMPLERS = f"""
    torch.rand({N})
    torch.rand({N}, dtype=torch.bfloat16)
    torch.randn({N})
    torch.randn({N}, dtype=torch.cfloat).imag
    torch.randint(-3, 4, ({N},))
    torch.randint(-2**40, 2**41 + 5, ({N},))
    torch.randperm({N})
    torch.empty({N}).uniform_(-2, 5)
    torch.empty({N}, dtype=torch.double).uniform_(0.1, 0.1 + 1e-12)
    torch.empty({N}, dtype=torch.double).normal_(0.1, 1e-12)
    torch.empty({N}).log_normal_()
    torch.empty({N}).exponential_(3)
    torch.empty({N}).cauchy_(1, 2)
    torch.empty({N}).geometric_(0.3)
    torch.empty({N}).bernoulli_(0.3)
    torch.empty({N}).random_()
    torch.empty({N}).random_(2, None)
    torch.empty({N}, dtype=torch.int8).random_()
    torch.empty({N}, dtype=torch.int64).random_()
    torch.empty({N}, dtype=torch.bool).random_()
    torch.bernoulli(torch.full(({N},), 0.8))
    torch.poisson(torch.full(({N},), 3.5))
    torch.binomial(torch.full(({N},), 40.0), torch.tensor(0.3))
    torch.normal(torch.full(({N},), 3.0), torch.tensor(2.0))
    torch.multinomial(torch.tensor([1.0, 0, 3, 2, 0]), {N}, True)
    torch.multinomial(torch.tensor([1.0, 0, 3, 2]).expand({N}, 4), 1)[:, 0]
    torch.multinomial(torch.tensor([1.0, 0, 9, 2]).expand({N}, 4), 2)[:, 1]
"""


def same_distribution(snippet):
    """Kolmogorov and Smirnov's distance, at a bound that chance passes once in a million."""
    seeded = f"torch.manual_seed(0); {snippet}"
    with ledger.recording():
        got, want = (np.sort(run(seeded)["value"].array) for run in (run_ported, _run_real))
        points = np.concatenate([got, want])
        gap = np.searchsorted(got, points, "right") - np.searchsorted(want, points, "right")
        assert np.abs(gap).max() / N < 0.027
        assert np.array_equal(got, run_ported(f"{seeded}.sort()[0]")["value"].array)


test_distributions = snippet_test(SAMPLERS, check=same_distribution)

test_streams = snippet_test("""
    torch.manual_seed(5).initial_seed(), torch.initial_seed(), torch.random.manual_seed(-1).initial_seed()
    torch.seed() == torch.random.initial_seed(), torch.random.seed() == torch.default_generator.initial_seed()
    torch.Generator().initial_seed(), torch.Generator("cpu").device, torch.random.default_generator.device
    s = torch.get_rng_state(); a = torch.rand(3); torch.set_rng_state(s); a.equal(torch.rand(3)), s.dtype
    s = torch.random.get_rng_state(); a = torch.randn(3); torch.random.set_rng_state(s); a.equal(torch.randn(3))
    g = torch.Generator().manual_seed(1); torch.manual_seed(1); torch.rand(9, generator=g).equal(torch.rand(9))
    g = torch.Generator(); torch.rand(9, generator=g).equal(torch.rand(9, generator=g))
    g = torch.Generator(); h = g.clone_state(); x.clone().normal_(generator=g).equal(y.clone().normal_(generator=h))
    import copy; g = torch.Generator(); h = copy.deepcopy(g); torch.randperm(9, generator=g).equal(torch.randperm(9, generator=h))
    torch.rand(99999, dtype=torch.bfloat16).max() < 1, torch.empty(9999).half().uniform_(1, 2).max() < 2
    z = rand(2, grad=True); torch.normal(z, 1.0).sum().backward(); z.grad, x.uniform_(2, 2)
    torch.multinomial(torch.tensor([0.0, 1, 0]), 2)[0], torch.randint(5, 6, (2,))
""")


def test_fork_rng_puts_the_state_back():
    agree("""
        with torch.random.fork_rng():
            inside = torch.rand(3)
        inside.equal(torch.rand(3))
    """)


def test_the_state_of_a_real_generator_is_refused():
    with pytest.raises(RuntimeError, match="cannot be continued"):
        run_ported("torch.set_rng_state(torch.ones(5056, dtype=torch.uint8))")


test_bad_calls_are_refused = snippet_test(
    """
    torch.rand(2, dtype=torch.int64)
    torch.rand(2, generator=1)
    torch.randn_like(i)
    torch.randint(3, 3, (2,))
    torch.randint(0, 300, (2,), dtype=torch.uint8)
    torch.randint(0, 3)
    torch.randperm(-1)
    torch.bernoulli(x)
    torch.poisson(x)
    torch.normal(x, -1.0)
    torch.normal(x, y)
    torch.normal(0.0, 1.0)
    torch.multinomial(x, 1)
    torch.multinomial(p * 0, 1)
    torch.multinomial(p, 7)
    x.uniform_(2, 1)
    i.uniform_()
    i.normal_()
    x.exponential_(0)
    x.geometric_(0)
    rand(2, grad=True).normal_()
    torch.manual_seed(2**70)
    """,
    check=both_refuse,
)

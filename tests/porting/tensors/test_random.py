import numpy as np
import paddle
import pytest
import torch
from oracle.snippets import agree, both_refuse, run_ported, seeded_test, snippet_test
from tensorcompat.paddle._base.devices import CPU_DEVICE
from tensorcompat.paddle._base.dtypes import float64, int64
from tensorcompat.paddle._kernels import creation, draws

test_spellings = seeded_test(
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
    """
)

test_factories_draw_what_torch_draws = seeded_test("""
    [torch.rand(n, dtype=k) for n in (1, 700) for k in (torch.half, torch.bfloat16, torch.float, torch.double, torch.cfloat, torch.cdouble)]
    [torch.randn(n, dtype=k) for n in (1, 7, 8, 15, 16, 17, 1100) for k in (torch.half, torch.bfloat16, torch.float, torch.double, torch.cfloat, torch.cdouble)]
    [torch.randint(-3, high, (50,)) for high in (4, 2**28 - 4, 2**28 - 3, 2**41 + 5, 2**63 - 1)]
    [torch.randint(2, (50,), dtype=k) for k in (torch.bool, torch.uint8, torch.int32, torch.half, torch.double)]
    torch.randint(-1000, 1000, (500,), dtype=torch.bfloat16).long(), torch.randint(2**30, (50,), dtype=torch.float).long()
    [torch.randperm(n) for n in (0, 1, 2, 2000)], torch.randperm(9, dtype=torch.float)
    [(f(z), f(z).stride()) for f in (torch.rand_like, torch.randn_like) for z in (x.T, x[:, ::2], t.permute(2, 0, 3, 1)[::2], v.expand(4, 6))]
    torch.randn_like(t, memory_format=torch.channels_last), torch.rand_like(x.T, memory_format=torch.contiguous_format), torch.randint_like(i.T, 9)
    torch.normal(x.T, p.T), torch.normal(x.T, 2.0), torch.normal(1.0, p.T), torch.normal(1, 2, (40,))
""")

test_in_place_draws_are_those_of_torch = seeded_test(
    [
        f"[z.{draw} for z in (x, y.T, d, p[::2, 1:], t.permute(2, 0, 3, 1), v.half(), v.bfloat16(), v[0], v[:0])]"
        for draw in [
            "uniform_(-2,5)",
            "normal_(1,2)",
            "log_normal_(0,0.5)",
            "exponential_(3)",
            "cauchy_(1,2)",
            "geometric_(0.3)",
            "bernoulli_(0.3)",
            "bernoulli_(torch.tensor(0.3))",
            "bernoulli_(torch.tensor(0.3).double())",
            "random_()",
            "random_(2,None)",
            "random_(-4,9)",
        ]
    ]
    + [
        "[z.random_() for z in (i, j.int(), j.short(), j.char(), j.byte(), b)]",
        "i.random_(-2**63, None), j.random_(5, None), j.int().random_(-5, None), j.clone().geometric_(0.2)",
    ]
)

test_draws_with_tensor_parameters_are_those_of_torch = seeded_test("""
    torch.bernoulli(p.T), torch.bernoulli(p.double()), torch.bernoulli(p.half()), torch.bernoulli(x.T, 0.2)
    torch.poisson(torch.arange(2000.0) / 40), torch.poisson(p.T * 9), torch.poisson(p.double() * 1e6), torch.poisson(p[:0])
    torch.binomial(torch.arange(2000.0) // 4, torch.rand(2000)), torch.binomial(j.double(), p.double().round())
    p.multinomial(1), p.T.multinomial(3), p.multinomial(1, True), p.T.multinomial(50, True), p[0].double().multinomial(6)
    torch.multinomial(torch.tensor([1.0, 0, 3, 2, 0]), 99, True), torch.rand(5000).multinomial(99, True), p.bfloat16().multinomial(9, True)
""")

test_the_state_has_the_bytes_of_torchs = snippet_test("""
    torch.Generator().get_state(), [torch.manual_seed(n).get_state() for n in (0, -1, 2**40 + 3)]
    torch.manual_seed(0); [(torch.rand(n), torch.get_rng_state()) for n in (1, 622, 1, 1, 623)]
    torch.manual_seed(0); torch.randn(1); s = torch.get_rng_state(); torch.randn(2); torch.set_rng_state(s); s[:5024], s[5032:], torch.randn(2)
    import pickle; g = torch.Generator().manual_seed(3); torch.randn(1, generator=g); torch.randn(3, generator=pickle.loads(pickle.dumps(g)))
""")


@pytest.mark.parametrize("words", [0, 5, 624])
def test_a_state_from_torch_is_continued(words):
    real = torch.Generator().manual_seed(7)
    torch.rand(words, generator=real)
    torch.randn(words % 2, generator=real)
    agree(f"""
        torch.set_rng_state(torch.tensor({real.get_state().tolist()}, dtype=torch.uint8))
        torch.initial_seed(), torch.randn(3), torch.rand(700)
    """)


def test_manual_seed_seeds_paddle_too():
    run_ported("torch.manual_seed(4) and None")
    first = paddle.rand([5]).tolist()
    paddle.seed(4)
    assert paddle.rand([5]).tolist() == first


@pytest.mark.parametrize("call", ["rand(2, grad=True).normal_()", "v.expand(2, 6).uniform_()"])
def test_a_refused_draw_leaves_the_generator_alone(call):
    run_ported("torch.manual_seed(1) and None")
    with pytest.raises(RuntimeError):
        run_ported(call)
    assert run_ported("torch.get_rng_state().equal(torch.manual_seed(1).get_state())")["value"]


FORM = [20000], float64, CPU_DEVICE, None
WHOLE = [20000], int64, CPU_DEVICE, None


def constants(value):
    return creation.full([20000], value, float64, CPU_DEVICE)


@pytest.mark.parametrize(
    ("draw", "arguments"),
    [
        (draws.uniform, (*FORM, -2, 5)),
        (draws.normal, (*FORM, 1, 2, True, False)),
        (draws.bernoulli, (*FORM, 0.3, 2)),
        (draws.exponential, (*FORM, 3)),
        (draws.integers, (*WHOLE, -3, 4, False)),
        (draws.integers, (*WHOLE, -(2**40), 2**41, True)),
        (draws.permutation, WHOLE),
        (draws.categories, (None, creation.from_host(np.array([[1.0, 0, 3]]), CPU_DEVICE), 20000)),
        (draws.gamma, (None, constants(0.7))),
        (draws.poisson, (None, constants(13))),
        (draws.binomial, (None, constants(40), constants(0.3))),
        (draws.leaky_slopes, (None, constants(-1), 0.1, 0.3)),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_the_portable_form_of_a_draw_has_the_same_distribution(draw, arguments):
    """Kolmogorov and Smirnov's distance, at a bound that chance passes once in a million."""
    run_ported("torch.manual_seed(0) and None")
    got, want = (np.sort(run(*arguments).numpy(), None) for run in (draw.portable, draw))
    points = np.concatenate([got, want])
    gap = np.searchsorted(got, points, "right") - np.searchsorted(want, points, "right")
    assert got.dtype == want.dtype
    assert np.abs(gap).max() / len(want) < 0.027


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
    torch.set_rng_state(torch.zeros(5056, dtype=torch.uint8))
    torch.set_rng_state(torch.get_rng_state()[:100])
    torch.set_rng_state(torch.get_rng_state().float())
    """,
    check=both_refuse,
)

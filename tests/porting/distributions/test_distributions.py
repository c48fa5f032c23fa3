"""Each distribution against torch's: what it computes exactly, and what it draws."""

import pytest
import torch
from oracle.snippets import _run_real, agree, agree_seeded, both_refuse, snippet_test

# The parameters are `a` (any real), `s` and `r` (positive), `c` (in the unit interval), all of
# shape (2, 3), and `S`, two covariance matrices.
CASES = (
    """
    Bernoulli(c)
    Bernoulli(logits=a)
    Beta(s, r)
    Binomial(5, c)
    Binomial(torch.tensor(5), logits=a)
    Categorical(c)
    Categorical(logits=a)
    Cauchy(a, s)
    Chi2(s)
    ContinuousBernoulli(c)
    ContinuousBernoulli(logits=a)
    Dirichlet(s)
    Exponential(s)
    FisherSnedecor(s + 2, r + 12)
    Gamma(s, r)
    Geometric(c)
    Geometric(logits=a)
    Gumbel(a, s)
    HalfCauchy(s)
    HalfNormal(s)
    Independent(D.Normal(a, s), 1)
    InverseGamma(s + 6, r)
    Kumaraswamy(s, r)
    Laplace(a, s)
    LKJCholesky(3, s)
    LogNormal(a, c / 2)
    LogisticNormal(a, s)
    LowRankMultivariateNormal(a, S[..., :2], s)
    MixtureSameFamily(D.Categorical(c), D.Normal(a, s))
    MixtureSameFamily(D.Categorical(c[:, 0]), D.MultivariateNormal(a, S))
    Multinomial(4, c)
    MultivariateNormal(a, S)
    MultivariateNormal(a[0], precision_matrix=S)
    MultivariateNormal(a, scale_tril=S[0].tril())
    NegativeBinomial(s + 2, c / 2)
    Normal(a, s)
    OneHotCategorical(c)
    OneHotCategoricalStraightThrough(logits=a)
    Pareto(s, r + 7)
    Poisson(s)
    RelaxedBernoulli(s[0, 0] + 1, c)
    RelaxedOneHotCategorical(s[0, 0] + 1, logits=a)
    StudentT(s + 6, a, r)
    TransformedDistribution(D.Normal(a, s), [D.SigmoidTransform(), D.AffineTransform(a, -r)])
    TransformedDistribution(D.Normal(a[0, 0], 1), D.AffineTransform(a, s, event_dim=0))
    Uniform(a, a + s)
    VonMises(a, s)
    Weibull(s, r + 1)
    Wishart(s[:, 0] + 4, S)
""".replace("\n    ", "\n")
    .strip()
    .splitlines()
)

SETUP = """
D = torch.distributions
leaves = [rand(2, 3, grad=True, dtype={dtype!r}) for _ in range(4)] + [rand(2, 3, 3, grad=True, dtype={dtype!r})]
a, s, r, c = leaves[0], leaves[1].abs() + 0.5, leaves[2].abs() + 0.7, leaves[3].sigmoid()
S = leaves[4] @ leaves[4].mT / 3 + torch.eye(3)

def attempt(compute):
    try:
        return compute()
    except NotImplementedError:
        return "not implemented"

def slopes(value):
    found = torch.autograd.grad(value.sum(), leaves, allow_unused=True, retain_graph=True)
    return [torch.zeros_like(leaf) if g is None else g for leaf, g in zip(leaves, found)]
"""


def source(body, dtype="float32"):
    return SETUP.format(dtype=dtype) + body


@pytest.mark.parametrize("case", CASES)
def test_formulas_shapes_and_gradients(case):
    torch.manual_seed(0)
    sample = _run_real(source(f"D.{case}.sample([2])"))["value"]
    agree(
        source(f"""
m = D.{case}
value = torch.tensor({sample.array.tolist()}, dtype=torch.{sample.dtype})
shown, wide = repr(m), m.expand((4, *m.batch_shape))
names = "mean mode variance stddev batch_shape event_shape has_rsample has_enumerate_support".split()
if isinstance(m, D.Kumaraswamy):
    names.remove("mode")  # torch's is NaN, and the port refuses
(
    shown,
    {{name: attempt(lambda: getattr(m, name)) for name in [*names, *m.arg_constraints]}},
    {{name: getattr(wide, name).shape for name in m.arg_constraints}},
    (m.log_prob(value), slopes(m.log_prob(value)), wide.log_prob(value[0]), wide.sample([5]).shape),
    (attempt(m.entropy), attempt(m.perplexity), attempt(lambda: m.cdf(value))),
    attempt(lambda: m.icdf(torch.tensor(0.3))),
    (attempt(m.enumerate_support), attempt(lambda: m.enumerate_support(expand=False))),
    (m.support.check(value), m.support.event_dim, m.support.is_discrete),
    (m.sample().dtype, m.sample().requires_grad, attempt(lambda: m.rsample([1]).requires_grad)),
)
"""),
        tolerance=3e-4,
    )


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_samples_are_those_of_torch(case, dtype):
    agree_seeded(source(f"m = D.{case}; m.sample(), m.sample([9])", dtype), tolerance=1e-4)


@pytest.mark.parametrize("case", CASES)
def test_samples_have_the_gradients_of_torchs(case):
    """Torch's own for gamma and beta samples are approximations, good to about three digits."""
    agree_seeded(
        source(f"""
m = D.{case}
extra = {{"max_try_correction": 0}} if isinstance(m, D.Wishart) else {{}}  # torch's has no gradient
m.has_rsample and slopes(m.rsample([5], **extra).sin())
"""),
        tolerance=3e-3,
    )


@pytest.mark.parametrize("scale", [0.1, 1, 30, 1000])
def test_dirichlet_gradients_hold_at_any_concentration(scale):
    agree_seeded(
        f"""
        a = ((rand(50, 3, dtype="float64").abs() + 0.5) * {scale}).requires_grad_()
        torch.autograd.grad(torch.distributions.Dirichlet(a).rsample()[:, 0].sum() * {scale}, a)
        """,
        tolerance=1e-2,
    )


SINGLE = [
    "Bernoulli(c)",
    "Beta(s,r)",
    "Binomial(4,c)",
    "Categorical(c)",
    "Cauchy(a,s)",
    "ContinuousBernoulli(c)",
    "Dirichlet(s)",
    "Exponential(s)",
    "Gamma(s,r)",
    "Geometric(c)",
    "Gumbel(a,s)",
    "HalfNormal(s)",
    "Independent(D.Normal(a,s),1)",
    "Laplace(a,s)",
    "LogNormal(a,s)",
    "LowRankMultivariateNormal(a,S[...,:2],s)",
    "MultivariateNormal(a,S)",
    "Normal(a,s)",
    "OneHotCategorical(c)",
    "Pareto(s,r+1)",
    "Poisson(s)",
    "Uniform(c/2,c/2+r/4)",
    "Uniform(-s,r)",
]


@pytest.mark.parametrize("case", SINGLE)
def test_divergences_from_every_other(case):
    agree(
        source(
            f"""
first = D.{case}
a, s, r, c, S = a.flip(0), r.flip(0), s.flip(1), c.flip(0), S.flip(0)
{{name: attempt(lambda: D.kl_divergence(first, other)) for name, other in zip({SINGLE}, [{", ".join("D." + other for other in SINGLE)}])}}
""",
            "float64",
        ),
        tolerance=1e-6,
    )


test_spellings = snippet_test(
    [
        "from torch import distributions as D\n" + line.strip()
        for line in """
    m = D.Normal(0, 1); m.log_prob(x), m.cdf(x), m.mean, m.sample([2]).shape, m.sample_n(3).shape, repr(m), m.batch_shape
    m = D.normal.Normal(loc=torch.tensor([0.]), scale=-1, validate_args=False); m.scale, D.Normal(i, 1).loc
    D.Bernoulli(0.3).sample(torch.Size([2])).shape, D.bernoulli.Bernoulli(probs=None, logits=0.3).probs, D.Bernoulli(0.5).mode
    D.Beta(0.5, 2).mean, D.Beta(torch.tensor([0.5]), 0.5).mode, D.chi2.Chi2(3).df, D.studentT.StudentT(torch.tensor([0.5, 1.5, 3])).variance
    D.Categorical(torch.tensor([1, 0, 3])).entropy(), D.Categorical(logits=x.masked_fill(x < 0, -torch.inf)[:1]).entropy()
    D.Multinomial(total_count=0, probs=p).mean, D.Binomial(probs=p).total_count, D.Binomial(j, p).variance, D.Geometric(1.0).log_prob(torch.tensor(0.))
    m = D.ContinuousBernoulli(torch.tensor([0.5, 0.4995, 0.3])); m.mean, m.variance, m.log_prob(p[0, :3]), m.cdf(p[0, :3]), m.entropy()
    D.Uniform(0, 1, validate_args=False).log_prob(x), D.Gumbel(1.0, 2.0).sample().shape, D.LKJCholesky(2).sample().shape, D.lkj_cholesky.LKJCholesky(dim=4, concentration=0.5).sample([2]).shape
    m = D.Distribution(torch.Size([2]), validate_args=False); m.batch_shape, m.event_shape, m.has_rsample
    D.Distribution.sample(D.Normal(x, 1), [2]).shape, D.distribution.Distribution.rsample.__name__
    D.Distribution.set_default_validate_args(False); m = D.Exponential(-1.0); D.Distribution.set_default_validate_args(True); m.rate
    D.von_mises.VonMises(x, p).mean, D.wishart.Wishart(5, x @ x.T).mean, D.constraint_registry.biject_to(D.constraints.positive)(x)
    U = D.utils; U.broadcast_all(1, d), U.clamp_probs(x), U.logits_to_probs(x), U.probs_to_logits(p, True), U._sum_rightmost(t, 2), U._standard_normal((2,), torch.float64, "cpu").dtype
    U = D.utils; [U.vec_to_tril_matrix(U.tril_matrix_to_vec(t, diag), diag) for diag in (-2, -1, 0, 1)]
    """.strip().splitlines()
    ]
)


def test_users_subclass_distributions():
    agree("""
        from torch.distributions import ExponentialFamily, Normal, constraints, kl
        from torch.distributions.utils import lazy_property

        class Waiting(ExponentialFamily):
            arg_constraints = {"rate": constraints.positive, "scale": constraints.positive}
            support = constraints.positive
            _mean_carrier_measure = 0
            _natural_params = property(lambda self: (-self.rate,))

            def __init__(self, rate):
                self.rate = rate
                super().__init__(rate.shape)

            @lazy_property
            def scale(self):
                return 1 / self.rate

            def _log_normalizer(self, slope):
                return -(-slope).log()

        @kl.register_kl(Waiting, Normal)
        def rule(first, second):
            return first.rate + second.loc

        m = Waiting(p)
        repr(m), m.scale, m.entropy(), kl.kl_divergence(m, Waiting(p + 1)), kl.kl_divergence(m, Normal(x, 1))
    """)


test_bad_calls_are_refused = snippet_test(
    [
        "torch.distributions." + call
        for call in [
            "Normal(x, y)",
            "Normal(x, 1).log_prob(v[:5])",
            "Normal(0, 1).log_prob(0.5)",
            "Normal([0], 1)",
            "Bernoulli()",
            "Bernoulli(p, x)",
            "Bernoulli(p).log_prob(p)",
            "Bernoulli(p).rsample()",
            "Beta(x, 1)",
            "Categorical(x)",
            "Geometric(0.0)",
            "Uniform(1, 0)",
            "MultivariateNormal(v, t)",
            "Independent(torch.distributions.Normal(v, 1), 2)",
            "Distribution(validate_args=False).sample()",
        ]
    ],
    check=both_refuse,
)

import pytest
from oracle.snippets import agree, both_refuse, snippet_test

SETUP = """
import copy
from torch import distributions as D
from torch.distributions import constraints as C

def attempt(compute):
    try:
        return compute()
    except (NotImplementedError, ValueError):
        return "refused"
"""

TRANSFORMS = """
    AbsTransform()
    AffineTransform(1, -2.0)
    AffineTransform(v, v + 3, event_dim=1, cache_size=1)
    CatTransform([D.ExpTransform(), D.SigmoidTransform()], -1, [2, 4])
    ComposeTransform([D.ExpTransform(), D.AffineTransform(1, 2, 1), D.ReshapeTransform([6], [2, 3])], 1)
    ComposeTransform([])
    CorrCholeskyTransform()
    CumulativeDistributionTransform(D.Normal(v / 4, 2))
    ExpTransform(cache_size=1)
    ExpTransform().inv
    IndependentTransform(D.TanhTransform(), 2)
    LowerCholeskyTransform()
    PositiveDefiniteTransform()
    PowerTransform(torch.tensor(2))
    ReshapeTransform(torch.Size([6, 6]), (4, 9))
    SigmoidTransform()
    SoftmaxTransform()
    SoftplusTransform()
    StackTransform([D.ExpTransform(), D.TanhTransform()], dim=0)
    StickBreakingTransform()
    TanhTransform()
    identity_transform
"""


@pytest.mark.parametrize("case", TRANSFORMS.replace("\n    ", "\n").strip().splitlines())
def test_transform(case):
    agree(f"""{SETUP}
f, z = D.{case}, (t[:, 0].abs() / 3 + 0.1).double().requires_grad_()
w = f(z)
(
    (w, f.inv(w.clone()), f.inv(w) is z, f.inv.inv == f, f.with_cache()(z), torch.autograd.grad(w.sin().sum(), z)),
    (attempt(lambda: f.log_abs_det_jacobian(z, w)), attempt(lambda: f.inv.log_abs_det_jacobian(w, z))),
    (f.forward_shape(z.shape), f.inverse_shape(w.shape), f.bijective, attempt(lambda: f.sign), attempt(lambda: f.event_dim)),
    (repr(f), repr(f.domain), repr(f.codomain), f == D.{case}, isinstance(f, D.Transform)),
)
""")


CONSTRAINTS = """boolean corr_cholesky lower_cholesky lower_triangular nonnegative nonnegative_integer one_hot
    positive positive_definite positive_integer positive_semidefinite real real_vector simplex square symmetric
    unit_interval greater_than(0.5) greater_than_eq(1) less_than(upper_bound=1) interval(-1,1) half_open_interval(0,1)
    integer_interval(0,1) multinomial(1) independent(C.positive,2) cat([C.real,C.positive],-1,[1,2])
    stack([C.real,C.positive,C.less_than(1)],-1)"""


@pytest.mark.parametrize("case", CONSTRAINTS.split())
def test_constraint(case):
    agree(f"""{SETUP}
c, z = C.{case}, x[:3, :3]
values = [z, z.abs().tril(), z @ z.T, z.softmax(-1), torch.eye(3), -torch.eye(3), t[0, :, :3, :3], x[:, :3]]
(
    ([c.check(value) for value in values], repr(c), c.is_discrete, c.event_dim, isinstance(c, C.Constraint)),
    [attempt(lambda: onto(c)(z)) for onto in (D.biject_to, D.transform_to)],
)
""")


def test_users_write_transforms_and_constraints():
    agree(f"""{SETUP}
class Cube(D.transforms.Transform):
    domain = codomain = C.real
    sign = 1
    _call = lambda self, value: value**3
    _inverse = lambda self, value: value.sign() * value.abs() ** (1 / 3)
    log_abs_det_jacobian = lambda self, before, after: (3 * before**2).log()

class Odd(C.Constraint):
    bound = C.dependent_property(lambda self: C.real)

D.biject_to.register(Odd, lambda constraint: Cube())
m = D.TransformedDistribution(D.Normal(v, 1), D.biject_to(Odd()))
m.log_prob(x), m.cdf(x), copy.deepcopy(Cube()).inv(x), C.is_dependent(Odd.bound), C.dependent(event_dim=1).event_dim
""")


test_shapes_keep_their_type_and_integers_are_taken = snippet_test("""
    f = torch.distributions.SoftmaxTransform(); f.forward_shape([1, 2]), f.inverse_shape((1, 2)), f(i)
    f = torch.distributions.StickBreakingTransform(); f.forward_shape((1, 2)), f(i)
""")

test_bad_calls_are_refused = snippet_test(
    """
    torch.distributions.ExpTransform(cache_size=2)
    torch.distributions.ReshapeTransform([2], [3])
    torch.distributions.IndependentTransform(torch.distributions.ExpTransform(), 2)(v)
    torch.distributions.StackTransform([torch.distributions.ExpTransform()])(x)
    torch.distributions.constraints.Constraint().check(x)
    torch.distributions.constraints.dependent.check(x)
    """,
    check=both_refuse,
)

import pytest
from oracle.snippets import agree, both_refuse, snippet_test

IN_PLACE = "relu relu6 hardtanh leaky_relu rrelu elu selu celu silu mish hardswish hardsigmoid"
OTHERS = "gelu hardshrink softshrink softplus logsigmoid softsign tanhshrink tanh sigmoid"


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", f"{IN_PLACE} {OTHERS}".split())
def test_corners_and_extremes(name, dtype):
    agree(f"""
        points = [-200, -30, -6, -3, -1, -0.5, 0, 0.5, 1, 3, 6, 30, 200] * 2
        z = torch.tensor(points, dtype=torch.{dtype}, requires_grad=True)
        out = F.{name}(z), F.{name}(z.detach().sqrt())
        out, torch.autograd.grad(out[0].sum(), z), F.{name}(z.detach()), F.{name}(z.sqrt())
    """)


@pytest.mark.parametrize("name", IN_PLACE.split())
@pytest.mark.parametrize("target", ["h", "h[1:, ::2]"])
def test_in_place_keeps_the_gradient(name, target):
    agree(f"""
        z = rand(4, 6, grad=True)
        h = z * 3
        part = {target}
        same = F.{name}(part, inplace=True) is part
        same, h, torch.autograd.grad((h * y).sum(), z), F.{name}(x, inplace=True)
    """)


@pytest.mark.parametrize(
    "call",
    [
        *(f"F.{name}(z)" for name in ["elu", "selu", "silu", "gelu", "leaky_relu", "hardswish"]),
        *(f"F.{name}(z, 2)" for name in ["max_pool2d", "avg_pool2d", "adaptive_avg_pool2d"]),
        "F.group_norm(z, 2)",
        "F.instance_norm(z)",
        "F.layer_norm(z, [6])",
        "F.batch_norm(z, None, None, training=True)",
        "F.conv2d(z, rand(2, 4, 1, 1))",
        "F.conv1d(z[0], rand(2, 6, 1))",
        "F.interpolate(z, 9)",
        "F.pad(z, [0, 0])",
        "F.pad(z, [1, 1, 1, 1], 'reflect')",
        "F.pixel_shuffle(z, 1)",
        "F.unfold(z, 1)",
    ],
)
def test_a_result_can_be_changed_in_place(call):
    agree(f"""
        z = t.clone().requires_grad_()
        out = F.relu({call}, inplace=True)
        out, z, torch.autograd.grad(out, z, rand(*out.shape))
    """)


test_spellings = snippet_test("""
    F.relu(x / 0), F.relu((x / 0).requires_grad_()), F.leaky_relu((x / 0).requires_grad_()), F.relu(x[:0])
    F.leaky_relu(torch.tensor([-1e300, 1e300], dtype=torch.float64, requires_grad=True))
    torch.relu(i), i.relu(), F.relu_(x), torch.relu_(y), v.relu_(), F.relu6(i), F.hardtanh(i, -2, 3)
    F.threshold_(x, 0.1, 20), torch.threshold(i, 1, 7), torch.threshold_(y, value=0, threshold=1)
    F.elu_(x, 0.5), F.celu_(y, alpha=2), F.selu_(v), torch.celu(t, 2), torch.selu(d)
    torch.celu_(x), torch.selu_(y), F.leaky_relu_(v, 2), F.hardtanh_(d, min_val=-0.1, max_val=0.3)
    torch.rrelu(x, 0.1, 0.3), torch.rrelu_(y, upper=0.5), F.rrelu_(v), torch.rrelu(d, generator=None)
    F.rrelu(x, 0.2, 0.2, True), nn.RReLU(0.1, 0.3).eval()(x), repr(nn.RReLU(inplace=True))
    torch.prelu(t, v[:4]), t.prelu(v[:1]), x.hardshrink(1), torch.hardshrink(x, lambd=np.float32(1))
    F.softplus(x, beta=2, threshold=1), F.softplus(x * 30).log(), F.gelu(x, approximate="tanh")
    F.tanh(i), F.sigmoid(input=x), F.leaky_relu(x, negative_slope=torch.tensor(0.2))
    F.softmax(t), F.softmax(t[0]), F.log_softmax(x), F.softmin(v), F.softmax(x, 1, 3, torch.float64)
    torch.special.softmax(i, 0, torch.float32), torch.special.log_softmax(x, dim=-1), x.softmax(axis=0)
    x.masked_fill(b, -np.inf).softmax(1) == 0, x.masked_fill(b, -np.inf).log_softmax(1)
    torch.full((2, 32), -np.inf).softmax(1), torch.full((2, 32), -np.inf).log_softmax(1)
    t.reshape(9, 32).add(2).sqrt().log_softmax(1), t.reshape(9, 32).add(2).sqrt().softmax(1)
    F.gumbel_softmax(x, hard=True).sum(1), F.gumbel_softmax(x * 1e6, 0.5, True, dim=0)
    F.gumbel_softmax(d, tau=2).sum(-1), nn.Hardtanh(min_value=-0.5, max_value=0.5)(x)
    [repr(m) for m in (nn.ReLU(True), nn.ReLU6(True), nn.Hardswish(True), nn.ELU(2, True))]
    isinstance(nn.ReLU6(), nn.Hardtanh), nn.Hardsigmoid(inplace=True)(x), nn.Softmin(0)(input=y)
    (lambda m: (setattr(m, "negative_slope", 0.5), m(x)))(nn.LeakyReLU())
    __import__("pickle").loads(__import__("pickle").dumps(nn.Threshold(0.5, 2)))(x)
    """)

SECOND_DERIVATIVE = """
    z, w = rand(2, 4, 6, 6, grad=True), rand(4, 4, 3, 3, grad=True)
    h = F.conv2d(z, w / 6, padding=1)
    out = F.{}
    (slope,) = torch.autograd.grad((out * out * rand(*out.shape)).sum(), z, create_graph=True)
    slope, torch.autograd.grad(slope.square().mean(), w)
"""


@pytest.mark.parametrize(
    "call",
    [
        *(f"{name}(h)" for name in ["relu", "leaky_relu", "elu", "selu", "silu", "softplus"]),
        *("relu(h, True)", "batch_norm(h, None, None, v[:4], v[:4], True)", "instance_norm(h)"),
        *("group_norm(h, 2)", "avg_pool2d(h, 2)", "layer_norm(h, [6], v, v)"),
    ],
)
def test_second_derivatives(call):
    agree(SECOND_DERIVATIVE.format(call), tolerance=1e-3)


test_bad_calls_are_refused = snippet_test(
    """
    F.relu(b)
    F.relu(rand(3, grad=True), inplace=True)
    F.gelu(i)
    F.gelu(x, approximate="fast")
    F.softmax(i, 0)
    x.softmax(2)
    F.glu(v[:5])
    F.prelu(t, v)
    F.softshrink(x, -1)
    F.hardtanh(x, 2, 1)
    nn.Hardtanh(1, 1)
    nn.ReLU(slope=1)
    nn.ELU()(x, alpha=2)
    nn.Threshold(1)
    nn.Tanh(True)
    nn.Softmax2d()(x)
    """,
    check=both_refuse,
)


def test_threshold_takes_out():
    agree("torch.threshold(x, 0.1, 2, out=y)")

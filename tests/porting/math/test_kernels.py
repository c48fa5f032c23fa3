"""What Paddle's own kernels get wrong: long sums, tails, saved tensors and large broadcasts."""

import pytest
from oracle.snippets import agree, both_refuse

WAVES = """
def waves(*shape, dtype=torch.float32):
    count = torch.Size(shape).numel()
    return (torch.arange(count).double().sin() + 1.5).reshape(shape).to(dtype).requires_grad_()
"""
BINARY = [
    "a + b",
    "b - a",
    "a * b",
    "a / b",
    "b / a",
    "a.maximum(b + 0.001)",
    "a**b",
    "a.where(a > 1, b)",
]


@pytest.mark.parametrize("call", BINARY)
@pytest.mark.parametrize("shapes", ["(20000, 2), (2,)", "(90, 1, 5), (100, 1)", "(2,) * 7, (2, 1)"])
def test_large_broadcasts_and_their_gradients(call, shapes):
    agree(f"""{WAVES}
a, b = (waves(*shape) for shape in [{shapes}])
with torch.no_grad():
    plain = {call}
plain, torch.autograd.grad(({call}).sum(), [a, b])
""")


@pytest.mark.parametrize(
    "call", ["b + rows", "b * (rows + 1)", "(rows + 1) / (b + 1)", "b.where(rows == 0, rows)"]
)
def test_a_gradient_summed_over_a_million_rows_keeps_its_digits(call):
    agree(
        f"""
        b, rows = torch.zeros(2, requires_grad=True), torch.zeros(10**6, 2)
        torch.autograd.grad((({call}) * 0.1).sum(), b)
        """,
        tolerance=2e-5,
    )


@pytest.mark.parametrize("name", ["sum", "mean", "amax", "var", "logsumexp"])
@pytest.mark.parametrize("dims", [0, 1, 2, (0, 2), (0, 1, 2)])
def test_large_reductions_of_a_permuted_tensor(name, dims):
    agree(f"""{WAVES}
a = waves(7, 300, 33, dtype=torch.float64)
found = a.permute(1, 2, 0).{name}({dims})
found, torch.autograd.grad(found.sum(), a)
""")


@pytest.mark.parametrize("size", [6, 40000])
@pytest.mark.parametrize(
    "call",
    [
        "a / b",
        "a / 3",
        "3 / a",
        "a / b.detach()",
        "a**0.5",
        "a**-0.5",
        "a**-1",
        "a.log()",
        "a.cumsum(0)",
        "a.max(0)[0]",
        "a.sort()[0]",
        "a.mean()",
        "a % 0.7",
    ],
)
def test_a_result_that_pytorch_does_not_save_can_change_in_place(call, size):
    agree(f"""{WAVES}
a, b = waves({size}, dtype=torch.float64), waves({size}, dtype=torch.float64)
found = {call}
found *= 2
torch.autograd.grad(found.sum(), a)
""")


@pytest.mark.parametrize("call", ["a + b", "b - a", "a * b", "a / b", "b / a"])
def test_large_broadcasts_have_second_derivatives(call):
    agree(
        f"""{WAVES}
a, b = waves(50, 100).T, waves(50)
first = torch.autograd.grad(({call}).square().sum(), [a, b], create_graph=True)
torch.autograd.grad(sum(found.square().sum() for found in first), [a, b])
""",
        tolerance=1e-3,
    )


@pytest.mark.parametrize("rows", [3, 3000])
@pytest.mark.parametrize("dim", [0, 1])
def test_extremes_find_the_first_nan_or_the_first_of_equals(rows, dim):
    agree(f"""
        a = torch.tensor([[1, 7, 7, -torch.inf], [2, torch.nan, 2, torch.nan], [2, 0, 9, -1]])
        a = a.repeat({rows} // 3, 5)
        a.max({dim}), a.min({dim}, True), a.amax({dim}), a.amin({dim}), a.argmin({dim}), a.amax()
    """)


def test_small_arithmetic_gives_the_same_bits_with_and_without_a_gradient():
    agree(f"""{WAVES}
def results(a, b):
    return a + b, a - b, a * b, a / b, a * 0.1, 0.1 - a, a / 3, a.sqrt(), a.clamp(1, 2), a >= b
a, b = waves(5, 7), waves(7)
[torch.equal(*pair) for pair in zip(results(a, b), results(a.detach(), b.detach()))]
""")


def test_a_small_sum_in_place_is_noticed_by_the_backward_pass():
    both_refuse(
        "a, c = rand(3, grad=True), rand(3); found = a * c; c += rand(3); found.sum().backward()"
    )


@pytest.mark.parametrize("size", [6, 40000])
@pytest.mark.parametrize(
    "call",
    [
        "h * c",
        "h / c",
        "h / 3",
        "h * c[:1]",
        "h % 0.7",
        "h.tan()",
        "h.reciprocal()",
        "h.topk(2)[0]",
    ],
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_an_operand_that_pytorch_does_not_save_can_change_in_place(call, size, dtype):
    agree(f"""{WAVES}
a, c = waves({size}, dtype=torch.{dtype}), waves({size}, dtype=torch.{dtype}).detach()
h = a + 0
found = {call}
h *= 2
torch.autograd.grad(found.sum(), a)
""")


@pytest.mark.parametrize("repeats", [1, 10000])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_tails_of_exp_and_sqrt_and_of_their_gradients(dtype, repeats):
    agree(f"""
        a = torch.tensor([-torch.inf, -1000, -95, -80, 0] * {repeats}, dtype=torch.{dtype})
        b = torch.tensor([1e-40, 1e-30, 49, torch.inf] * {repeats}, dtype=torch.{dtype})
        powers, roots = a.requires_grad_().exp(), b.requires_grad_().sqrt()
        gradients = torch.autograd.grad(powers.sum() + roots.sum(), [a, b])
        [found.log() for found in (powers, roots, *gradients)], b == 0, b != 2 * b
    """)


@pytest.mark.parametrize(
    "call",
    [
        "a * 0.1",
        "a + 0.1",
        "0.1 - a",
        "a / 0.1",
        "a**0.1",
        "a.clamp(max=0.1)",
        "a.clone().mul_(0.1)",
    ],
)
def test_a_number_beside_float64_is_not_rounded_to_float32(call):
    agree(f"a = torch.tensor([3.0], dtype=torch.float64); (({call}) * 1e11).long()")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize(
    "call", ["a * b", "a / b", "a.where(a > 1, b)", "(a + b).amax(0)", "(a - b).sum(0)"]
)
def test_narrow_dtypes_in_large_backward_passes(call, dtype):
    agree(
        f"""{WAVES}
a, b = waves(200, 200, dtype=torch.{dtype}), waves(200, dtype=torch.{dtype})
[found.float() for found in torch.autograd.grad(({call}).float().sum(), [a, b])]
""",
        tolerance=2e-2,
    )


def test_cumprod_has_first_and_second_derivatives_at_zeros():
    agree("""
        a = torch.tensor([[2.0, 0, 3, 0, 5], [1, 2, 0, 4, 3]], requires_grad=True)
        (first,) = torch.autograd.grad(a.cumprod(1).sum(), a, create_graph=True)
        first, torch.autograd.grad(first.square().sum(), a)
    """)


def test_median_picks_pytorchs_index_among_equal_elements():
    agree("(torch.arange(600).reshape(3, 200) * 7 % 5).median(1)")

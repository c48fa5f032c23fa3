"""The kernels under activations, losses, products, attention and recurrence, on all their paths."""

import itertools

import numpy as np
import pytest
from oracle.snippets import agree, both_refuse, snippet_test
from tensorcompat import _core
from tensorcompat.paddle._kernels import attention, embedding, likelihood, products, softmax

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

GRADIENTS = """
    {}
    leaves = [a for a in (q, k, w) if a is not None]
    out = {}
    out, torch.autograd.grad(out, leaves, rand(*out.shape))
"""
ATTENTION = (
    "q, k, w = (rand(2, n, 9, 8, grad=True) for n in (150, 140, 140))",
    "F.scaled_dot_product_attention(*(a.transpose(1, 2) for a in (q, k, w)), {})",
)
LARGE = [
    *(
        (ATTENTION[0], ATTENTION[1].format(options))
        for options in ["is_causal=True", "rand(150, 140) > 2.4", "rand(2, 1, 1, 140), scale=0.2"]
    ),
    ("q, k, w = rand(3, 50, 130, grad=True), rand(140, 130, grad=True), rand(140, grad=True)", "F.linear(q, k, w)"),
    ("q, k, w = rand(3, 1, 9, 7, grad=True), rand(4, 5, 7, grad=True), None", "q @ k.mT"),
    ("q, k, w = rand(7, grad=True), rand(4, 7, 5, grad=True), None", "q @ k"),
    ("q, k, w = rand(4, 9, 7, grad=True), rand(1, 1, 7, 5, grad=True), None", "q[:, ::2] @ k"),
    ("q, k, w = rand(3, 5000, grad=True), None, None", "F.cross_entropy(q * 30, j[:3, 0])"),
    ("q, k, w = rand(3, 40, 5, grad=True), None, None", "q.softmax(1) + q.log_softmax(0)"),
    ("q, k, w = rand(9, 3, 5, grad=True), None, None", "F.ctc_loss(q.log_softmax(2), torch.tensor([1, 1, 2, 4, 3]), [9, 7, 0], [3, 2, 0])"),
    ("q, k, w = rand(6, 4, grad=True), None, None", "F.embedding(j, q, 1) + F.embedding(j, q.T.contiguous().T)"),
]  # fmt: skip


@pytest.mark.parametrize("case", LARGE)
def test_values_and_gradients(case):
    agree(GRADIENTS.format(*case))


@pytest.mark.parametrize("case", LARGE)
def test_portable_forms_agree_too(case, monkeypatch):
    kernels = [attention.attention, products.matmul, products.linear, embedding._rows]
    for kernel in [*kernels, softmax.softmax_gradient, likelihood.nll_loss, likelihood.sum_paths]:
        monkeypatch.setattr(kernel, "function", kernel.portable)
    agree(GRADIENTS.format(*case))


RECURRENT = """
    m = nn.{}, 2, batch_first=True, bidirectional=True)
    m.load_state_dict({{name: rand(*w.shape) / 8 for name, w in m.state_dict().items()}})
    leaves = [rand(3, 5, 3, grad=True), rand(4, 3, 21, grad=True), *m.parameters()]
    first = leaves[1] * m.weight_hh_l0[0]
    output, last = m(leaves[0], (first, first.cos()) if m.mode == "LSTM" else first)
    grads = torch.autograd.grad({}.sin().sum(), leaves, create_graph={twice})
    output, last, torch.autograd.grad(sum(g.square().sum() for g in grads), leaves) if {twice} else grads
"""


@pytest.mark.parametrize("twice", [False, True])
@pytest.mark.parametrize("used", ["output", "last[-1]"])
@pytest.mark.parametrize("layer", ["LSTM(3, 21", "GRU(3, 21", "RNN(3, 21"])
def test_derivatives_of_recurrent_layers(layer, used, twice):
    agree(RECURRENT.format(layer, used, twice=twice), tolerance=1e-3)


test_recurrent_operations = snippet_test("""
    torch.lstm(x[None], [rand(1, 4, 2)] * 2, [rand(8, 6), rand(8, 2)], False, 1, 0.0, False, False, False)
    torch.gru(x, torch.tensor([3, 1]), rand(1, 3, 2), [rand(6, 6), rand(6, 2), v, v], True, 1, 0.0, False, False)
    torch.rnn_tanh(x[None], rand(1, 1, 2), [rand(2, 6), rand(2, 2)], False, 1, 0.0, False, False, batch_first=True)
    torch.rnn_relu(x[None], rand(1, 4, 2), [rand(2, 6), rand(2, 2)], False, 1, 0.0, False, False, False)
    torch.lstm_cell(x, [rand(4, 2)] * 2, rand(8, 6), rand(8, 2)), torch.gru_cell(x, rand(4, 2), rand(6, 6), rand(6, 2), v, v)
    torch.rnn_tanh_cell(x, y, rand(6, 6), rand(6, 6), v), torch.rnn_relu_cell(x, y, rand(6, 6), rand(6, 6))
""")


@pytest.mark.parametrize(
    "call",
    [
        *(
            f"F.{name}(z * 3)"
            for name in ["gelu", "relu6", "hardswish", "mish", "celu", "logsigmoid", "glu"]
        ),
        *("F.gelu(z, approximate='tanh')", "z.softmax(0)", "z.log_softmax(1)", "F.prelu(z, v)"),
        *(
            "F.cross_entropy(z, j[:, 0])",
            "F.cross_entropy(z, j[:, 0], v.abs(), label_smoothing=0.1)",
        ),
        *("F.linear(z, z, z[:, 0])", "F.linear(z.T, z.T, z[0])", "F.embedding(j, z)"),
        *("F.binary_cross_entropy(z.sigmoid(), p / 9)", "F.binary_cross_entropy_with_logits(z, p)"),
        "F.scaled_dot_product_attention(z, z * 2, z, is_causal=True)",
    ],
)
def test_second_derivatives(call):
    snippet = f"""
        z = rand(4, 6, grad=True)
        (first,) = torch.autograd.grad(({call}).square().sum(), z, create_graph=True)
        first, torch.autograd.grad(first.square().sum(), z)
    """
    agree(snippet, tolerance=1e-3)


@pytest.mark.parametrize("name", ["elu", "selu", "celu", "silu", "mish", "softplus", "logsigmoid"])
def test_tails_and_tiny_values_keep_their_digits(name):
    agree(f"""
        z = torch.tensor([-80, -30, -17, -1e-6, -1e-20, 1e-20, 1e-6, 30, 80], requires_grad=True)
        out = F.{name}(z)
        out.abs().log(), torch.autograd.grad(out.sum(), z)[0].abs().log()
    """)


test_values = snippet_test("""
    torch.tensor([0.0, -62, -70, -86]).softmax(0).log(), torch.tensor([0.0, -200]).log_softmax(0)
    str((torch.tensor([[2**31 + 1, 1]]) @ torch.tensor([2**30 + 1, 1])).item()), i.byte() @ i.byte().T
    F.linear(x.bfloat16(), y.bfloat16(), x[:, 0].bfloat16()), F.embedding(j, b), F.embedding(j, x.half())
    z = (x / 0 * b).requires_grad_(); h = z * 1; h.relu_(), torch.autograd.grad(h, z, y)
    z = rand(4, 6, grad=True); h = z * 1; loss = F.cross_entropy(h, j[:, 0]); h += 1; loss /= 2; torch.autograd.grad(loss, z)
""")

LOSSES = "mse_loss l1_loss smooth_l1_loss huber_loss soft_margin_loss poisson_nll_loss"


@pytest.mark.parametrize("name", [*LOSSES.split(), "multilabel_soft_margin_loss"])
def test_a_target_of_another_dtype(name):
    for dtype, reduction in itertools.product(["int64", "uint8", "float64"], ["none", "mean"]):
        agree(f"F.{name}(x, b.to(torch.{dtype}), reduction={reduction!r})")


test_a_target_of_bools = snippet_test(
    "F.mse_loss(x, b), F.smooth_l1_loss(x, b), F.huber_loss(x, b)"
)

test_indices_and_lengths_are_checked = snippet_test(
    """
    F.embedding(j + 9, x, padding_idx=0)
    F.embedding(j * 0 - 1, x.half())
    F.embedding(j + 9, x, max_norm=1.0)
    F.embedding_bag(j + 9, x)
    F.embedding_bag(j[0], x, torch.tensor([0, 99]))
    F.nll_loss(x, j[:, 0] + 9, v)
    F.cross_entropy(x.requires_grad_(), j[:, 0] - 9)
    F.ctc_loss(t[0], j[:1, :2].expand(6, 2), [4] * 6, [3] * 6)
    F.ctc_loss(t[0], j[:1, :2].expand(6, 2), [4] * 6, [-1] * 6)
    F.ctc_loss(t[0], j[:1, :2].expand(6, 2), [4] * 6, [1] * 6, blank=9)
    nn.utils.rnn.pad_packed_sequence(nn.utils.rnn.PackedSequence(x, torch.tensor([3, 3])))
    nn.GRU(6, 2)(nn.utils.rnn.PackedSequence(x, torch.tensor([3, 3])))
    """,
    both_refuse,
)


def test_compiled_loops_refuse_arrays_that_do_not_fit():
    rows, short = np.zeros((2, 3), "float32"), np.zeros(2, "float32")
    for loop, arguments in [
        (_core.softmax, (rows, short, False, 0)),
        (_core.softmax, (rows, rows.astype("float64"), False, 0)),
        (_core.log_softmax, (rows.T, rows.T)),
        (_core.softmax_gradient, (rows, rows, short, False)),
        (_core.log_likelihood, (rows, np.zeros(3, "int64"), -100, True)),
        (_core.gelu_gradient, (rows, short, rows)),
        (_core.batch_norm, (rows, short, short, None, None, rows, [2, 3, 1, 1], 0.1)),
        (_core.group_norm, (rows, None, None, rows, [2, 1, 4, 1], 0.1)),
        (_core.recurrence, ("GRU", rows, short, rows[None], rows[None, None], print)),
        (_core.linear_bfloat16, (rows, np.zeros((4, 3), "uint16"), short)),
    ]:
        with pytest.raises(ValueError):
            loop(*arguments)


test_compiled_paths = snippet_test("""
    nn.MSELoss(size_average=False)(x, y), nn.InstanceNorm1d(4)(x[None]), nn.BatchNorm1d(6)(x)
    w = rand(9, 3, grad=True); out = F.embedding_bag(j, w, padding_idx=1); out, torch.autograd.grad(out.square().sum(), w)
    h = rand(9, 37).bfloat16(); F.linear(h, h, h[:, 0]), F.gelu(h)
    F.grid_sample(rand(2, 3, 4, 4, 4), rand(2, 2, 2, 2, 3) / 3), F.grid_sample(rand(2, 3, 4, 4), rand(2, 2, 2, 2) / 3, "bicubic")
""")

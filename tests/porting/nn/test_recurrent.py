import itertools

import pytest
from oracle.snippets import _run_real, both_refuse, run_ported, snippet_test
from oracle.values import difference
from tensorcompat.paddle._base.namespace import torch as port

RUN = """
    m = nn.{}
    m.load_state_dict({{name: rand(*w.shape) / 2 for name, w in m.state_dict().items()}})
    rnn, a = nn.utils.rnn, rand(5, 4, 3, grad=True)
    first = [rand(len(m.all_weights), 4, n, grad=True) for n in (m.proj_size or 6, 6)]
    first = tuple(first) if m.mode == "LSTM" else first[0]
    m.flatten_parameters()
    {}
    output, last = m(given, first)
    output = rnn.pad_packed_sequence(output)[0] if isinstance(output, tuple) else output
    ({}).sin().sum().backward()
    output, last, a.grad, first[0].grad if m.mode == "LSTM" else first.grad, [w.grad for w in m.parameters()]
"""
LAYERS = [
    "LSTM(3, 6, 2, bidirectional=True)",
    "LSTM(3, 6, 2, proj_size=2, bidirectional=True)",
    "GRU(3, 6, 2, False, dropout=0.5).eval()",
    "GRU(3, 6, bidirectional=True)",
    "RNN(3, 6, 2, 'relu', dropout=1)",
]
INPUTS = [
    "given = a",
    "given = rnn.pack_padded_sequence(a, [2, 5, 1, 4], enforce_sorted=False)",
    "given = a.transpose(0, 1); m.batch_first = True; m.weight_hh_l0.requires_grad = False",
]
test_gradients_reach_inputs_states_and_weights = snippet_test(
    [RUN.format(*case, "output + last[-1].sum()") for case in itertools.product(LAYERS, INPUTS)]
    + [
        RUN.format(layer, INPUTS[0], used)
        for layer in LAYERS[::3]
        for used in ("output", "last[-1]")
    ]
)

test_calls = snippet_test("""
    m = nn.LSTM(6, 2); [w.data.fill_(0.1) for w in m.parameters()]; torch.autograd.grad(m(x.requires_grad_())[0].sum(), x)
    m = nn.RNNBase("GRU", 2, 3, bidirectional=True); m._flat_weights_names, m.all_weights[1][0].shape
    repr(nn.RNNCellBase(2, 3, False, 2)), repr(nn.LSTM(2, 3, 2, False, True, 0.1, True, 1))
    m = nn.GRU(6, 2).requires_grad_(False); [w.fill_(0.1) for w in m.parameters()]; m(x), m(t[0])
    m = nn.LSTM(6, 2).requires_grad_(False); [w.fill_(0.1) for w in m.parameters()]; m(x), m(t[0])
    nn.LSTM(6, 2).bfloat16()(x.bfloat16())[0].dtype, nn.GRU(6, 2)(t[0, :, :0])
    nn.utils.rnn.pad_sequence([x, y[:2], x[:0]]), nn.utils.rnn.pad_sequence((i, j[:1]), True, -1, "left")
    nn.utils.rnn.pad_sequence(sequences=t, padding_value=2.0), nn.utils.rnn.pad_sequence([b[0], b[1, :2]])
    nn.utils.rnn.unpad_sequence(t[0], torch.tensor([1, 4, 2, 3, 1, 2]))
    nn.utils.rnn.unpad_sequence(x, torch.tensor([1, 4, 2, 6]), batch_first=True)
    nn.utils.rnn.pack_sequence([x, y[:2], x[:1]]), nn.utils.rnn.pack_sequence([v[:2], v, v[:2]], False)
    nn.utils.rnn.unpack_sequence(nn.utils.rnn.pack_sequence([x[:1], y, x[:3]], enforce_sorted=False))
    nn.utils.rnn.pack_padded_sequence(i, torch.tensor([6, 3, 3, 1]), True)
    nn.utils.rnn.pad_packed_sequence(nn.utils.rnn.pack_sequence([x[:1], y], False), True, 7.0, 5)
    s = nn.utils.rnn.PackedSequence(v, torch.tensor([3, 2, 1]), torch.tensor([2, 0, 1])); s, s.double(), s.to("cpu") is s, s.is_cuda
    nn.utils.rnn.invert_permutation(torch.tensor([2, 0, 1])), nn.utils.rnn.invert_permutation(None)
""")

test_refusals = snippet_test(
    """
    nn.LSTM(5, 2)(x)
    nn.LSTM(6, 2)(d)
    nn.GRU(6, 2)(x, rand(1, 1, 2))
    nn.GRU(6, 2)(t[0], rand(1, 1, 2))
    nn.GRU(6, 2)(x[:0])
    nn.GRU(6, 2, proj_size=1)
    nn.LSTM(6, 2, dropout=2)
    nn.RNN(6, 2, nonlinearity="gelu")
    nn.LSTMCell(6, 2)(x, (rand(1, 2), rand(1, 2)))
    nn.utils.rnn.pack_padded_sequence(x, [1, 2, 1, 1, 1, 1])
    nn.utils.rnn.pack_padded_sequence(x, [2, 2, 1, 1, 1, 0])
    nn.utils.rnn.pad_packed_sequence(nn.utils.rnn.pack_sequence([x]), total_length=2)
    """,
    both_refuse,
)

SECOND_DERIVATIVE = """
    m = nn.LSTM(6, 2)
    m.load_state_dict({name: rand(*w.shape) for name, w in m.state_dict().items()})
    (slope,) = torch.autograd.grad(m(x.requires_grad_())[0].sum(), x, create_graph=True)
    slope.square().sum().backward()
    [w.grad for w in m.parameters()]
"""


@pytest.mark.parametrize("cudnn", [True, False])
def test_second_derivatives(cudnn, monkeypatch):
    monkeypatch.setattr(port.backends.cudnn, "enabled", cudnn)
    assert not difference(run_ported(SECOND_DERIVATIVE), _run_real(SECOND_DERIVATIVE))

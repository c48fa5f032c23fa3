"""Copies and pickles of tensors, and of the small values beside them."""

import copy
import pickle
import subprocess
import sys

import paddle
import pytest
from oracle.snippets import agree, port

COPIES = [
    "b = x.clone(); a, v, t = copy.deepcopy([b, b[1], b.T]); a.zero_(); v, t, t.stride(), b",
    "b = x.clone(); v, w = copy.deepcopy([b[1:], b[:2]]); v.zero_(); w, v.storage_offset(), v._base",
    "b = x.clone(); a, v = copy.deepcopy([b, b.view(torch.int32)]); a.zero_(); v",
    "b = torch.from_numpy(np.arange(12.).reshape(3, 4)[1:, ::2]); copy.deepcopy([b, b[1]])",
    "b = x.clone(); copy.copy(b).zero_(); b",
    "b = x.clone().requires_grad_(); b.grad = x * 2; b.tag = [1]; c = copy.deepcopy(b); c, c.grad, c.tag",
    "p = copy.deepcopy(nn.Parameter(x, False)); isinstance(p, nn.Parameter), p",
    "copy.deepcopy([x[:0], x[0, 0], x.bfloat16(), x > 0, x[:1].expand(3, 6)])",
    "copy.deepcopy(x.to_sparse()).to_dense()",
    "copy.deepcopy(torch.float16) is torch.float16",
    "import dataclasses; C = dataclasses.make_dataclass('C', ['it']); "
    "[repr(dataclasses.asdict(C(it))) for it in (torch.device('cuda:1'), torch.float16)]",
]
PICKLED = [
    "p = again(nn.Parameter(x)); isinstance(p, nn.Parameter), p",
    "b = x.clone(); b.tag = 1; again(b).tag, again(b.T).stride(), again(b[1:, ::2])",
    "again([x[:0], x[0, 0], x.bfloat16(), x > 0, x * 1j, x[:1].expand(3, 6)])",
    "again(x.to_sparse()).to_dense(), again(x.to_sparse_csr()).to_dense()",
    "again(torch.float16) is torch.float16, again(torch.Tensor) is torch.Tensor, again(torch.neg)(x)",
    "m = nn.Linear(2, 2); m, o = again((m, torch.optim.SGD(m.parameters()))); "
    "o.param_groups[0]['params'][0] is m.weight",
]


@pytest.mark.parametrize("snippet", COPIES)
def test_a_copy_is_as_in_torch(snippet):
    agree(f"import copy; {snippet}")


@pytest.mark.parametrize("protocol", [0, 2, pickle.HIGHEST_PROTOCOL])
@pytest.mark.parametrize("snippet", PICKLED)
def test_a_pickle_opens_as_in_torch(snippet, protocol):
    agree(
        f"import pickle; again = lambda it: pickle.loads(pickle.dumps(it, {protocol})); {snippet}"
    )


def test_paddle_code_keeps_its_own_copies_and_pickles():
    base = paddle.ones([2, 2])
    whole, row = copy.deepcopy([base, base[1]])
    assert not whole._is_shared_buffer_with(row)
    assert b"tensorcompat" not in pickle.dumps([base, paddle.nn.Linear(1, 1).weight, base.dtype])


def test_a_pickled_layer_opens_in_a_process_that_has_imported_nothing():
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).weight.shape[1])"
    stored = pickle.dumps(port.nn.Linear(3, 2), 0)
    done = subprocess.run([sys.executable, "-c", program], input=stored, capture_output=True)
    assert done.stdout.strip() == b"3", done.stderr

import paddle
import pytest
from oracle.snippets import agree, both_refuse, run_ported, snippet_test
from tensorcompat.paddle._base.namespace import torch as port

# `s` repeats an index; `h` has a dense dimension.
SETUP = """
at, w = torch.tensor([[1, 0, 1, 3, 1], [2, 1, 2, 5, 0]]), rand(5, grad=True)
s = torch.sparse_coo_tensor(at, w.detach(), (4, 6))
h = torch.sparse_coo_tensor(at, rand(5, 3), (4, 6, 3))
c = torch.sparse_csr_tensor([0, 2, 3, 3, 5], [1, 3, 2, 0, 1], [1.0, 2, 3, 4, 5], [4, 6])
def seen(z):
    z = z.coalesce()
    return z.indices(), z.values(), z.shape, z.dtype, z.sparse_dim(), z.dense_dim(), z.to_dense()
"""

test_results = snippet_test(
    """
    seen(s), seen(h), s.is_coalesced(), s._nnz(), s._indices(), s._values(), s.size(1), s.numel()
    s.is_sparse, s.is_sparse_csr, c.is_sparse, c.is_sparse_csr, x.is_sparse, x.is_sparse_csr
    str(s.layout), str(c.layout), s.device, s.ndim, s.dim(), isinstance(s, torch.Tensor)
    x.sparse_dim(), x.dense_dim(), x.to_dense() is x, s.to_sparse() is s, hasattr(s, "nothing")
    c.crow_indices(), c.col_indices(), c.values(), c.to_dense(), seen(c.to_sparse_coo())
    seen(torch.sparse_coo_tensor([[0, 2]], [3, 4])), seen(torch.sparse_coo_tensor(size=(2, 3)))
    seen(torch.sparse_coo_tensor(values=[3, 4], indices=[[0, 2]], dtype=torch.float64, device="cpu"))
    torch.sparse_csr_tensor(torch.tensor([0, 1]).int(), torch.tensor([2]).int(), [7]).col_indices()
    seen(torch.sparse.FloatTensor(at, w.detach(), torch.Size([4, 6]))), seen(torch.sparse.FloatTensor(2, 3))
    seen(torch.sparse.DoubleTensor(at, w.detach().double())), seen(torch.sparse.LongTensor(at, at[0]))
    seen((x * b).to_sparse()), seen((x * b).to_sparse(1)), seen(i.to_sparse_coo()), seen((x * 0).to_sparse())
    seen(t.to_sparse(dense_dim=2)), x.to_sparse(layout=torch.sparse_csr).crow_indices()
    (x * b).to_sparse_csr().col_indices(), s.to_sparse_csr().values()
    seen(x.sparse_mask(s.coalesce())), x.sparse_mask(c).values(), x.sparse_mask(s)._values()
    torch.sparse.sum(s), seen(torch.sparse.sum(s, 0)), torch.sparse.sum(s, dtype=torch.float64)
    seen(torch.sparse.sum(h, [1, 2])), torch.sparse.sum(h, [0, 1]), seen(torch.sparse.sum(h, -1))
    seen(torch.sparse.softmax(s, -1)), seen(torch.sparse.softmax(h, dim=0, dtype=torch.float64))
    seen(torch.sparse.softmax(h, 2)), seen(torch.sparse.log_softmax(s, 1))
    torch.sparse.mm(s, x.T), torch.spmm(s, x.T), torch.dsmm(c, x.T), s @ v, s.mm(x.T), x.T @ s
    torch.sparse.addmm(x[:, :4], s, y.T, beta=0.5, alpha=2)
    seen(s.t()), seen(s * 2), seen(-s / 4), seen(s.double()), seen(s.clone().to("cpu"))
    torch.autograd.grad(torch.sparse.mm(torch.sparse_coo_tensor(at, w, (4, 6)), x.T).sum(), w)
    torch.autograd.grad((torch.sparse_coo_tensor(at, w, (4, 6)).to_dense() * x).sum(), w)
    z = s.coalesce().requires_grad_(); (z.to_dense() * x).sum().backward(); seen(z.grad)
    z = torch.sparse_coo_tensor(at, [1.0] * 5, requires_grad=True); z.requires_grad, z.to_dense()
    repr(s), str(s), repr(c), s.type(), s.is_leaf, s.is_floating_point()
    x + s, x - s, torch.add(x, s, alpha=2), x.sub(s, alpha=3), x + c, c + x, d + s, rand(4, 6, 3) + h
    z = x.clone(); z += s; z.add_(s, alpha=2); z -= s; z
    seen(s + s), seen(s - (x * b).to_sparse()), seen(h.add(h, alpha=2)), (c + c).to_dense()
    [z.to_dense() for z in (s * x, x * s, s * v, 2 * s, s * (x * b).to_sparse(), torch.mul(s, s))]
    [seen(f(s)) for f in (abs, torch.relu, torch.tanh, torch.square, torch.neg, torch.clone)]
    torch.mm(s, x.T), torch.matmul(c, x.T), torch.mv(s, v), F.linear(s, x), torch.addmm(x[:, :4], s, y.T), seen(torch.t(s))
    z = rand(4, 6, grad=True); torch.autograd.grad(((z + torch.sparse_coo_tensor(at, w, (4, 6))) * x).sum(), (z, w))
    import copy, pickle; [(z.to_dense(), str(z.layout), z._nnz()) for f in (copy.copy, copy.deepcopy, lambda z: pickle.loads(pickle.dumps(z))) for z in map(f, (s, h))], pickle.loads(pickle.dumps(c)).to_dense()
    import copy; z = s.coalesce(); z.requires_grad = True; z.to_dense().sum().backward(); z = copy.deepcopy(z); z.requires_grad, seen(z.grad)
    import copy; m = nn.Module(); m.register_buffer("edges", s); seen(copy.deepcopy(m).double().edges), seen(m.state_dict()["edges"])
    """,
    check=lambda snippet: agree(SETUP + snippet),
)

test_bad_calls_are_refused = snippet_test(
    """
    s.indices()
    s + x
    s + 1
    v + s
    s + h
    s.values()
    x.values()
    s.crow_indices()
    torch.sparse_coo_tensor(at, w[:3])
    torch.sparse_coo_tensor(at, w, (2, 2), check_invariants=True)
    torch.sparse_csr_tensor([0, 3, 1], [0], [1.0], check_invariants=True)
    """,
    check=lambda snippet: both_refuse(SETUP + snippet),
)


def _is_refused(snippet):
    with pytest.raises(NotImplementedError, match="to_dense"):
        run_ported(SETUP + snippet)


test_dense_operations_are_refused = snippet_test(
    """
    torch.cat([s, s])
    torch.stack([x, c])
    s.numpy()
    s.tolist()
    s.view(-1)
    s[0]
    s.exp()
    x / s
    s.add_(s)
    x.copy_(s)
    torch.sum(c)
    torch.add(x, y, out=s)
    """,
    check=_is_refused,
)


def test_sparse_tensors_pass_to_and_from_paddle_code():
    made = port.sparse_coo_tensor([[0, 1], [1, 0]], [2.0, 3.0])
    assert paddle.sparse.square(made).to_dense().tolist() == [[0, 4], [9, 0]]
    for native in (made.to_dense().to_sparse_coo(2), made.to_dense().to_sparse_csr()):
        assert port.sparse.mm(native, paddle.eye(2)).tolist() == [[0, 2], [3, 0]]

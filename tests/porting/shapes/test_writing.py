"""In-place operations and `out=`: where the values land, and where the gradients go."""

import copy
import gc
import weakref

import paddle
import pytest
from oracle.snippets import agree, both_refuse, run_ported, snippet_test
from tensorcompat.paddle._base.namespace import torch as port

SETUP = "w, u = rand(4, 6, grad=True), rand(4, 6, grad=True); z = w * 1\n"
BACKWARD = (
    "\nz, torch.autograd.grad((z * rand(*z.shape)).sum().real, [w, u], materialize_grads=True)"
)

test_gradients_after_a_write = snippet_test(
    """
    z[:, :2].mul_(u[:, 2:4])
    z = torch.zeros(4, 6); z[0].copy_(w[1]); z[1][2] = u.sum()
    z.view(-1).masked_fill_(b.view(-1), 0)
    row = z[0]; z.mul_(u); z = row
    z = torch.zeros(4, 6); row = z.T[1]; z += w; z = row
    left, right = z[:, :4], z[:, 2:]; left *= u[:, :4]; z = right
    wide = z[0].expand(3, 6); z[0] = u[1]; z = wide
    windows = z.unfold(1, 3, 1); z[:, 2] = u[:, 0]; z = windows
    z[:] = z.flip(0) * u
    z.copy_(x)
    z.data.mul_(2); z.detach().add_(1)
    z = z.half(); z[1].mul_(u[0].half())
    z = torch.complex(w, u); z.real.mul_(u); z[0] = 1j
    torch.view_as_complex(z.view(4, 3, 2)).mul_(1j)
    z = z.T.clone(); z[1:3, 0] = u[0, :2]
    z.t_(); z[1].add_(u[:, 0])
    flat = z.T.reshape(-1); square = z * z; flat += 1; z = square + flat.sum()
    doubled = z * 2; z += 1; z = z * doubled
    z = torch.zeros(4, 6); rows = [z[n] for n in range(4)]; z[1] = w[0]; z[2] = rows[1] * 2; z = rows[2]
    z[:, 0] = u[:, 0] ** 3; z = torch.autograd.grad((z**2).sum(), u, create_graph=True)[0]
    z = z.scatter_add(1, j, u).roll(1, 0); z = torch.autograd.grad((z**3).sum(), u, create_graph=True)[0]
    """,
    check=lambda snippet: agree(SETUP + snippet + BACKWARD, tolerance=2e-3),
)

test_writes_land = snippet_test(
    """
    x[:, ::2].add_(1), y.T[1:3].mul_(2), p.diagonal().zero_(), t[1, :, 2].copy_(x)
    first, second = z.detach().chunk(2); first += 1; z
    with torch.no_grad(): w[0].zero_(); w[1] = 2; w.T[0].copy_(u[:, 1])\\nw, w.is_leaf
    x.mul_(x), y.copy_(y), p.add_(p[:]), i[0].copy_(w[0] * 3), i.requires_grad
    z.retain_grad(); z[0] *= 2; z.mul_(3); (z * x).sum().backward(); z.grad, w.grad
    torch.add(v, 1, out=x[1]), torch.neg(v[:4], out=x[:, 2]), torch.mul(y, y, out=y)
    row = x[0]; torch.cat([v, v], out=x); row, torch.add(v, 1, out=y[1:]), torch.cat([p, p], out=torch.ones(1))
    torch.add(x, y, out=d), torch.add(x, y, out=torch.empty(0)), torch.add(v[0], 1, out=torch.empty(2))
    torch.add(x[:0], 1, out=y), torch.max(x, 1, out=(v, i)), torch.argmax(w, 1, out=j)
    with torch.no_grad(): torch.add(w, 1, out=x); torch.add(x, 1, out=u)\\nu, u.is_leaf
    r = (x.T * 2).T; r.view(-1)[1] = 7; r
    r = t.permute(0, 2, 3, 1).sin(); row = r[1, :, 2]; r.permute(0, 3, 1, 2).view(2, -1).mul_(2); r, row
    r = (w.T * 2).T.view(-1); torch.autograd.grad((r * x.view(-1)).sum(), w)
    """,
    check=lambda snippet: agree(SETUP + snippet.replace("\\n", "\n")),
)

test_bad_writes_are_refused = snippet_test(
    """
    w.add_(1)
    w[0].add_(1)
    w.T.zero_()
    w.__setitem__(0, 1)
    w.__setitem__([0], 1)
    w.t_()
    x.view(6, 4).requires_grad_().mul_(2)
    v.expand(4, 6).add_(x)
    v.expand(4, 6).copy_(x)
    torch.add(w, 1, out=x)
    torch.add(x, 1, out=w)
    torch.add(x, 1, out=i)
    torch.add(x, 1, out=[y])
    torch.max(w, 1, out=(v, i))
    square = z * z; z[0] = 1; square.sum().backward()
    square = z[0] * z[1]; z.zero_(); square.sum().backward()
    """,
    check=lambda snippet: both_refuse(SETUP + snippet),
)


def test_a_write_from_an_overlapping_source_reads_it_first():
    shifted = run_ported("z = torch.arange(4); z[1:] = z[:-1]; z.tolist()")
    assert shifted["value"] == [0, 0, 1, 2]


def test_a_refused_out_leaves_every_tensor_as_it_was():
    values, wrong = paddle.zeros([1]), paddle.zeros([1], "bool")
    with pytest.raises(RuntimeError, match="cannot be stored"):
        port.max(paddle.ones([2, 3]), 1, out=(values, wrong))
    assert values.tolist() == [0]


def test_a_base_keeps_neither_its_views_nor_a_record_of_each():
    base = paddle.zeros([2, 3])
    view = weakref.ref(port.t(base))
    for _ in range(5000):
        port.t(base)
    gc.collect()
    assert view() is None
    assert len(vars(base)["_views"]) < 100


def test_paddle_code_can_copy_and_save_a_parameter_that_has_views(tmp_path):
    layer = paddle.nn.Linear(2, 3)
    view = port.t(layer.weight)
    paddle.save(copy.deepcopy(layer).state_dict(), str(tmp_path / "layer"))
    assert paddle.load(str(tmp_path / "layer"))["weight"].T.tolist() == view.tolist()


test_out_goes_with_every_spelling = snippet_test("""
    o = torch.empty(0); torch.add(x, y, alpha=2, out=o) is o, o, torch.add(x, y, out=None)
    o = torch.empty(0); torch.sum(x, axis=1, keepdims=True, out=o), o
    o = torch.empty(0); torch.index_add(x, 0, j[0, :4], y, out=o), o
    o = torch.empty(0), torch.empty(0).long(); torch.max(x, 1, out=o).indices, o
    o = torch.empty(0); torch.addmm(x[:, :4], x, y.T, beta=2, out=o), o, torch.addr(x, y[:, 0], v)
    o = torch.empty(0); torch.addmv(input=x[:, 0], mat=x, vec=v, out=o), o
    o = [torch.empty(6) for _ in range(4)]; torch.unbind_copy(x, out=o), o
""")

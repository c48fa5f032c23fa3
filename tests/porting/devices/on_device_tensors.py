"""Tensors on the simulated accelerators.

The inputs of a snippet are on "cuda:1" for the port, and on the CPU for torch. What only CUDA has
cannot be asked of that torch, and is held to PyTorch's documentation by `holds`.
"""

import pickle
import textwrap
from pathlib import Path

import numpy as np
import paddle
import pytest
from oracle import ledger
from oracle.snippets import run_ported, snippet_test
from oracle.values import port


def holds(snippet):
    with ledger.recording():
        found = run_ported(f"import copy, io, pickle\n{textwrap.dedent(snippet)}")["value"]
        assert found == (True,) * len(found)


def fails(message, error=RuntimeError):
    def check(snippet):
        with pytest.raises(error, match=message):
            run_ported(snippet)

    return check


test_moves_and_their_gradients = snippet_test(
    """
    a = x.cpu().clone().requires_grad_(); a.to(x.device).exp().cpu().sum().backward(); a.grad
    a = x.requires_grad_(); (a.cpu() * 2).to(x).T.double().to("cpu").prod().backward(); a.grad
    a = x.cpu().clone().requires_grad_(); g, = torch.autograd.grad(a.to(x).pow(3).sum(), a, create_graph=True); torch.autograd.grad(g.sum(), a)
    a = torch.zeros(0, 2, requires_grad=True); a.to(x.device).sum().backward(); a.grad
    x.T[1:, ::2].cpu(), x.cpu().T.to(x.device, torch.float16, non_blocking=True), i.tolist(), x[1, 2].item()
    a = torch.zeros(6, 4); a.T.copy_(x); y[1:].copy_(torch.arange(6)); a
    a = torch.ones(6, requires_grad=True); x[1] = a; x[2:] = 3 * a; x.sum().backward(); a.grad
    a = x.cpu().to_sparse().to(x.device); (a * 2).to_dense(), a.cpu().to_dense()
    x.numpy(force=True), np.asarray(x.cpu())
    """
)

test_a_0d_tensor_of_the_cpu_mixes_with_any = snippet_test(
    """
    s = torch.tensor(0.5); x + s, s * x, s / x, x > s, s - i, x.pow(s.double() * 4), x.atan2(s), x.maximum(s)
    s = torch.tensor(0.5); torch.where(b, x, s), x.masked_fill(b, s), x.clamp(max=s), x.lerp(y, s)
    s = torch.tensor(0.5); x.add_(s), y.mul_(s), p[0].fill_(s), x[0, 0].sub_(s), x.index_fill(0, j[0], s)
    s = torch.tensor(0.5); x[b] = s; y[j[0]] = s; p[0] = s; v[0] = s; torch.where(s > 0, x, y)
    s = torch.tensor(0.5, requires_grad=True); (x * s + s).sum().backward(); s.grad
    s = torch.tensor(0.5); x[0, 0] + s, torch.stack([x.sum() * s, s - x.sum()])
    """
)

test_indices_may_be_on_the_cpu = snippet_test(
    """
    x[j.cpu()], x[b.cpu()], x[:, j[0].cpu()], x[[0, -1]], x[j.cpu(), j], x[torch.tensor(1)]
    x[j[0].cpu()] = 1; y[b.cpu()] = 2; p.index_put_((j[0].cpu(),), v, accumulate=True)
    """
)

test_writes_reach_views_and_bases = snippet_test(
    """
    a = x[1]; a += v; a *= v; a /= 2; a.sub_(v).relu_(); F.hardtanh_(x[2]); x[3].zero_(); a
    a = x.view(-1); x.mul_(3); x.copy_(y); x.T[0].copy_(y[:, 1]); a
    a = x.requires_grad_() * 2; c = a[1]; a += y; a.relu_(); c.sum().backward(); x.grad
    w = x[1].requires_grad_(); o = torch.optim.Adam([w], 0.1); w.grad = v; o.step(); o.state[w]["step"]
    """
)

test_a_write_is_seen_by_the_backward_pass = snippet_test(
    """
    a = x.requires_grad_() * 1; c = a.sin(); a.detach()[0].mul_(2); c.sum().backward()
    c = x.requires_grad_().sinh(); x.detach().copy_(y); c.sum().backward()
    """,
    fails("modified by an inplace|inplace_version"),
)

test_mixed_devices_are_an_error = snippet_test(
    """
    x + y.cpu()
    x.cuda(0) * y
    x.sum().cuda(0) + y
    x.cpu() + y.sum()
    x.cpu().add_(y)
    x.sum().cpu().add_(y.sum())
    x @ y.T.cpu()
    torch.cat([x, y.cpu()])
    torch.where(b.cpu(), x, y)
    x.cpu()[j]
    x.gather(0, j.cpu())
    nn.Linear(6, 2)(x)
    nn.Embedding(4, 2).cuda(1)(j.cpu())
    F.cross_entropy(x, j[:, 0].cpu())
    torch.add(x, y, out=torch.empty(4, 6))
    x.requires_grad_().grad = y.cpu(); x
    x.requires_grad_().exp().backward(y.cpu())
    """,
    fails("on the same device"),
)

test_a_bad_index_is_reported_when_the_host_waits = snippet_test(
    """
    x[j * 10**9].sum().item()
    x[j, -j - 6].cpu()
    x[j * 10**9] = 1; torch.cuda.synchronize(1)
    x.gather(0, -j).tolist()
    x.scatter_add(0, j + 10**9, y).cpu()
    x.index_select(0, -j[0]).cpu()
    F.embedding(j + 10**9, x.requires_grad_()).sum().backward(); x.grad.cpu()
    F.embedding_bag(j + 10**9, x).cpu()
    F.cross_entropy(x, j[:, 0] + 10**9).item()
    F.cross_entropy(x, j[:, 0] + 10**9, v, reduction="none").cpu()
    (-p).multinomial(2).cpu()
    """,
    fails("an earlier operation on cuda:1 failed"),
)

test_other_refusals = snippet_test(
    """
    x.numpy()
    x.to("cuda:2")
    x.cuda("cpu")
    x.pin_memory()
    torch.cuda.synchronize("cpu")
    torch.rand(2, device="cuda", generator=torch.Generator())
    torch.rand(2, generator=torch.Generator("cuda"))
    torch.cuda.set_rng_state(torch.get_rng_state())
    torch.cuda.Event().elapsed_time(torch.cuda.Event())
    torch.cuda.get_device_capability()
    """,
    fails("cuda|CPU|timing", (RuntimeError, TypeError, ValueError)),
)

test_placement = snippet_test(
    """
    x.is_cuda, not x.is_cpu, x.get_device() == 1, x.device == torch.device("cuda", 1), x.cuda(1) is x
    torch.ones(1).is_cpu, torch.ones(1).exp().is_cpu, nn.Linear(1, 1).weight.is_cpu, torch.tensor([1]).is_cpu
    repr(torch.ones(1).cuda()) == "tensor([1.], device='cuda:0')", x.to(0).get_device() == 0
    x.type() == "torch.cuda.FloatTensor", isinstance(x, torch.cuda.FloatTensor), not isinstance(x, torch.FloatTensor)
    x.type(torch.FloatTensor).is_cpu, x.cpu().type("torch.cuda.LongTensor").is_cuda, torch.cuda.FloatTensor(2).is_cuda, x.new(2).device == x.device
    torch.set_default_device("cuda:1"); made = torch.ones(2), torch.tensor([1]), nn.Linear(1, 1).bias; torch.set_default_device(None); tuple(a.device == x.device for a in made)
    a = x.cpu().pin_memory(); a.is_pinned(), a[0].is_pinned(), a.pin_memory() is a, not a.clone().is_pinned(), torch.ones(1, pin_memory=True).is_pinned()
    a, = torch.utils.data.DataLoader([{"a": 1, "b": "text"}], pin_memory=True); a["a"].is_pinned(), a["b"] == ["text"]
    m = nn.BatchNorm1d(6); w = m.weight; m(x.cpu()).sum().backward(); m.cuda(); m.weight is w, w.is_cuda, w.grad.is_cuda, m.running_mean.is_cuda, m.cpu().bias.is_cpu
    m = nn.Linear(6, 2, device="meta").to_empty(device="cuda"); m.load_state_dict(nn.Linear(6, 2).state_dict()); m.weight.is_cuda, copy.deepcopy(m).bias.is_cuda
    a = pickle.loads(pickle.dumps(x.T)); a.device == x.device, a.equal(x.T), copy.deepcopy(x).equal(x)
    f = io.BytesIO(); torch.save([x, x[1]], f); f.seek(0); a, c = torch.load(f); c += 1; a.device == x.device, a[1].equal(x[1] + 1)
    f = io.BytesIO(); torch.save(x, f); tuple(str(torch.load(io.BytesIO(f.getvalue()), to).device) == at for to, at in [("cpu", "cpu"), ("cuda", "cuda:0"), ({"cuda:1": "cuda:0"}, "cuda:0")])
    """,
    holds,
)

test_queries = snippet_test(
    [
        """
        c, a = torch.cuda, torch.accelerator
        c.init(), c.empty_cache(), a.empty_cache(), a.synchronize()
        (c.is_available(), a.is_available(), c.device_count() == a.device_count() == 2,
         c.get_device_name(1) == "simulated", a.current_accelerator() == torch.device("cuda"),
         c.is_bf16_supported(), torch.get_device_module() is c)
        """,
        """
        c, a, seen = torch.cuda, torch.accelerator, []
        for block in (c.device(1), c.device_of(x), c.device(-1), c.stream(c.Stream(1))):
            with block:
                seen += [c.current_device(), torch.ones(1).cuda().get_device()]
        c.set_device("cuda:1")
        seen += [torch.ones(1, device="cuda").get_device(), a.current_device_index()]
        a.set_device_index(0)
        seen == [1, 1, 1, 1, 0, 0, 1, 1, 1, 1], c.current_device() == 0
        """,
        """
        seen = ()
        for c in (torch.cuda, torch.accelerator):
            before = c.memory_allocated(1)
            a = torch.empty(2**18, device=1)
            seen += (c.memory_reserved(1) >= c.memory_allocated(1) >= before + 2**20,)
            del a
            seen += (c.max_memory_reserved(1) >= c.max_memory_allocated(1) >= before + 2**20,)
            c.reset_peak_memory_stats(1), torch.cuda.reset_max_memory_allocated(1)
            seen += (c.max_memory_allocated(1) < before + 2**20,)
        seen
        """,
        """
        c, a = torch.cuda, torch.accelerator
        side, start, end = c.Stream(), c.Event(enable_timing=True), c.Event(enable_timing=True)
        side.wait_stream(c.current_stream())
        with c.stream(side):
            start.record()
            inside, doubled = c.current_stream(), x * 2
            doubled.record_stream(side)
            side.record_event(end).wait(c.default_stream(1))
        a.set_stream(side)
        chosen = a.current_stream()
        c.set_stream(c.default_stream())
        (inside is side is chosen, c.current_stream() is c.default_stream(), side.query(),
         end.query(), start.elapsed_time(end) > 0)
        """,
    ],
    holds,
)

test_random_numbers = snippet_test(
    """
    draw = lambda seed: torch.manual_seed(seed) and torch.randn(9, device=1); draw(1).equal(draw(1)), not draw(1).equal(draw(2)), not draw(1).equal(torch.randn(9, device=1))
    state = torch.get_rng_state(); F.dropout(x), torch.randperm(5, device=0); state.equal(torch.get_rng_state()),
    c = torch.cuda; state = c.get_rng_state(1); a = F.dropout(x); c.set_rng_state(state, 1); a.equal(F.dropout(x)), len(state) == 16
    c = torch.cuda; c.manual_seed_all(4); c.manual_seed(5); c.initial_seed() == 5, (lambda each: each[1].initial_seed())(c.default_generators) == 4
    g = torch.Generator("cuda:1").manual_seed(3); h = pickle.loads(pickle.dumps(g)); k = g.clone_state(); a = p.bernoulli(generator=g); a.equal(p.bernoulli(generator=h)), a.equal(p.bernoulli(generator=k)), h.device == x.device
    block = torch.random.fork_rng([1]); block.__enter__(); a = torch.rand_like(x); block.__exit__(None, None, None); a.equal(torch.rand_like(x)),
    from torch.utils.checkpoint import checkpoint; a = checkpoint(F.dropout, p.requires_grad_(), use_reentrant=False); a.sum().backward(); p.grad.bool().equal(a.bool()),
    """,
    holds,
)

test_mixed_precision = snippet_test(
    [
        """
        model, scaler = nn.Linear(6, 2).to(x.device), torch.amp.GradScaler(init_scale=2.0**17)
        optimizer, first, moved = torch.optim.SGD(model.parameters(), 0.1), model.bias.clone(), []
        for _ in range(2):
            optimizer.zero_grad()
            with torch.autocast("cuda"):
                output, untouched = model(x / 9), x.cpu() @ x.cpu().T
                loss = output.sum() / 2
            scaler.scale(loss / (1 + 7 * len(moved))).backward()
            scaler.step(optimizer), scaler.update()
            moved.append(not model.bias.equal(first))
        (output.dtype is torch.float16, loss.dtype is untouched.dtype is torch.float32,
         moved == [False, True], scaler.get_scale() == 2.0**16)
        """
    ],
    holds,
)


def test_draws_leave_the_streams_of_paddle_alone():
    def native(between):
        paddle.seed(1)
        between()
        return paddle.rand([3]).tolist()

    assert native(lambda: port.rand(3, device="cuda")) == native(lambda: None)


def test_the_default_device_of_paddle_stays():
    run_ported("x.exp().cpu().exp()")
    assert paddle.get_device() == "simulated:0"


def test_a_stored_pickle_opens_on_its_device():
    tensor, generator = pickle.loads(Path(__file__).with_name("on_cuda.pickle").read_bytes())
    assert str(port.Tensor.device.__get__(tensor)) == str(generator.device) == "cuda:1"
    assert np.array_equal(tensor.numpy(), [[0, 2], [1, 3]])
    assert generator.initial_seed() == 7

import gc
import textwrap

import paddle
import pytest
from oracle.snippets import PORTED, agree, both_refuse, port, snippet_test

__builtins__ = PORTED


@pytest.mark.parametrize("reentrant", [True, False])
def test_checkpoints(reentrant):
    agree(f"""
        from torch.utils.checkpoint import checkpoint, checkpoint_sequential
        a, w = rand(3, grad=True), rand(3, grad=True)
        z = checkpoint(lambda z, k: ((z * w).sin() * k, k), a * 2, 3, use_reentrant={reentrant})
        z = checkpoint_sequential([torch.sin, w.mul, torch.exp], 2, z[0], use_reentrant={reentrant})
        z.sum().backward()
        c = torch.ones(50, requires_grad=True)
        kept = checkpoint(F.dropout, c, use_reentrant={reentrant})
        kept.sum().backward()
        z, a.grad, w.grad, kept.equal(c.grad), checkpoint(w.mul, v[:3], use_reentrant={reentrant})
    """)


@pytest.mark.parametrize("reentrant", [True, False])
def test_a_checkpoint_updates_running_statistics_twice(reentrant):
    agree(f"""
        from torch.utils.checkpoint import checkpoint
        norm = nn.BatchNorm1d(6)
        z = checkpoint(lambda z: norm(z).sin(), x.requires_grad_(), use_reentrant={reentrant})
        z.sum().backward()
        norm.state_dict(), norm.weight.grad, x.grad
    """)


def with_checkpoint(check):
    start = """
        from torch.utils.checkpoint import *
        import functools
        again = functools.partial(checkpoint, use_reentrant=False)
        a, w = rand(3, 4, grad=True), rand(4, 4, grad=True)
        grad = torch.autograd.grad
    """
    return lambda snippet: check(textwrap.dedent(start) + snippet)


test_without_reentry = snippet_test(
    """
    grad(again(lambda z, *, k: {"out": [(z @ w).softmax(1) * k]}, a, k=a)["out"][0].sum(), [a, w])
    grad(again(lambda: F.gelu(F.layer_norm(a @ w, [4], w[0], w[1]))).square().sum(), [a, w])
    grad(again(lambda z: again(lambda y: (y @ w).sin(), z.exp()).tanh(), a).sum(), [a, w])
    grad(again(lambda z: (z.t()[1:, 1:] * w[1:, ::2]).sin(), a).sum(), [a, w])
    grad(again(lambda z: F.relu(z @ w, True).mul(2).add_(z).sin(), a).sum(), [a, w])
    g, = grad(again(lambda z: F.gelu(z @ w).softmax(1), a)[0, 0], a, create_graph=True); grad(g.square().sum(), [a, w])
    z = again(lambda z: (z @ w).exp(), a).sum(); z.backward(retain_graph=True); z.backward(); a.grad, w.grad
    torch.manual_seed(1); again(lambda z: F.dropout(z @ w).sin(), a).sum().backward(); a.grad, torch.rand(2)
    torch.manual_seed(1); again(lambda z: F.dropout(z @ w).sin(), a, preserve_rng_state=False).sum().backward(); a.grad, torch.rand(2)
    z = torch.autocast("cpu")(again)(lambda z: (z @ w).sin(), a); z.sum().backward(); z.dtype, a.grad.bfloat16()
    z = torch.autocast("cpu")(checkpoint)(w.mm, a.t(), use_reentrant=True); z.sum().backward(); z.dtype, a.grad.bfloat16()
    torch.no_grad()(again)(torch.sin, a), again(torch.sin, a[:0]).sum().backward(), a.grad
    detach_variable((a * 2, 3)), again(torch.sin, a, context_fn=noop_context_fn)
    CheckpointFunction.apply(torch.sin, True, a).sum().backward(); a.grad, issubclass(CheckpointError, RuntimeError), CheckpointError("x").args
    """,
    check=with_checkpoint(agree),
)

test_refusals = snippet_test(
    """
    sizes = [1, 2]; again(lambda z: z[: sizes.pop()].sin(), a).sum().backward()
    z = a * 1; out = again(torch.sin, z); z.add_(1); out.sum().backward()
    grad(checkpoint(torch.sin, a, use_reentrant=True).sum(), a)
    checkpoint(torch.sum, a, dim=0, use_reentrant=True)
    again(torch.sin, a, determinism_check="all")
    checkpoint_sequential([torch.sin], 1, a, use_reentrant=False, dim=0)
    """,
    check=with_checkpoint(both_refuse),
)


def allocated():
    gc.collect()
    return paddle.base.core.host_memory_stat_current_value("Allocated", 0)


@pytest.mark.parametrize("reentrant", [True, False])
def test_a_checkpoint_keeps_only_its_input(reentrant):
    class Square(port.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return x * x

        @staticmethod
        def backward(ctx, grad):
            return 2 * grad * ctx.saved_tensors[0]

    nn = port.nn
    layers = [
        nn.Linear(64, 64),
        nn.LayerNorm(64),
        nn.GELU(),
        nn.Softmax(1),
        nn.Dropout(),
        nn.Tanh(),
    ]
    x = port.randn(1024, 64, requires_grad=True)

    def block(x):
        return Square.apply(nn.Sequential(*layers * 2)(x))

    def kept_by(run):
        """In units of the size of `x`, and with the result."""
        before = allocated()
        result = run(x)
        return (allocated() - before) / (4 * result.numel())

    assert kept_by(block) > 8
    assert (
        kept_by(lambda x: port.utils.checkpoint.checkpoint(block, x, use_reentrant=reentrant)) < 1.5
    )


@pytest.mark.parametrize("segments", [1, 3])
def test_a_backward_pass_frees_what_was_saved(segments):
    x = port.randn(1024, 64, requires_grad=True)
    x.grad = port.zeros_like(x)
    before = allocated()
    layers = [port.nn.Softmax(1), port.nn.GELU(), port.sin] * 3
    loss = port.utils.checkpoint.checkpoint_sequential(layers, segments, x, False).sum()
    loss.backward()
    assert allocated() - before < x.numel()

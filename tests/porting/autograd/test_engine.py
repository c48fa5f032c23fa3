"""Backward passes that Paddle's engine does not take as they are."""

import textwrap

import paddle
import pytest
from oracle.snippets import agree, both_refuse, run_ported, snippet_test
from tensorcompat.paddle._kernels.gradients import with_gradient

START = textwrap.dedent("""
    a, w = rand(3, 4, grad=True), rand(4, grad=True)
    grad, seen = torch.autograd.grad, []
    queue = torch.autograd.Variable._execution_engine.queue_callback
    class Inner(torch.autograd.Function):
        creates = False
        @staticmethod
        def forward(ctx, z, k):
            ctx.save_for_backward(z, k)
            return (z * k).sin()
        @staticmethod
        def backward(ctx, g):
            z, k = ctx.saved_tensors
            with torch.enable_grad():
                z = z.detach().requires_grad_() * 1
                return grad((z * k).sin(), (z, k), g, create_graph=Inner.creates)
    class Pair(torch.autograd.Function):
        forward = staticmethod(lambda ctx, z: (z * 2, z * 3))
        backward = staticmethod(lambda ctx, g, h: g * 2 + h * 3)
""")


def started(check):
    return lambda snippet: check(START + snippet)


test_passes = snippet_test(
    """
    p, q = (a * 1).split(2, 1); grad((p * q.sin()).sum(), [p, q, a])
    p, q, r = a.unbind(); g, = grad((p * q.sin()).sum(), q, create_graph=True); g, grad(g.sum(), [q, p])
    p, q = Pair.apply(a); grad((p * q.sin()).sum(), [q, p])
    w.grad = torch.ones(4); grad(Inner.apply(a * 2, w).sum(), [a, w]), a.grad, w.grad
    Inner.apply(a * 2, w).sum().backward(); a.grad, w.grad
    z = a * w; z.register_hook(lambda g: queue(lambda: seen.append((a.grad, w.grad)))); z.sum().backward(); seen
    a.register_hook(lambda g: queue(lambda: queue(lambda: seen.append(1)))); grad(a.sum(), a), seen
    z = a.softmax(1); (z[0, 0] * 2).backward(retain_graph=True); z[1, 1].backward(); a.grad
    g, = grad(torch.cat([a, torch.ones(1, 1).expand(3, 2)], 1).softmax(1)[0, 0], a, create_graph=True); grad(g.square().sum(), a)
    g, = grad(torch.stack([x[:3, :4] * 2, a]).softmax(0)[0, 0, 0], a, create_graph=True); grad(g.square().sum(), a)
    z = a.double().expand(2, 3, 4); grad(z.sum(), a), grad(z.square().sum(), a)
    z = F.layer_norm(a, [4], w, w); (z + z + a).sum().backward(); a.grad, w.grad
    z = a.softmax(1); z.register_hook(lambda g: g.detach().sign()); g, = grad((z * w).sum(), a, create_graph=True); grad(g.square().sum(), a)
    """,
    check=started(agree),
)

test_refusals = snippet_test(
    """
    queue(print)
    z = a.softmax(1)[0, 0]; grad(z, a); grad(z, a)
    z = a * 1; out = F.gelu(z); z.add_(1); out.sum().backward()
    grad(a.sum(), [])
    """,
    check=started(both_refuse),
)


@pytest.mark.parametrize(
    "hooks",
    [
        "save_on_cpu()",
        "saved_tensors_hooks(lambda z: z.detach().contiguous().clone(), lambda z: z)",
    ],
)
def test_packed_tensors_may_come_back_in_another_layout(hooks):
    agree(f"""
        a = rand(4, 4, grad=True)
        with torch.autograd.graph.{hooks}:
            z = (a[1:].sin() * a.t()[1:]).softmax(1) @ a[:, 1:]
        g, = torch.autograd.grad(z.square().sum(), a, create_graph=True)
        g, torch.autograd.grad(g.square().sum(), a)
    """)


def test_a_graph_of_gradients_inside_another_pass_is_refused():
    with pytest.raises(NotImplementedError, match="inside another"):
        run_ported(START + "Inner.creates = True; grad(Inner.apply(a, w).sum(), a)")


def test_a_formula_that_leaves_the_graph_fails_the_second_pass():
    x = paddle.to_tensor([1.0, 2.0], stop_gradient=False)

    def square(grad, needed, x):
        return [paddle.to_tensor(2 * grad.numpy() * x.numpy())]

    result = with_gradient(x.detach() ** 2, [x], square, x) + x**3
    [first] = paddle.grad(result.sum(), x, create_graph=True)
    assert first.tolist() == [5, 16]
    with pytest.raises(OSError, match="a second derivative is not supported"):
        paddle.grad(first.sum(), x)


def test_a_layer_with_every_kind_of_step_has_a_gradient_penalty():
    agree("""
        torch.manual_seed(0)
        critic = nn.Sequential(
            nn.Conv2d(4, 3, 3, padding=1), nn.MaxPool2d(2), nn.Upsample(scale_factor=2, mode="bilinear"),
            nn.LayerNorm(6), nn.GELU(), nn.Flatten(), nn.Linear(108, 5),
        )
        loss = F.cross_entropy(critic(t.requires_grad_()), torch.tensor([1, 3]))
        slope, = torch.autograd.grad(loss, t, create_graph=True)
        (slope.flatten(1).norm(dim=1) - 1).square().mean().backward()
        [p.grad for p in critic.parameters()]
    """)

import threading

import paddle
import pytest
from oracle.snippets import agree, both_refuse, run_ported, snippet_test

LEAVES = "a, c = rand(3, grad=True), rand(3, grad=True); "


def with_leaves(check):
    return lambda snippet: check(LEAVES + snippet)


test_attributes = snippet_test(
    """
    a.requires_grad, a.is_leaf, a.grad, a.grad_fn, (a * c).is_leaf, (a > 0).is_leaf, x.is_leaf
    x.requires_grad = True; y.requires_grad_(), a.requires_grad_(False), (c * 2).requires_grad_()
    z = a.detach(); z += 1; z.unsqueeze_(0); a, z, torch.detach(a * 2), a[0].detach(), x.T.detach().stride()
    [z.detach() for z in (x.T[1:], x[1:, 2], b.T, v.expand(2, 6), x.cfloat().T, x.bfloat16()[1:].T, x[1:], x[2, 3])]
    z = a * 2; z.detach_(); z, z.is_leaf, torch.detach_(c), (a * c).grad_fn.name()
    z = (a * a).sum(); a.data.mul_(2); z.backward(); a.grad, a.data
    z = a.detach(); a.data = d; (a * a).sum().backward(); a, a.grad, z
    a.data = c.data; c.data += 1; a.data[0] = 5; a, c
    (a * c).sum().backward(); g = a.grad; (a * c).sum().backward(); g, a.grad, c._grad
    (a * c).sum().backward(); g = a.grad; a.grad = None; a.sum().backward(); del c.grad; g, a.grad, c.grad
    (a + c).sum().backward(); a.grad.zero_(); c.grad *= 2; c.grad.data.add_(1); a.grad, c.grad
    a.sum().backward(); a.grad.data = a.grad.data * 3; a.sum().backward(); a.grad
    g = torch.ones(3); a.grad = g; a.sum().backward(); x.grad = y; a.grad, g, x.grad
    a.sum().backward(); a.requires_grad_(False); a.grad
    x.requires_grad_(); (x.T * y.T).sum().backward(); x.grad.view(-1)
    z = a * 2; z.retain_grad(); w = (z * z).sum(); w.backward(retain_graph=True); w.backward(); z.grad, z.retains_grad, a.grad
    z = a * 2; z.retain_grad(); (z * c).sum().backward(inputs=[z]); g = z.grad; z.grad = None; g, z.grad
    z = a * 2; z.sum().backward(); z.grad, z.retains_grad
    z = torch.autograd.Variable(x, requires_grad=True); z, torch.autograd.Variable(a * 2), isinstance(x, torch.autograd.Variable)
    """,
    check=with_leaves(agree),
)

test_backward = snippet_test(
    """
    g = torch.ones(3); (a + c).backward(g); (a * c).backward(gradient=g.double()); a.grad, c.grad, g
    g = torch.ones(3); a.backward(g); a.backward(g); a.grad, g
    (a * c).sum().backward(inputs=[a]); (a * c).sum().backward(inputs=a); a.grad, c.grad
    z = a * 2; (z * c).sum().backward(inputs=[z]); z.grad, a.grad
    a = v.requires_grad_(); (a**3).sum().backward(create_graph=True); g = a.grad; a.grad = None; g.sum().backward(); g, a.grad
    w = nn.Parameter(v); (w * w).sum().backward(create_graph=True); w.grad
    z = a * c; torch.autograd.backward([z, z.sum()], [v[:3], None]); a.grad
    z = (a * c).sum(); torch.autograd.backward([z, z]); a.grad
    torch.autograd.backward(tensors=a * 2, grad_variables=v[:3], retain_graph=True); a.grad
    torch.autograd.grad((a * c).sum(), [a, c, a]), a.grad
    torch.autograd.grad(a * c, a, v[:3], create_graph=True), v
    torch.autograd.grad((a * a + c).sum(), [a, c], torch.tensor(2.0), True, True)
    torch.autograd.grad(a.sum(), [a, c], allow_unused=True), torch.autograd.grad(a.sum(), c, materialize_grads=True)
    z = a * 2; torch.autograd.grad([z, z], [z, a], [v[:3], v[3:]]), torch.autograd.grad(c, c, v[:3])
    (g,) = torch.autograd.grad(a.tanh().sum(), a, create_graph=True); (g**2).sum().backward(); a.grad
    w = rand(grad=True); torch.autograd.grad(torch.autograd.grad(a.dot(c), a, w, create_graph=True), w, v[:3])
    torch.autograd.grad(a * c, a, torch.eye(3), is_grads_batched=True)
    g, h = torch.autograd.grad((a + c).sum(), [a, c]); g.sum() + h.sum()
    z = rand(2, dtype="complex64", grad=True); (z * z.conj()).real.sum().backward(); z.grad
    """,
    check=with_leaves(agree),
)

test_hooks = snippet_test(
    """
    h = a.register_hook(lambda g: g * 2); (a * a).sum().backward(); h.remove(); a.sum().backward(); a.grad
    seen = []; z = a * 2; z.register_hook(seen.append); z.register_hook(lambda g: -g); (z * z).sum().backward(); seen, a.grad
    seen = []; a.register_hook(seen.append); a.sum().backward(); a.sum().backward(); seen, a.grad
    a.register_hook(lambda g: g.clamp(max=0.5)); torch.autograd.grad(a.sum(), a)
    z = a * 2; z.register_hook(lambda g: g * 3); torch.autograd.grad(z.sum(), z), torch.autograd.grad(z.sum(), a)
    seen = []; a.register_post_accumulate_grad_hook(lambda w: seen.append(w.grad + 0)); a.sum().backward(); seen
    import torch.utils.hooks; isinstance(a.register_hook(print), torch.utils.hooks.RemovableHandle)
    """,
    check=with_leaves(agree),
)

test_bad_calls_are_refused = snippet_test(
    """
    (a * 2).backward()
    x.sum().backward()
    (a * 2).backward(v)
    z = (a * a).sum(); z.backward(); z.backward()
    z = a.tanh(); z.detach().zero_(); z.sum().backward()
    z = x.requires_grad_().tanh(); z.T.detach().zero_(); z.sum().backward()
    a.sum().backward(inputs=[])
    torch.autograd.grad(a.sum(), c)
    torch.autograd.grad(a.sum(), x)
    i.requires_grad_()
    (a * 2).requires_grad_(False)
    (a * 2).requires_grad = True; 0
    a.grad = v; 0
    a.data = i; 0
    x.retain_grad()
    x.register_hook(print)
    a.register_hook(lambda g: g.double()); a.sum().backward()
    """,
    check=with_leaves(both_refuse),
)


def test_the_exception_of_a_hook_comes_out_of_backward():
    with pytest.raises(ZeroDivisionError):
        run_ported(LEAVES + "a.register_hook(lambda g: 1 / 0); a.sum().backward()")
    assert paddle.is_grad_enabled()


MODES = ["no_grad()", "enable_grad()", "set_grad_enabled(False)", "set_grad_enabled(mode=True)"]
MODES += ["inference_mode()", "inference_mode(False)", "inference_mode(mode=True)"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("outer", [True, False])
def test_modes(mode, outer):
    agree(f"""
        a = rand(3, grad=True)
        with torch.set_grad_enabled({outer}):
            with torch.{mode}:
                made = torch.ones(1)
                seen = [a * 2, torch.is_grad_enabled(), torch.is_inference_mode_enabled()]
            @torch.autograd.{mode}
            def twice(z):
                return z * 2
            @torch.{mode}
            def steps():
                sent = yield a * 2
                yield sent, torch.is_grad_enabled()
            running = steps()
            seen += [torch.is_grad_enabled(), twice(a), twice.__name__, next(running), a * 2]
            seen += [running.send(1), list(running), made.is_inference(), torch.is_inference(a)]
        seen, torch.is_grad_enabled()
    """)


test_modes_without_parentheses = snippet_test(
    """
    torch.no_grad(lambda: a * 2)(), torch.inference_mode(lambda: a * 2)(), a * 2
    torch.set_grad_enabled(False); z = a * 2; torch.autograd.grad_mode.set_grad_enabled(True); z, a * 2
    """,
    check=with_leaves(agree),
)


def test_each_thread_has_its_own_mode():
    seen = []
    thread = threading.Thread(target=lambda: seen.append(run_ported(LEAVES + "a * 2")["value"]))
    with paddle.no_grad():
        thread.start()
        thread.join()
    assert seen[0].requires_grad

import textwrap

from oracle.snippets import agree, both_refuse, snippet_test

START = textwrap.dedent("""
    from torch.func import *
    a, w, c = rand(3, 4), rand(4, 2), rand(4, grad=True)
    def loss(w, a): return (a @ w).tanh().square().sum()
    def filled(model):
        model.load_state_dict({k: rand(*p.shape) if p.ndim else p for k, p in model.state_dict().items()})
        return model
    net = filled(nn.Sequential(nn.Linear(4, 4), nn.GELU(), nn.Linear(4, 4)))
    params = {name: p.detach() for name, p in net.named_parameters()}
""")


def started(check):
    return lambda snippet: check(START + snippet)


test_derivatives = snippet_test(
    """
    grad(loss)(w, a), grad(loss, (1, 0))(w, a), grad(loss, -1)(w, a), grad(loss)(w, a=a)
    grad_and_value(loss)(w, a), grad_and_value(lambda z: (z.sum(), {"k": z * 2}), has_aux=True)(a)
    grad(lambda z: (z.sin().sum(), [z * 2, c * 2]), has_aux=True)(a)
    grad(lambda d: (d["u"] * d["v"][0]).sum())({"u": a, "v": [a, w]})
    grad(grad(torch.sin))(a[0, 0]), grad(grad(grad(lambda z: z**4)))(a[0, 0])
    grad(lambda z: grad(lambda y: (y * z).sin())(z))(a[0, 0])
    grad(lambda z: (z * c).sin().sum())(a).sum().backward(); c.grad
    g = grad(lambda z: z.sin().sum())(c); g.sum().backward(); g, c.grad
    torch.no_grad()(grad(lambda z: (z * c).sin().sum()))(c), grad(lambda z: w.sum())(a)
    out, f = vjp(lambda u, v: (u @ v, {"s": u.sin()}), a, w); out, f((a[:, :2], {"s": a})), f((a[:, 2:], {"s": a}))
    out, f, aux = vjp(lambda u: (u * c, u + 1), a, has_aux=True); out, f(a), aux
    jvp(lambda u, v: (u @ v, u.sin(), w), (a, w), (a, w)), jvp(lambda u: (u * c, u), (a,), (a,), has_aux=True)
    jacrev(torch.sin)(a), jacrev(lambda u, v: {"p": u @ v, "q": v}, (0, 1))(a, w), jacrev(torch.sum)(a[:0])
    jacrev(lambda u: (u.exp(), u), has_aux=True, chunk_size=2)(a[0]), jacfwd(torch.mm, 1)(a, w)
    hessian(loss)(w, a), hessian(loss, (0, 1))(w, a[0]), jacrev(jacrev(torch.sin))(a[0])
    """,
    check=started(agree),
)

test_vmap = snippet_test(
    """
    torch.vmap(torch.dot)(a, a), vmap(torch.mv, (None, 1), 1)(a, w), vmap(torch.sin, -1, -1)(a)
    vmap(vmap(torch.mul, (None, 0)), (0, None))(a[0], a[1]), vmap(lambda z: w, chunk_size=2)(a)
    vmap(lambda d, k: d["u"] * d["v"] * k, ({"u": 1, "v": None}, None))({"u": a, "v": a[:, 0]}, 2)
    vmap(lambda z, k: {"u": z * k, "v": (z.sum(), w)}, out_dims={"u": 1, "v": (0, None)})(a, k=3)
    vmap(lambda pair: pair[0] + pair[1], (1,), (0,))([a, a]), vmap(lambda z: z @ w)(a[:0])
    vmap(grad(loss), (None, 0))(w, a), grad(lambda w: vmap(loss, (None, 0))(w, a).sum())(w)
    vmap(jacrev(torch.softmax), (0, None))(a, 0), vmap(lambda z: z * c)(a).sum().backward(), c.grad
    torch.manual_seed(0); vmap(lambda z: z + torch.rand(4), randomness="same")(a), torch.rand(1)
    torch.manual_seed(0); vmap(lambda z: z + torch.rand(4), randomness="different")(a)
    """,
    check=started(agree),
)

test_modules = snippet_test(
    """
    functional_call(net, {"0.bias": c}, a), net(a), functional_call(net, (params, {}), (a,), strict=True)
    vmap(grad(lambda p, z: functional_call(net, p, z).square().sum()), (None, 0))(params, a)
    net[2].weight = net[0].weight; [functional_call(net, {"0.weight": w @ w.t()}, a, tie_weights=tie) for tie in (True, False)]
    norm, state = nn.BatchNorm1d(4), {"running_mean": torch.zeros(4)}; functional_call(norm, state, kwargs={"input": a}), state, norm.running_mean
    p, buffers = stack_module_state([filled(nn.Linear(4, 2)) for _ in range(3)]); p, buffers, vmap(functional_call, (None, 0, None))(nn.Linear(4, 2), p, a)
    """,
    check=started(agree),
)

test_refusals = snippet_test(
    """
    grad(torch.sin)(a)
    grad(loss, 2)(w, a)
    grad(loss, (0, 0))(w, a)
    grad(torch.sum)(a.long())
    grad(lambda z: z)(2.0)
    grad(torch.sum, has_aux=True)(a)
    vjp(torch.sin, a)[1](w)
    vjp(torch.sin, a)[1]((a, a))
    jvp(torch.sin, a, a)
    jacrev(torch.sin, chunk_size=0)(a)
    vmap(torch.add)(a, w)
    vmap(torch.add)(a, 2)
    vmap(torch.add, (0,))(a, a)
    vmap(torch.add, [0, 0])(a, a)
    vmap(torch.sin, 2)(a)
    vmap(torch.sin, None)(a)
    vmap(torch.sin, 0, 2)(a)
    vmap(torch.sin, 0, None)(a)
    vmap(lambda z: 1)(a)
    vmap(F.dropout)(a)
    vmap(torch.sin, randomness="any")(a)
    functional_call(net, {"0.bias": c}, a, strict=True)
    functional_call(net, (params, params), a)
    functional_call(net, {"0.bias": 1}, a)
    stack_module_state([net, net[0]])
    """,
    check=started(both_refuse),
)

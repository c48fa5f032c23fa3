import gc
import textwrap
import weakref

import pytest
from oracle.snippets import PORTED, agree, both_refuse, port, snippet_test


def function(forward, backward, use, decorator=""):
    return textwrap.dedent(f"""
        class Op(torch.autograd.Function):
            @staticmethod
            def forward(ctx, *args):
                {forward}
            @staticmethod
            {decorator}
            def backward(ctx, g, *others):
                {backward}
        a, c, seen = rand(3, grad=True), rand(3, grad=True), []
        {use}
    """)


EXP = "z = args[0].exp(); ctx.save_for_backward(z); return z", "return g * ctx.saved_tensors[0]"
SQUARE = "ctx.save_for_backward(*args); return args[0] ** 2", "return 2 * g * ctx.saved_tensors[0]"
SAME = "return args[0]", "return -g"
MANY = "return args[0] * 2, args[0] * 3, args[0].long(), 'text'", "seen.append(others); return g"
ONCE = "@torch.autograd.function.once_differentiable"
SIMPLY = "z = Op.apply(a); z.sum().backward(); z, a.grad, seen"
FIRST = "z = Op.apply(a); z[0].sum().backward(); z, a.grad, seen"
TWICE = (
    "(g,) = torch.autograd.grad((Op.apply(a) * c).sum(), a, create_graph=True); "
    "g.sum().backward(); g, a.grad, c.grad"
)

CASES = {
    "saved output": function(*EXP, SIMPLY),
    "saved output, twice": function(*EXP, TWICE),
    "saved input, twice": function(*SQUARE, TWICE),
    "its input returned": function(*SAME, SIMPLY),
    "no grad": function(*SAME, "Op.apply(x), torch.no_grad(Op.apply)(a * 2).shape"),
    "text": function(*EXP, "repr(Op.apply(a))"),
    "many outputs": function(*MANY, FIRST),
    "not materialized": function("ctx.set_materialize_grads(False); " + MANY[0], MANY[1], FIRST),
    "not differentiable": function(
        "z = args[0] * 3; ctx.mark_non_differentiable(z); return args[0] * 2, z", MANY[1], FIRST
    ),
    "inputs that need none": function(
        "seen.append(ctx.needs_input_grad); ctx.k = args[2]; return args[0] * args[1]",
        "return g * ctx.k, g, None",
        "Op.apply(a, v[:3], 4).sum().backward(); a.grad, seen",
    ),
    "one gradient for two inputs": function(
        "return args[0] + args[1]",
        "return g, g",
        "(Op.apply(a, c) + a * a).sum().backward(); a.grad, c.grad",
    ),
    "none for a computed input": function(
        "return args[0] + args[1]",
        "return g, None",
        "Op.apply(a * 2, a + 1).sum().backward(); a.grad",
    ),
    "none for a leaf": function(
        "return args[0] + args[1]",
        "return g, None",
        "Op.apply(a, c).sum().backward(); a.grad, c.grad",
    ),
    "one of two inputs asked for, twice": function(
        "ctx.save_for_backward(*args); return args[0] * args[1]",
        "return g * ctx.saved_tensors[1], g * ctx.saved_tensors[0]",
        "(g,) = torch.autograd.grad(Op.apply(a, c).pow(2).sum(), a, create_graph=True); "
        "g, torch.autograd.grad(g.sum(), c)",
    ),
    "broadcast gradient": function("return args[0].expand(2, 3).double()", "return g", SIMPLY),
    "dirty": function(
        "ctx.mark_dirty(args[0]); return args[0].mul_(2)",
        "return g * 5",
        "z = a * 1; w = Op.apply(z); z.sum().backward(); w is z, z, a.grad",
    ),
    "retained": function(
        *EXP,
        "w = nn.Parameter(c.detach()); z = Op.apply(x.requires_grad_()[0, :3] * w); "
        "z.backward(c, retain_graph=True); z.backward(c, retain_graph=True); z.backward(c); "
        "x.grad, w.grad",
    ),
    "gradcheck": function(
        *SQUARE,
        "d.requires_grad_(); torch.autograd.gradcheck(lambda z, k: (Op.apply(z), z * k), (d, 2))",
    ),
    "gradcheck fails": function(
        *SAME, "torch.autograd.gradcheck(Op.apply, d.requires_grad_(), raise_exception=False)"
    ),
    "once": function(*EXP, SIMPLY, ONCE),
    "context": function(*SAME, "hasattr(torch.autograd.function.FunctionCtx, 'mark_dirty')"),
    "setup_context": """
        class Op(torch.autograd.Function):
            @staticmethod
            def forward(z, k=3):
                return z * k
            @staticmethod
            def setup_context(ctx, inputs, output):
                ctx.k = inputs[1]
            @staticmethod
            def backward(ctx, g):
                return g * ctx.k, None
        a = rand(3, grad=True)
        (Op.apply(a) + Op.apply(a, k=2)).sum().backward()
        a.grad
    """,
    "saved tensor hooks": function(
        *SQUARE,
        "with torch.autograd.graph.saved_tensors_hooks(lambda z: [z * 2], lambda z: z[0]): "
        "z = Op.apply(a) + c * c\n        z.sum().backward(); a.grad, c.grad",
    ),
}
FAULTS = {
    "second pass": function(*EXP, "z = Op.apply(a); z.backward(c); z.backward(c)"),
    "changed": function(*EXP, "z = Op.apply(a); z.detach().zero_(); z.sum().backward()"),
    "too few": function(*SAME, "Op.apply(a, c).sum().backward()"),
    "wrong shape": function(SAME[0], "return v", SIMPLY),
    "twice": function(*EXP, TWICE, ONCE),
    "raises": function(SAME[0], "raise KeyError", SIMPLY),
}


@pytest.mark.parametrize("name", CASES)
def test_functions(name):
    agree(CASES[name])


@pytest.mark.parametrize("name", FAULTS)
def test_faults(name):
    both_refuse(FAULTS[name])


def test_a_function_that_saves_its_output_frees_it_without_a_backward_pass():
    scope = {
        "__builtins__": PORTED,
        "torch": port,
        "rand": lambda n, grad: port.ones(n, requires_grad=grad),
    }
    exec(function("seen.append(ctx); " + EXP[0], EXP[1], "z = Op.apply(a)"), scope)
    context = weakref.ref(scope["seen"].pop())
    del scope["z"]
    gc.collect()
    assert context() is None


test_functional = snippet_test(
    """
    torch.autograd.functional.jacobian(lambda z: z.exp().sum(1), x)
    torch.autograd.functional.jacobian(lambda z, w: (z * w, z.sum()), (v, v), create_graph=True)
    torch.autograd.functional.jacobian(lambda z: z * 2, v, vectorize=True, strategy="forward-mode")
    torch.autograd.functional.hessian(lambda z: z.pow(3).sum(), x)
    torch.autograd.functional.hessian(lambda z: z.pow(3).sum(), v, create_graph=True)
    torch.autograd.functional.hessian(lambda z, w: (2 * z.pow(2) + 3 * w.pow(2)).sum(), (v, x))
    torch.autograd.functional.hessian(func=lambda z: z.sum(), inputs=v)
    torch.autograd.functional.vjp(lambda z: z.exp().sum(dim=1), x, v[:4])
    torch.autograd.functional.vjp(lambda z, w: 2 * z + 3 * w, (x, y), p, create_graph=True)
    torch.autograd.functional.vjp(lambda z: z.exp().sum(), x, create_graph=True)
    torch.autograd.functional.jvp(lambda z: z.exp().sum(dim=1), x, y)
    torch.autograd.functional.jvp(lambda z: z.exp().sum(dim=1), x, y, create_graph=True)
    torch.autograd.functional.jvp(lambda z, w: 2 * z + 3 * w, (x, y), v=(p, p), strict=True)
    torch.autograd.functional.vhp(lambda z: z.pow(3).sum(), x, y)
    torch.autograd.functional.hvp(lambda z, w: (z * w).sin().sum(), (x, y), (p, p))
    """
)

test_functional_refusals = snippet_test(
    """
    torch.autograd.functional.jacobian(lambda z, w: z, (v, v), strict=True)
    torch.autograd.functional.hessian(lambda z: z, v)
    torch.autograd.functional.vjp(lambda z: z, v)
    torch.autograd.functional.jvp(lambda z: z, v, x)
    """,
    check=both_refuse,
)

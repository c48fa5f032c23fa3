import pytest
from oracle.snippets import agree, both_refuse, run_ported, snippet_test

# PyTorch keeps an operator for good, and a snippet may be run again: each run has its own library.
PRELUDE = """
import uuid
from torch import Tensor, library
ns = "n" + uuid.uuid4().hex
ops = getattr(torch.ops, ns)
@library.custom_op(f"{ns}::scale", mutates_args=())
def scale(z: Tensor, by: float = 2.0) -> Tensor: return torch.from_numpy(z.detach().numpy() * by)
"""

SNIPPETS = [
    "scale(x), ops.scale(x, by=3.0), ops.scale.default(x, 4.0), hasattr(ops, 'absent')",
    """
def setup(ctx, inputs, output): ctx.by = inputs[1]
scale.register_autograd(lambda ctx, g: (g * ctx.by * 10, None), setup_context=setup)
ops.scale(x.requires_grad_()).sum().backward()
x.grad""",
    """
library.register_fake(f"{ns}::scale")(lambda z, by=2.0: z.new_empty(3))
library.register_kernel(scale, "cpu", lambda z, by=2.0: z + by)
scale(torch.empty(2, device="meta")).shape, scale(x)""",
    """
@library.custom_op(f"{ns}::both", mutates_args=(), device_types="cpu")
def both(zs: list[Tensor], n: int, *, k: float) -> tuple[Tensor, Tensor]: return zs[0] * k, zs[1] * n
def setup(ctx, inputs, keyword_only_inputs, output): ctx.k = keyword_only_inputs["k"]
library.register_autograd(f"{ns}::both", lambda ctx, g, h: ([g * ctx.k, h * ctx.needs_input_grad[0][1]], None), setup_context=setup)
sum(both([x.requires_grad_(), y.requires_grad_()], 2, k=3.0)).sum().backward()
x.grad, y.grad""",
    """
@library.custom_op(f"{ns}::double", mutates_args=["z"])
def double(z: Tensor) -> None: z.mul_(2)
double(x)""",
    """
library.define(f"{ns}::shift", "(Tensor z, int[] by=[1, 2], *, str mode='a, b', Tensor? w=None) -> Tensor")
library.impl(f"{ns}::shift", "default", lambda z, by=(1, 2), mode="a, b", w=None: z + sum(by) + len(mode))
library.impl_abstract(f"{ns}::shift", lambda z, *more, **options: z)
ops.shift(x), ops.shift(x, [3], mode="")""",
    """
lib = library.Library(ns, "FRAGMENT")
names = lib.define("add(Tensor a, Tensor b) -> Tensor"), lib.define("add.number(Tensor a, float b) -> Tensor")
lib.impl("add", lambda a, b: a + b, "CompositeImplicitAutograd")
library.impl(lib, "add.number", "CPU")(lambda a, b: a - b)
ops.add(x.requires_grad_(), y).sum().backward()
names, x.grad, ops.add.number(y, 2.0), ops.add(y, 1.0)""",
    "aten = torch.ops.aten; aten.add.Tensor(x, y, alpha=2), aten.view(x, [-1]), aten.mm.default in {aten.mm.default}",
]
test_operators = snippet_test(SNIPPETS, check=lambda snippet: agree(PRELUDE + snippet))

test_misuse = snippet_test(
    """
    scale(x.requires_grad_()).sum().backward()
    ops.scale(x, 1.0, 2.0)
    scale(torch.empty(2, device="meta"))
    library.define(f"{ns}::scale", "(Tensor z) -> Tensor")
    library.define(f"{ns}::other", "Tensor z")
    library.define(f"{ns}::other", "(Tensor z) -> Tensor"); ops.other(x)
    library.Library(ns, "OTHER")
    """,
    check=lambda snippet: both_refuse(PRELUDE + snippet),
)


@pytest.mark.parametrize(
    "call",
    ["torch.ops.load_library('ops.so')", "torch.utils.cpp_extension.load('ops', ['ops.cpp'])"],
)
def test_a_compiled_extension_is_told_apart(call):
    with pytest.raises(NotImplementedError, match="compiled PyTorch extension"):
        run_ported(call)


def test_sets_of_dispatch_keys_can_be_built():
    agree("""
        Set, Key = torch._C.DispatchKeySet, torch._C.DispatchKey
        keys = Set(Key.AutocastCPU) | Set(Key.AutocastCUDA)
        keys.has(Key.AutocastCUDA), keys.has(Key.CPU)
    """)

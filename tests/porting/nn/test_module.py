"""`nn.Module` and `nn.Parameter` against torch."""

import textwrap

import paddle
import pytest
import torch as real_torch
from oracle.snippets import PORTED, agree, both_refuse, snippet_test

__builtins__ = PORTED

NET = """
import copy, pickle
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(rand(6))
        self.first, self.again, self.gone = nn.Linear(6, 6), nn.Linear(6, 6), None
        self.first.load_state_dict({"weight": rand(6, 6), "bias": rand(6)})
        self.again.load_state_dict(self.first.state_dict())
        self.again.weight = self.first.weight
        self.same, self.plain = self.first, rand(2)
        self.register_parameter("absent", None)
        self.register_buffer("count", torch.tensor(3))
        self.register_buffer("cache", rand(6), persistent=False)
        self.register_buffer("later", None)
    def forward(self, input, shift=0):
        return self.again(self.first(input)) * self.scale + self.cache + shift
m, log = Net(), []
def names(pairs):
    return [name for name, _ in pairs]
"""


def on_net(text):
    """Snippets on the module above: one to a line, or to a paragraph if there are blank lines."""
    text = textwrap.dedent(text).strip()
    return [NET + part for part in text.split("\n\n" if "\n\n" in text else "\n")]


test_parameters = snippet_test("""
    w = nn.Parameter(x); x.add_(1); w, isinstance(w, nn.Parameter), isinstance(x, nn.Parameter), isinstance(w, torch.Tensor)
    w = nn.Parameter(data=x.t(), requires_grad=False); w.mul_(2), type(w) == nn.Parameter, isinstance(w + 1, nn.Parameter)
    nn.Parameter(), nn.Parameter(i, False), nn.Parameter(x[1, 2]), nn.Parameter(x[1:, 2]), nn.Parameter(rand(2, grad=True) * 2).is_leaf
    w = nn.Parameter(x); w.requires_grad = False; w.data = d; w.note = 1; w, w.note, repr(nn.Parameter(v))
    import copy; w = nn.Parameter(x.t(), False); c = copy.deepcopy(w); c.add_(1), w, isinstance(c, nn.Parameter)
    import pickle; c = pickle.loads(pickle.dumps(nn.Parameter(x))); c, isinstance(c, nn.Parameter)
    m = nn.Module(); m.a, m.b = nn.Buffer(x), nn.Buffer(y, persistent=False); m.state_dict(), list(m.buffers()), isinstance(x, nn.Buffer)
""")

test_parameter_subclasses = snippet_test(
    [
        """
    class Tagged(nn.Parameter):
        def __new__(cls, data, tag):
            self = super().__new__(cls, data)
            self.tag = tag
            return self
    m = nn.Module()
    m.w = Tagged(x, "a")
    (m.w * y).sum().backward()
    m.w.tag, m.w.grad, list(m.parameters()), isinstance(m.w, nn.Parameter), isinstance(nn.Parameter(x), Tagged)
"""
    ]
)

test_members = snippet_test(
    on_net("""
    repr(m), m(x, shift=1), [name for name in dir(m) if name in ("scale", "first", "count", "plain", "sublayers")]
    names(m.named_parameters()), names(m.named_parameters("p", remove_duplicate=False)), list(m.parameters(False))
    names(m.named_buffers(prefix="p")), list(m.buffers()), names(m.named_children()), len(list(m.children()))
    names(m.named_modules()), names(m.named_modules({m.again}, "p", False)), len(list(m.modules()))
    names(m._named_members(lambda module: module._buffers.items()))
    m.get_submodule("first") is m.first, m.get_parameter("first.bias"), m.get_buffer("count"), m.get_buffer("later")
    m.add_module("a", nn.Identity()); m.register_module(module=None, name="b"); m.set_submodule("again", m.a); repr(m)
    m.later, m.cache, m.count, m.scale = v, v, None, None; del m.again, m.plain; m.state_dict(), hasattr(m, "again")
    m.plain = nn.Parameter(v); m.first = nn.Parameter(v); m.gone = nn.Identity(); names(m.named_parameters()), repr(m)
    m._modules["first"] = nn.Identity(); m._parameters["scale"] = v; m.__dict__["_buffers"]["cache"] = v; m(x)
    m.apply(lambda module: log.append(type(module).__name__)) is m, log
    m.eval() is m, m.first.training, m.train().first.training, m.train(mode=False).training
    m.requires_grad_(False) is m, m(x), m.first.requires_grad_().weight.requires_grad
    m(x).sum().backward(); g = m.scale.grad; m.first.zero_grad(False); g0 = m.first.bias.grad; m.zero_grad(); g, g0, m.scale.grad
    m.sublayers, m.backward, m._sub_layers, m._helper = (nn.Flatten() for _ in range(4)); m.sublayers(t), m.backward(t), repr(m.eval())
    m.full_name, m.astype = nn.Parameter(v), 3; m.register_buffer("full", v); m.full_name, m.astype, m.full, hasattr(m, "set_state_dict")
    c = copy.deepcopy(m); m.scale.data.zero_(); c(x), c.first.weight is c.again.weight, c.same is c.first, c.state_dict(keep_vars=True)
    c = pickle.loads(pickle.dumps(nn.ModuleList([m.first, m.again]))); c[0].weight is c[1].weight, isinstance(c[0].bias, nn.Parameter), c[1](x)
    """)
)

test_conversions = snippet_test(
    [
        text + "; m.state_dict(keep_vars=True), m.cache, m.plain, w is m.scale, w.grad, before"
        for call in [
            "double()",
            "float()",
            "half()",
            "bfloat16()",
            "cpu()",
            "type(torch.float64)",
            'to("cpu")',
            "type(torch.DoubleTensor)",
            "to(torch.float64)",
            "to(d)",
            'to("cpu",torch.half,True)',
            "to()",
            "to(dtype=torch.complex64,non_blocking=True)",
            'to(device=torch.device("cpu"),dtype=None)',
            "to(memory_format=torch.channels_last)",
            "_apply(torch.neg)",
            "_apply(torch.neg,recurse=False)",
        ]
        for text in on_net(
            f"m(x).sum().backward(); w, before = m.scale, m.scale.detach(); assert m.{call} is m"
        )
    ]
    + on_net("""
    m(x).sum().backward(); m.double()(d).sum().backward(); m.scale.grad, m.first.weight.grad
    [(w.shape, w.dtype, w.requires_grad) for w in m.to_empty(device="cpu").state_dict(keep_vars=True).values()]
    m = nn.Identity(); m.cuda() is m, m.xpu() is m, m.share_memory() is m
    m.compile(backend="eager"); m(x)
    """)
)

test_state = snippet_test(
    on_net("""
    m.state_dict(), m.state_dict(prefix="p.", keep_vars=True), m.first.state_dict({"a": 1}, "q"), dict(m.state_dict()._metadata)

    m.state_dict()["scale"].zero_()
    m.scale

    state = {name: w * 2 for name, w in m.state_dict().items()}
    w, result = m.scale, m.load_state_dict(state)
    result, repr(result), w is m.scale, m.state_dict(keep_vars=True)

    result = m.load_state_dict({"scale": d[0], "first.x": v, "a.b": v, "cache": v, "later": v}, strict=False)
    result, repr(result), m.scale, nn.modules.module._IncompatibleKeys(["a"], [])

    m.first.bias.requires_grad = False
    m.load_state_dict({"scale": d[0], "first.bias": v, "count": i[0, :1]}, False, assign=True)
    v.add_(1), m.state_dict(keep_vars=True)

    try:
        m.load_state_dict({"scale": x, "other": x})
    except RuntimeError as error:
        *listed, mismatch = str(error).splitlines()
        log.append([*(line.rstrip(". ") for line in listed), mismatch.partition(":")[0]])
    log

    class Extra(Net):
        def get_extra_state(self):
            return {"a": 1}
        def set_extra_state(self, state):
            log.append(state)
        def _save_to_state_dict(self, destination, prefix, keep_vars):
            super()._save_to_state_dict(destination, prefix, keep_vars)
            destination[prefix + "old"] = v
        def _load_from_state_dict(self, state, prefix, *rest):
            state[prefix + "scale"] = state.pop(prefix + "old")
            super()._load_from_state_dict(state, prefix, *rest)
    m = nn.Sequential(Extra())
    m.load_state_dict(m.state_dict()), log, m.state_dict()

    m.register_state_dict_pre_hook(lambda module, *rest: log.append(rest))
    m.first.register_state_dict_post_hook(lambda module, state, *rest: log.append((list(state), rest)))
    m._register_state_dict_hook(lambda module, state, *rest: {"only": state["scale"]})
    m.register_load_state_dict_pre_hook(lambda module, state, *rest: state.update(scale=v))
    m.first._register_load_state_dict_pre_hook(lambda state, prefix, *rest: log.append(prefix))
    m.register_load_state_dict_post_hook(lambda module, keys: keys.missing_keys.clear())
    m.state_dict(), m.load_state_dict({}), m.scale, log
    """)
)

test_hooks = snippet_test(
    on_net("""
    m.register_forward_pre_hook(lambda module, args: args[0] * 2)
    m.register_forward_pre_hook(lambda module, args, kwargs: ((args[0] + 1,), {"shift": 2}), prepend=True, with_kwargs=True)
    handle = m.register_forward_hook(lambda module, args, output: output.sin())
    m.register_forward_hook(lambda module, *seen: log.append(seen), with_kwargs=True, prepend=True)
    tables = m._forward_hooks, m._forward_hooks_with_kwargs, m._forward_pre_hooks_with_kwargs
    m(x), handle.remove(), m(x), log, [len(table) for table in tables], copy.deepcopy(m)(x)

    m.register_forward_hook(lambda module, args, output: log.append(output), always_call=True)
    m.register_forward_hook(lambda module, args, output: log.append("never"))
    try:
        m(x.t())
    except RuntimeError:
        log.append("raised")
    log

    from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook
    with register_module_forward_hook(lambda module, args, output: output + 1):
        with register_module_forward_pre_hook(lambda module, args: log.append(type(module).__name__)):
            inside = m(x)
    inside, m(x), log

    m.again.register_full_backward_pre_hook(lambda module, output: (output[0] * 2,))
    m.again.register_full_backward_hook(lambda module, input, output: log.append((input, output)) or (-input[0],))
    m.first.register_full_backward_hook(lambda module, *gradients: log.append(gradients))
    m(x).sum().backward()
    log, [w.grad for w in m.parameters()]

    class Pair(nn.Module):
        def forward(self, a, n, c):
            return a * c, n, a + 1
    m = Pair()
    m.register_full_backward_hook(lambda module, *gradients: log.append(gradients))
    m(rand(6, grad=True), 3, v)[0].sum().backward()
    log

    class Frozen(Net):
        def train(self, mode=True):
            super().train(mode)
            self.first.eval()
            return log.append(mode)
        def __getattr__(self, name):
            return "made up" if name == "unknown" else super().__getattr__(name)
    m = nn.Sequential(Frozen())
    m.eval().train()
    log, m[0].first.training, m[0].again.training, m[0].unknown
    """)
)

test_refusals = snippet_test(
    on_net(
        """
    m.scale = v
    m.first = v
    m.count = 3
    m.register_buffer("plain", v)
    m.register_buffer("a.b", v)
    m.register_parameter("w", v)
    m.add_module("", m.first)
    m.train("eval")
    m.to(torch.int64)
    m.to("cuda")
    m.cuda()
    m.xpu()
    m.load_state_dict({})
    m.load_state_dict([])
    m.load_state_dict({"scale": v[:1]}, strict=False)
    m.load_state_dict({"scale": 1.0}, strict=False)
    m.get_extra_state()
    nn.Module(1)
    nn.Module()(x)
    nn.Parameter(i)
    """.replace("\n", "; None\n").replace("; None\n", "\n", 1)
    ),
    both_refuse,
)


def test_paddles_own_layers_answer_as_modules_do():
    def use(torch):
        layer = (torch if torch is real_torch else paddle).nn.Identity()
        layer.plain = torch.zeros(2)
        forward = layer._forward_hooks, layer._forward_hooks_with_kwargs
        others = layer._forward_hooks_always_called, layer._forward_pre_hooks_with_kwargs
        layer.register_forward_hook(lambda *seen: seen[-1] + 1, with_kwargs=True, always_call=True)
        layer.register_parameter("weight", torch.nn.Parameter(torch.ones(2)))
        for method in (layer.get_extra_state, lambda: layer.set_extra_state(1)):
            with pytest.raises(RuntimeError):
                method()
        state, missing = {}, []
        layer._save_to_state_dict(state, "a.", False)
        layer._load_from_state_dict(state, "b.", {}, True, missing, [], [])
        sizes = [len(table) for table in (*forward, *others)]
        return (
            layer.train(False).training,
            layer(layer.plain),
            state,
            missing,
            sizes,
            list(layer.buffers()),
        )

    agree(use)

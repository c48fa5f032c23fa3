"""Subclasses of Tensor, and `__torch_function__` on them, on other classes and on modes."""

import textwrap
from pathlib import Path

import pytest
from oracle.snippets import agree, both_refuse, run_ported, snippet_test

# The classes stand in a module, where pickle finds them.
CLASSES = """
    import copy, io, pickle, sys, types
    from torch import overrides
    log = []
    def kinds(*values): return [type(value).__name__ for value in values]
    def seen(call):
        log.clear()
        call()
        return list(log)

    class A(torch.Tensor): pass
    class B(A): pass
    class C(torch.Tensor): pass

    class Logged(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            log.append(func.__name__)
            return super().__torch_function__(func, types, args, kwargs)

    class Unit(torch.Tensor):
        def __new__(cls, data, unit): return super().__new__(cls, data)
        def __init__(self, data, unit): self.offset, self._unit, self.place = "length", unit, 3
        def __repr__(self): return f"{super().__repr__()} in {self._unit}"
        def to(self, *args): return super().to(*args) * 2
        def new_empty(self, size): return super().new_empty(size).as_subclass(Unit)

    class Stateful(torch.Tensor):
        def __getstate__(self): return self.count + 1
        def __setstate__(self, state): self.count = state * 10

    class Odd(torch.Tensor):
        shape = property(lambda self: super().shape[:1])
        def numpy(self): return "none"
        def __mul__(self, other): return "product"
        def __getitem__(self, key): return "item"
        def exp(self): return "power"

    class Weight(nn.Parameter):
        def __new__(cls, data, tag=None):
            made = torch.Tensor._make_subclass(cls, data, True)
            made.tag = tag
            return made
        def to(self, dtype): return Weight(super().to(dtype).detach(), self.tag)

    class Duck:
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            if func is torch.sub or func is torch.Tensor.sub: return NotImplemented
            return [overrides.resolve_name(func), types == (cls,), len(args), sorted(kwargs or {})]
        def __rsub__(self, other): return "reflected"

    class Mode(overrides.TorchFunctionMode):
        def __init__(self, label=""): self.label = label
        def __torch_function__(self, func, types, args=(), kwargs=None):
            log.append(self.label + func.__name__)
            return func(*args, **(kwargs or {}))

    module = sys.modules["snippet"] = types.ModuleType("snippet")
    vars(module).update(globals())
    def saved(value, **options):
        file = io.BytesIO()
        torch.save(value, file)
        file.seek(0)
        with torch.serialization.safe_globals([type(value)]):
            return torch.load(file, **options)
"""


def with_classes(check):
    return lambda snippet: check(textwrap.dedent(CLASSES) + textwrap.dedent(snippet))


test_results_keep_the_class = snippet_test(
    """
    a = x.as_subclass(A); r = a + y, y * a, a.T, a[0], a.to(torch.float64), torch.cat([y, a]), a.data, a.softmax(1), -a; kinds(*r), r
    a = x.as_subclass(A); kinds(*a.max(1), a.max(1).values, *a.split(2), *a, a.shape, a.sum().item(), a.new_zeros(2), torch.zeros_like(a))
    kinds(x.as_subclass(A) + x.as_subclass(B), x.as_subclass(B) + x.as_subclass(A), x[i.abs().as_subclass(A) % 4])
    a = x.as_subclass(A); a.add_(1) is a, a.mul_(2)[0].zero_(), a.as_subclass(torch.Tensor), isinstance(a.as_subclass(torch.Tensor), A)
    r = A([1, 2]), A(x), A(), B(0, 3), torch.Tensor.__new__(A, v); kinds(*r), r
    a = x.as_subclass(B); isinstance(a, torch.Tensor), isinstance(a, A), isinstance(a, C), isinstance(x, A), issubclass(A, torch.Tensor), torch.is_tensor(a), a in {a}, isinstance(a, nn.Parameter)
    torch.manual_seed(0); r = nn.Sequential(nn.Conv2d(4, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(8, 2))(t.as_subclass(A)); kinds(r), r
    a = v.as_subclass(A); repr(a), str(a), f"{a}", len(a), a.tolist(), a.numpy(), np.asarray(a), float(a[0]), a[0] in a, repr(Weight(v))
    a = torch.empty(2, 3, device="meta").as_subclass(A); r = (a + 1).t(); kinds(r), isinstance(r, A), r.shape, r.is_meta, repr(r)
    r = x.as_subclass(A).to("meta"); kinds(r), r.shape, isinstance(torch.zeros_like(r, device="cpu"), A)
    hasattr(A, "astype"), hasattr(x.as_subclass(A), "astype"), "softmax" in dir(torch.Tensor), "astype" in dir(A)
    """,
    with_classes(agree),
)

test_gradients_flow = snippet_test(
    """
    x.requires_grad_(); a = x.as_subclass(A); (a * a).sum().backward(); a.is_leaf, x.grad, kinds(a * a)
    a = torch.Tensor._make_subclass(A, x, True); a.exp().sum().backward(); a.is_leaf, a.grad, isinstance(a.grad, A)
    x.requires_grad_(); h = x * 2; a = h.as_subclass(A); a[0] = 0; a.mul_(y); h.sum().backward(); x.grad
    a = A(x).requires_grad_(); torch.autograd.grad(a.sin().sum(), a)
    w = Weight(x, "t"); w.sum().backward(); torch.optim.Adam([w]).step(); w, w.tag, isinstance(w * 2, Weight), w.to(torch.float64), w.to(torch.float64).tag
    m = nn.Linear(6, 4, bias=False); m.weight = nn.Parameter(x.as_subclass(A)); m(y).sum().backward(); torch.optim.SGD(m.parameters(), 0.1).step(); kinds(m.weight, m(y)), isinstance(m.weight, nn.Parameter), m.state_dict()
    """,
    with_classes(agree),
)

test_members_are_overridden_for_the_user_alone = snippet_test(
    """
    u = Unit(v, "m"); u.offset, u.place, repr(u), str(u), u.to(torch.float64), u.sum()
    o = x.as_subclass(Odd); o.shape, o.numpy(), o * 2, o[0], o.exp(), torch.Tensor.exp(o).tolist(), o.size(), torch.addcmul(o, o, o).tolist(), o.var(1).tolist(), o.tolist()
    """,
    with_classes(agree),
)

test_an_override_sees_each_call_once = snippet_test(
    """
    a = x.as_subclass(Logged); seen(lambda: (a + 1, 2 * a, a / 2, 1 - a, a @ y.T, a < 0, -a, a[0], a.shape, a.T, a.dim(), a.to(torch.int32), torch.var(a), F.linear(y, a), a.tolist(), a.type(), int(a[0, 0])))
    a = x.as_subclass(Logged); seen(lambda: (setattr(a, "requires_grad", False), torch.stack([y, a]), torch.add(y, other=a), nn.init.constant_(a, 1), torch.as_tensor(y)))
    torch.add(x, Duck()), torch.cat([x, Duck()], dim=0), F.softmax(Duck())[:3], x * Duck(), x - Duck(), x.to(Duck())
    overrides.has_torch_function([x, 1]), overrides.has_torch_function_unary(Duck()), overrides.has_torch_function_variadic(x, A(x)), overrides.has_torch_function([Weight(x)])
    F.has_torch_function([A(x)]), F.has_torch_function_unary(x), F.has_torch_function_variadic(x), F.handle_torch_function(torch.sin, [Duck()], 1)
    overrides.handle_torch_function(torch.sin, [1, Duck()], 1, a=2), [overrides.is_tensor_like(value) for value in (x, Duck(), 1)]
    f = overrides.wrap_torch_function(lambda a: [a])(lambda a: a.sin().cos()); f(x), seen(lambda: f(x.as_subclass(Logged)))
    [overrides.is_tensor_method_or_property(f) for f in (torch.add, torch.Tensor.add, torch.Tensor.T.__get__, len)], overrides.resolve_name(torch.Tensor.T.__get__)
    torch.Tensor.grad.__get__ in overrides.get_default_nowrap_functions(), kinds(*torch._tensor._convert([x, 1], A)), isinstance(A, torch._C._TensorMeta)
    kinds(torch.Tensor.__torch_function__.__func__(A, torch.sin, (A,), (x,)), torch._C._disabled_torch_function_impl(torch.sum, (), (A(x),)).item())
    """,
    with_classes(agree),
)

test_modes = snippet_test(
    [
        """
        with Mode("outer "), Mode("inner "):
            depth = len(overrides._get_current_function_mode_stack())
            torch.ones(2).to(torch.float64) + torch.tensor(1)
        x.sin(), log, depth
        """,
        """
        with Mode("mode "), overrides.BaseTorchFunctionMode():
            a = x.as_subclass(Logged)
            a.sin()
            with torch._C.DisableTorchFunctionSubclass(): a.cos()
            with torch._C.DisableTorchFunction(): a.tan()
            F.relu(x), nn.init.uniform_(torch.empty(1))
        log
        """,
        """
        class Failing(overrides.TorchFunctionMode):
            def __torch_function__(self, func, types, args=(), kwargs=None): raise KeyError
        try:
            with Failing(): x.sin()
        except KeyError:
            log.append("raised")
        x.cos(), log
        """,
        """
        import threading
        with Mode():
            thread = threading.Thread(target=lambda: x.sin())
            thread.start(), thread.join()
        log
        """,
    ],
    with_classes(agree),
)

test_copies_keep_the_class_and_the_attributes = snippet_test(
    """
    u = Unit(x, "m").requires_grad_(); r = copy.deepcopy(u), copy.copy(u), pickle.loads(pickle.dumps(u)), saved(u); kinds(*r), r, [(c._unit, c.offset, c.data_ptr() == u.data_ptr()) for c in r]
    s = Stateful(x); s.count = 1; pickle.loads(pickle.dumps(s)).count, saved(s).count
    w = Weight(x, "t"); r = copy.deepcopy(w), pickle.loads(pickle.dumps(w)); [isinstance(c, Weight) for c in r], r, r[1].tag
    """,
    with_classes(agree),
)

test_refusals = snippet_test(
    """
    torch.add(A(x), C(x))
    A(x) + C(x)
    torch.sub(x, Duck())
    x.as_subclass(int)
    torch.Tensor._make_subclass(A, i, True)
    """,
    with_classes(both_refuse),
)


def test_a_class_that_needs_pytorchs_dispatcher_can_be_defined_but_not_made():
    with pytest.raises(NotImplementedError, match="__torch_dispatch__"):
        run_ported("""
            class Traced(torch.Tensor):
                @classmethod
                def __torch_dispatch__(cls, func, types, args=(), kwargs=None): pass
            x.as_subclass(Traced)
        """)


def test_a_stored_instance_still_opens():
    stored = (Path(__file__).parents[1] / "stored" / "subclass.pickle").read_bytes()
    with_classes(run_ported)(f"""
        a = pickle.loads({stored!r})
        assert (type(a), a.tolist(), a.requires_grad, a._unit) == (A, [1, 2], True, "m")
        a
    """)


def test_a_subclass_may_rebuild_its_dictionary():
    with_classes(agree)("""
        a = (rand(3, 2, grad=True) * 1).as_subclass(A).clone()
        row, a.unit = a[0], "m"
        a.__dict__ = {"unit": "km"}
        vars(a).update({k: dict(v) for k, v in vars(a).items() if isinstance(v, dict)})
        a[0] = rand(2, grad=True)
        a.unit, row
    """)

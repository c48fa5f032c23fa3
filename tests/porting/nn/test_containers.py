from oracle.snippets import both_refuse, snippet_test

PARTS = (
    "from collections import OrderedDict; A, B, C = nn.Identity(), nn.Flatten(), nn.Linear(6, 2)\n"
)


def with_parts(lines):
    return [PARTS + line.strip() for line in lines.strip().splitlines()]


test_calls = snippet_test(
    with_parts("""
    m = nn.Sequential(OrderedDict(a=A, b=B, c=C)); repr(m[1:]), m[-1] is m.c, len(m), m[:2](t), repr(nn.Sequential())
    m = nn.Sequential(A, B, C); del m[0]; m[0] = A; repr(m.append(B).insert(-1, C).extend([A])), repr(m.pop(1)), repr(m)
    m = nn.Sequential(A, B); m += nn.Sequential(C); m *= 2; del m[1:3]; repr(m + m), repr(2 * m), m[torch.tensor(1)] is A
    m = nn.ModuleList([A, A, B]); m += [C]; m.insert(1, B); m[0] = C; repr(m), repr(m[::-1]), repr(m + [A]), repr(nn.ModuleList())
    m = nn.ModuleList(modules=iter([A, None, C])); m.pop(0); [repr(item) for item in reversed(m)], list(m.state_dict()), C in m
    m = nn.ModuleDict({"b": A, "a": C}); m.update([("c", B)]); m["d"] = A; del m["b"]; list(m), "a" in m, repr(m.pop("c")), repr(m)
    m = nn.ModuleDict(nn.ModuleDict(dict(a=A))); found = list(m.keys()), len(m.values()), len(m.items()); m.clear(); found, len(m)
    m = nn.ParameterList([x, nn.Parameter(y), 3]); m += [v]; m[0] = d; repr(m), list(m[1:]), m[-1], m.state_dict()
    m = nn.ParameterDict({"b": x, "a": nn.Parameter(y), "c": 1}); repr(m), dict(m.items()), list(m.values()), list(reversed(m))
    m = nn.ParameterDict([("b", x), ("a", y)]); m.setdefault("c", v), m.get("d", 1), m.pop("b"), m.popitem(), list(m.copy()), list(m.fromkeys("xy"))
    m = nn.ParameterDict(OrderedDict(b=x, a=y)); m |= {"c": v}; del m["a"]; list(m | {"e": v}), list({"f": v} | m), m.state_dict()
    m = nn.DataParallel(B, device_ids=[0, 1], dim=1); m(t), m.module is B, m.device_ids, list(nn.DataParallel(C).state_dict())
    """)
)

test_refusals = snippet_test(
    with_parts("""
    nn.Sequential(A, torch.relu)
    nn.Sequential([A, B])
    nn.Sequential(A)[1]
    nn.Sequential(A) * 0
    nn.ModuleList([A])(x)
    nn.ModuleDict({"a.b": A})
    nn.ModuleDict({"keys": A})
    nn.ParameterList(x)
    """),
    both_refuse,
)

"""Reading and writing at indices: what is out of range, and what is recorded."""

import pytest
from oracle.snippets import agree, both_refuse, snippet_test

AT_AN_INDEX = [
    "t[i]",
    "t[:, i]",
    "t[i, i]",
    "t.T[i]",
    "t.bfloat16()[i]",
    "t.__setitem__(i, 1)",
    "t.index_put_((i,), torch.ones(3), accumulate=True)",
    "t.index_select(1, i)",
    "t.index_add_(0, i, torch.ones(2, 3))",
    "t.index_copy_(0, i, torch.ones(2, 3))",
    "t.index_fill_(0, i, 1)",
    "t.gather(0, i[None])",
    "t.scatter_(0, i[None], 1)",
    "t.scatter_reduce_(0, i[None], torch.ones(1, 2), 'amax', include_self=False)",
    "t.take(i)",
    "t.T.take(i)",
    "t.T.put_(i, torch.ones(2))",
]


@pytest.mark.parametrize("call", AT_AN_INDEX)
def test_an_index_outside_the_tensor_is_refused(call):
    for index in (9, -10, 2**40, -(2**63)):
        both_refuse(f"t = torch.zeros(3, 3); i = torch.tensor([0, {index}]); {call}")


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    "change",
    [
        "t = torch.cat([t, t])",
        "t = torch.stack([t, t], 1).flip(0).repeat(2, 1, 2)",
        "t[1:].index_add_(0, i, t[:2] * 3)",
        "t.T.index_copy_(0, i, t[:2] * 3)",
        "t[1:].scatter_(1, i[None], t[:1, :2] * 3)",
        "t.T.put_(i, t[0, :2] * 3)",
        "t[i, None, 1:] += t[2, 1:]",
        "t[t > 3] = t[0, 1] * 3",
        "t[:0, i] = t[0, 1]",
        "t[1:].scatter_reduce_(0, i[None] * 0, t[:1, :2] * 3, 'prod')",
    ],
)
def test_gradients_follow_a_change(change, dtype):
    agree(
        f"a = torch.arange(9.0).to(torch.{dtype}).requires_grad_(); i = torch.tensor([1, 0]); "
        f"t = a.view(3, 3) * 2; row = t[1]; {change}; (t.sum() + row.sum()).backward(); t, a.grad"
    )


test_keys_and_spellings = snippet_test("""
    t = torch.arange(24).view(2, 3, 4); t[torch.tensor([0]) : torch.tensor(2)]
    t = torch.arange(24).view(2, 3, 4); t[None, 1, ..., None, ::2], t[True], t[[1], :, [2]]
    t = torch.arange(6).view(2, 3); t.split(split_size=1), torch.linalg.diagonal(A=t, offset=1)
    t = torch.arange(2).view(1, 1, 1, 1, 1, 1, 2); t.repeat(2, 2, 2, 2, 2, 2, 2)
    torch.empty(0).set_(x.untyped_storage(), 2, (2, 3), (3, 1)), torch.empty(0).set_(x.storage())
""")

import random

import pytest
from oracle.snippets import agree, snippet_test

test_text = snippet_test("""
    repr(x), str(t), repr(i), repr(b), repr(d), repr(v[0]), f"{x}", f"{v[0]}", f"{v[0]:>8.2f}"
    repr(torch.zeros(0)), repr(torch.zeros(0, 2)), repr(i[:0]), repr(torch.zeros(2)), f"{i[0, 0]:03d}"
    repr(x.cfloat() * 1j + 1), repr(x.cdouble()), repr(x.half()), repr(x.bfloat16()), repr(i.byte())
    repr(torch.tensor([1, torch.nan, -torch.inf])), repr(torch.tensor([0.5, torch.inf, 0, -0.0]))
    repr(torch.tensor([torch.nan])), repr(torch.tensor([1e9, 1])), repr(torch.tensor(1e-5))
    repr(torch.arange(2000)), repr(rand(40, 40)), repr(rand(7, 20, 8)), repr(rand(2, 600))
    z = rand(2, grad=True); repr(z), repr(z + z), repr(z * z), repr(z.sum()), repr(z.exp().double())
    repr(nn.Parameter(x)), str(nn.Parameter(i, requires_grad=False)), f"{nn.Parameter(v[0])}"
    repr(torch.eye(2).to_sparse()), repr(torch.eye(2, dtype=torch.int32).to_sparse_csr())
""")


@pytest.mark.parametrize("seed", range(60))
def test_random_tensors_under_random_options(seed):
    rng = random.Random(seed)
    shape = [rng.choice([1, 2, 5, 9, 30]) for _ in range(rng.randrange(4))]
    options = {
        "precision": rng.choice([None, 1, 7]),
        "threshold": rng.choice([None, 10]),
        "edgeitems": rng.choice([None, 1, 2]),
        "linewidth": rng.choice([None, 30, 120]),
        "profile": rng.choice([None, None, "short"]),
        "sci_mode": rng.choice([None, None, True, False]),
    }
    finish = rng.choice(["", ".round()", ".long()", ".double()", ".abs()", ".requires_grad_()"])
    agree(f"""
        z = (rand(*{shape}) * 2.0 ** {rng.choice([-20, -3, 0, 0, 4, 12, 30])}){finish}
        torch.set_printoptions(**{options})
        text = repr(z)
        torch.set_printoptions(profile="default")
        text
    """)

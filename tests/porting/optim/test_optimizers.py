import copy
import warnings

import pytest
import torch
from oracle import ledger
from oracle.sampling import pick
from oracle.snippets import PORTED, both_refuse, snippet_test
from oracle.specials import Special
from oracle.values import snapshot, to_port
from oracle.verdicts import judge, report
from tensorcompat.paddle._base.namespace import torch as port
from torch.testing._internal.common_optimizers import optim_db

__builtins__ = PORTED

# These two need a closure or a lookup: see test_training_tools.py.
STEPWISE = [info for info in optim_db if info.name not in ("LBFGS", "SparseAdam")]


def train(library, name, settings, dtype):
    """Eight steps on parameters of several shapes, with a save and a restore after the fourth."""
    carry = to_port if library is port else copy.deepcopy
    generator = torch.Generator().manual_seed(0)

    def noise(shape):
        return carry(torch.randn(shape, dtype=dtype, generator=generator))

    last = [(1, 2), (2, 2)] if name == "Muon" else [(), (2,)]
    params = [noise((3, 4)), noise((2, 3)).T, *map(noise, last)]

    def make():
        groups = [{"params": params[:2]}, {"params": params[2:], "lr": 0.05}]
        return getattr(library.optim, name)(groups, **carry(settings))

    optimizer = make()
    for step in range(8):
        for param in params[: 3 + step % 2]:
            param.grad = noise(tuple(param.shape))
        optimizer.step()
        optimizer.zero_grad()
        if step == 3:
            saved, optimizer = optimizer.state_dict(), make()
            optimizer.load_state_dict(saved)
    state = optimizer.state_dict()["state"]
    return snapshot([params, {number: dict(sorted(state[number].items())) for number in state}])


@pytest.mark.parametrize("info", STEPWISE, ids=lambda info: info.name)
def test_samples(info):
    problems = []
    special = Special(tolerance=2e-2) if info.name == "Muon" else Special()  # it works in bfloat16
    for dtype in [torch.float32, torch.float64] + [torch.complex64] * info.supports_complex:
        for sample in pick(info.optim_inputs_func("cpu"), f"{info.name}{dtype}"):
            call = (info.name, sample.kwargs, dtype)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                want = train(torch, *call)
            attempt = (f"torch.optim.{info.name}", lambda call=call: train(port, *call), want)
            problems += [f"{found} <- {call}" for found in judge([attempt], special)]
    report(problems)
    assert f"torch.optim.{info.name}" in ledger.NAMES


test_settings_are_pytorchs = snippet_test(
    [f"o = torch.optim.{info.name}([x]); repr(o), o.state_dict()['state']" for info in optim_db]
)

test_uses = snippet_test(
    [
        """
    w = rand(3, grad=True)
    optimizer = torch.optim.SGD([("w", w)], 0.1, 0.9)
    def closure():
        optimizer.zero_grad(set_to_none=False)
        loss = (w * w).sum()
        loss.backward()
        return loss
    [optimizer.step(closure) for _ in range(3)], w, optimizer.state_dict()
    """,
        """
    from torch.optim.optimizer import required

    class Sign(torch.optim.Optimizer):
        def __init__(self, params, lr=required):
            super().__init__(params, dict(lr=lr))

        @torch.no_grad()
        def step(self):
            for group in self.param_groups:
                for param in group["params"]:
                    self.state[param]["seen"] = self.state[param].get("seen", 0) + 1
                    param.add_(param.grad.sign(), alpha=-group["lr"])

    a, c = rand(3, grad=True), rand(2, grad=True)
    optimizer = Sign([a], lr=0.5)
    optimizer.add_param_group({"params": c, "lr": 0.1})
    (a.sum() * c.sum()).backward()
    optimizer.step()
    a, c, optimizer.state_dict()
    """,
        """
    import copy
    w = rand(3, grad=True)
    optimizer = torch.optim.AdamW([w], lr=np.float32(0.5))
    w.sum().backward()
    optimizer.step()
    copy.deepcopy(optimizer).state_dict()["state"], w
    """,
    ]
)

test_bad_settings_are_refused = snippet_test(
    """
    torch.optim.SGD(x, lr=0.1)
    torch.optim.SGD([], lr=0.1)
    torch.optim.SGD([x], lr=-1)
    torch.optim.SGD([x], nesterov=True)
    torch.optim.SGD([rand(2, grad=True) * 2])
    torch.optim.SGD([{"params": [x]}, {"params": [x]}])
    torch.optim.Adam([x], betas=(1.0, 0.9))
    torch.optim.SGD([x]).load_state_dict(torch.optim.SGD([x, y]).state_dict())
""",
    check=both_refuse,
)

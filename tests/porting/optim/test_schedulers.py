import pytest
import torch
from oracle.snippets import agree, both_refuse, snippet_test
from tensorcompat.paddle._base.namespace import torch as port

JUMPING = [
    "S.StepLR(o, 3, 0.5)",
    "S.MultiStepLR(o, [2, 5, 5], gamma=0.5)",
    "S.ExponentialLR(o, 0.9)",
    "S.ConstantLR(o, 0.25, 4)",
    "S.LinearLR(o, 0.2, 0.8, 6)",
    "S.PolynomialLR(o, 7, 2.0)",
    "S.CosineAnnealingLR(o, 4, eta_min=0.01)",
    "S.CosineAnnealingWarmRestarts(o, 3)",
    "S.CosineAnnealingWarmRestarts(o, 2, 2, 0.01)",
    "S.LambdaLR(o, [lambda n: 0.9**n, lambda n: 1 / (n + 1)])",
    "S.MultiplicativeLR(o, lambda n: 0.9)",
    "S.CyclicLR(o, 0.01, [0.1, 0.2], 2, 3)",
    "S.CyclicLR(o, 0.01, 0.1, 2, mode='triangular2', cycle_momentum=False)",
    "S.CyclicLR(o, 0.01, 0.1, 3, mode='exp_range', gamma=0.9)",
    "S.CyclicLR(o, 0.01, 0.1, 3, scale_fn=lambda n: 1 / (n + 1), scale_mode='iterations')",
    "S.OneCycleLR(o, 0.5, total_steps=14)",
    "S.OneCycleLR(o, [0.5, 1], epochs=2, steps_per_epoch=7, three_phase=True, anneal_strategy='linear')",
]
COMBINED = [
    "S.ChainedScheduler([S.ConstantLR(o, 0.5, 3), S.ExponentialLR(o, 0.9)])",
    "S.SequentialLR(o, [S.LinearLR(o, 0.1, total_iters=3), S.CosineAnnealingLR(o, 6)], [3])",
    "S.SequentialLR(o, [S.ConstantLR(o), S.StepLR(o, 2), S.LambdaLR(o, lambda n: n)], [2, 7])",
]
OPTIMIZER = """
S = torch.optim.lr_scheduler
o = torch.optim.{}([{{"params": [torch.ones(1)]}}, {{"params": [torch.ones(1)], "lr": 0.3}}], lr=0.1)
def settings():
    o.step()
    keys = ("lr", "momentum", "betas")
    return np.hstack([s.get_last_lr(), *(g.get(k, 0) for g in o.param_groups for k in keys)])
"""


@pytest.mark.parametrize("optimizer", ["SGD", "Adam"])
@pytest.mark.parametrize("make", JUMPING + COMBINED)
def test_rates_step_by_step(make, optimizer):
    agree(
        OPTIMIZER.format(optimizer) + f"s = {make}\n[(settings(), s.step()) for _ in range(14)]",
        tolerance=1e-9,
    )


@pytest.mark.parametrize("make", JUMPING)
def test_rates_at_a_given_epoch(make):
    agree(
        OPTIMIZER.format("SGD") + f"s = {make}\n[(s.step(n), settings()) for n in (5, 1, 12)]",
        tolerance=1e-9,
    )


@pytest.mark.parametrize("make", JUMPING)
def test_resuming_with_last_epoch(make):
    resumed = f"{make[:-1]}, last_epoch=4)"
    steps = "[(settings(), s.step()) for _ in range(5)]"
    agree(OPTIMIZER.format("SGD") + f"s = {make}\n{steps}\ns = {resumed}\n{steps}", tolerance=1e-9)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("make", JUMPING + COMBINED)
def test_a_state_from_torch_carries_on(make):
    def build(library):
        groups = [{"params": [library.ones(1)]}, {"params": [library.ones(1)]}]
        optimizer = library.optim.SGD(groups, lr=0.1)
        return optimizer, eval(make, {"S": library.optim.lr_scheduler, "o": optimizer})

    (real_optimizer, real), (optimizer, ours) = build(torch), build(port)
    for _ in range(4):
        real.step()
    optimizer.load_state_dict(real_optimizer.state_dict())
    ours.load_state_dict(real.state_dict())
    ours.load_state_dict(ours.state_dict())
    for _ in range(6):
        real.step()
        ours.step()
        assert ours.get_last_lr() == pytest.approx(real.get_last_lr())


test_other_uses = snippet_test(
    [
        OPTIMIZER.format("SGD") + f"s = S.ReduceLROnPlateau(o, {options})\n"
        "[(s.step(torch.tensor(m)), settings()) for m in (3, 2, 2, 2, 2.5, 1, 1, 1, 1, 1, 4, 4, 4, 4)]"
        for options in ("patience=1", "'max', 0.5, 0, 0.6, 'abs', 1, [0.02, 0.1]")
    ]
    + [
        OPTIMIZER.format("SGD")
        + f"""
class Warmup(S.{base}):
    def get_lr(self):
        return [base * min(1, self._step_count / 3) for base in self.base_lrs]
s = Warmup(o)
[(settings(), s.step(), s.last_epoch) for _ in range(4)]
"""
        for base in ("LRScheduler", "_LRScheduler")
    ]
)

test_bad_settings_are_refused = snippet_test(
    [
        OPTIMIZER.format("SGD") + call
        for call in (
            "S.StepLR(object(), 1)",
            "S.StepLR(o, 1, last_epoch=3)",
            "S.LambdaLR(o, [abs])",
            "S.OneCycleLR(o, 0.1)",
            "S.ReduceLROnPlateau(o, factor=2)",
            "S.SequentialLR(o, [S.StepLR(o, 1)], [1])",
        )
    ],
    check=both_refuse,
)

"""LBFGS, SparseAdam, hooks, rates that are tensors, and weight averaging."""

import pytest
from oracle.snippets import agree, both_refuse, snippet_test


@pytest.mark.parametrize("search", [None, "strong_wolfe"])
@pytest.mark.parametrize("options", ["", "max_iter=4, history_size=2", "lr=0.3, max_eval=5"])
@pytest.mark.parametrize(
    "loss",
    ["(30 * (w[1:] - w[:-1] ** 2) ** 2).sum() + (1 - w).square().sum()", "(d @ w).cosh().sum()"],
)
def test_lbfgs_tries_the_same_points(search, options, loss):
    agree(
        f"""
        w, unused, seen = rand(6, grad=True, dtype="float64"), rand(2, grad=True, dtype="float64"), []
        def make():
            return torch.optim.LBFGS([w, unused], line_search_fn={search!r}, {options})
        def closure():
            o.zero_grad()
            loss = {loss}
            loss.backward()
            seen.append(loss.item())
            return loss
        o = make()
        first = o.step(closure)
        saved, o = o.state_dict(), make()
        o.load_state_dict(saved)
        o.step(closure)
        first, seen[:15], sorted(o.state[w]), o.state_dict()["param_groups"]
    """,
        tolerance=1e-4,
    )


@pytest.mark.parametrize(
    "table", ["Embedding(6, 3, 0, sparse=True)", "EmbeddingBag(6, 3, sparse=True)"]
)
def test_sparse_adam_moves_only_the_rows_that_were_used(table):
    agree(f"""
        table = nn.{table}
        table.weight.data = rand(6, 3)
        o = torch.optim.SparseAdam(table.parameters(), 0.1)
        for rows, factor in ([0, 1, 2, 2], 1), ([3, 1], 1), ([2], 0), ([5, 0], 2):
            o.zero_grad()
            (table(torch.tensor([rows])).square().sum() * factor).backward()
            o.step()
        table.weight, o.state_dict()
    """)


def test_hooks_run_around_a_step_and_around_saving():
    agree("""
        import copy
        from torch.optim.optimizer import register_optimizer_step_post_hook, register_optimizer_step_pre_hook
        class Mine(torch.optim.Optimizer):
            def step(self, word="plain"):
                log.append(word)
        log, o = [], Mine([x], {})
        note = lambda word, value=None: lambda *args: (log.append((word, len(args))), value)[1]
        o.register_step_pre_hook(note("pre", ((o,), {"word": "changed"})))
        o.register_step_post_hook(note("post"))
        with register_optimizer_step_pre_hook(note("all pre")), register_optimizer_step_post_hook(note("all post")):
            o.step()
        o.register_state_dict_pre_hook(note("second"))
        o.register_state_dict_pre_hook(note("first"), prepend=True)
        o.register_state_dict_post_hook(lambda o, state: {**state, "more": 1})
        o.register_load_state_dict_pre_hook(lambda o, state: log.append(state.pop("more")))
        o.register_load_state_dict_post_hook(note("loaded"))
        saved = o.state_dict()
        o.load_state_dict(saved)
        copy.deepcopy(o).step()
        log, saved
    """)


@pytest.mark.parametrize(
    "scheduler", ["StepLR(o, 2)", "CosineAnnealingLR(o, 4)", "LambdaLR(o, lambda n: 1 / (n + 1))"]
)
def test_a_rate_that_is_a_tensor_stays_that_tensor(scheduler):
    agree(f"""
        rate, w, rates = torch.tensor(0.1), rand(3), []
        o = torch.optim.Adam([w], rate)
        s = torch.optim.lr_scheduler.{scheduler}
        for _ in range(5):
            w.grad = rand(3)
            o.step(), s.step(), rates.append(s.get_last_lr())
        w, rate, rates, o.param_groups[0]["lr"] is rate
    """)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "'cpu', use_buffers=True",
        "avg_fn=S.get_ema_avg_fn(0.7)",
        "avg_fn=S.get_swa_avg_fn()",
        "multi_avg_fn=S.get_ema_multi_avg_fn(0.7)",
        "multi_avg_fn=S.get_swa_multi_avg_fn()",
    ],
)
def test_weight_averaging(options):
    agree(f"""
        S = torch.optim.swa_utils
        model = nn.Sequential(nn.Linear(6, 2), nn.BatchNorm1d(2))
        mean = S.AveragedModel(model, {options})
        for _ in range(3):
            for param in model.parameters():
                param.data = rand(*param.shape)
            model(x), mean.update_parameters(model)
        before = {{name: value.clone() for name, value in mean.state_dict().items()}}
        S.update_bn([(x, 0), y], mean.eval())
        before, mean.state_dict(), mean(x)
    """)


@pytest.mark.parametrize("options", ["0.01, 3", "[0.2], 4, 'linear'", "0.01, 0"])
def test_annealing_to_the_averaging_rate(options):
    agree(f"""
        o = torch.optim.SGD([x], 0.1)
        s = torch.optim.swa_utils.SWALR(o, {options})
        [(s.get_last_lr(), o.step(), s.step()) for _ in range(6)]
    """)


test_aliases_of_types_annotate = snippet_test(
    [
        "from torch.optim.optimizer import ParamsT, StateDict; StateDict == dict[str, __import__('typing').Any], ParamsT is None"
    ]
)

test_bad_use_is_refused = snippet_test(
    """
    torch.optim.LBFGS([{"params": [x]}, {"params": [y]}])
    torch.optim.LBFGS([x.requires_grad_()], line_search_fn="other").step(lambda: (x.sum().backward(), x.sum())[1])
    torch.optim.Muon([v])
    torch.optim.Rprop([x], etas=(1.1, 1.2))
    torch.optim.Adafactor([x], d=0.5)
    torch.optim.Adam([x], lr=v.abs())
    x.grad = y; torch.optim.SparseAdam([x]).step()
    o = torch.optim.SGD([x]); o.register_step_pre_hook(lambda *args: 1); o.step()
    torch.optim.swa_utils.get_ema_avg_fn(2)
""",
    check=both_refuse,
)

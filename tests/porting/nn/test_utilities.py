from oracle.snippets import both_refuse, snippet_test

NET = """
    m = nn.Sequential(nn.Linear(6, 4), nn.Linear(4, 3))
    def load(m):
        m.load_state_dict({name: rand(*w.shape) for name, w in m.state_dict().items()})
    load(m)
    m(x).square().sum().backward()
    utils, P, new = nn.utils, nn.utils.parametrize, nn.utils.parametrizations
"""


def on_net(calls, then):
    return [f"{NET}    result = {call.strip()}\n    {then}" for call in calls.strip().splitlines()]


test_clipping = snippet_test(
    on_net(
        """
        utils.clip_grad_norm_(m.parameters(), 0.5), utils.clip_grad_norm_(m.parameters(), 9)
        utils.clip_grad_norm_(m[0].bias, norm_type="inf", max_norm=1, foreach=False)
        utils.clip_grad_norm(m.parameters(), 2, 1), utils.clip_grad_norm_([], 1)
        m[0].bias.grad.fill_(torch.nan), utils.clip_grad_norm_(m.parameters(), 1)
        utils.clip_grad_value_(m.parameters(), clip_value=3)
        utils.clip_grads_with_norm_(m.parameters(), 1, utils.get_total_norm([x, y], 3))
        utils.parameters_to_vector(m.parameters()), utils.vector_to_parameters(t.flatten(), m.parameters())
        utils.skip_init(nn.Linear, 2, 3, bias=False).weight.shape
        torch.norm_except_dim(t), torch.norm_except_dim(t, 1, -1), torch._weight_norm(x, v[None], 1)
        """,
        "result, [(w, w.grad) for w in m.parameters()]",
    )
)

NORMALISED = """
        utils.weight_norm(m[0]), utils.weight_norm(m[1], dim=None)
        utils.spectral_norm(m[0], n_power_iterations=2), utils.spectral_norm(m[1], dim=1)
        new.weight_norm(m[0], "weight", 1), new.weight_norm(m[1], "bias")
        new.spectral_norm(m[0]), new.spectral_norm(m[1], "bias")
"""
test_normalised_weights_train = snippet_test(
    on_net(
        NORMALISED,
        "import copy; load(m); m.zero_grad(); a = m(x) + m(y); a.sum().backward()\n"
        "    a, m.eval()(x), m.state_dict(), [w.grad for w in m.parameters()], repr(m)",
    )
)
test_removal = snippet_test(
    on_net(
        """
        utils.weight_norm(m[0]), load(m), utils.remove_weight_norm(m[0])
        utils.spectral_norm(m[0]), load(m), utils.remove_spectral_norm(m[0], name="weight")
        new.weight_norm(m[0]), load(m), P.remove_parametrizations(m[0], "weight")
        P.register_parametrization(m[0], "bias", nn.Tanh()), P.remove_parametrizations(m[0], "bias")
        P.register_parametrization(m[0], "bias", nn.Tanh()), P.remove_parametrizations(m[0], "bias", False)
        new.weight_norm(m[0]).load_state_dict(dict(weight_g=x[:, :1], weight_v=y, bias=x[:, 0]))
        new.weight_norm(m[0]), setattr(m[0], "weight", y)
        """,
        "m(x), m.state_dict(), repr(m), P.is_parametrized(m[0])",
    )
)
test_parametrizations = snippet_test(
    [
        NET
        + """
    import copy
    from torch.nn.utils.spectral_norm import SpectralNorm
    from torch.nn.utils.weight_norm import WeightNorm
    for function in (nn.Tanh(), nn.Softplus()):
        P.register_parametrization(m[0], "weight", function)
    with P.cached():
        same = m[0].weight is m[0].weight
    twin = copy.deepcopy(m)
    hooks = utils.weight_norm(m[1])._forward_pre_hooks.values()
    kinds = [(isinstance(hook, WeightNorm), isinstance(hook, SpectralNorm)) for hook in hooks]
    chain = isinstance(m[0].parametrizations.weight, P.ParametrizationList)
    same, twin(x), kinds, chain, P.type_before_parametrizations(twin[0]) is nn.Linear
    """,
        NET
        + """
    m = nn.AdaptiveLogSoftmaxWithLoss(6, 10, [2, 3, 7], 2, head_bias=True)
    load(m)
    result = m(x, torch.tensor([0, 9, 2, 8]))
    result.loss.backward()
    result, m(v, j[0, 0]), m.log_prob(x), m.predict(y), [w.grad for w in m.parameters()], repr(m)
    """,
    ]
)
test_refusals = snippet_test(
    on_net(
        """
        m[0].bias.grad.fill_(torch.inf), utils.clip_grad_norm_(m.parameters(), 1, 2, True)
        utils.remove_weight_norm(m[0])
        utils.weight_norm(utils.weight_norm(m[0]))
        P.register_parametrization(m[0], "weight", nn.Flatten(0))
        nn.AdaptiveLogSoftmaxWithLoss(6, 10, [3, 2])
        """,
        "result",
    ),
    both_refuse,
)

test_fusing = snippet_test(
    [
        f"""
    m = nn.Sequential(nn.{layer}, nn.BatchNorm1d(3)).eval()
    m.load_state_dict({{name: rand(*w.shape).abs() for name, w in m.state_dict().items()}})
    nn.utils.{call}.state_dict(keep_vars=True)
    """
        for layer, call in [
            ("Conv1d(2, 3, 2, bias=False)", "fuse_conv_bn_eval(*m)"),
            ("ConvTranspose1d(2, 3, 2)", "fuse_conv_bn_eval(*m, transpose=True)"),
            ("Linear(2, 3)", "fuse_linear_bn_eval(*m)"),
        ]
    ]
)

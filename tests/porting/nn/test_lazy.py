from oracle.snippets import snippet_test

LAYERS = {
    "Linear(3)": "t",
    "Linear(out_features=3, bias=False)": "v",
    **{
        f"{kind}{rank}d({arguments})": input
        for rank, input in enumerate(["t[0]", "t", "t.view(2, 4, 6, 2, 3)"], 1)
        for kind, arguments in [
            ("Conv", "4, 2, groups=2"),
            ("ConvTranspose", "6, 2, 2, groups=2"),
            ("BatchNorm", "1e-3"),
            ("InstanceNorm", "momentum=0.2"),
        ]
    },
}

test_sizes_come_from_the_first_call_or_a_state_dict = snippet_test(
    [
        f"""
    m = nn.Lazy{layer}
    other, weight, text = nn.Lazy{layer}, m.weight, repr(m)
    lazy = nn.parameter.is_lazy(weight), isinstance(weight, nn.UninitializedParameter)
    m({input})
    if "Instance" in text:  # torch cannot run one whose sizes were loaded
        other({input})
    other.load_state_dict({{name: rand(*w.shape).abs() for name, w in m.state_dict().items()}})
    other({input}), other.state_dict(), text, lazy, repr(m), weight is m.weight, nn.parameter.is_lazy(weight)
    """
        for layer, input in LAYERS.items()
    ]
)

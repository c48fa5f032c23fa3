import pytest
from oracle.snippets import agree, both_refuse, snippet_test


@pytest.mark.parametrize(
    ("layer", "call"),
    [
        ("Conv1d(6, 4, 4, padding='same', padding_mode='circular', bias=False)", "t[0]"),
        ("Conv2d(4, 4, (2, 3), padding='same', dilation=(1, 2), padding_mode='reflect')", "t"),
        ("Conv2d(4, 8, 3, 2, (1, 2), groups=4, padding_mode='replicate')", "t[0]"),
        ("Conv2d(np.int64(4), 2, [3, 1], [1], 'valid', dtype=torch.float64)", "t.double()"),
        ("Conv3d(2, 2, 2, padding=1, padding_mode='reflect', device='cpu')", "t"),
        ("ConvTranspose1d(4, 2, 3, 2, 1, 1, 2, False, 2)", "x"),
        ("ConvTranspose2d(4, 2, 3, stride=3, padding=1)", "t, output_size=(17, 18)"),
        ("ConvTranspose2d(4, 2, 3, 2, dilation=2)", "t, torch.Size([2, 2, 16, 15])"),
        ("ConvTranspose3d(2, 1, 2, 2)", "t, output_size=[1, 9, 12, 13]"),
    ],
)
def test_layer_options(layer, call):
    agree(f"""
        m = nn.{layer}
        m.load_state_dict({{name: rand(*w.shape) for name, w in m.state_dict().items()}})
        out = m({call})
        repr(m), out, torch.autograd.grad(out, list(m.parameters()), rand(*out.shape))
    """)


test_spellings = snippet_test("""
    torch.convolution(t, rand(2, 4, 3, 3), None, [1], [1], [1], False, [0], 1)
    torch.convolution(t, rand(4, 2, 3, 3), v[:2], [2, 2], [1, 1], [1, 1], True, [1, 0], 1)
    torch.conv_tbc(t[0], rand(3, 6, 2), v[:2], 1), F.conv_tbc(t[0], rand(1, 6, 2), v[:2])
    F.conv2d(t[:0], rand(2, 4, 3, 3)), F.conv1d(i, j.reshape(2, 4, 3), padding="same")
    isinstance(nn.ConvTranspose2d(1, 1, 1), (nn.Conv2d,)), issubclass(nn.Conv1d, nn.modules.conv._ConvNd)
    issubclass(nn.ConvTranspose1d, nn.modules.conv._ConvTransposeNd)
    (u := nn.modules.utils)._pair(2), u._pair([1, 2, 3]), u._single(1), u._triple(0), u._quadruple(None)
    nn.modules.utils._ntuple(3)(2), nn.modules.utils._reverse_repeat_tuple((1, 2), 2)
    {name: getattr(nn.common_types, name).__args__ for name in dir(nn.common_types) if name[:5] in ("_size", "_rati")}
    F.pad(x, (1, 0, 0, 2)), F.pad(i, [1, -2], value=2.7), F.pad(b, (1, 1), value=1), F.pad(x, ())
    F.pad(d, (1, 1), value=0.1), F.pad(x, (0, 1), value=-np.inf), F.pad(x[:0], (0, 0, 1, 1), value=2)
    F.pad(t, (2, -1, -1, 1), "circular"), F.pad(i, (2, 1), "reflect"), F.pad(x, torch.tensor([1, 2]).tolist())
    nn.ReflectionPad1d([1, 2])(x), nn.ZeroPad2d(1).value, isinstance(nn.ZeroPad2d(1), nn.ConstantPad2d)
    """)

test_bad_calls_are_refused = snippet_test(
    """
    F.conv2d(t, rand(2, 3, 3, 3))
    F.conv2d(t, rand(2, 4, 7, 7))
    F.conv2d(t, rand(2, 4, 3, 3), v)
    F.conv2d(t, rand(2, 4, 3, 3, dtype="float64"))
    F.conv2d(x, rand(2, 4, 3, 3))
    F.conv2d(t, rand(2, 4, 3, 3), padding=(1, 1, 2, 2))
    F.conv2d(t, rand(2, 4, 3, 3), padding=-1)
    F.conv_transpose2d(t, rand(4, 4, 3, 3), output_padding=1)
    nn.Conv2d(4, 6, 3, groups=4)
    nn.Conv2d(4, 4, 3, stride=2, padding="same")
    nn.Conv2d(4, 4, 3, padding_mode="edge")
    nn.ConvTranspose2d(4, 4, 3, padding_mode="reflect")
    nn.ConvTranspose2d(4, 4, 3, 2)(t, output_size=(20, 20))
    F.pad(x, (1,))
    F.pad(x, (6, 0), "reflect")
    F.pad(x, (1, 1), "reflect", 1)
    F.pad(t, (1, 1), "replicate")
    """,
    check=both_refuse,
)

"""Unchanged models give their shapes in names on the meta device, and torch's at any numbers."""

import pytest
from oracle.snippets import agree, run_ported
from tensorcompat import Dim

SETUP = f"""
from tensorcompat import Dim
def zoo(file):
    scope = {{"__name__": "builtins", "__builtins__": __builtins__}}
    exec(open({__file__.rpartition("test_")[0]!r} + f"zoo/{{file}}.py").read(), scope)
    return scope
def image(*shape):
    return torch.empty(shape)
def words(*shape):
    return torch.empty(shape, dtype=torch.long)
def gpt(**settings):
    scope = zoo("attention")
    return scope["GPT"](scope["Config"](**settings))
"""
B, L, H, W = map(Dim, "BLHW")

# Each is a call in names, and the shape that it gives.
CASES = {
    "zoo('convolutional')['ResNet']()(image(B, 3, 32, 32))": (B, 5),
    "zoo('convolutional')['ResNet']()(image(B, 3, H, W))": (B, 5),
    "zoo('convolutional')['ResNet']().eval()(image(B, 3, H, W))": (B, 5),
    "zoo('encoders')['ViT']()(image(B, 3, 16, 16))": (B, 5),
    "zoo('encoders')['ViT']().eval()(image(B, 3, 16, 16))": (B, 5),
    "zoo('encoders')['Bert']()(words(B, L), words(B, L))[0]": (B, L, 11),
    "zoo('encoders')['Bert']()(words(B, L), words(B, L))[1]": (B, 8),
    "zoo('encoders')['Classifier']()(words(B, L))": (B, 3),
    "gpt()(words(B, L))[0]": (B, L, 11),
    "gpt(fused=True)(words(B, L))[0]": (B, L, 11),
    "gpt().logits(words(B, L))[:, [-1], :]": (B, 1, 11),
    "F.cross_entropy(gpt().logits(words(B, L)).view(-1, 11), words(B, L).view(-1), ignore_index=-1)": (),
    "zoo('sequential')['WordModel']('LSTM')(words(L, 3))": (3 * L, 11),
    "nn.GRU(4, 5, 2, batch_first=True)(image(B, L, 4))[1]": (2, B, 5),
    "nn.LSTM(4, 5, bidirectional=True)(image(L, B, 4))[0]": (L, B, 10),
    "nn.Transformer(8, 2, 1, 1, 8)(image(L, B, 8), image(H, B, 8), tgt_mask=nn.Transformer.generate_square_subsequent_mask(H), tgt_is_causal=True)": (H, B, 8),
    "nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 8, batch_first=True), 1, enable_nested_tensor=False).eval()(image(B, L, 8), src_key_padding_mask=words(B, L) == 0)": (B, L, 8),
    "nn.MultiheadAttention(8, 2)(*[image(L, B, 8)] * 3)[1]": (B, L, L),
    "nn.Conv1d(2, 3, 3)(image(B, 2, L))": (B, 3, L - 2),
    "nn.Conv2d(2, 3, 3, padding='same')(image(B, 2, H, W))": (B, 3, H, W),
    "nn.ConvTranspose2d(2, 3, 2, 2)(image(B, 2, H, W))": (B, 3, 2 * H, 2 * W),
    "F.avg_pool2d(image(B, 2, H, W), 2)": (B, 2, H // 2, W // 2),
    "F.max_pool2d(image(B, 2, H, W), 2, ceil_mode=True)": (B, 2, (H + 1) // 2, (W + 1) // 2),
    "F.adaptive_avg_pool2d(image(B, 2, H, W), 3)": (B, 2, 3, 3),
    "F.interpolate(image(B, 2, H, W), scale_factor=2)": (B, 2, 2 * H, 2 * W),
    "F.interpolate(image(B, 2, 4, 4), (H, W), mode='bilinear')": (B, 2, H, W),
    "F.pad(image(B, 2, L), (1, 2), 'reflect'), F.pad(image(B, L), (1, 2))": None,
    "nn.GroupNorm(2, 4)(image(B, 4, L)), nn.InstanceNorm1d(4)(image(B, 4, L))": None,
    "nn.RMSNorm(4)(image(B, L, 4)), nn.BatchNorm1d(4)(image(B, 4))": None,
    "image(B, L).mean(), image(B, L).var(1), image(B, L).max(1)[0], image(B, L).cumsum(1)": None,
    "image(L, L).tril(), image(B, L).repeat(2, 1), torch.einsum('bl,hl->bh', image(B, L), image(H, L))": None,
    "image(B, L)[:, 1:], image(B, L)[:, -1], image(B, L).gather(1, words(B, 1)), torch.arange(1, L + 1)": None,
    "torch.stack([image(B, L)] * 2, 1), torch.cat([image(B, L), image(B, 1)], 1), image(B, 4).chunk(2, 1)[0]": None,
    "image(B, L).sum(1) / L, words(B) + L, torch.full((B,), L), torch.arange(L, dtype=torch.float)": None,
    "torch.randn(B, L), torch.full((B, L), 1), torch.eye(L), F.dropout(image(B, L)), torch.outer(image(B), image(L))": None,
}  # fmt: skip
VALUES = {"B": 2, "L": 7, "H": 36, "W": 29}


def traced(call, sizes):
    return f"""{SETUP}
B, L, H, W = {sizes}
with torch.device("meta"):
    found = {call}
found = found if isinstance(found, tuple) else (found,)
assert all(each.is_meta for each in found)
"""


@pytest.mark.parametrize("call", CASES)
def test_the_shape_in_names_is_torchs_at_numbers(call):
    shapes = run_ported(traced(call, "map(Dim, 'BLHW')") + "[[*each.shape] for each in found]")
    assert CASES[call] is None or shapes["value"] == [[*CASES[call]]]
    numbers = [
        [size.subs(**VALUES) if isinstance(size, Dim) else size for size in shape]
        for shape in shapes["value"]
    ]
    agree(
        traced(call, [*VALUES.values()])
        + f"assert [[*each.shape] for each in found] == {numbers}\n0"
    )


def test_sizes_that_do_not_fit_are_both_named():
    with pytest.raises(RuntimeError, match=r"\bB\b.*\bL\b"):
        run_ported(traced("image(B, L) + image(L, B)", "map(Dim, 'BLHW')") + "0")

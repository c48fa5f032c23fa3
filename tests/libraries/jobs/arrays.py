"""einops and safetensors."""

import einops
import safetensors.torch
import torch
from einops.layers.torch import EinMix, Rearrange, Reduce


def rearranged():
    x = torch.randn(2, 4, 6, requires_grad=True)
    packed, shapes = einops.pack([x, x[:, 0]], "b * c")
    layers = torch.nn.Sequential(
        Rearrange("b h (w p) -> b w (h p)", p=2),
        EinMix("b w c -> b w d", "c d", "d", c=8, d=3),
        Reduce("b w d -> b d", "max"),
    )
    layers(x).sum().backward()
    return [
        einops.rearrange(x, "b h (w p) -> (b p) w h", p=3),
        einops.rearrange([x, x], "n b h w -> b (n h) w"),
        [einops.reduce(x, "b h w -> h", how) for how in ("min", "max", "sum", "mean", "prod")],
        einops.repeat(x, "b h w -> b (r h) w c", r=2, c=2),
        einops.einsum(x, x, "b i c, b j c -> b i j"),
        einops.unpack(packed, shapes, "b * c"),
        einops.parse_shape(x, "b _ w"),
        x.grad,
    ]


def _tensors():
    names = ["float32", "float64", "float16", "bfloat16"]
    names += ["int64", "int32", "int16", "int8", "uint8", "bool"]
    tensors = {name: (torch.rand(3, 4) * 9).to(getattr(torch, name)) for name in names}
    return {**tensors, "scalar": torch.tensor(1.5), "empty": torch.zeros(0, 2)}


def _tied():
    model = torch.nn.Sequential(torch.nn.Embedding(5, 3), torch.nn.Linear(3, 5))
    model[1].weight = model[0].weight
    return model


def write_safetensors(folder):
    tensors = _tensors()
    safetensors.torch.save_file(tensors, folder / "all.safetensors", {"note": "kept"})
    safetensors.torch.save_model(_tied(), folder / "tied.safetensors")
    return safetensors.torch.save(tensors)


def read_safetensors(folder):
    path, model = folder / "all.safetensors", _tied()
    torch.nn.init.zeros_(model[0].weight)
    safetensors.torch.load_model(model, folder / "tied.safetensors")
    with safetensors.safe_open(path, "pt") as file:
        parts = file.metadata(), file.get_tensor("bfloat16"), file.get_slice("float32")[1:, :2]
    whole = safetensors.torch.load_file(path), safetensors.torch.load(path.read_bytes())
    return [dict(sorted(tensors.items())) for tensors in whole], parts, model.state_dict()

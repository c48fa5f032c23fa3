"""Models and helpers in plain PyTorch. This file runs on torch and on the port."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

_generator = np.random.default_rng(0)


def rand(*shape, dtype=torch.float32):
    return torch.from_numpy(_generator.random(shape, "float32")).to(dtype, copy=True)


def randint(high, *shape):
    return torch.from_numpy(_generator.integers(0, high, shape)).clone()


def backward(result):
    result.sum().backward()


def gradients(result, inputs):
    result = result[0] if isinstance(result, tuple) else result
    if not getattr(result, "requires_grad", False):
        raise TypeError("the result has no gradient")
    ones = torch.ones_like(result)
    return torch.autograd.grad(result, inputs, ones, retain_graph=True, allow_unused=True)


def convolution(inputs, outputs, size, stride=1, groups=1, activation=nn.ReLU):
    layer = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), *([activation()] if activation else []))


def classifier(layers, width):
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, 10))


class Residual(nn.Module):
    def __init__(self, *body, shortcut=None):
        super().__init__()
        self.body, self.shortcut = nn.Sequential(*body), shortcut or nn.Identity()

    def forward(self, x):
        return self.body(x) + self.shortcut(x)


def resnet18():
    layers, width = [convolution(3, 64, 3)], 64
    for outputs in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = outputs // width
        first = convolution(width, outputs, 3, stride)
        second = convolution(outputs, outputs, 3, activation=None)
        shortcut = convolution(width, outputs, 1, 2, activation=None) if stride == 2 else None
        layers += [Residual(first, second, shortcut=shortcut), nn.ReLU(inplace=True)]
        width = outputs
    return classifier(layers, width)


def mobilenet_v2():
    stages = [(1, 16, 1, 1), (6, 24, 2, 1), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1)]
    stages += [(6, 160, 3, 2), (6, 320, 1, 1)]
    layers, width = [convolution(3, 32, 3, activation=nn.ReLU6)], 32
    for expansion, outputs, count, first_stride in stages:
        for stride in [first_stride] + [1] * (count - 1):
            hidden = width * expansion
            body = (
                convolution(width, hidden, 1, activation=nn.ReLU6),
                convolution(hidden, hidden, 3, stride, hidden, nn.ReLU6),
                convolution(hidden, outputs, 1, activation=None),
            )
            layers.append(Residual(*body) if width == outputs else nn.Sequential(*body))
            width = outputs
    return classifier([*layers, convolution(width, 1280, 1, activation=nn.ReLU6)], 1280)


class ShuffleUnit(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        half, self.left = outputs // 2, None
        if inputs != outputs:
            depthwise = convolution(inputs, inputs, 3, 2, inputs, None)
            self.left = nn.Sequential(depthwise, convolution(inputs, half, 1))
        self.right = nn.Sequential(
            convolution(inputs if self.left else half, half, 1),
            convolution(half, half, 3, 2 if self.left else 1, half, None),
            convolution(half, half, 1),
        )

    def forward(self, x):
        left, right = (self.left(x), x) if self.left else x.chunk(2, dim=1)
        x = torch.cat([left, self.right(right)], 1)
        batch, channels, height, width = x.shape
        x = x.view(batch, 2, channels // 2, height, width).transpose(1, 2).contiguous()
        return x.view(batch, channels, height, width)


def shufflenet_v2():
    widths = [24] + [116] * 4 + [232] * 8 + [464] * 4
    units = map(ShuffleUnit, widths, widths[1:])
    return classifier([convolution(3, 24, 3), *units, convolution(464, 1024, 1)], 1024)


def style_network():
    def stage(inputs, outputs, size, stride=1):
        layers = nn.ReflectionPad2d(size // 2), nn.Conv2d(inputs, outputs, size, stride)
        return *layers, nn.InstanceNorm2d(outputs, affine=True), nn.ReLU()

    return nn.Sequential(
        *stage(3, 32, 9),
        *stage(32, 64, 3, 2),
        *stage(64, 128, 3, 2),
        *(Residual(*stage(128, 128, 3), *stage(128, 128, 3)[:-1]) for _ in range(5)),
        nn.Upsample(scale_factor=2),
        *stage(128, 64, 3),
        nn.Upsample(scale_factor=2),
        *stage(64, 32, 3),
        *stage(32, 3, 9)[:2],
    )


class CausalAttention(nn.Module):
    def __init__(self, width, heads=4):
        super().__init__()
        self.qkv, self.out, self.heads = nn.Linear(width, 3 * width), nn.Linear(width, width), heads

    def forward(self, x):
        batch, length, width = x.shape
        parts = self.qkv(x).split(width, dim=2)
        q, k, v = (part.view(batch, length, self.heads, -1).transpose(1, 2) for part in parts)
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        return self.out(mixed.transpose(1, 2).contiguous().view(batch, length, width))


class GPT(nn.Module):
    def __init__(self, words=1000, width=128):
        super().__init__()
        self.words, self.positions = nn.Embedding(words, width), nn.Embedding(128, width)
        self.blocks = nn.Sequential()
        for _ in range(4):
            expand, contract = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
            self.blocks.append(Residual(nn.LayerNorm(width), CausalAttention(width)))
            self.blocks.append(Residual(nn.LayerNorm(width), expand, nn.GELU(), contract))
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, words, bias=False)

    def forward(self, tokens):
        x = self.words(tokens) + self.positions(torch.arange(tokens.size(1)))
        return self.head(self.norm(self.blocks(x)))


class ViT(nn.Module):
    """Its table of positions is resized to the picture."""

    def __init__(self, width=192):
        super().__init__()
        self.patches = nn.Conv2d(3, width, 4, 4)
        self.token = nn.Parameter(torch.randn(1, 1, width))
        self.positions = nn.Parameter(torch.randn(1, width, 8, 8))
        layer = nn.TransformerEncoderLayer(
            width, 3, 4 * width, activation="gelu", batch_first=True, norm_first=True
        )
        self.encoder = nn.TransformerEncoder(layer, 4, enable_nested_tensor=False)
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 10))

    def forward(self, x):
        x = self.patches(x)
        x = x + F.interpolate(self.positions, x.shape[2:], mode="bilinear")
        x = torch.cat([self.token.expand(x.size(0), -1, -1), x.flatten(2).transpose(1, 2)], 1)
        return self.head(self.encoder(x)[:, 0])


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.head = nn.Embedding(1000, 128), nn.Linear(128, 1000)
        self.lstm = nn.LSTM(128, 128, 2, batch_first=True)

    def forward(self, tokens):
        return self.head(self.lstm(self.words(tokens))[0])


def transformer():
    layer = nn.TransformerEncoderLayer(128, 4, 512, batch_first=True)
    encoder = nn.TransformerEncoder(layer, 2)
    return nn.Sequential(nn.Embedding(1000, 128), encoder, nn.Linear(128, 1000))


def training_step(model, x):
    """Images train with SGD and text with AdamW, as they usually do."""
    if x.is_floating_point():
        optimizer, labels = torch.optim.SGD(model.parameters(), 1e-4, 0.9), randint(10, len(x))
    else:
        optimizer, labels = torch.optim.AdamW(model.parameters(), 1e-4), x.flatten()

    def step():
        optimizer.zero_grad()
        y = model(x)
        loss = F.mse_loss(y, x) if y.shape == x.shape else F.cross_entropy(y.flatten(0, -2), labels)
        loss.backward()
        optimizer.step()

    return step


def prediction(model, x):
    model.eval()
    return torch.no_grad()(lambda: model(x))


@torch.no_grad()
def generate(model, tokens, count):
    for _ in range(count):
        tokens = torch.cat([tokens, model(tokens)[:, -1].argmax(-1, keepdim=True)], 1)
    return tokens.tolist()


def write_rows(weight):
    """Recorded writes, while a view of every row is alive."""
    table = torch.zeros(len(weight), 4)
    rows = [table[index] for index in range(len(table))]
    for index in range(len(rows)):
        table[index] = weight[index]
    return table

"""Image classifiers."""

import math
from collections import OrderedDict
from functools import partial

import torch
import torch.nn as nn
import torch.nn.functional as F
import torch.utils.checkpoint as cp
from torch import Tensor
from torch.nn import init


class Residual(nn.Module):
    expansion: int = 2

    def __init__(self, width_in: int, width: int, stride: int = 1, norm=nn.BatchNorm2d) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(width_in, width, 1, bias=False)
        self.bn1 = norm(width)
        self.conv2 = nn.Conv2d(width, width * 2, 3, stride, padding=1, groups=2, bias=False)
        self.bn2 = norm(width * 2)
        self.relu = nn.ReLU(inplace=True)
        self.downsample = None
        if stride != 1 or width_in != width * 2:
            self.downsample = nn.Sequential(
                nn.Conv2d(width_in, width * 2, 1, stride), norm(width * 2)
            )

    def forward(self, x: Tensor) -> Tensor:
        identity = x if self.downsample is None else self.downsample(x)
        out = self.relu(self.bn1(self.conv1(x)))
        out = self.bn2(self.conv2(out))
        out += identity
        return self.relu(out)


class PaddedShortcut(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.conv = nn.Conv2d(width, 2 * width, kernel_size=(3, 3), stride=2, padding=1)
        self.shortcut = lambda x: F.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, width // 2, width // 2))

    def forward(self, x):
        out = self.conv(x)
        out += self.shortcut(x)
        return F.relu(out, inplace=True)


class ResNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, 8, 7, 2, 3, bias=False),
            nn.BatchNorm2d(8, momentum=0.3),
            nn.ReLU(True),
            nn.MaxPool2d(kernel_size=3, stride=2, padding=1),
        )
        self.stages = nn.Sequential(Residual(8, 4), Residual(8, 6, 2), PaddedShortcut(12))
        self.avgpool = nn.AdaptiveAvgPool2d((1, 1))
        self.fc = nn.Linear(24, 5)
        for m in self.modules():
            if isinstance(m, nn.Conv2d):
                init.kaiming_normal_(m.weight, mode="fan_out", nonlinearity="relu")
            elif isinstance(m, nn.modules.batchnorm._BatchNorm | nn.GroupNorm):
                init.constant_(m.weight, 1)
                init.zeros_(m.bias)

    def forward(self, x):
        return self.fc(torch.flatten(self.avgpool(self.stages(self.stem(x))), 1))


class ConvNormActivation(nn.Sequential):
    def __init__(self, a, b, size=1, stride=1, groups=1, activation=nn.ReLU6):
        norm = partial(nn.BatchNorm2d, eps=1e-3, momentum=0.01)
        layers = [nn.Conv2d(a, b, size, stride, size // 2, groups=groups, bias=False), norm(b)]
        super().__init__(*layers, activation(inplace=True))
        self.out_channels = b


class Excite(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.fc = nn.Sequential(nn.Linear(width, 4), nn.SiLU(True), nn.Linear(4, width))

    def forward(self, x):
        b, c, _, _ = x.size()
        gate = F.hardsigmoid(self.fc(x.mean((2, 3))), inplace=True).view(b, c, 1, 1)
        return x * gate.expand_as(x)


class MobileNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = ConvNormActivation(3, 8, 3, 2, activation=nn.Hardswish)
        self.inverted = nn.Sequential(
            ConvNormActivation(8, 16),
            ConvNormActivation(16, 16, 5, groups=16),
            Excite(16),
            nn.Conv2d(16, 8, 1),
        )
        self.branch = ConvNormActivation(4, 4, 3, groups=4, activation=nn.LeakyReLU)
        self.classifier = nn.Sequential(nn.Dropout(0.0, inplace=True), nn.Linear(8, 5))
        self.apply(self._initialise)

    @staticmethod
    def _initialise(m):
        if isinstance(m, nn.Conv2d):
            fan = m.kernel_size[0] * m.kernel_size[1] * m.out_channels
            m.weight.data.normal_(0, math.sqrt(2.0 / fan))
            if m.bias is not None:
                m.bias.data.zero_()
        elif m.__class__.__name__.find("BatchNorm") != -1:
            m.weight.data.fill_(1)

    def forward(self, x):
        x = self.stem(x)
        x = x + self.inverted(x)
        kept, changed = x.chunk(2, dim=1)
        x = torch.cat((kept, self.branch(changed)), 1)
        n, c, h, w = x.data.size()
        x = torch.transpose(x.view(n, 2, c // 2, h, w), 1, 2).contiguous().view(n, -1, h, w)
        return self.classifier(F.avg_pool2d(x, x.size()[3]).view(x.size(0), -1))


class DenseBlock(nn.ModuleDict):
    _version = 2

    def __init__(self, width, growth):
        super().__init__()
        for i in range(2):
            parts = OrderedDict(norm=nn.BatchNorm2d(width + i * growth), relu=nn.ReLU(inplace=True))
            parts["conv"] = nn.Conv2d(width + i * growth, growth, 3, padding="same", dilation=i + 1)
            self.add_module(f"layer{i + 1}", nn.Sequential(parts))

    @torch.jit.unused
    def saving_memory(self, layer, features):
        return cp.checkpoint(lambda *xs: layer(torch.cat(xs, 1)), *features, use_reentrant=True)

    def forward(self, x):
        features = [x]
        for _, layer in self.items():
            if not torch.jit.is_scripting() and any(t.requires_grad for t in features):
                features.append(self.saving_memory(layer, features))
            else:
                features.append(layer(torch.cat(features, 1)))
        return torch.cat(features, 1)


class Inception(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 4, (1, 7), padding=(0, 3))
        self.norm = nn.LocalResponseNorm(3)
        self.pool = nn.MaxPool2d(3, stride=2, ceil_mode=True)
        self.dense = DenseBlock(8, 2)
        self.head = nn.Sequential(nn.AdaptiveAvgPool2d(3), nn.Flatten(), nn.Linear(108, 5))

    def forward(self, x):
        channels = [torch.unsqueeze(x[:, i], 1) * (0.2 + i / 9) - 0.1 for i in range(3)]
        x = self.pool(self.norm(F.elu(self.conv(torch.cat(channels, 1)))))
        x = torch.cat([F.avg_pool2d(x, 3, 1, 1), F.max_pool2d(x, 3, stride=1, padding=1)], dim=1)
        return F.log_softmax(self.head(self.dense(x)), dim=1)


class ConvNeXt(nn.Module):
    def __init__(self, width=8):
        super().__init__()
        self.stem = nn.Conv2d(3, width, kernel_size=4, stride=4)
        self.weight, self.bias = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))
        self.depthwise = nn.Conv2d(width, width, 7, padding=3, groups=width, padding_mode="reflect")
        self.mlp = nn.Sequential(nn.LayerNorm(width, 1e-6), nn.Linear(width, width), nn.GELU())
        self.gamma = nn.Parameter(0.5 * torch.ones(width), requires_grad=True)
        self.head = nn.Linear(width, 5)
        self.head.weight.data.mul_(0.5)
        self.rates = [rate.item() for rate in torch.linspace(0, 0.1, 3)]

    def forward(self, x):
        x = self.stem(x)
        centred = x - x.mean(1, keepdim=True)
        x = centred / torch.sqrt(centred.pow(2).mean(1, keepdim=True) + 1e-6)
        x = self.weight[:, None, None] * x + self.bias[:, None, None]
        y = self.mlp(self.depthwise(x).permute(0, 2, 3, 1))
        size = torch.norm(y, p=2, dim=(1, 2), keepdim=True)
        y = self.gamma * y * (size / (size.mean(dim=-1, keepdim=True) + 1e-6))
        keep = x.new_empty((x.shape[0],) + (1,) * (x.ndim - 1)).bernoulli_(1 - self.rates[0])
        return self.head((x + y.permute(0, 3, 1, 2) * keep.div_(0.9)).mean([-2, -1]))


def classifier(cls, criterion):
    def case(rand, randint):
        labels = randint(5, 4)
        return cls(), (rand(4, 3, 32, 32),), lambda output: criterion(output, labels)

    return case


CASES = {
    "resnet": classifier(ResNet, nn.CrossEntropyLoss()),
    "mobilenet": classifier(MobileNet, nn.CrossEntropyLoss(label_smoothing=0.1)),
    "inception": classifier(Inception, F.nll_loss),
    "convnext": classifier(ConvNeXt, F.cross_entropy),
}

"""Models that produce images or signals."""

import math

import numpy as np
import torch
from torch import einsum, nn
from torch.autograd import Variable
from torch.nn import functional as F
from torch.nn.utils import spectral_norm, weight_norm


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.time = nn.Linear(8, 8)
        self.first = nn.Sequential(nn.Conv2d(1, 4, 3, padding=1), nn.InstanceNorm2d(4, affine=True))
        self.down = nn.Sequential(nn.MaxPool2d(2), nn.Conv2d(4, 4, 3, 1, 1), nn.GroupNorm(2, 4))
        self.to_qkv = nn.Conv2d(4, 12, 1, bias=False)
        self.up = nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True)
        self.learned_up = nn.ConvTranspose2d(4, 4, 3, stride=2, padding=1, output_padding=1)
        self.last = nn.Sequential(nn.ReflectionPad2d(1), nn.Conv2d(12, 2, 3), nn.PReLU())
        betas = torch.linspace(1e-4, 0.02, 10, dtype=torch.float64)
        self.register_buffer("kept", torch.cumprod(1.0 - betas, axis=0).to(torch.float32))

    def forward(self, x, t):
        rates = torch.exp(torch.arange(4, device=x.device) * -(math.log(10000) / 3))
        angles = t[:, None] * rates[None, :]
        scale, shift = self.time(torch.cat((angles.sin(), angles.cos()), dim=-1))[
            ..., None, None
        ].chunk(2, 1)
        skip = self.first(x * self.kept.gather(-1, t).reshape(-1, 1, 1, 1).sqrt())
        low = F.silu(self.down(skip) * (scale + 1) + shift)
        q, k, v = (part.flatten(2) for part in self.to_qkv(low).chunk(3, dim=1))
        scores = einsum("b d i, b d j -> b i j", q, k)
        scores = scores - scores.amax(dim=-1, keepdim=True).detach()
        low = low + einsum("bij,bdj->bdi", scores.softmax(dim=-1), v).reshape(*low.shape)
        high = torch.cat([self.up(low), self.learned_up(low)], dim=1)
        dy, dx = skip.size()[2] - high.size()[2], skip.size()[3] - high.size()[3]
        high = F.pad(high, [dx // 2, dx - dx // 2, dy // 2, dy - dy // 2])
        return F.interpolate(self.last(torch.cat([skip, high], dim=1)), size=(16, 16))


def unet(rand, randint):
    truth = randint(2, 3, 16, 16)

    def loss(logits):
        wanted, found = F.one_hot(truth, 2).permute(0, 3, 1, 2).float(), F.softmax(logits, dim=1)
        both, either = (wanted * found).sum(dim=(-1, -2)), (wanted + found).sum(dim=(-1, -2))
        either = torch.where(either == 0, both, either)
        return F.cross_entropy(logits, truth) + 1 - (2 * both / either).mean()

    return UNet(), (rand(3, 1, 13, 11), randint(10, 3)), loss


class Autoencoder(nn.Module):
    """Variational, with a quantised code."""

    def __init__(self):
        super().__init__()
        self.encode = nn.Sequential(nn.Linear(16, 12), nn.BatchNorm1d(12, 0.8), nn.LeakyReLU(0.2))
        self.mu, self.logvar = nn.Linear(12, 4), nn.Linear(12, 4)
        self.codes = nn.Embedding(6, 4)
        self.codes.weight.data.uniform_(-1, 1)
        self.decode = nn.Linear(4, int(np.prod((4, 4))))
        self.register_buffer("usage", torch.zeros(6))

    def forward(self, x, noise):
        hidden = self.encode(x.view(-1, 16))
        mu, logvar = self.mu(hidden), self.logvar(hidden)
        z = noise.mul(logvar.mul(0.5).exp_()).add_(mu)
        table = self.codes.weight
        distances = torch.sum(z**2, dim=1, keepdim=True) + (table**2).sum(1) - 2 * z @ table.t()
        chosen = torch.zeros(len(z), 6).to(z).scatter_(1, distances.argmin(1).unsqueeze(1), 1)
        if self.training:
            self.usage.data.mul_(0.9).add_(chosen.sum(0), alpha=0.1)
        code = torch.matmul(chosen, table)
        commitment = F.mse_loss(code.detach(), z) + F.mse_loss(code, z.detach())
        return torch.sigmoid(self.decode(z + (code - z).detach())), mu, logvar, commitment


def autoencoder(rand, randint):
    images = rand(8, 1, 4, 4).sigmoid()

    def loss(output):
        copy, mu, logvar, commitment = output
        divergence = -0.5 * torch.sum(1 + logvar - mu.pow(2) - logvar.exp())
        error = F.binary_cross_entropy(copy, images.view(-1, 16), reduction="sum")
        return (error + divergence) / len(images) + commitment

    return Autoencoder(), (images, rand(8, 4)), loss


def weights_init(m):
    name = m.__class__.__name__
    if name.find("Conv") != -1:
        nn.init.normal_(m.weight.data, 0.0, 0.2)
    elif name.find("BatchNorm") != -1:
        m.weight.data.normal_(1.0, 0.02)
        m.bias.data.fill_(0)


class Adversaries(nn.Module):
    def __init__(self):
        super().__init__()
        self.generator = nn.Sequential(
            *(nn.ConvTranspose2d(5, 8, 4, 1, 0, bias=False), nn.BatchNorm2d(8), nn.ReLU(True)),
            *(nn.Conv2d(8, 4, 3, 1, 1), nn.PixelShuffle(2), nn.Tanh()),
        )
        self.critic = nn.Sequential(
            spectral_norm(nn.Conv2d(1, 4, 4, 2, 1)),
            nn.LeakyReLU(0.2, inplace=True),
            nn.Conv2d(4, 1, 4, 1, 0, bias=False),
        )
        self.apply(weights_init)

    def forward(self, noise, real):
        fake = self.generator(noise)
        penalty = torch.zeros(())
        if self.training:
            mixed = Variable(0.3 * real + 0.7 * fake.data, requires_grad=True)
            score = self.critic(mixed)
            (slope,) = torch.autograd.grad(score, mixed, torch.ones_like(score), create_graph=True)
            penalty = ((slope.view(len(real), -1).norm(2, dim=1) - 1) ** 2).mean()
        return self.critic(fake).view(-1, 1).squeeze(1), self.critic(real).view(-1), penalty


def adversaries(rand, randint):
    def loss(output):
        fake, real, penalty = output
        label = torch.full((4,), 1, dtype=fake.dtype, device=fake.device)
        fooled = nn.BCEWithLogitsLoss()(fake, label)
        return fooled + nn.BCELoss()(real.sigmoid(), torch.zeros(4).fill_(0.1)) + penalty

    model = Adversaries()
    model.critic(rand(1, 1, 8, 8))  # the first vectors are random, and may give a tiny estimate
    return model, (rand(4, 5, 1, 1), rand(4, 1, 8, 8)), loss


@torch.jit.script
def gate(x: torch.Tensor, width: int) -> torch.Tensor:
    return torch.tanh(x[:, :width, :]) * torch.sigmoid(x[:, width:, :])


class CausalConvolutions(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(
            weight_norm(nn.Conv1d(3, 6, 2, padding=2**i, dilation=2**i)) for i in range(3)
        )
        self.layers[0].weight.data.normal_(0, 0.01)
        self.up = weight_norm(nn.ConvTranspose1d(3, 1, 4, 2, padding=1))

    def forward(self, x):
        total = 0
        for layer in self.layers:
            x = x + gate(layer(x)[:, :, : -layer.padding[0]].contiguous(), 3)
            total += x
        total /= len(self.layers)
        return self.up(total)


def signal(rand, randint):
    wanted = rand(2, 1, 24)
    return CausalConvolutions(), (rand(2, 3, 12),), lambda found: F.l1_loss(found, wanted)


CASES = {"unet": unet, "autoencoder": autoencoder, "adversaries": adversaries, "signal": signal}

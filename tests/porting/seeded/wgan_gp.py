"""A Wasserstein GAN with a gradient penalty, on pictures of 8 by 8."""

import torch
from torch import nn

BATCH = 8

torch.manual_seed(0)
painter = nn.Sequential(
    nn.Linear(6, 64),
    nn.Unflatten(1, (4, 4, 4)),
    nn.BatchNorm2d(4),
    nn.SiLU(),
    nn.ConvTranspose2d(4, 1, 4, 2, 1),
    nn.Tanh(),
)
critic = nn.Sequential(
    nn.Conv2d(1, 4, 3, 2, 1),
    nn.GELU(),
    nn.Dropout2d(0.1),
    nn.Flatten(),
    nn.LayerNorm(64),
    nn.Linear(64, 16),
    nn.Tanh(),
    nn.Linear(16, 1, bias=False),
)
optimizers = {
    net: torch.optim.Adam(net.parameters(), 1e-3, (0.5, 0.9)) for net in (painter, critic)
}


def step(net, loss):
    optimizers[net].zero_grad()
    loss.backward()
    optimizers[net].step()
    return loss.item()


for _ in range(50):
    real = torch.rand(BATCH, 1, 8, 1).bernoulli().expand(-1, -1, -1, 8) - 0.5
    fake = painter(torch.randn(BATCH, 6))
    between = torch.lerp(real, fake.detach(), torch.rand(BATCH, 1, 1, 1)).requires_grad_()
    (gradient,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    penalty = (gradient.flatten(1).norm(dim=1) - 1).square().mean()
    critic_loss = step(critic, critic(fake.detach()).mean() - critic(real).mean() + 10 * penalty)
    print(f"loss {critic_loss:.6f} {step(painter, -critic(fake).mean()):.6f}")

"""An ordinary PyTorch training script. It runs unchanged both ways:

    python examples/train_classifier.py
    tensorcompat run examples/train_classifier.py

A checkpoint from either (--save) can be resumed by the other (--resume).
"""

import argparse

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

SIDE = 12


def strokes(count, seed):
    """Noisy pictures of one line each: across, down, or along either diagonal."""
    rng = np.random.default_rng(seed)
    labels, offsets = rng.integers(4, size=count), rng.integers(-3, 4, size=count)
    row, column = np.indices((SIDE, SIDE)) - SIDE // 2
    lines = np.stack([row, column, row - column, row + column])[labels] == offsets[:, None, None]
    pictures = lines + rng.normal(scale=0.3, size=lines.shape)
    return TensorDataset(torch.from_numpy(pictures).float().unsqueeze(1), torch.from_numpy(labels))


class Classifier(nn.Module):
    def __init__(self, width=16):
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(1, width, 3, padding=1, bias=False),
            nn.BatchNorm2d(width),
            nn.ReLU(inplace=True),
        )
        self.block = nn.Conv2d(width, width, 3, padding=1)
        self.head = nn.Linear(width, 4)

    def forward(self, x):
        x = F.max_pool2d(self.stem(x), 2)
        x = x + F.gelu(self.block(x))
        return self.head(x.amax(dim=(2, 3)))


@torch.no_grad()
def accuracy(model, loader):
    model.eval()
    right = sum(model(x).max(1).indices.eq(y).sum().item() for x, y in loader)
    return right / len(loader.dataset)


def main():
    parser = argparse.ArgumentParser(description="Tell the direction of a line in a noisy picture.")
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--resume", metavar="FILE", help="start from this checkpoint")
    parser.add_argument("--save", metavar="FILE", help="write a checkpoint at the end")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model = Classifier().to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01, weight_decay=0.05)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, step_size=2, gamma=0.5)
    parts = {"model": model, "optimizer": optimizer, "scheduler": scheduler}
    if arguments.resume:
        for name, state in torch.load(arguments.resume, map_location=device).items():
            parts[name].load_state_dict(state)

    train = DataLoader(strokes(512, seed=0), batch_size=32)
    test = DataLoader(strokes(256, seed=1), batch_size=128)
    for _ in range(arguments.epochs):
        model.train()
        total = 0.0
        for x, y in train:
            loss = F.cross_entropy(model(x.to(device)), y.to(device))
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), max_norm=1.0)
            optimizer.step()
            total += loss.item()
        scheduler.step()
        score = accuracy(model.cpu(), test)
        model.to(device)
        print(f"epoch {scheduler.last_epoch}  loss {total / len(train):.6f}  accuracy {score:.1%}")

    if arguments.save:
        torch.save({name: part.state_dict() for name, part in parts.items()}, arguments.save)


if __name__ == "__main__":
    main()

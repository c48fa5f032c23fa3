"""An ordinary script for torchrun. Each rank leaves its weights in the folder that it is given."""

import os
import sys

import numpy as np
import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

dist.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
rank = dist.get_rank()
torch.manual_seed(0)
data = TensorDataset(torch.randn(50, 1, 6, 6), torch.randint(3, (50,)))
sampler = DistributedSampler(data)
torch.manual_seed(1 + rank)
layers = [nn.Conv2d(1, 4, 3, bias=False), nn.BatchNorm2d(4), nn.ReLU(), nn.Dropout(0.2)]
model = DistributedDataParallel(nn.Sequential(*layers, nn.Flatten(), nn.Linear(64, 3)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
losses = []
for epoch in range(3):
    sampler.set_epoch(epoch)
    for images, labels in DataLoader(data, 5, sampler=sampler):
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        dist.all_reduce(loss)
        losses.append(loss.item())
variables = "RANK LOCAL_RANK WORLD_SIZE LOCAL_WORLD_SIZE GROUP_RANK ROLE_RANK ROLE_WORLD_SIZE"
np.savez(
    os.path.join(sys.argv[1], f"{rank}.npz"),
    losses=losses,
    environment=[int(os.environ[name]) for name in variables.split()],
    **{name: x.numpy() for name, x in model.state_dict().items()},
)
dist.destroy_process_group()

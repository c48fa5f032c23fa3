"""Accelerate's training loop, for torchrun. Each rank leaves its weights in a folder."""

import os
import sys

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list, gather_object, set_seed
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

accelerator = Accelerator(cpu=True, gradient_accumulation_steps=2)
set_seed(0)
data = TensorDataset(torch.randn(45, 6), torch.randint(3, (45,)))
set_seed(1, device_specific=True)
model = nn.Sequential(nn.Linear(6, 16), nn.Tanh(), nn.Dropout(0.1), nn.Linear(16, 3))
optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
schedule = torch.optim.lr_scheduler.StepLR(optimizer, 4, 0.5)
model, optimizer, loader, schedule = accelerator.prepare(
    model, optimizer, DataLoader(data, 4, shuffle=True), schedule
)
assert isinstance(model, nn.parallel.DistributedDataParallel)
losses, predictions = [], []
for _ in range(2):
    for inputs, labels in loader:
        with accelerator.accumulate(model):
            loss = nn.functional.cross_entropy(logits := model(inputs), labels)
            accelerator.backward(loss)
            if accelerator.sync_gradients:
                accelerator.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        losses.append(accelerator.reduce(loss.detach(), "mean").item())
        predictions.append(accelerator.gather_for_metrics(logits.detach()))
accelerator.wait_for_everyone()
accelerator.save_state(state := os.path.join(sys.argv[1], "state"))
accelerator.wait_for_everyone()
accelerator.load_state(state)
rank = accelerator.process_index
np.savez(
    os.path.join(sys.argv[1], f"{rank}.npz"),
    losses=losses,
    predictions=torch.cat(predictions).numpy(),
    objects=gather_object([rank]) + broadcast_object_list([rank + 5]),
    **{name: x.numpy() for name, x in accelerator.unwrap_model(model).state_dict().items()},
)
accelerator.end_training()

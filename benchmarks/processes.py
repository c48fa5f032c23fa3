"""A step of DistributedDataParallel on two processes, against torch's over gloo, on loopback."""

import functools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Floors, Row, Section, installed

SCRIPT = """
import json, sys, time
import torch
import torch.distributed as dist
from torch import nn

def block(inputs, outputs):
    return nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()

MODELS = {
    "a small MLP": lambda: (
        nn.Sequential(nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10)), torch.randn(64, 784)
    ),
    "an MLP of 50 MB": lambda: (
        nn.Sequential(*[nn.Linear(1024, 1024) for _ in range(12)]), torch.randn(16, 1024)
    ),
    "a convolutional network": lambda: (
        nn.Sequential(*block(3, 32), *block(32, 64), nn.MaxPool2d(2), *block(64, 64)),
        torch.randn(8, 3, 32, 32),
    ),
    "a transformer": lambda: (
        nn.TransformerEncoder(nn.TransformerEncoderLayer(128, 4, 512, batch_first=True), 4),
        torch.randn(4, 64, 128),
    ),
}

def main(rank):
    dist.init_process_group("gloo", sys.argv[1], rank=rank, world_size=2)
    best = {}
    for name, make in MODELS.items():
        module, batch = make()
        model = nn.parallel.DistributedDataParallel(module)
        optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)
        times = []
        while len(times) < (100 if name == "a small MLP" else 10):
            dist.barrier()
            start = time.perf_counter(), time.process_time()
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()
            times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
        best[name] = list(map(min, zip(*times[2:])))
    if rank == 0:
        print(json.dumps(best))
    dist.destroy_process_group()

torch.ones(1)  # so that the forked ranks find everything imported
torch.multiprocessing.start_processes(main, nprocs=2, start_method="fork")
"""
MODELS = ["a small MLP", "an MLP of 50 MB", "a convolutional network", "a transformer"]


@functools.cache
def best_steps(*launcher: str) -> dict[str, list[float]]:
    """By model, the seconds of rank 0's best step: on the clock, and of the CPU."""
    with tempfile.TemporaryDirectory() as folder:
        (script := Path(folder, "steps.py")).write_text(SCRIPT)
        command = [sys.executable, *launcher, str(script), Path(folder, "meeting").as_uri()]
        environment = {**os.environ, "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
        found: dict[str, list[float]] = json.loads(
            subprocess.check_output(command, env=environment)
        )
    return found


def seconds(model: str, clock: int, *launcher: str) -> float:
    return best_steps(*launcher)[model][clock]


def sections() -> Iterator[Section]:
    if installed("torch") and installed("paddle"):
        for clock, kind in enumerate(["elapsed", "CPU"]):
            rows = [
                Row(
                    model,
                    functools.partial(seconds, model, clock, "-m", "tensorcompat", "run"),
                    bare=functools.partial(seconds, model, clock),
                )
                for model in MODELS
            ]
            title = f"A step on two processes, {kind} time"
            yield Section(title, rows, Floors(over_bare=2), max_rounds=1, baseline="torch")

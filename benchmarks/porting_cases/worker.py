"""One side of harness/twins.py: runs each line that it reads, and answers with what that cost."""

import os
import re
import sys
import tempfile
import time
import warnings
from pathlib import Path

import torch
from workloads import *  # noqa: F403


def deployed(model, *inputs):
    """A prediction, which on the port is by the exported program. The batch and sizes are free."""
    run = torch.no_grad()(lambda *tensors: getattr(y := model(*tensors), "logits", y))
    model.eval()
    if "tensorcompat" in sys.modules:
        from tensorcompat.paddle import export

        free = {0: "batch", 1: "length"} if inputs[0].ndim == 2 else {0: "batch", 2: "h", 3: "w"}
        with tempfile.TemporaryDirectory() as folder:
            run = export(run, inputs, f"{folder}/model", dynamic_shapes=[free] * len(inputs))
    return lambda: run(*inputs)


def language_step(model, words):
    optimizer = torch.optim.AdamW(model.train().parameters(), 1e-5)

    def step():
        model(words, labels=words).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # Libraries print too.
warnings.simplefilter("ignore")
torch.set_num_threads(1)
if "tensorcompat" not in sys.modules and torch.version.cuda is None:
    # PyPI's torchvision, which libraries import, needs these beside torch's CPU wheel.
    for operator in ("nms", "qnms"):
        torch.library.define(f"torchvision::{operator}", "(Tensor a, Tensor b, float c) -> Tensor")
start = 0.0  # so that the first line is charged with the start of the process
for line in sys.stdin:
    exec(line)
    # Not getrusage, whose peak starts at the parent's.
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    print(time.process_time() - start, peak, file=answers, flush=True)
    start = time.process_time()

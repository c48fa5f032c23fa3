"""PyTorch code on Paddle, beside the same thing written for Paddle."""

import math
import subprocess
import sys
import warnings
from collections.abc import Iterator

from harness import Floors, Row, Section, Timer, installed, statement

# One text serves both libraries: LIBRARY gives it the few names that they spell differently.
MODELS = """
def mlp():
    return nn.Sequential(nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 10)), (32, 64)

def convnet():
    layers = [Conv(3, 16, 3), Norm(16), nn.ReLU(), Pool(2), Conv(16, 16, 3), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(400, 10)), (16, 3, 16, 16)

class Block(Base):
    def __init__(self):
        super().__init__()
        self.norm, self.qkv, self.head = nn.LayerNorm(64), nn.Linear(64, 192), nn.Linear(64, 10)

    def forward(self, x):
        q, k, v = self.qkv(self.norm(x)).chunk(3, -1)
        x = x + F.softmax(q @ k.mT * 0.125, -1) @ v
        return self.head(F.gelu(x).mean(1))

def attention():
    return Block(), (8, 32, 64)

def trainer(name, optimizer):
    model, shape = globals()[name]()
    optimizer = optimizer_for(optimizer, model)
    x, y = library.randn(shape), library.arange(shape[0]) % 10

    def step():
        F.cross_entropy(model(x), y).backward()
        optimizer.step()
        clear(optimizer)

    return step
"""
TORCH = """
import torch as library
from torch import nn
from torch.nn import BatchNorm2d as Norm, Conv2d as Conv, MaxPool2d as Pool, Module as Base
from torch.nn import functional as F

def optimizer_for(name, model):
    return getattr(library.optim, name)(model.parameters(), lr=1e-5)

def clear(optimizer):
    optimizer.zero_grad()
"""
PADDLE = """
import paddle as library
from paddle import nn
from paddle.nn import BatchNorm2D as Norm, Conv2D as Conv, Layer as Base, MaxPool2D as Pool
from paddle.nn import functional as F

def optimizer_for(name, model):
    return getattr(library.optimizer, name)(1e-5, parameters=model.parameters())

def clear(optimizer):
    optimizer.clear_grad()
"""
IMPORT = """
import time
start = time.perf_counter()
import paddle
middle = time.perf_counter()
import tensorcompat.paddle
tensorcompat.paddle.install()
print(middle - start, time.perf_counter() - start)
"""


def import_row() -> Row:
    """Both times come from one process, as two starts differ by more than `install` takes."""
    bare: list[float] = []

    def ours() -> float:
        alone, total = subprocess.check_output([sys.executable, "-c", IMPORT]).split()[-2:]
        bare.append(float(alone))
        return float(total)

    return Row("import paddle, then install()", ours, bare=lambda: min(bare, default=math.inf))


def sections() -> Iterator[Section]:
    paddle = installed("paddle")
    if not paddle:
        return
    from tensorcompat.paddle import install, uninstall
    from tensorcompat.paddle._base.ported import PORTED

    def with_install(timer: Timer) -> Timer:
        """Only our side runs with the patches, so the bare side is Paddle as it is shipped."""

        def run() -> float:
            install()
            try:
                timer()  # Python has to learn the changed classes again.
                return timer()
            finally:
                uninstall()

        return run

    def twice(timer: Timer) -> Timer:
        return lambda: (timer(), timer())[1]

    def row(name: str, ours: Timer, bare: Timer) -> Row:
        return Row(name, with_install(ours), bare=twice(bare))

    warnings.filterwarnings("ignore", "When training, we now always track")  # Paddle's batch norm
    x = paddle.rand([4, 6])
    ported, native = {"__builtins__": PORTED}, {}
    install()
    exec(TORCH + MODELS, ported)
    ported["library"].set_num_threads(1)
    exec(PADDLE + MODELS, native)
    add = statement("torch.add(x, x)", torch=ported["library"], x=x, __builtins__=PORTED)
    rows = [row("torch.add(x, x)", add, statement("paddle.add(x, x)", paddle=paddle, x=x))]
    for code in ("x.max(1)", "x + x"):
        ours, bare = (statement(code, x=x, __file__=__file__) for _ in range(2))
        rows.append(row(f"{code} in Paddle code", ours, bare))
    for job in (("mlp", "SGD"), ("convnet", "Adam"), ("attention", "AdamW")):
        ours, bare = (statement("step()", step=side["trainer"](*job)) for side in (ported, native))
        rows.append(row("training step: {}, {}".format(*job), ours, bare))
    uninstall()
    yield Section("PyTorch code on Paddle", rows, Floors(over_bare=1.15))

    yield Section("Starting the port", [import_row()], Floors(over_bare=1.1), max_rounds=5)

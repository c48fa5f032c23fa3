"""tensorcompat.meta beside the fastest way to a result's shape in NumPy, Paddle and torch."""

import importlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from harness import Floors, Row, Section, Timer, in_subprocess, installed, statement
from tensorcompat import Dim, NativeMetaTensor, meta

# An activation, a bias and a weight of a small transformer.
SHAPES = {"x": (8, 64, 256), "b": (256,), "w": (256, 256)}

# Ours, NumPy's, Paddle's and torch's. Each peer gets its quickest spelling: a method where there
# is one, and no arithmetic on data where it can infer a shape without.
OPERATIONS = {
    "broadcast_shapes": (
        "f((8, 1, 256), (64, 1))",
        "lib.broadcast_shapes((8, 1, 256), (64, 1))",
        "lib.broadcast_shape((8, 1, 256), (64, 1))",
        "lib.broadcast_shapes((8, 1, 256), (64, 1))",
    ),
    "reshape": ("f(x, (-1, 256))", *["x.reshape((-1, 256))"] * 3),
    "transpose": ("f(x, (0, 2, 1))", *["x.transpose((0, 2, 1))"] * 2, "x.permute((0, 2, 1))"),
    "elementwise": ("f(x, b)", "lib.broadcast(x, b).shape, lib.result_type(x, b)", *["x + b"] * 2),
    "matmul": ("f(x, w)", *["x @ w"] * 3),
}

# Steps of a transformer on `x` of the shape [B, L, 256]: ours, torch's and jax's.
NAMED_STEPS = {
    "reshape to heads": ("meta.reshape(x, (B, L, 8, -1))", *["x.reshape(B, L, 8, -1)"] * 2),
    "reshape to rows": ("meta.reshape(x, (-1, 256))", *["x.reshape(-1, 256)"] * 2),
    "transpose": ("meta.transpose(x, (1, 0, 2))", "x.permute(1, 0, 2)", "x.transpose(1, 0, 2)"),
    "add": ("x + b",) * 3,
    "matmul": ("x @ w",) * 3,
    "slice": ("x[:, 1:]",) * 3,
    "concat": ("meta.concat((x, x), 1)", "lib.cat((x, x), 1)", "lib.concatenate((x, x), 1)"),
}

# Prints how much the peak memory of a process grows.
BILLION_PARAMETERS = """
import sys
import tensorcompat.paddle
sys.path.append({folder!r})
from harness.isolation import peak_memory
tensorcompat.paddle.install(whole_process=True)
import torch
from torch import nn
with torch.device("meta"):
    print(peak_memory(lambda: [nn.TransformerEncoderLayer(2048, 16, 8192) for _ in range(20)]))
"""


def timer(code: str, make: Callable[[Any], object], **names: object) -> Timer:
    return statement(code, **{name: make(shape) for name, shape in SHAPES.items()}, **names)


def ours(shape: Any) -> NativeMetaTensor:
    return NativeMetaTensor(shape=shape)


def on_fake_tensors(code: str, torch: Any) -> Timer:
    from torch._subclasses.fake_tensor import FakeTensorMode
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    mode = FakeTensorMode(shape_env=ShapeEnv())
    x = mode.from_tensor(torch.ones(SHAPES["x"]), static_shapes=False)
    batch, length, _ = x.shape
    with mode:
        x, b, w = torch.empty(batch, length, 256), torch.empty(256), torch.empty(256, 256)
    return statement(code, x=x, b=b, w=w, B=batch, L=length, lib=torch)


def in_jax(code: str, jax: Any) -> Timer:
    batch, length = importlib.import_module("jax.export").symbolic_shape("B, L")
    shapes = {**SHAPES, "x": (batch, length, 256)}.values()
    args = [jax.ShapeDtypeStruct(shape, "float32") for shape in shapes]
    # A new function each time, as in a model: jax keeps the trace of one that it has seen.
    names = {"B": batch, "L": length, "lib": jax.numpy}
    return statement(f"f(lambda x, b, w: {code}, *args)", f=jax.eval_shape, args=args, **names)


def with_named_sizes() -> Section:
    torch, jax = installed("torch"), installed("jax")
    names = {"B": Dim("B"), "L": Dim("L"), "meta": meta}
    names |= {name: ours(shape) for name, shape in {**SHAPES, "x": ("B", "L", 256)}.items()}
    rows = []
    for name, (code, in_torch, for_jax) in NAMED_STEPS.items():
        peers = {"fake tensors": on_fake_tensors(in_torch, torch)} if torch else {}
        peers |= {"jax": in_jax(for_jax, jax)} if jax else {}
        rows.append(Row(name, statement(code, **names), peers))
    return Section("Shape inference with named sizes", rows, Floors(worst=50))


def sections() -> Iterator[Section]:
    paddle, torch = installed("paddle"), installed("torch")
    rows = []
    for name, (code, in_numpy, in_paddle, in_torch) in OPERATIONS.items():
        peers = {"NumPy": timer(in_numpy, lambda s: np.ones(s, "float32"), lib=np)}
        if paddle:
            peers["Paddle"] = timer(in_paddle, paddle.ones, lib=paddle)
        if torch:
            peers["torch meta"] = timer(in_torch, lambda s: torch.ones(s, device="meta"), lib=torch)
        rows.append(Row(name, timer(code, ours, f=getattr(meta, name)), peers))
    yield Section("Shape inference", rows, Floors(mean=10, worst=2))
    yield with_named_sizes()
    if paddle:
        build = in_subprocess(BILLION_PARAMETERS.format(folder=str(Path(__file__).parent)))
        rows = [Row("a billion parameters", build, bare=lambda: 50e6)]
        yield Section("A model on meta", rows, Floors(over_bare=1), 1, "the limit", in_bytes=True)

    rows = [
        Row(f"matmul, rank {rank}", statement("f(x, x)", f=meta.matmul, x=ours([1] * rank)))
        for rank in (4, 40, 64)
    ] + [
        Row(f"concat, {count} tensors", statement("f(x)", f=meta.concat, x=[ours([2, 3])] * count))
        for count in (4, 40, 400)
    ]
    yield Section("Shape inference as the input grows", rows)

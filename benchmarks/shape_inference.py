"""tensorcompat.meta beside the fastest way to a result's shape in NumPy, Paddle and torch."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import Floors, Row, Section, Timer, installed, statement
from tensorcompat import NativeMetaTensor, meta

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


def timer(code: str, make: Callable[[Any], object], **names: object) -> Timer:
    return statement(code, **{name: make(shape) for name, shape in SHAPES.items()}, **names)


def ours(shape: Any) -> NativeMetaTensor:
    return NativeMetaTensor(shape=shape)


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

    rows = [
        Row(f"matmul, rank {rank}", statement("f(x, x)", f=meta.matmul, x=ours([1] * rank)))
        for rank in (4, 40, 64)
    ] + [
        Row(f"concat, {count} tensors", statement("f(x)", f=meta.concat, x=[ours([2, 3])] * count))
        for count in (4, 40, 400)
    ]
    yield Section("Shape inference as the input grows", rows)
